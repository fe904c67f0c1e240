package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/host"
	"kafkaops/internal/kafka"
)

const twoClusters = `default_cluster = "prod"
state_dir = "~/journals"

[clusters.prod]
bootstrap_servers = ["k1:9092", "SSL://k2:9093"]
command_config = "admin.properties"
cluster_id = "abc"
exclude_topics = ["scratch-.*"]
accept_downtime = "tmp"
admin_hosts = ["admin1"]
executor = "ssh"
ssh = { user = "ops", port = 2222, identity = "~/.ssh/ops", config = "ssh_config" }
service = { stop = "halt", start = "go", status = "ask", logs = "tell" }
install = { link = "~/kafka", properties = "server.properties" }
controllers.service.stop = "halt-controller"

[clusters.prod.nodes.901]
host = "ctl1"
ssh.sudo = false

[clusters.test]
bootstrap_servers = "t1:9092, t2:9092"
`

// withFile returns a selection whose default config file has this content, and the folder that holds it.
func withFile(t *testing.T, content string) (Selection, string) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range map[string]string{
		fileName:           content,
		"admin.properties": "\ufeff# admin\r\nsasl.password = a${HOME}\\\r\n  b\r\nbootstrap.servers=p1:9092\r\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Selection{Folders: Folders{Home: "/home/me", Config: []string{dir + "/absent", dir}, State: "/state"}}, dir
}

func resolve(t *testing.T, s Selection) Cluster {
	t.Helper()
	resolved, err := s.Resolve()
	if err != nil {
		t.Fatal(err)
	}
	return resolved
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\ngot  %+v\nwant %+v", got, want)
	}
}

func wantRefusal(t *testing.T, s Selection, kind fault.Kind, want string) {
	t.Helper()
	_, err := s.Resolve()
	if err == nil {
		t.Errorf("no error, want %q", want)
		return
	}
	failure := fault.Of(err)
	if got := failure.Error() + " | " + failure.Hint; failure.Kind != kind || !strings.Contains(got, want) {
		t.Errorf("got %s error %q, want %s error %q", failure.Kind, got, kind, want)
	}
}

func TestEveryKey(t *testing.T) {
	s, dir := withFile(t, twoClusters)
	s.NeedsState = true
	got := resolve(t, s)
	equal(t, got.Kafka, kafka.Options{
		Bootstrap:     []string{"k1:9092", "k2:9093"},
		ClusterID:     "abc",
		Properties:    map[string]string{"sasl.password": "a${HOME}b", "bootstrap.servers": "p1:9092"},
		PropertiesDir: dir,
	})
	equal(t, got.Hosts, host.Inventory{
		Cluster: host.Settings{
			Target: host.Target{Executor: host.SSH, SSH: host.SSHOptions{
				User: "ops", Port: 2222, Identity: "/home/me/.ssh/ops", ConfigFile: dir + "/ssh_config",
			}},
			Service: host.Service{Stop: "halt", Start: "go", Status: "ask", Logs: "tell"},
			Install: host.Install{Link: "~/kafka", Properties: "server.properties"},
		},
		Controllers: host.Settings{Service: host.Service{Stop: "halt-controller"}},
		Nodes:       map[cluster.NodeID]host.Settings{901: {Target: host.Target{Name: "ctl1", NoSudo: true}}},
	})
	equal(t, got.Name, "prod")
	equal(t, got.StateDir, "/home/me/journals")
	equal(t, got.AdminHosts, []string{"admin1"})
	equal(t, got.ExcludeTopics.Patterns(), []string{"scratch-.*"})
	equal(t, got.AcceptDowntime.Patterns(), []string{"tmp"})
}

func TestAddressesAloneTakeNothingFromACluster(t *testing.T) {
	s, _ := withFile(t, twoClusters)
	s.Bootstrap = []string{"other:9092"}
	s.NeedsState = true
	got := resolve(t, s)
	equal(t, got.Kafka, kafka.Options{Bootstrap: s.Bootstrap})
	equal(t, got.Hosts.Cluster, host.Settings{})
	equal(t, got.StateDir, "/home/me/journals")

	s.Cluster = "prod"
	got = resolve(t, s)
	equal(t, got.Kafka.Bootstrap, s.Bootstrap)
	equal(t, got.Hosts.Cluster.Service.Stop, "halt")
}

func TestABrokenDefaultFileMattersOnlyWhenItIsNeeded(t *testing.T) {
	s, _ := withFile(t, "broken\n")
	s.Bootstrap = []string{"k:9092"}
	equal(t, resolve(t, s).Kafka.Bootstrap, s.Bootstrap)
	s.NeedsState = true
	wantRefusal(t, s, fault.Usage, "line 1")
}

func TestAddressesFromProperties(t *testing.T) {
	s, dir := withFile(t, "")
	s.CommandConfig = dir + "/admin.properties"
	equal(t, resolve(t, s).Kafka.Bootstrap, []string{"p1:9092"})
}

func TestResolveAll(t *testing.T) {
	s, _ := withFile(t, twoClusters)
	s.Bootstrap = []string{"ignored:9092"}
	all, err := s.ResolveAll()
	if err != nil || len(all) != 2 {
		t.Fatalf("got %+v, %v", all, err)
	}
	equal(t, all[1].Kafka, kafka.Options{Bootstrap: []string{"t1:9092", "t2:9092"}})
}

func TestBadSelections(t *testing.T) {
	base, _ := withFile(t, twoClusters)
	for want, s := range map[string]Selection{
		`did you mean "prod"?`:                   {Cluster: "prd"},
		"cannot read missing.toml: no such file": {File: "missing.toml"},
		"client properties: cannot read missing": {CommandConfig: "missing"},
	} {
		s.Folders = base.Folders
		wantRefusal(t, s, fault.Usage, want)
	}
	wantRefusal(t, Selection{}, fault.Usage, "no cluster is named | give --bootstrap-server")
	base.ClusterID = "xyz"
	wantRefusal(t, base, fault.Refused, "KAFKAOPS_CLUSTER_ID expects xyz")
}

func TestBadFiles(t *testing.T) {
	const a = "[clusters.a]\n"
	for content, want := range map[string]string{
		a + "bootstrap_server = 'k:1'":   `line 2: unknown key "bootstrap_server" in [clusters.a] | did you mean "bootstrap_servers"?`,
		"\n[clustres.a]":                 `line 2: unknown key "clustres" | did you mean "clusters"?`,
		a + "\nservice = { Stop = 'x' }": `line 3: unknown key "Stop"`,
		a + "stop = 'x'":                 "it belongs under [clusters.a.service]",
		a + "zookeeper = 'z'":            "the keys here are",
		a + "ssh = 'ops'":                "line 2: clusters.a.ssh must be a table",
		"\n[[clusters]]":                 "line 2: clusters must be a table",
		a + "cluster_id.x = 1":           "line 2: clusters.a.cluster_id takes a value",
		a + "[clusters.a.nodes.01]":      `line 2: "01" is not a node id`,
		a + "bootstrap_servers = ['k']":  `line 2: clusters.a.bootstrap_servers: "k" is not HOST:PORT`,
		a + "exclude_topics = ['(']":     "line 2: clusters.a.exclude_topics: bad regular expression",
		a + "service.stop = ''":          "line 2: clusters.a.service.stop: the value is empty",
		a + "ssh.port = 70000":           "between 1 and 65535",
		a + "ssh.sudo = 'no'":            "line 2",
		a + "executor = ['docker']":      `expected "ssh" or "local"`,
		a + "x = ":                       "line 2",
		a:                                "has no bootstrap_servers",
		a + "[clusters.b]":               "has a and b | choose a cluster with --cluster",
		"default_cluster = 'b'\n" + a:    `line 1: default_cluster "b" is not a cluster`,
		a + "ssh.sudo = false\nnodes.1.ssh.sudo = true": "line 3: clusters.a.nodes.1.ssh.sudo cannot turn sudo back on",
	} {
		s, _ := withFile(t, content)
		wantRefusal(t, s, fault.Usage, want)
	}
}

func TestUserFolders(t *testing.T) {
	env := map[string]string{"HOME": "/h", "XDG_STATE_HOME": "/s", "XDG_CONFIG_HOME": "relative"}
	equal(t, UserFolders(func(name string) string { return env[name] }),
		Folders{Home: "/h", Config: []string{"/h/.config/kafkaops", "/etc/kafkaops"}, State: "/s/kafkaops"})
}
