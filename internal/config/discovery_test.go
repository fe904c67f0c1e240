package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kafkaops/internal/config"
)

func discoveryFolder(t *testing.T, dir, text string) string {
	t.Helper()
	if err := os.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "kafka.yaml"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

func discover(d config.Discovery, env map[string]string) string {
	d.Type = "kafka"
	addresses, err := d.Addresses(func(name string) string { return env[name] })
	if err != nil {
		return err.Error()
	}
	return strings.Join(addresses, " ")
}

func TestDiscoveryFileNamesItsClusters(t *testing.T) {
	dir := discoveryFolder(t, t.TempDir(), `---
clusters:
  east: {broker_list: "e1:9092, e2:9092", zookeeper: "z:2181/east"}
  west:
    broker_list:
      - w1:9092
      - w2:9093
  2024: {broker_list: [n1:9092]}
  bare: {zookeeper: "z:2181"}
local_config:
  cluster: east
`)
	for name, want := range map[string]string{
		"": "e1:9092 e2:9092", "west": "w1:9092 w2:9093", "2024": "n1:9092", "bare": "has no broker_list", "north": `unknown cluster "north"`,
	} {
		if got := discover(config.Discovery{Cluster: name, BasePath: dir}, nil); !strings.Contains(got, want) {
			t.Errorf("cluster %q gave %s, want %s", name, got, want)
		}
	}
}

func TestFirstDiscoveryFolderWins(t *testing.T) {
	naming := func(broker string) string {
		return "clusters: {c: {broker_list: '" + broker + "'}}\nlocal_config: {cluster: c}"
	}
	home := t.TempDir()
	discoveryFolder(t, filepath.Join(home, ".kafka_discovery"), naming("home:1"))
	variable := discoveryFolder(t, t.TempDir(), naming("variable:1"))
	for _, c := range []struct{ base, variable, want string }{
		{"", t.TempDir(), "home:1"},
		{"", variable, "variable:1"},
		{"", discoveryFolder(t, t.TempDir(), "clusters: ["), "kafka.yaml: yaml"},
		{"~/.kafka_discovery", variable, "home:1"},
		{t.TempDir(), variable, "there is no discovery file"},
	} {
		if got := discover(config.Discovery{BasePath: c.base}, map[string]string{"HOME": home, "KAFKA_DISCOVERY_DIR": c.variable}); !strings.Contains(got, c.want) {
			t.Errorf("%+v gave %s", c, got)
		}
	}
}
