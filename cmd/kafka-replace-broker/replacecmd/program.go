// Package replacecmd holds the flags, the help and the output of kafka-replace-broker.
package replacecmd

import (
	"kafkaops/internal/app"
	"kafkaops/internal/cli"
	"kafkaops/internal/op/replace"
)

// statusUnfinished is the exit status of the status subcommand while the plan is not finished.
const statusUnfinished cli.Status = 5

// Program returns kafka-replace-broker with every flag at its default. It serves one run.
func Program() *cli.Program {
	return &cli.Program{
		Command: app.Command(cli.Command{
			Name:    replace.Program,
			Summary: "take a broker out, move replicas, or replace a controller",
			Description: `A broker is taken out in two phases. Phase one, demote, hands the broker's leaders to healthy followers,
and copies no data. Phase two, move, copies the broker's replicas from those followers to other brokers,
under a throttle.

A plan is a folder of files in Kafka's reassignment format, which you can read and edit. To continue
a command that was interrupted, run it again.`,
			Examples: []cli.Example{
				{Comment: "Take the clients off a slow broker at once", Line: "kafka-replace-broker demote 103"},
				{Comment: "Move everything from broker 103 to broker 104", Line: "kafka-replace-broker run --from 103 --to 104 --throttle 100MB/s"},
				{Comment: "Write a plan to read first", Line: "kafka-replace-broker plan --from 103 --to 104 --dir replace-103"},
				{Comment: "Carry out that plan, and then stop broker 103", Line: "kafka-replace-broker apply replace-103 --retire"},
				{Comment: "Give a new broker its share of the replicas", Line: "kafka-replace-broker rebalance"},
			},
		}, app.ClusterFlagsOnly, nil),
		Commands: []cli.Command{
			planCommand(), editCommand(), checkCommand(), applyCommand(), statusCommand(),
			throttleCommand(), cancelCommand(), rollbackCommand(), demoteCommand(), runCommand(),
			rebalanceCommand(), replicasCommand(), emptyDiskCommand(), controllerCommand(),
		},
		Statuses: []cli.StatusDoc{
			{Status: cli.StatusOK, Meaning: "done"},
			{Status: cli.StatusFailed, Meaning: "failed part-way; the message says what state the cluster is in"},
			{Status: cli.StatusUsage, Meaning: "bad usage or a bad plan; nothing was touched"},
			{Status: cli.StatusRefused, Meaning: "refused as unsafe, locked, unreachable or declined; nothing was changed"},
			{Status: statusUnfinished, Meaning: "only from status: the plan is not finished yet"},
			{Status: cli.StatusInterrupted, Meaning: "interrupted; the moves that have begun go on under their throttle"},
		},
	}
}
