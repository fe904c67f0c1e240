// Package rollcmd holds the flags, the help and the output of kafka-roll.
package rollcmd

import (
	"kafkaops/internal/app"
	"kafkaops/internal/cli"
)

// Program returns kafka-roll with every flag at its default. It serves one run.
func Program() *cli.Program {
	o := newOptions()
	return &cli.Program{
		Command: app.Command(cli.Command{
			Name:    "kafka-roll",
			Summary: "restart a Kafka cluster node by node, while it keeps serving clients",
			Description: `kafka-roll first checks every host, shows its plan and asks you. Before each stop, it checks that every
partition and the controller quorum can do without the node. After each start, it waits until the node
is in sync and the cluster is healthy. Then the node gets its leaders back.

On Ctrl-C, kafka-roll starts the node that is down, and then exits. After a crash, continue with
--resume.`,
			Examples: []cli.Example{
				{Comment: "Show the plan, and change nothing", Line: "kafka-roll --bootstrap-server k1:9092 --dry-run"},
				{Comment: "Restart every node of the cluster that the config file calls prod", Line: "kafka-roll --cluster prod"},
				{Comment: "Restart only two brokers", Line: "kafka-roll --cluster prod --broker-ids 101 102"},
				{Comment: "Change a setting on every node", Line: "kafka-roll --cluster prod --set num.io.threads=12"},
				{Comment: "Undo the last change of settings", Line: "kafka-roll --cluster prod --revert"},
				{Comment: "Restart the nodes whose server.properties Ansible has changed", Line: "kafka-roll --cluster prod --if-changed --yes"},
				{Comment: "Start a broker that is down", Line: "kafka-roll --cluster prod --start 103"},
				{Comment: "Finish a roll that began two hours ago on another admin host", Line: "kafka-roll --cluster prod --restarted-before 2h"},
				{Comment: "Patch and reboot the hosts, two at a time", Line: "kafka-roll --cluster prod --parallel 2 --while-down 'apt-get -y upgrade' --reboot"},
				{Comment: "Restart containers on this host", Line: "kafka-roll --bootstrap-server localhost:9092 --executor local --stop-command 'docker stop kafka-{id}' --start-command 'docker start kafka-{id}'"},
			},
			Flags: o.flags(),
		}, app.ChangeFlags|app.StateFlags|app.HostFlags, o.run),
		Statuses: []cli.StatusDoc{
			{Status: cli.StatusOK, Meaning: "done"},
			{Status: cli.StatusFailed, Meaning: "failed part-way; the message says what state the cluster is in"},
			{Status: cli.StatusUsage, Meaning: "bad usage or input; nothing was touched"},
			{Status: cli.StatusRefused, Meaning: "refused as unsafe, locked, unreachable or declined; nothing was changed"},
			{Status: cli.StatusInterrupted, Meaning: "interrupted; a node that this run had stopped was started first"},
		},
	}
}
