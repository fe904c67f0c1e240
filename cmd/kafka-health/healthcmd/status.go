package healthcmd

import (
	"context"

	"kafkaops/internal/app"
	"kafkaops/internal/cli"
	"kafkaops/internal/cluster"
	"kafkaops/internal/health"
)

type statusOptions struct {
	filters         map[health.Problem]*bool
	topics, exclude cluster.TopicFilter
	excludeInternal bool
}

func statusCommand() cli.Command {
	o := &statusOptions{filters: map[health.Problem]*bool{}}
	filter := func(problem health.Problem, usage string) cli.Flag {
		o.filters[problem] = new(bool)
		return cli.Flag{Name: string(problem) + "-partitions", Group: "Filters", Value: cli.Bool(o.filters[problem]), Usage: usage}
	}
	return asCheck("status", cli.Command{
		Name:    "kafka-health",
		Summary: "say whether a Kafka cluster is healthy",
		Description: `Without a filter, kafka-health checks every partition, every node and the controller. With a filter, it
lists the same partitions as kafka-topics --describe does, and only those partitions decide the exit
status. It never changes the cluster.`,
		Examples: []cli.Example{
			{Comment: "Check the whole cluster", Line: "kafka-health --bootstrap-server k1:9092"},
			{Comment: "List the partitions that are under-replicated or have no leader, as JSON", Line: "kafka-health --under-replicated-partitions --unavailable-partitions -o json"},
			{Comment: "From cron: check every cluster, and print nothing if all are healthy", Line: "kafka-health --all -q"},
			{Comment: "Ask whether broker 102 may stop now", Line: "kafka-health can-stop 102"},
		},
		Flags: scopeGroup.Of([]cli.Flag{
			filter(health.UnderReplicated, "list partitions that have a replica out of sync"),
			filter(health.UnderMinISR, "list partitions with fewer in-sync replicas than min.insync.replicas"),
			filter(health.AtMinISR, "list partitions with exactly as many in-sync replicas as min.insync.replicas"),
			filter(health.Unavailable, "list partitions that have no leader"),
			{Name: "topic", Value: app.Topics(&o.topics), Usage: "check only the topics whose whole name matches"},
			{Name: "exclude-topic", Value: app.Topics(&o.exclude), Usage: "do not check the topics whose whole name matches"},
			{Name: "exclude-internal", Value: cli.Bool(&o.excludeInternal), Usage: "do not check Kafka's internal topics"},
		}...),
	}, o.check)
}

// statusResult is the result of the status check.
type statusResult struct {
	health.Report
	snapshot *cluster.Snapshot
	filtered bool
}

func (o *statusOptions) check(ctx context.Context, t target) (result, error) {
	s, err := t.client.Observe(ctx, cluster.Query{Expect: t.Expected()})
	if err != nil {
		return nil, err
	}
	scope := health.Scope{
		Topics:          o.topics,
		ExcludeTopics:   []cluster.TopicFilter{o.exclude, t.ExcludeTopics},
		ExcludeInternal: o.excludeInternal,
	}
	for _, problem := range health.AllProblems {
		if *o.filters[problem] {
			scope.Filters = append(scope.Filters, problem)
		}
	}
	t.fillInHosts(s)
	report := health.Check(s, scope)
	report.Findings = t.addStartHints(s, report.Findings)
	report.Notes = t.addStartHints(s, report.Notes)
	if !o.topics.Empty() && report.Checked == 0 {
		t.inv.Log.Warnf("no topic matches --topic; a pattern must match the whole name")
	}
	return statusResult{report, s, len(scope.Filters) > 0}, nil
}

func countDown(s *cluster.Snapshot) int {
	return len(s.NodeIDs(func(n cluster.Node) bool { return !n.Up() && !n.Unseen() }))
}
