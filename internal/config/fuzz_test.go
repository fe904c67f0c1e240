package config

import (
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kafkaops/internal/fault"
)

func FuzzAddresses(f *testing.F) {
	for _, list := range []string{"k1:9092, k2:9092", "SSL://[::1%lo]:9093", "kö.example:65535", "u:p@k1:1"} {
		f.Add(list)
	}
	f.Fuzz(func(t *testing.T, list string) {
		addresses, err := ParseAddresses(list)
		if err != nil {
			return
		}
		for _, address := range addresses {
			if name, _, err := net.SplitHostPort(address); err != nil || name == "" || strings.ContainsAny(address, "@=/ ") {
				t.Errorf("%q is not an address", address)
			}
		}
		if again, err := ParseAddresses(strings.Join(addresses, ",")); err != nil || !slices.Equal(again, addresses) {
			t.Errorf("%q came back as %q, %v", addresses, again, err)
		}
	})
}

func FuzzFile(f *testing.F) {
	f.Add("default_cluster = 'a'\n[clusters.a]\nbootstrap_servers = ['k:1']\nexclude_topics = 'x.*'\nexecutor = 'ssh'\n[clusters.a.ssh]\nport = 22\nsudo = false")
	f.Add("[clusters.a.nodes.1]\nhost = 'h'\nservice = {stop = 's'}\n[clusters.a.controllers.install]\nlink = '/k'")
	f.Add("[[clusters]]\na.b = 1")
	path := filepath.Join(f.TempDir(), "config.toml")
	f.Fuzz(func(t *testing.T, content string) {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		read, err := readFile(path, "/home")
		if err != nil {
			if fault.Of(err).Kind != fault.Usage || !strings.Contains(err.Error(), path) {
				t.Errorf("%v is not a usage error that names the file", err)
			}
			return
		}
		if _, known := read.Clusters[read.defaultName()]; known == (read.defaultName() == "") {
			t.Errorf("the default of %q is %q", read.names(), read.defaultName())
		}
		for name, section := range read.Clusters {
			if nodes := read.inventory(section).Nodes; len(nodes) != len(section.Nodes) {
				t.Errorf("%s has the tables %v and the nodes %v", name, section.Nodes, nodes)
			}
		}
	})
}
