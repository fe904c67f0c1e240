package healthcmd

// The commands status, brokers, disks, lag and audit are checks. Each finds something else, but all are run and printed by the same code.

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"time"

	"kafkaops/internal/app"
	"kafkaops/internal/cli"
	"kafkaops/internal/config"
	"kafkaops/internal/fault"
	"kafkaops/internal/health"
	"kafkaops/internal/kafka"
	"kafkaops/internal/op"
)

// checkFunc checks one cluster, within the client's timeout.
type checkFunc func(context.Context, target) (result, error)

// target is a cluster to check. The command lines that its inv returns name this cluster.
type target struct {
	config.Cluster
	client op.Client
	inv    *app.Invocation
}

// result is what a check found.
type result interface {
	// verdict returns the status, and one line that gives the reason.
	verdict() (status health.Status, why string)
	// printText prints all of the result but the verdict.
	printText(textStreams)
	// document returns a value for JSON that embeds the heading.
	document(heading) document
	gauges() []gauge
	perfData() []perfDatum
}

// outcome is a check's result on one cluster, or its failure.
type outcome struct {
	// cluster is the name in the config file, or else the bootstrap list. Unlike the cluster's id, those are known after a failure too.
	cluster string
	result  result
	failure *fault.Error
}

func (o outcome) verdict() (health.Status, string) {
	if o.failure == nil {
		return o.result.verdict()
	}
	return failureStatus(o.failure), o.failure.Message()
}

func failureStatus(failure *fault.Error) health.Status {
	if cli.Monitoring.Status(failure.Kind) == cli.StatusCritical {
		return health.Critical
	}
	return health.Unknown
}

// checkRun holds the outcomes of one check, one for each cluster.
type checkRun struct {
	inv      *app.Invocation
	check    string
	all      bool
	outcomes []outcome
}

// showsCluster reports whether the output must say which cluster an outcome is about.
func (r checkRun) showsCluster(o outcome) bool { return r.all && o.cluster != "" }

func (r checkRun) worst() (worst health.Status) {
	for _, o := range r.outcomes {
		status, _ := o.verdict()
		worst = max(worst, status)
	}
	return worst
}

// checkFlags holds the flags that every check has.
type checkFlags struct {
	timeout    time.Duration
	quiet, all bool
	file       string
}

// asCheck makes a command run a check. The name labels its metrics.
func asCheck(name string, command cli.Command, check checkFunc) cli.Command {
	f := &checkFlags{timeout: kafka.DefaultTimeout}
	command.Formats = []cli.Format{nagios, prometheus}
	command.Flags = append(command.Flags,
		timeoutFlag(&f.timeout),
		cli.Flag{Name: "quiet", Group: cli.Output, Aliases: []string{"q"}, Value: cli.Bool(&f.quiet),
			Usage: "print nothing if the cluster is healthy"},
		cli.Flag{Name: "all", Group: scopeGroup, Value: cli.Bool(&f.all), Usage: "check every cluster of the config file, and exit with the worst status"},
		cli.Flag{
			Name: "output-file", Group: cli.Output, Arg: "FILE", Value: cli.String(&f.file),
			Usage: "write the result to this file, not to stdout; a failed check also replaces the file",
		},
	)
	return app.Command(command, app.ClusterFlagsOnly, func(ctx context.Context, inv *app.Invocation) error {
		r := checkRun{inv: inv, check: name, all: f.all, outcomes: f.checkEach(ctx, inv, check)}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return f.report(r)
	})
}

// checkEach checks all selected clusters at the same time.
func (f *checkFlags) checkEach(ctx context.Context, inv *app.Invocation, check checkFunc) []outcome {
	clusters, err := f.clusters(ctx, inv)
	if err != nil {
		return []outcome{{failure: fault.Of(err)}}
	}
	outcomes := make([]outcome, len(clusters))
	var running sync.WaitGroup
	for i, selected := range clusters {
		running.Go(func() {
			o := &outcomes[i]
			o.cluster = cmp.Or(selected.Name, strings.Join(selected.Kafka.Bootstrap, ","))
			err := cli.Recovering(func() (err error) {
				o.result, err = f.checkOne(ctx, inv, selected, check)
				return err
			})
			if err != nil {
				o.failure = fault.Of(err)
			}
		})
	}
	running.Wait()
	return outcomes
}

func (f *checkFlags) clusters(ctx context.Context, inv *app.Invocation) ([]config.Cluster, error) {
	if f.all {
		return inv.Clusters(ctx)
	}
	// The error is kept with the cluster, as it is with --all, so that the cluster's metrics keep their label.
	selected, err := inv.Cluster(ctx)
	selected.Err = err
	return []config.Cluster{selected}, nil
}

func (f *checkFlags) checkOne(ctx context.Context, inv *app.Invocation, selected config.Cluster, check checkFunc) (result, error) {
	if selected.Err != nil {
		return nil, selected.Err
	}
	client, err := app.NewClient(ctx, selected, f.timeout)
	if err != nil {
		return nil, err
	}
	// The client is closed in the background, so that the result is not delayed by a dozen connections.
	defer func() { go client.Close() }()
	if f.all {
		inv = inv.ForCluster(selected.Name)
	}
	return check(ctx, target{selected, client, inv})
}
