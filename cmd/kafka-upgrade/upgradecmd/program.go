// Package upgradecmd holds the flags, the help and the output of kafka-upgrade. Package upgrade does the work.
package upgradecmd

import (
	"slices"

	"kafkaops/internal/app"
	"kafkaops/internal/cli"
)

const programName = "kafka-upgrade"

// Program returns kafka-upgrade with every flag at its default. It serves one run.
func Program() *cli.Program {
	return &cli.Program{
		Command: app.Command(cli.Command{
			Name:    programName,
			Summary: "upgrade a Kafka cluster in stages, or move it to KRaft",
			Description: `The stages are pin, swap, bump-protocol, clients and bump-format, in that order. You can go back with
rollback until you run bump-protocol.

Each stage shows its plan and asks you. It restarts nodes with the same safety checks as kafka-roll, and
checks what each restarted node runs. To continue after an interruption, run the same command again.`,
			Examples: []cli.Example{
				{Comment: "Show what each node runs, and which command comes next", Line: "kafka-upgrade status"},
				{Comment: "Check that the cluster can go to a release, and change nothing", Line: "kafka-upgrade plan --archive kafka_2.13-3.9.2.tgz"},
				{Comment: "Run the stages that can be undone", Line: "kafka-upgrade run --archive kafka_2.13-3.9.2.tgz --sha512 kafka_2.13-3.9.2.tgz.sha512"},
				{Comment: "Later, take the step that cannot be undone", Line: "kafka-upgrade bump-protocol"},
				{Comment: "Move from ZooKeeper to KRaft", Line: "kafka-upgrade migrate --controller 901@c1:9093,902@c2:9093,903@c3:9093"},
			},
		}, app.ClusterFlagsOnly, nil),
		Commands: slices.Concat([]cli.Command{statusCommand(), planCommand()}, stageCommands(), []cli.Command{migrateCommand()}),
		Statuses: []cli.StatusDoc{
			{Status: cli.StatusOK, Meaning: "done"},
			{Status: cli.StatusFailed, Meaning: "failed part-way; the message says what state the cluster is in"},
			{Status: cli.StatusUsage, Meaning: "bad usage or a bad archive; nothing was touched"},
			{Status: cli.StatusRefused, Meaning: "refused as unsafe, out of order, locked, unreachable or declined; nothing was changed"},
			{Status: cli.StatusInterrupted, Meaning: "interrupted; a node that this run had stopped was started first"},
		},
	}
}
