package main

import (
	"context"
	"fmt"
	"os/exec"
	"strconv"
	"time"

	"kafkaops/internal/dev/lab"
)

// The peer is the least that could be called a roll: stop, start and poll for full ISRs.
// It has no gate, and elects no leaders.
var rollGroup = group{name: "roll", run: benchRoll}

func benchRoll(ctx context.Context, t *testbed) ([]row, error) {
	const work = "roll of three brokers"
	if err := t.cluster.CreateTopic(ctx, lab.Topic{
		Name: "orders", Partitions: 6, Configs: map[string]string{"min.insync.replicas": "2"},
	}); err != nil {
		return nil, err
	}
	rolling := func(roll runner) runner {
		return func() (sample, error) {
			if err := t.cluster.Heal(ctx); err != nil {
				return sample{}, err
			}
			began := time.Now()
			s, err := roll()
			if stopped := t.cluster.History(began).StopOrder(); err == nil && len(stopped) != len(t.cluster.Brokers()) {
				err = fmt.Errorf("the nodes that restarted are %v", stopped)
			}
			return s, err
		}
	}
	kafkaRoll := func(args ...string) (sample, error) {
		// A single check is told to wait for nothing, so there is no time to subtract.
		args = append(args, "--yes", "--role", "broker", "--check-count", "1")
		r, err := measure(t.command(ctx, "kafka-roll", args...), 0)
		return r.sample, err
	}
	plainRoll := rolling(func() (sample, error) { return kafkaRoll() })
	ours, peer, err := compare(work, 3, plainRoll, rolling(func() (sample, error) { return bareRoll(ctx, t.cluster, t.cluster.AwaitHealthy) }))
	if err != nil {
		return nil, err
	}

	const rolloutWork = "rollout of a setting, against our plain roll"
	threads := 8
	rollout, plain, err := compare(rolloutWork, 3, rolling(func() (sample, error) {
		threads++
		return kafkaRoll("--set", "num.io.threads="+strconv.Itoa(threads))
	}), plainRoll)
	return []row{noSlowerThan(work, ours, peer, 1.21), noSlowerThan(rolloutWork, rollout, plain, 1.15)}, err
}

// bareRoll restarts each broker, and then calls afterStart.
// It polls from this process, since a script that started a JVM for each poll would be too easy to beat.
func bareRoll(ctx context.Context, cluster *lab.Cluster, afterStart func(context.Context) error) (sample, error) {
	began := time.Now()
	for _, broker := range cluster.Brokers() {
		ssh := exec.CommandContext(ctx, "ssh", "-F", cluster.SSHConfig(), "-o", "BatchMode=yes", "node"+strconv.Itoa(int(broker.ID)),
			"sudo service kafka stop && sudo service kafka start")
		ssh.Env = cluster.Env()
		if output, err := ssh.CombinedOutput(); err != nil {
			return sample{}, fmt.Errorf("ssh to %s: %w\n%s", broker, err, output)
		}
		if err := afterStart(ctx); err != nil {
			return sample{}, err
		}
	}
	return sample{Took: time.Since(began)}, nil
}
