package upgrade_test

import (
	"strings"
	"testing"

	"kafkaops/cmd/kafka-upgrade/upgradecmd"
	"kafkaops/internal/app"
	"kafkaops/internal/cli"
	"kafkaops/internal/cluster"
	"kafkaops/internal/host"
)

// wantPrinted runs the shipped command on the world, and wants a status and a whole line's end in its output.
func (r *rig) wantPrinted(status cli.Status, lineEnd string, args ...string) {
	r.Helper()
	var output strings.Builder
	environment := map[string]string{"HOME": r.stateDir}
	streams := cli.Streams{In: strings.NewReader(""), Out: &output, Err: &output, Getenv: func(name string) string { return environment[name] }}
	argv := append([]string{"kafka-upgrade"}, args...)
	argv = append(argv, "--bootstrap-server", "127.0.0.1:1")
	got := upgradecmd.Program().Run(app.WithSimulation(r.Context(), edges{world: r.world}), argv, streams)
	if got != status || !strings.Contains(output.String(), lineEnd+"\n") {
		r.Errorf("%v gave status %v, want %v and %q:\n%s", args, got, status, lineEnd, output.String())
	}
}

func TestRefusalStartsEveryNodeThatIsDown(t *testing.T) {
	zooKeeper(t, func(r *rig) {
		r.Crash(102)
		r.Crash(103)
		r.bump().refuses("also not up: 103")
		const hint = "start them with: kafka-roll --start 102@host-102 103@host-103 --bootstrap-server 127.0.0.1:1"
		r.wantPrinted(cli.StatusRefused, hint, "bump-protocol", "--yes")

		// A host that the config file names needs no repeating.
		r.Inventory.Nodes = map[cluster.NodeID]host.Settings{102: {Target: host.Target{Name: "host-102"}}}
		r.bump().refuses("kafka-roll --start 102 103@host-103")
	})
}

func TestStatusAndPlanGiveTheCommandThatStartsANode(t *testing.T) {
	zooKeeper(t, func(r *rig) {
		r.Crash(102)
		const command = "start it with: kafka-roll --start 102@host-102 --ssh-user ops --bootstrap-server 127.0.0.1:1"
		r.wantPrinted(cli.StatusOK, "broker 102 is not up, so the stage is worked out from the other nodes; "+command, "status", "--ssh-user", "ops")
		r.wantPrinted(cli.StatusRefused, "  hint: unless it is gone for good, "+command, "plan", "--to", "2.8.2", "--ssh-user", "ops")
	})
}
