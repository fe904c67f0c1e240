package replacecmd

import (
	"kafkaops/internal/app"
	"kafkaops/internal/cli"
)

func replicasCommand() cli.Command {
	o := newOptions()
	return o.plannerCommand(cli.Command{
		Name:    "replicas",
		Summary: "set the replication factor of topics to N",
		Description: `A new replica goes to a rack that the partition is not in yet, and to the emptiest broker there. When
replicas are removed, each partition keeps its leader, its in-sync replicas and its racks.`,
		Examples: []cli.Example{
			{Comment: "Give the topic orders three replicas", Line: "kafka-replace-broker replicas 3 --topic orders"},
			{Comment: "Only write the plan, for every topic that starts with logs-", Line: "kafka-replace-broker replicas 2 --topic 'logs-.*' --plan-only --dir fewer-logs"},
		},
		Operands: cli.Operands{Name: "N", Value: cli.Int(&o.Request.Replicas, 1)},
		Flags: []cli.Flag{
			{Name: "topic", Group: scopeGroup, Required: true, Value: app.Topics(&o.Request.Topics), Usage: "change the topics whose whole name matches"},
		},
	}, func() error { return nil })
}
