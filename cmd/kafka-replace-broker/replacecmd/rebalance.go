package replacecmd

import (
	"kafkaops/internal/app"
	"kafkaops/internal/cli"
	"kafkaops/internal/fault"
	"kafkaops/internal/op/move"
	"kafkaops/internal/reassign"
)

func rebalanceCommand() cli.Command {
	o := newOptions()
	r := reassign.NewRebalance()
	o.Request.Rebalance = r
	return o.plannerCommand(cli.Command{
		Name:    "rebalance",
		Summary: "spread bytes, replicas and leaders evenly over the brokers",
		Description: `rebalance copies as little as it can. It moves replicas only until each broker is within --tolerance of
its share, and it puts no partition in fewer racks. On an even cluster it changes nothing.`,
		Examples: []cli.Example{
			{Comment: "Give a new broker its share of the replicas", Line: "kafka-replace-broker rebalance"},
			{Comment: "Copy at most 500 GB, as a nightly job", Line: "kafka-replace-broker rebalance --max-bytes 500GB --yes"},
			{Comment: "Spread the data of broker 103 evenly over its own disks", Line: "kafka-replace-broker rebalance --disks --brokers 103"},
		},
		Flags: scopeGroup.Of([]cli.Flag{
			{Name: "brokers", Value: app.IDs(&r.Brokers), Usage: "move replicas only among these brokers (default: all brokers)"},
			{Name: "topic", Value: app.Topics(&o.Request.Topics), Usage: "count and move only the topics whose whole name matches"},
			{Name: "tolerance", Value: cli.Percent(&r.Tolerance), Usage: "how far a broker may be above or below its share"},
			{Name: "max-bytes", Arg: "SIZE", Value: cli.Parsed(&r.MaxBytes, move.ParseSize),
				Usage: "copy at most this much, such as 500GB; the most useful moves come first"},
			{Name: "leaders-only", Value: cli.Bool(&r.LeadersOnly), Usage: "spread only the leaders, which copies no data"},
			{Name: "disks", Value: cli.Bool(&r.Disks), Usage: "move replicas between the log directories of each broker, not between brokers"},
		}...),
	}, func() error {
		switch {
		case r.LeadersOnly && r.Disks:
			return fault.New(fault.Usage, "give --leaders-only or --disks, not both")
		case r.Tolerance < minTolerance:
			return fault.New(fault.Usage, "--tolerance must be at least %s, or the plan would chase every write", cli.FormatPercent(minTolerance))
		}
		return nil
	})
}

const minTolerance = 0.01
