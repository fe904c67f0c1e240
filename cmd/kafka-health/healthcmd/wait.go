package healthcmd

import (
	"cmp"
	"context"
	"strings"

	"kafkaops/internal/app"
	"kafkaops/internal/cli"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/health"
	"kafkaops/internal/kafka"
	"kafkaops/internal/op"
	"kafkaops/internal/op/watch"
	"kafkaops/internal/words"
)

func waitCommand() cli.Command {
	gate := app.NewGate()
	timeout := kafka.DefaultTimeout
	return app.Command(cli.Command{
		Name:    "wait",
		Summary: "wait until the cluster is healthy for several checks in a row",
		Description: `kafka-roll waits in the same way after each restart. After an unhealthy check, the count starts again
from zero.`,
		Examples: []cli.Example{
			{Comment: "Wait for a broker that you started by hand to catch up", Line: "kafka-health wait"},
			{Comment: "Wait for 3 good checks, and give up after 20 minutes without progress", Line: "kafka-health wait --check-count 3 --check-interval 5s --max-wait 20m"},
		},
		Flags: append(gate.CheckFlags("max-wait"), gate.AcceptDowntimeFlag(), timeoutFlag(&timeout)),
	}, app.ClusterFlagsOnly, func(ctx context.Context, inv *app.Invocation) error {
		selected, client, err := app.Connect(ctx, inv, timeout)
		if err != nil {
			return err
		}
		defer client.Close()
		return target{selected, client, inv}.wait(ctx, gate)
	})
}

func (t target) wait(ctx context.Context, flags *app.Gate) error {
	events := app.NewEvents(t.inv)
	observer := &warningObserver{Observer: t.client, target: t, events: events}
	watcher := watch.Watch{Cluster: observer, Events: events, Expect: t.Expected(), Policy: flags.Policy(t.Cluster)}
	s, err := watcher.Healthy(ctx, flags.Checks)
	if err == nil {
		return events.Finish(waitResult{health.Healthy, flags.Checks.Count}, nil)
	}
	failure := fault.Of(err)
	if failure.Kind != fault.Refused {
		return err
	}

	// The time ran out, or the cluster has a problem that waiting cannot cure.
	var hints []string
	if s != nil {
		for _, finding := range t.addStartHints(s, gateFindings(s)) {
			if !strings.Contains(failure.Hint, finding.Hint) {
				hints = append(hints, finding.Hint)
			}
		}
	}
	failure.Hint = cmp.Or(joinHints(append(hints, failure.Hint)...), "see what is wrong: "+t.inv.OtherCommandLine("kafka-health"))
	return cli.ExitWith(cli.StatusCritical, events.Finish(waitResult{Status: health.Critical}, failure))
}

// warningObserver warns once about each node that is down, and says how to start it. Without the
// warning, the operator would learn of the node only when the time runs out.
type warningObserver struct {
	watch.Observer
	target target
	events op.Sink
	warned cluster.NodeIDs
}

func (o *warningObserver) Observe(ctx context.Context, query cluster.Query) (*cluster.Snapshot, error) {
	s, err := o.Observer.Observe(ctx, query)
	if err != nil {
		return nil, err
	}
	for _, stopped := range o.target.addStartHints(s, gateFindings(s)) {
		if stopped.Kind == health.NodeDown && !o.warned.Has(stopped.Node) {
			o.warned = append(o.warned, stopped.Node)
			o.events.Emit(op.Warnf("%s; unless it is starting already, %s", stopped.Message, stopped.Hint))
		}
	}
	return s, nil
}

type waitResult struct {
	Status health.Status `json:"status"`
	Checks int           `json:"checks"`
}

func (waitResult) Name() string { return app.ResultEvent }

func (r waitResult) String() string {
	return "healthy: " + words.Count(r.Checks, "check") + " in a row"
}
