// Package verifycmd holds the flags, the help and the output of kafka-verify.
package verifycmd

import (
	"kafkaops/internal/app"
	"kafkaops/internal/cli"
	"kafkaops/internal/verify"
)

// statusCommandFailed is the exit status when the verdict is a pass, but the wrapped command failed.
const statusCommandFailed cli.Status = 4

// Program returns kafka-verify with every flag at its default. Each run needs a new Program.
func Program() *cli.Program {
	return &cli.Program{
		Command: command(verify.ProducerConsumer, cli.Command{
			Name:    "kafka-verify",
			Summary: "prove that an operation lost, duplicated and reordered nothing",
			Description: `kafka-verify deletes and creates its own topics, writes numbered records to them, and checks that it can
read every record that Kafka acknowledged. At the end it reads everything again. The verdict depends on
what the client settings promise.

The load ends after --exit-after, on Ctrl-C, or when the command after -- exits. KafkaTool's flags are
accepted.

kafka-verify asks before it deletes a topic that holds another program's records. With --yes, it deletes
such a topic without asking.`,
			Examples: []cli.Example{
				{Comment: "Restart a cluster under load, and write a report", Line: "kafka-verify --cluster prod --topic-stem verify --report roll.html -- kafka-roll --yes"},
				{Comment: "Write to 100 topics for one minute, and check every record", Line: "kafka-verify --bootstrap-server k1:9092 --topics 100 --partitions 1 --exit-after 1m"},
			},
		}),
		Scheme: cli.Verdict,
		Commands: []cli.Command{
			command(verify.ProducerConsumer, cli.Command{
				Name:    string(verify.ProducerConsumer),
				Summary: "write and read at the same time; this is the default",
				Examples: []cli.Example{
					{Comment: "Write and read for one minute", Line: "kafka-verify producer-consumer --bootstrap-server k1:9092 --exit-after 1m"},
					{Comment: "Fail if a restart stalls a partition for more than 10 seconds", Line: "kafka-verify producer-consumer --cluster prod --max-stall 10s -- kafka-roll --yes"},
				},
			}),
			command(verify.Producer, cli.Command{
				Name:    string(verify.Producer),
				Summary: "only write, and read everything back at the end",
				Examples: []cli.Example{
					{Comment: "Write for ten minutes, and save the acknowledged records for a consumer", Line: "kafka-verify producer --cluster prod --exit-after 10m --ledger acks.json"},
					{Comment: "Write as fast as the cluster allows", Line: "kafka-verify producer --cluster prod --messages-per-second max --exit-after 1m"},
				},
			}),
			command(verify.Consumer, cli.Command{
				Name:    string(verify.Consumer),
				Summary: "only read what a producer wrote",
				Description: `Give the same --topic-stem and --topics as the producer had. Without the producer's --ledger, the
verdict is never a pass.`,
				Examples: []cli.Example{
					{Comment: "Check that every record that the producer saved is still there", Line: "kafka-verify consumer --cluster prod --exit-after 1s --ledger acks.json"},
				},
				UnusedFlags: writerFlagNames,
			}),
		},
		Statuses: []cli.StatusDoc{
			{Status: cli.StatusOK, Meaning: "pass"},
			{Status: cli.StatusFailed, Meaning: "fail: a guarantee was broken"},
			{Status: cli.StatusUsage, Meaning: "bad usage or input; nothing was touched"},
			{Status: cli.StatusRefused, Meaning: "inconclusive, unreachable or declined; or a pass whose result, --ledger or --report could not be written"},
			{Status: statusCommandFailed, Meaning: "the data passed, but COMMAND failed"},
			{Status: cli.StatusInterrupted, Meaning: "interrupted before the load began"},
		},
	}
}

// command adds the flags and the action of a mode to a command.
func command(mode verify.Mode, definition cli.Command) cli.Command {
	o := newOptions(mode)
	definition.Flags = o.flags()
	definition.Wraps = true
	return app.Command(definition, app.ChangeFlags, o.run)
}
