package main

import (
	"context"
	"time"

	"kafkaops/internal/cli"
	"kafkaops/internal/cluster"
	"kafkaops/internal/console"
	"kafkaops/internal/health"
	"kafkaops/internal/kafka"
)

type statusOptions struct {
	filters         map[health.Problem]*bool
	topics, exclude cluster.TopicFilter
	excludeInternal bool
	timeout         time.Duration
}

func statusCommand() cli.Command {
	o := &statusOptions{filters: map[health.Problem]*bool{}, timeout: kafka.DefaultTimeout}
	filter := func(problem health.Problem, usage string) cli.Flag {
		o.filters[problem] = new(bool)
		return cli.Flag{Name: string(problem) + "-partitions", Value: cli.Bool(o.filters[problem]), Usage: usage}
	}
	return cli.Command{
		Name:    "kafka-health",
		Summary: "say whether a Kafka cluster is healthy",
		Description: `Without filters it checks every partition, every node and the controller. With filters it
lists exactly the partitions that kafka-topics --describe lists for them, and only those count.`,
		Examples: []cli.Example{
			{Comment: "Check everything", Line: "kafka-health --bootstrap-server k1:9092"},
			{Comment: "List what kafka-topics would, as JSON", Line: "kafka-health --under-replicated-partitions --unavailable-partitions -o json"},
			{Comment: "Ask before stopping a broker by hand", Line: "kafka-health can-stop 102"},
		},
		Flags: []cli.Flag{
			filter(health.UnderReplicated, "list partitions with a replica out of sync"),
			filter(health.UnderMinISR, "list partitions with fewer in-sync replicas than min ISR"),
			filter(health.AtMinISR, "list partitions with exactly min ISR in-sync replicas"),
			filter(health.Unavailable, "list partitions without a leader"),
			{Name: "topic", Value: cli.Topics(&o.topics), Usage: "check only these topics"},
			{Name: "exclude-topic", Value: cli.Topics(&o.exclude), Usage: "leave these topics out"},
			{Name: "exclude-internal", Value: cli.Bool(&o.excludeInternal), Usage: "leave Kafka's internal topics out"},
			timeoutFlag(&o.timeout),
		},
		Action: o.run,
	}
}

func (o *statusOptions) run(ctx context.Context, inv *cli.Invocation) error {
	selected, client, err := console.Connect(ctx, inv, o.timeout)
	if err != nil {
		return err
	}
	defer client.Close()
	s, err := client.Observe(ctx, cluster.Query{Expect: selected.Expected()})
	if err != nil {
		return err
	}

	scope := health.Scope{Topics: o.topics, ExcludeTopics: []cluster.TopicFilter{o.exclude, selected.ExcludeTopics}, ExcludeInternal: o.excludeInternal}
	for _, problem := range health.AllProblems {
		if *o.filters[problem] {
			scope.Filters = append(scope.Filters, problem)
		}
	}
	report := health.Check(s, scope)
	if !o.topics.Empty() && report.Checked == 0 {
		inv.Log.Warnf("no topic matches --topic; a pattern must match the whole name")
	}
	if inv.Format == cli.JSON {
		inv.Out.JSON(newStatusDocument(s, report))
	} else {
		printStatus(inv, s, report, len(scope.Filters) > 0)
	}
	return cli.Exit(exitStatus(report.Status))
}

func exitStatus(status health.Status) cli.Status {
	return map[health.Status]cli.Status{
		health.Healthy: cli.StatusOK, health.Warning: cli.StatusWarning, health.Critical: cli.StatusCritical, health.Unknown: cli.StatusUnknown,
	}[status]
}
