package main

import (
	"context"
	"fmt"
	"os/exec"
	"strings"

	"kafkaops/internal/dev/lab"
)

// The peer is kafka-topics --describe, with the JVM flags of Apache's script.
var healthGroup = group{name: "health", spec: lab.Spec{JVMFlags: lab.FullSpeedJVM}, run: benchHealth}

func filterArgs(t *testbed) []string {
	return []string{
		"--bootstrap-server", t.cluster.Bootstrap(),
		"--under-replicated-partitions", "--at-min-isr-partitions", "--under-min-isr-partitions", "--unavailable-partitions",
	}
}

func benchHealth(ctx context.Context, t *testbed) ([]row, error) {
	// One partition is at min ISR, so that both sides have something to find.
	err := t.cluster.CreateTopic(ctx,
		lab.Topic{Name: "orders", Partitions: 5},
		lab.Topic{Name: "needle", Configs: map[string]string{"min.insync.replicas": "3"}})
	if err != nil {
		return nil, err
	}
	fresh, freshFloor, err := compareFilters(ctx, t, "four filters, 6 partitions, fresh brokers", 60, 30)
	if err != nil {
		return nil, err
	}
	if err := warmBrokers(ctx, t, 1000); err != nil {
		return nil, err
	}
	warm, warmFloor, err := compareFilters(ctx, t, "four filters, 6 partitions, warm brokers", 90, 30)
	if err != nil {
		return nil, err
	}

	lag, err := compareLag(ctx, t)
	if err != nil {
		return nil, err
	}

	topics := make([]lab.Topic, 3000-2)
	for i := range topics {
		topics[i].Name = fmt.Sprintf("topic-%04d", i)
	}
	if err := t.cluster.CreateTopic(ctx, topics...); err != nil {
		return nil, err
	}
	if err := warmBrokers(ctx, t, 60); err != nil {
		return nil, err
	}
	large, largeFloor, err := compareFilters(ctx, t, "four filters, 3,000 topics", 15, 80)
	return []row{fresh, freshFloor, warm, warmFloor, large, largeFloor, lag}, err
}

// warmBrokers checks the cluster as a monitor would. A broker that has just booted interprets its code, and answers
// several times slower than a broker that a monitor has been checking. Afterwards all sides meet the same warm brokers.
func warmBrokers(ctx context.Context, t *testbed, checks int) error {
	if err := t.cluster.AwaitHealthy(ctx); err != nil {
		return err
	}
	for range checks {
		if _, err := measureFilters(t.command(ctx, "kafka-health", filterArgs(t)...), 1); err != nil {
			return err
		}
	}
	return nil
}

// compareFilters returns a second row, without a target, for the least that a franz-go program can do.
func compareFilters(ctx context.Context, t *testbed, work string, times float64, megabytes int64) (result, floor row, err error) {
	if err := t.cluster.AwaitHealthy(ctx); err != nil {
		return row{}, row{}, err
	}
	args := filterArgs(t)
	ours := func() (sample, error) { return measureFilters(t.command(ctx, "kafka-health", args...), 1) }
	bare := func() (sample, error) { return measureFilters(t.command(ctx, "dev/filters", t.cluster.Bootstrap()), 0) }
	peer := func() (sample, error) {
		return measureFilters(t.cluster.StockTool(ctx, lab.TopicCommand, append(args, "--describe")...), 0)
	}
	// A broker's first answers are slow, until its JVM has compiled the code for them.
	if _, err := alternate(work+" (warm-up)", 3, ours, bare, peer); err != nil {
		return row{}, row{}, err
	}
	results, err := alternate(work, 7, ours, bare, peer)
	if err != nil {
		return row{}, row{}, err
	}
	floor = fasterBy("  a bare franz-go program", results[1], results[2], times, megabytes)
	floor.target = ""
	return fasterBy(work, results[0], results[2], times, megabytes), floor, nil
}

func measureFilters(cmd *exec.Cmd, status int) (sample, error) {
	r, err := measure(cmd, status)
	if err == nil && (!strings.Contains(r.Stdout, "needle") || strings.Contains(r.Stdout, "orders")) {
		err = fmt.Errorf("the wrong partitions are listed:\n%s", r.Stdout)
	}
	return r.sample, err
}
