package healthcmd

import (
	"context"
	"fmt"
	"strconv"

	"kafkaops/internal/app"
	"kafkaops/internal/cli"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/health"
	"kafkaops/internal/words"
)

type lagOptions struct {
	groups cluster.TopicFilter
	limits health.LagLimits
}

func lagCommand() cli.Command {
	o := &lagOptions{limits: health.LagLimits{Warning: health.NoLimit, Critical: health.NoLimit}}
	return asCheck("lag", cli.Command{
		Name:    "lag",
		Summary: "show how far each consumer group is behind on each topic",
		Description: `Lag is the number of messages that a group has not yet read from a topic. Only the partitions on which
the group has committed an offset count.`,
		Examples: []cli.Example{
			{Comment: "Show the lag of every consumer group", Line: "kafka-health lag"},
			{Comment: "Run as a Nagios check for the billing groups", Line: "kafka-health lag --group 'billing-.*' --warning 10000 --critical 100000 -o nagios"},
		},
		Flags: []cli.Flag{
			{Name: "group", Group: scopeGroup, Value: app.Topics(&o.groups), Usage: "show only the groups whose whole name matches"},
			{Name: "warning", Group: limitsGroup, Aliases: []string{"w"}, Arg: "N", Value: messageCount(&o.limits.Warning),
				Usage: "the status is warning if a lag is above this many messages"},
			{Name: "critical", Group: limitsGroup, Aliases: []string{"c"}, Arg: "N", Value: messageCount(&o.limits.Critical),
				Usage: "the status is critical if a lag is above this many messages"},
		},
	}, o.check)
}

func messageCount(limit *int64) cli.Value {
	return cli.Func(func(text string) error {
		number, err := strconv.ParseUint(text, 10, 63)
		if err != nil {
			return fmt.Errorf("%q is not a number of messages", text)
		}
		*limit = int64(number)
		return nil
	})
}

type lagResult struct {
	clusterID string
	limits    health.LagLimits
	lags      []health.Lag
	findings  []health.Finding
}

func (o *lagOptions) check(ctx context.Context, t target) (result, error) {
	if o.limits.Warning != health.NoLimit && o.limits.Warning > o.limits.Critical {
		return nil, fault.New(fault.Usage, "--warning %d is above --critical %d", o.limits.Warning, o.limits.Critical)
	}
	found, err := t.client.Consumption(ctx, cluster.Query{}, o.groups)
	if err != nil {
		return nil, err
	}
	r := lagResult{found.Snapshot.ClusterID, o.limits, health.Lags(found, o.limits), health.ControlFindings(found.Snapshot)}
	// Without this finding, a check of a group that is gone or misspelt would pass for ever.
	if !o.groups.Empty() && len(r.lags) == 0 && len(r.findings) == 0 {
		r.findings = append(r.findings, health.Finding{
			Kind: health.Incomplete, Status: health.Unknown, Node: cluster.NoNode,
			Message: "no group with committed offsets matches --group", Hint: "a pattern must match the whole name",
		})
	}
	return r, nil
}

// worst returns the lag with the worst status. Among lags with that status, it returns the largest.
func (r lagResult) worst() (worst health.Lag) {
	for _, lag := range r.lags {
		if worst.Group == nil || lag.Status > worst.Status || (lag.Status == worst.Status && lag.Messages > worst.Messages) {
			worst = lag
		}
	}
	return worst
}

func (r lagResult) countGroups() int {
	groups := map[*cluster.Group]bool{}
	for _, lag := range r.lags {
		groups[lag.Group] = true
	}
	return len(groups)
}

func (r lagResult) verdict() (health.Status, string) {
	worst := r.worst()
	findingsStatus := health.Worst(r.findings)
	switch {
	case findingsStatus > worst.Status:
		return findingsStatus, "the lags cannot be trusted"
	case worst.Group == nil:
		return health.Healthy, "no group has committed offsets"
	case worst.Status == health.Unknown:
		return worst.Status, fmt.Sprintf("the end of %s of %s is not known: no leader answers",
			words.Count(worst.Unknown, "partition"), worst.Topic)
	default:
		return worst.Status, fmt.Sprintf("%s; the largest lag is %d, of %s on %s",
			words.Count(r.countGroups(), "group"), worst.Messages, worst.Group.Name, worst.Topic)
	}
}
