package faultsim

import (
	"context"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"kafkaops/internal/app"
	"kafkaops/internal/cli"
	"kafkaops/internal/cluster"
	"kafkaops/internal/dev/sim"
	"kafkaops/internal/kafka"
	"kafkaops/internal/op"
	"kafkaops/internal/release"
)

// The cluster of onSmallCluster is in ZooKeeper mode if it has no controllers.
const (
	zooKeeperMode = 0
	kraftMode     = 3
)

// rollingOut is a job only for onSmallCluster. It is a roll on hosts that have files.
const rollingOut job = "roll --set"

// rebalancing is also only for onSmallCluster. Its brokers have two log directories.
const rebalancing job = "rebalance"

// onSmallCluster runs a test on three brokers and a spare, without any fault but those that the test makes.
func onSmallCluster(t *testing.T, j job, controllers int, test func(*testing.T, *world)) {
	dir := memoryDir(t)
	defer os.RemoveAll(dir)
	synctest.Test(t, func(t *testing.T) { test(t, newWorld(smallCluster(j, controllers), dir)) })
}

func smallCluster(j job, controllers int) scenario {
	s := scenario{job: j}
	s.spec = sim.Spec{Brokers: 4, Spare: 1, Controllers: controllers, Topics: []sim.Topic{
		{Name: "orders", Partitions: 3, Replicas: 3, MinISR: 2, Bytes: 8 << 20},
		{Name: sim.OffsetsTopic, Partitions: 1, Replicas: 3, MinISR: 2, Bytes: 1 << 10},
	}}
	if j == rollingOut {
		s.job = serialRoll
		s.rollout = setting
	}
	if j == rebalancing {
		s.job = replacement
		s.spec.LogDirs = 2
	}
	return s
}

// A recorder runs command lines on the model, and adds their JSON to a golden file.
type recorder struct {
	*world
	golden *golden
}

func recordOnModel(t *testing.T, name string, j job, controllers int, story func(recorder)) {
	t.Run(name, func(t *testing.T) {
		g := &golden{t: t, name: name}
		onSmallCluster(t, j, controllers, func(_ *testing.T, w *world) { story(recorder{w, g}) })
		g.compare()
	})
}

// run takes a command line in which PLAN and SWAP stand for the plan's folder and the swap command.
func (r recorder) run(text string, want cli.Status) { r.runUntil(text, want, time.Hour) }

// runUntil presses Ctrl-C after a time on the model's clock.
func (r recorder) runUntil(text string, want cli.Status, ctrlCAfter time.Duration) {
	var stdout, stderr terminal
	streams := cli.Streams{In: strings.NewReader(""), Out: &stdout, Err: &stderr}
	status := r.runLine(r.expand(text).with("-o", "json"), streams, ctrlCAfter)
	// The status is given here too, so that make generate cannot record a story that has gone wrong.
	if status != want {
		r.golden.t.Errorf("%s: exit status %d, want %d\n%s%s", text, status, want, &stdout, &stderr)
	}
	r.golden.record(text, status, stdout.String())
}

// expand points a command line at the model, and replaces PLAN and SWAP with the plan's folder and the swap command.
func (w *world) expand(text string) commandLine {
	words := strings.Fields(text)
	for i := range words {
		words[i] = strings.NewReplacer("PLAN", w.planDir(), "SWAP", swapCommand).Replace(words[i])
	}
	if line := commandLine(words); line.has("--all") || line.has("--cluster") {
		return words
	}
	return w.line(words...)
}

// runLine runs a command on the caller's streams, and presses Ctrl-C after a time on the model's clock.
func (w *world) runLine(line commandLine, streams cli.Streams, ctrlCAfter time.Duration) cli.Status {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	defer time.AfterFunc(ctrlCAfter, cancel).Stop()
	p := &process{line: line, hangUp: context.Background()}
	w.mu.Lock()
	w.running = p
	w.mu.Unlock()

	environment := map[string]string{"HOME": w.home, "TERM": "dumb"}
	streams.Getenv = func(name string) string { return environment[name] }
	ctx = app.WithSimulation(ctx, reportEdges{edges{world: w, process: p}})
	return programs[line.program()]().Run(ctx, line, streams)
}

// crashAndWait returns when the cluster has dropped the broker.
func (w *world) crashAndWait(id cluster.NodeID) {
	w.Crash(id)
	time.Sleep(time.Minute)
}

// reportEdges adds the reports of kafka-health, which the model does not have.
type reportEdges struct{ edges }

type reportClient struct{ op.Client }

func (e reportEdges) NewClient(options kafka.Options, timeout time.Duration) (op.Client, error) {
	client, err := e.edges.NewClient(options, timeout)
	return reportClient{client}, err
}

// BrokerStats has the release and the disk of broker 101 alone, so that the report has both values and nulls.
func (reportClient) BrokerStats(context.Context) (map[cluster.NodeID]*kafka.BrokerStats, error) {
	trips := []time.Duration{time.Millisecond, time.Millisecond, time.Millisecond}
	replicas := []cluster.StoredReplica{{PartitionID: cluster.PartitionID{Topic: "orders"}, Bytes: 1 << 20}}
	disk := cluster.NewDisk([]cluster.LogDirContents{
		{LogDir: cluster.LogDir{Path: "/data/1", TotalBytes: 1 << 30, UsableBytes: 1 << 28, Cordon: cluster.Cordoned}, Replicas: replicas},
		{LogDir: cluster.LogDir{Path: "/data/2", TotalBytes: 1 << 30, UsableBytes: 3 << 28, Cordon: cluster.NotCordoned}, FutureReplicas: replicas},
	})
	return map[cluster.NodeID]*kafka.BrokerStats{
		101: {RoundTrips: trips, Series: must(release.ParseSeries("3.9")), Disk: &disk},
		102: {RoundTrips: trips}, 103: {RoundTrips: trips}, 104: {RoundTrips: trips},
	}, nil
}

func (c reportClient) Consumption(ctx context.Context, query cluster.Query, _ cluster.TopicFilter) (cluster.Consumption, error) {
	s, err := c.Observe(ctx, query)
	read := cluster.PartitionID{Topic: "orders"}
	return cluster.Consumption{
		Snapshot: s,
		Groups:   []cluster.Group{{Name: "billing", State: "Stable", Protocol: "classic", Committed: map[cluster.PartitionID]int64{read: 40}}},
		Logs:     map[cluster.PartitionID]cluster.LogRange{read: {End: 100}},
	}, err
}

func (c reportClient) AuditFacts(ctx context.Context, query cluster.Query) (cluster.Facts, error) {
	s, err := c.Observe(ctx, query)
	return cluster.Facts{Snapshot: s}, err
}
