package replacecmd

import (
	"context"
	"regexp"
	"slices"
	"time"

	"kafkaops/internal/app"
	"kafkaops/internal/cli"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/op/move"
	"kafkaops/internal/op/replace"
	"kafkaops/internal/reassign"
)

// options holds the flags of every subcommand. Each subcommand declares the flags that it has.
type options struct {
	replace.Options
	// path is the DIR or FILE.
	path       string
	topicsFile string
	overwrite  bool
	planOnly   bool
}

const (
	scopeGroup cli.Group = "What to move"
	filesGroup cli.Group = "The plan's files"
	paceGroup  cli.Group = "Speed of the move"
	stepsGroup cli.Group = "Steps"
)

// flagAllowFactorChange bears only on a plan that somebody has edited, because no planner changes a replication factor unasked.
const flagAllowFactorChange = "allow-replication-factor-change"

func newOptions() *options {
	limits := move.Limits{Rate: move.DefaultRate, MaxMoves: 50, StallLimit: 10 * time.Minute}
	return &options{Options: replace.Options{Limits: limits}}
}

func (o *options) operand(name string) cli.Operands {
	return cli.Operands{Name: name, Value: cli.String(&o.path)}
}

func (o *options) requestFlags(dirRequired bool) []cli.Flag {
	return scopeGroup.Of([]cli.Flag{
		{Name: "from", Required: true, Value: app.IDs(&o.Request.From), Usage: "the brokers to take out"},
		{Name: "to", Value: app.IDs(&o.Request.To), Usage: "the brokers that get the replicas (default: all other brokers)"},
		o.dirFlag(dirRequired),
		{Name: "topic", Value: app.Topics(&o.Request.Topics), Usage: "move only the topics whose whole name matches"},
		{Name: "topics-to-move-json-file", Arg: "FILE", Value: cli.String(&o.topicsFile),
			Usage: "move only the topics in this file, which has the format of kafka-reassign-partitions"},
	}...)
}

func (o *options) dirFlag(required bool) cli.Flag {
	return cli.Flag{Name: "dir", Group: filesGroup, Arg: "DIR", Required: required, Value: cli.String(&o.path),
		Usage: "keep the plan's files in this folder"}
}

func (o *options) overwriteFlag() cli.Flag {
	return cli.Flag{Name: "overwrite", Group: filesGroup, Value: cli.Bool(&o.overwrite),
		Usage: "if DIR holds another plan, replace that plan"}
}

func (o *options) rackFlag() cli.Flag {
	return cli.Flag{Name: "disable-rack-aware", Group: cli.SafetyOverrides, Value: cli.Bool(&o.Allow.BreakRacks),
		Usage: "ignore racks, so that a partition may end up in fewer racks"}
}

func (o *options) allowFlags() []cli.Flag {
	return []cli.Flag{
		o.rackFlag(),
		{Name: "max-disk-use", Group: cli.SafetyOverrides, Value: cli.Percent(&o.Allow.MaxDiskUse),
			Usage: "fill no volume beyond this (default: 90%, or 100% when a broker is taken out)"},
		{Name: flagAllowFactorChange, Group: cli.SafetyOverrides, Value: cli.Bool(&o.Allow.ChangeReplicaCount),
			Usage: "allow the plan to change the number of replicas of a partition"},
	}
}

func (o *options) parseRate(text string) (err error) {
	o.Rate, err = move.ParseRate(text)
	return err
}

func (o *options) moveFlags() []cli.Flag {
	rate := cli.Func(o.parseRate)
	rate.Default = "50MB/s"
	return paceGroup.Of([]cli.Flag{
		{Name: "throttle", Arg: "RATE|off", Value: rate, Usage: "the fastest rate at which each broker may copy"},
		{Name: "max-moves", Value: cli.Int(&o.MaxMoves, 1), Usage: "move at most this many partitions at a time"},
		{Name: "stall-timeout", Value: cli.PositiveDuration(&o.StallLimit), Usage: "give up after this long without progress"},
	}...)
}

func (o *options) applyFlags() []cli.Flag {
	return slices.Concat(o.moveFlags(), o.allowFlags(), []cli.Flag{
		{Name: "phase", Group: stepsGroup, Value: cli.OneOf(&o.Phase, replace.PhaseDemote, replace.PhaseMove),
			Usage: "carry out only this phase: demote hands over the leaders, and move copies the replicas"},
		{Name: "retire", Group: stepsGroup, Value: cli.Bool(&o.Retire), Usage: "at the end, stop the old brokers and unregister them"},
	})
}

// completeRequest adds to the request what the other flags and the topics file say.
func (o *options) completeRequest(ctx context.Context, inv *app.Invocation) error {
	o.Request.IgnoreRacks = o.Allow.BreakRacks
	o.Request.MaxDiskUse = o.Allow.MaxDiskUse
	if o.topicsFile == "" {
		return nil
	}
	if !o.Request.Topics.Empty() {
		return fault.New(fault.Usage, "give --topic or --topics-to-move-json-file, not both")
	}
	name, text, err := readInput(ctx, inv, o.topicsFile)
	if err != nil {
		return err
	}
	topics, err := reassign.ParseTopics(name, text)
	if err != nil {
		return err
	}
	patterns := make([]string, len(topics))
	for i, topic := range topics {
		patterns[i] = regexp.QuoteMeta(topic)
	}
	o.Request.NamedTopics = topics
	o.Request.Topics, err = cluster.NewTopicFilter(patterns...)
	return err
}
