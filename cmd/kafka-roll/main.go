// Command kafka-roll restarts a Kafka cluster's nodes without a client noticing.
package main

import (
	"slices"

	"kafkaops/internal/cli"
	"kafkaops/internal/cluster"
	"kafkaops/internal/console"
	"kafkaops/internal/roll"
)

func main() { program().Main() }

type options struct {
	selection roll.Selection
	gate      *console.Gate
}

func program() *cli.Program {
	o := &options{gate: console.NewGate()}
	return &cli.Program{
		Command: cli.Command{
			Name:    "kafka-roll",
			Summary: "restart a Kafka cluster node by node, without a client noticing",
			Description: `Checks every host first. Before each stop it proves, on a fresh snapshot, that every
partition and the controller quorum survive. After each start it waits for the node to be
back in every ISR and for --check-count healthy checks, and gives the node its leaders back.
Ctrl-C starts the node that is down before it exits.`,
			Examples: []cli.Example{
				{Comment: "See what would happen", Line: "kafka-roll --bootstrap-server k1:9092 --dry-run"},
				{Comment: "Roll two brokers of a configured cluster", Line: "kafka-roll --cluster prod --broker-ids 101 102 --check-count 7"},
				{Comment: "Roll containers on this host", Line: "kafka-roll --bootstrap-server localhost:9092 --executor local --stop-command 'docker stop kafka-{id}' --start-command 'docker start kafka-{id}'"},
			},
			Shared: cli.ChangeFlags | cli.HostFlags,
			Flags:  slices.Concat(o.selectionFlags(), o.gate.Flags()),
			Action: o.run,
		},
		Statuses: []cli.StatusDoc{
			{Status: cli.StatusOK, Meaning: "done"},
			{Status: cli.StatusFailed, Meaning: "failed part-way; the message says what state the cluster is in"},
			{Status: cli.StatusUsage, Meaning: "bad usage or input; nothing was touched"},
			{Status: cli.StatusRefused, Meaning: "refused as unsafe, unreachable or declined; nothing was changed"},
			{Status: cli.StatusInterrupted, Meaning: "interrupted, after starting the node that was down"},
		},
	}
}

func (o *options) selectionFlags() []cli.Flag {
	return []cli.Flag{
		{Name: "broker-ids", Aliases: []string{"b"}, Value: cli.IDs(&o.selection.Only), Usage: "roll only these nodes; the gate still judges the whole cluster"},
		{Name: "exclude", Value: cli.IDs(&o.selection.Exclude), Usage: "leave these nodes out"},
		{Name: "role", Value: cli.OneOf(&o.selection.Role, cluster.Broker, cluster.Controller), Usage: "roll only nodes with this role"},
	}
}
