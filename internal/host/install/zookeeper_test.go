package install_test

import (
	"strings"
	"testing"

	"kafkaops/internal/host/install"
)

const (
	shellGreeting   = "Connecting to zk:2181\nWelcome to ZooKeeper!\nWATCHER::\n"
	ourID           = `{"version":"1","id":"ours"}` + "\n"
	brokerInControl = `{"version":2,"brokerid":101,"timestamp":"1","kraftControllerEpoch":-1}` + "\n"
	kraftInControl  = `{"version":2,"brokerid":901,"timestamp":"1","kraftControllerEpoch":3}` + "\n"
	noMigration     = "Node does not exist: /migration\n"
)

func shellThatPrints(output string) install.ZooKeeperShell {
	return install.ZooKeeperShell{Host: install.Host{Runner: answers{"": shellGreeting + output}}, Script: "/k/bin/zookeeper-shell.sh", Connect: "zk:2181", ClusterID: "ours"}
}

func TestZooKeeperShowsHowFarAMigrationIs(t *testing.T) {
	migrationAt := func(offset string) string {
		return `{"version":0,"kraft_controller_id":901,"kraft_metadata_offset":` + offset + "}\n"
	}
	for output, want := range map[string]install.ZooKeeperState{
		ourID + brokerInControl + noMigration:                      {},
		ourID + "Node does not exist: /controller\n" + noMigration: {},
		ourID + brokerInControl + migrationAt("-1"):                {HasMigration: true},
		ourID + kraftInControl + migrationAt("0") + "2\n":          {KRaftHasControl: true, HasMigration: true, Copied: true, KRaftEpoch: 3, ControllerEpoch: 2},
	} {
		if state, err := shellThatPrints(output).Read(t.Context()); err != nil || state != want {
			t.Errorf("%s is read as %+v, %v; want %+v", output, state, err, want)
		}
	}
}

func TestAnUnclearAnswerOfZooKeeperIsRefused(t *testing.T) {
	for output, want := range map[string]string{
		"KeeperErrorCode = ConnectionLoss for /cluster/id\n":                                   "cannot read ZooKeeper",
		ourID + brokerInControl + "Insufficient permission : /migration\n":                     "cannot read ZooKeeper",
		ourID + kraftInControl + noMigration + "Insufficient permission : /controller_epoch\n": "cannot read ZooKeeper",
		strings.Replace(ourID, "ours", "theirs", 1) + brokerInControl + noMigration:            "holds cluster theirs",
	} {
		if _, err := shellThatPrints(output).Read(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", output, err, want)
		}
	}
}

func TestAShellThatMayNotDeleteIsFoundOutBeforehand(t *testing.T) {
	const created = "Created " + install.ProbeZnode + "\n"
	for output, mayDelete := range map[string]bool{
		created + "Node does not exist: " + install.ProbeZnode + "\n":                true,
		created + "Insufficient permission : " + install.ProbeZnode + "\n":           false,
		"Insufficient permission\nNode does not exist: " + install.ProbeZnode + "\n": false,
	} {
		if err := shellThatPrints(output).CheckMayDelete(t.Context()); (err == nil) != mayDelete {
			t.Errorf("%s gives %v", output, err)
		}
	}
}
