package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kafkaops/internal/dev/lab"
)

const (
	oldBroker        = 103
	remainingBrokers = "101,102,104"
	replyDelay       = 2 * time.Second
)

// The peer is Kafka's own scripts, with the JVM flags that Apache gives them.
var replaceGroup = group{name: "replace", spec: lab.Spec{Brokers: 4, Proxied: []int32{oldBroker}}, run: benchReplace}

func benchReplace(ctx context.Context, t *testbed) ([]row, error) {
	r, err := newReplaceTestbed(ctx, t, func() int { return 10 })
	if err != nil {
		return nil, err
	}
	const work = "phase one, healthy broker"
	ours, peer, err := compare(work, 3, r.phaseOne(ctx, 0, r.ourDemotion), r.phaseOne(ctx, 0, r.kafkasDemotion))
	if err != nil {
		return nil, err
	}
	healthy := fasterBy(work, ours, peer, 5, 100)
	delayed, err := r.compareDelayed(ctx, "phase one, broker 2 s late", ours, 101, 102, 104)
	if err != nil {
		return nil, err
	}
	coordinating, err := r.compareDelayed(ctx, "the same, and it serves the lock", ours, oldBroker, 101, 102)
	if err != nil {
		return nil, err
	}
	moved, err := r.countBytes(ctx)
	return []row{moved, healthy, delayed, coordinating}, err
}

// phaseOne times a demotion from the same start each time, until every other broker shows its result.
func (r *replaceTestbed) phaseOne(ctx context.Context, delay time.Duration, demote func(context.Context) (sample, error)) runner {
	return func() (sample, error) {
		if err := r.restore(ctx); err != nil {
			return sample{}, err
		}
		old := r.cluster.Node(oldBroker)
		if delay > 0 {
			if err := old.DelayReplies(delay); err != nil {
				return sample{}, err
			}
		}
		cost, err := demote(ctx)
		old.RestoreReplies()
		if err != nil {
			return sample{}, err
		}
		began := time.Now()
		err = r.awaitDemoted(ctx)
		cost.Took += time.Since(began)
		return cost, err
	}
}

func (r *replaceTestbed) ourDemotion(ctx context.Context) (sample, error) {
	measurement, err := measure(r.command(ctx, "kafka-replace-broker", "demote", fmt.Sprint(oldBroker), "--yes"), 0)
	return measurement.sample, err
}

// kafkasDemotion counts only the four processes, and not the operator's edit between them.
func (r *replaceTestbed) kafkasDemotion(ctx context.Context) (sample, error) {
	current, _, total, err := r.generate(ctx, remainingBrokers)
	if err != nil {
		return sample{}, err
	}
	current.Partitions = slices.DeleteFunc(current.Partitions, func(p assignment) bool { return !slices.Contains(p.Replicas, oldBroker) })
	for i, p := range current.Partitions {
		current.Partitions[i].Replicas = append(slices.DeleteFunc(p.Replicas, func(id int32) bool { return id == oldBroker }), oldBroker)
	}
	file, err := r.write("demote.json", current)
	if err != nil {
		return sample{}, err
	}
	for _, step := range []struct {
		class lab.ToolClass
		args  []string
	}{
		{lab.ReassignPartitionsCommand, []string{"--execute", "--reassignment-json-file", file}},
		{lab.ReassignPartitionsCommand, []string{"--verify", "--reassignment-json-file", file}},
		{"LeaderElectionCommand", []string{"--election-type", "preferred", "--path-to-json-file", file}},
	} {
		measurement, err := r.tool(ctx, step.class, step.args...)
		if err != nil {
			return sample{}, err
		}
		total = sample{Took: total.Took + measurement.Took, PeakRSS: max(total.PeakRSS, measurement.PeakRSS)}
	}
	return total, nil
}

// compareDelayed shows that no request waited for the slow broker's answer, which would add the whole delay.
func (r *replaceTestbed) compareDelayed(ctx context.Context, work string, healthy sample, coordinators ...int32) (row, error) {
	var samples []sample
	for range 3 {
		if err := r.coordinateOn(ctx, coordinators...); err != nil {
			return row{}, err
		}
		s, err := r.phaseOne(ctx, replyDelay, r.ourDemotion)()
		if err != nil {
			return row{}, err
		}
		samples = append(samples, s)
	}
	delayed := summarize(samples)
	extra := delayed.Took - healthy.Took
	return row{
		work: work, ours: delayed.String(), peer: "ours, healthy: " + sample{Took: healthy.Took}.String(),
		ratio: fmt.Sprintf("%+.2f s", extra.Seconds()), target: "less than one late answer", met: extra < replyDelay,
	}, nil
}

// countBytes takes the size of every replica that has appeared, from the brokers' own disks.
func (r *replaceTestbed) countBytes(ctx context.Context) (row, error) {
	if err := r.restore(ctx); err != nil {
		return row{}, err
	}
	before, err := r.replicaSizes(ctx)
	if err != nil {
		return row{}, err
	}
	_, proposed, _, err := r.generate(ctx, remainingBrokers)
	if err != nil {
		return row{}, err
	}
	if _, err := measure(r.command(ctx, "kafka-replace-broker", "run", "--from", fmt.Sprint(oldBroker), "--to", "104", "--yes"), 0); err != nil {
		return row{}, err
	}
	after, err := r.replicaSizes(ctx)
	if err != nil {
		return row{}, err
	}

	var held int64
	for at, size := range before {
		if at.broker == oldBroker {
			held += size
		}
	}
	ours := bytesThatAppeared(before, after)
	peer := r.bytesToCopy(before, proposed)
	return row{
		work: "bytes moved to replace a broker", ours: fmt.Sprintf("%d B", ours), peer: fmt.Sprintf("%d B", peer),
		ratio:  fmt.Sprintf("%.1fx fewer", float64(peer)/float64(ours)),
		target: fmt.Sprintf("the %d B that it held", held), met: held > 0 && ours == held,
	}, nil
}

func bytesThatAppeared(before, after map[replica]int64) (bytes int64) {
	for at, size := range after {
		if _, had := before[at]; !had {
			bytes += size
		}
	}
	return bytes
}

func (r *replaceTestbed) bytesToCopy(before map[replica]int64, proposed reassignment) (bytes int64) {
	for _, p := range proposed.Partitions {
		for _, id := range p.Replicas {
			if _, had := before[replica{p.Partition, id}]; !had {
				bytes += before[replica{p.Partition, r.lists[p.Partition][0]}]
			}
		}
	}
	return bytes
}

// A reassignment is a file of kafka-reassign-partitions.
type reassignment struct {
	Partitions []assignment `json:"partitions"`
}

type assignment struct {
	Topic     string  `json:"topic"`
	Partition int32   `json:"partition"`
	Replicas  []int32 `json:"replicas"`
}

// generate runs Kafka's --generate for these brokers.
func (r *replaceTestbed) generate(ctx context.Context, brokers string) (current, proposed reassignment, cost sample, err error) {
	topics, err := r.write("topics.json", json.RawMessage(`{"topics":[{"topic":"`+replacedTopic+`"}]}`))
	if err != nil {
		return current, proposed, cost, err
	}
	measurement, err := r.tool(ctx, lab.ReassignPartitionsCommand, "--generate", "--topics-to-move-json-file", topics,
		"--broker-list", brokers)
	if err != nil {
		return current, proposed, cost, err
	}
	documents := slices.DeleteFunc(strings.Split(measurement.Stdout, "\n"), func(line string) bool { return !strings.HasPrefix(line, "{") })
	if len(documents) != 2 || json.Unmarshal([]byte(documents[0]), &current) != nil || json.Unmarshal([]byte(documents[1]), &proposed) != nil {
		err = fmt.Errorf("--generate printed:\n%s", measurement.Stdout)
	}
	return current, proposed, measurement.sample, err
}

func (r *replaceTestbed) tool(ctx context.Context, class lab.ToolClass, args ...string) (measurement, error) {
	return measure(r.cluster.StockTool(ctx, class, append(args, "--bootstrap-server", r.cluster.Bootstrap())...), 0)
}

func (r *replaceTestbed) write(name string, document any) (path string, err error) {
	text, err := json.Marshal(document)
	if err != nil {
		return "", err
	}
	path = filepath.Join(r.cluster.Dir(), name)
	return path, os.WriteFile(path, text, 0o600)
}
