package e2e

import (
	"fmt"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafkaops/internal/audit"
	"kafkaops/internal/dev/lab"
)

// cordons has the first release in the lab that can cordon a log directory.
var cordons = &suite{spec: lab.Spec{Version: "4.4.0", Brokers: 4, LogDirs: 2}}

func TestCordons(t *testing.T) { cordons.run(t) }

func init() {
	spareKRaft.add(runningFixes(aNewBrokerIsFilled, audit.UnevenBrokers), aReplicaCountGoesUpAndDown)
	spareKRaft.addSlow(eachKindOfPlanIsKilledCancelledAndRolledBack, aPartitionAddedInMidMoveIsMended, aRebalanceWaitsForADeadBroker)
	spareZooKeeper.addSlow(runningFixes(aNewBrokerIsFilled, audit.UnevenBrokers), aReplicaCountGoesUpAndDown)
	cordons.addSlow(whatIsCordonedReceivesNothing)
}

// anyDiskUse keeps a scenario from depending on how full this machine's disk is.
const anyDiskUse = "--max-disk-use=100%"

// createSkewed creates a topic on 101 to 103, whose largest partition has 40 times the bytes of its smallest.
func (s *scene) createSkewed(topic string) {
	s.Helper()
	lists := slices.Repeat([][]int32{{101, 102}, {102, 103}, {103, 101}, {102, 101}, {103, 102}, {101, 103}}, 4)
	s.create(lab.Topic{Name: topic, Assignment: lists})
	value := make([]byte, 100<<10)
	var records []*kgo.Record
	for partition := range lists {
		count := math.Pow(40, float64(partition*7%len(lists))/float64(len(lists)-1))
		for range int(2 * count) {
			records = append(records, &kgo.Record{Topic: topic, Partition: int32(partition), Value: value})
		}
	}
	client := s.newClient(kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerBatchMaxBytes(megabyte/2))
	s.must(client.ProduceSync(s.Context(), records...).FirstErr())
}

// storedReplicas lists what the brokers' log directories hold.
func (s *scene) storedReplicas() []kadm.DescribedLogDirPartition {
	s.Helper()
	var stored []kadm.DescribedLogDirPartition
	s.await("the log directories", func() error {
		brokers, err := s.cluster.Admin().DescribeAllLogDirs(s.Context(), nil)
		stored = nil
		for _, dirs := range brokers {
			stored = append(stored, dirs.SortedPartitions()...)
		}
		return err
	})
	return stored
}

// wantEven allows for a tenth of the share, or for what a whole number needs.
func (s *scene) wantEven(what string, count func() map[int32]float64) {
	s.Helper()
	s.soon("even "+what, func() error {
		amounts := count()
		share := 0.0
		for _, amount := range amounts {
			share += amount / float64(len(s.cluster.Brokers()))
		}
		for _, id := range s.cluster.Brokers().IDs() {
			if off := math.Abs(amounts[id] - share); off > 0.1*share && off >= 1 {
				return fmt.Errorf("the brokers have %v", amounts)
			}
		}
		s.Logf("%s: %.0f", what, []float64{amounts[101], amounts[102], amounts[103], amounts[104]})
		return nil
	})
}

func (s *scene) sumStored(amountOf func(kadm.DescribedLogDirPartition) float64) func() map[int32]float64 {
	return func() map[int32]float64 {
		sums := map[int32]float64{}
		for _, replica := range s.storedReplicas() {
			sums[replica.Broker] += amountOf(replica)
		}
		return sums
	}
}

func aNewBrokerIsFilled(s *scene) {
	s.createSkewed("skewed")
	s.assign("__consumer_offsets", []int32{101, 102, 103}, []int32{102, 103, 101}, []int32{103, 101, 102})
	s.must(s.cluster.ElectPreferredLeaders(s.Context()))
	verify := s.startVerify("producer-consumer")
	verify.awaitFlow()
	// The load's own topics must not be on the new broker either.
	r := s.newReplacement()
	r.run("run", "--from", "104").wantStatus(0)

	var finding auditFinding
	for _, f := range s.auditFindings() {
		if f.Check == string(audit.UnevenBrokers) {
			finding = f
		}
	}
	if !slices.Equal(finding.Nodes, []int32{104}) {
		s.Fatalf("the audit has %+v, want it to name the empty broker", finding)
	}
	plan := s.run("kafka-replace-broker", "rebalance", "--dry-run", anyDiskUse).wantStatus(0).wantText("has to copy at least")
	s.Logf("%s", plan.text())
	s.newFixer().runLine(finding, finding.Fix)

	s.wantEven("bytes", s.sumStored(func(replica kadm.DescribedLogDirPartition) float64 { return float64(replica.Size) }))
	s.wantEven("replicas", s.sumStored(func(kadm.DescribedLogDirPartition) float64 { return 1 }))
	s.wantEven("leaders", func() map[int32]float64 {
		leaders := map[int32]float64{}
		for _, p := range s.placement() {
			leaders[p.Leader]++
		}
		return leaders
	})
	s.wantThrottles(nil)
	r.run("rebalance", anyDiskUse).wantStatus(0).wantChanged(false)
	verify.endLoad().wantCleanPass()
}

func (s *scene) wantReplicaCount(topic string, count int) {
	s.Helper()
	s.must(s.cluster.AwaitPartitions(s.Context(), "the replica count", func(name string, p partitionState) bool {
		return name != topic || len(p.Replicas) == count && len(p.ISR) == count
	}))
}

func aReplicaCountGoesUpAndDown(s *scene) {
	pairs := [][]int32{{101, 102}, {102, 103}, {103, 101}}
	s.create(lab.Topic{Name: "pairs", Assignment: pairs, Configs: minISR(2)})
	load := s.startLoad("pairs")
	r := s.newReplacement()
	r.run("replicas", "1", "--topic", "pairs").wantStatus(3).wantText("has a min ISR of 2")
	r.run("replicas", "5", "--topic", "pairs").wantStatus(3).wantText("5 replicas on 4 brokers")
	r.run("replicas", "3", "--topic", "paris").wantStatus(2).wantText("no topic matches")

	r.run("replicas", "3", "--topic", "pairs", anyDiskUse).wantStatus(0).wantChanged(true)
	s.wantReplicaCount("pairs", 3)
	r.run("replicas", "3", "--topic", "pairs", anyDiskUse).wantStatus(0).wantChanged(false)
	tripled := s.placement()

	r.run("replicas", "2", "--topic", "pairs", anyDiskUse, "--dir", r.dir).wantStatus(0).wantChanged(true)
	s.wantReplicaCount("pairs", 2)
	s.wantEveryPartition("the leaders to stay", func(name string, p partitionState) bool { return p.Leader == tripled[name].Leader })
	r.run("rollback", r.dir).wantStatus(0)
	s.wantLed("pairs", tripled["pairs-0"].Replicas, tripled["pairs-1"].Replicas, tripled["pairs-2"].Replicas)
	s.wantThrottles(nil)
	load.wantEverySendStored()
}

// layout names the brokers and log directories of a topic's replicas, future replicas included.
func (s *scene) layout(topic string) []string {
	s.Helper()
	var places []string
	for _, replica := range s.storedReplicas() {
		if replica.Topic == topic {
			places = append(places, fmt.Sprint(replica.Partition, replica.Broker, replica.Dir, replica.IsFuture))
		}
	}
	slices.Sort(places)
	return places
}

func (s *scene) wantLayout(topic string, want []string) {
	s.Helper()
	s.await("the replicas of "+topic+" to be back", func() error {
		if got := s.layout(topic); !slices.Equal(got, want) {
			return fmt.Errorf("got %q, want %q", got, want)
		}
		return nil
	})
}

// killInMidMove leaves a plan's moves in flight, under a throttle that lets none of the large ones end.
func (r replacement) killInMidMove(args []string) {
	r.s.Helper()
	first := r.start(append(args, "--throttle", slowThrottle)...)
	first.awaitEvent("the moves", saying("moving", "partitions"))
	first.signal(os.Kill)
	first.wait()
	r.s.await("the status to show a move", func() error {
		var status struct{ Counts map[string]int }
		r.s.run("kafka-replace-broker", "status", r.dir, "--state-dir", r.state, "-o", "json").wantStatus(5).decode(&status)
		if status.Counts["moving"] == 0 {
			return errNotYet
		}
		return nil
	})
}

// wantEveryWayOn kills a plan twice. It is cancelled and rolled back the first time, and finished and rolled back the second time.
func (s *scene) wantEveryWayOn(topic string, inMidMove func(replacement), args ...string) {
	s.Helper()
	before := s.layout(topic)
	r := s.newReplacement()
	args = slices.Clip(append(args, "--dir", r.dir))
	r.killInMidMove(args)
	inMidMove(r)
	r.run("cancel", r.dir).wantStatus(0).wantChanged(true)
	s.wantThrottles(nil)
	r.run("rollback", r.dir).wantStatus(0)
	s.wantLayout(topic, before)

	r.killInMidMove(args)
	r.run(append(args, "--throttle", "200MB/s")...).wantStatus(0).wantChanged(true)
	r.status().wantStatus(0)
	s.wantThrottles(nil)
	if slices.Equal(s.layout(topic), before) {
		s.Errorf("%q has moved nothing", args)
	}
	r.run("rollback", r.dir, "--throttle", "200MB/s").wantStatus(0).wantChanged(true)
	s.wantLayout(topic, before)
	s.wantThrottles(nil)
}

func eachKindOfPlanIsKilledCancelledAndRolledBack(s *scene) {
	s.createSkewed("skewed")
	s.wantEveryWayOn("skewed", func(replacement) {}, "rebalance", "--topic", "skewed", anyDiskUse)
	s.wantEveryWayOn("skewed", func(replacement) {}, "replicas", "3", "--topic", "skewed", anyDiskUse)
}

func aPartitionAddedInMidMoveIsMended(s *scene) {
	s.createBacklog("backlog")
	r := s.newReplacement()
	move := r.start("run", "--from", "103", "--to", "104", "--topic", "backlog", "--throttle", slowThrottle, "--dir", r.dir)
	s.awaitCopying(move, "backlog")
	created, err := s.cluster.Admin().CreatePartitions(s.Context(), 1, "backlog")
	s.must(err)
	s.must(created.Error())
	s.wantEveryPartition("Kafka to give the new partition the longer list", func(name string, p partitionState) bool {
		return name != "backlog-1" || len(p.Replicas) == 4
	})
	r.run("throttle", r.dir, "200MB/s").wantStatus(0)
	move.wantStatus(0).wantText("backlog-1; if they were added during a move, correct them with: kafka-replace-broker replicas 3 --topic backlog")
	r.run("replicas", "3", "--topic", "backlog", anyDiskUse).wantStatus(0).wantChanged(true)
	s.wantReplicaCount("backlog", 3)
}

func aRebalanceWaitsForADeadBroker(s *scene) {
	s.create(ledger)
	s.must(s.node(102).Kill())
	s.awaitGone(102)
	s.newReplacement().run("rebalance").wantStatus(3).wantText("broker 102 is down", "kafka-roll --start 102")
}

func (s *scene) cordon(broker int32, dirs string) {
	s.Helper()
	s.alterBrokers([]int32{broker}, kadm.AlterConfig{Name: "cordoned.log.dirs", Value: &dirs})
}

func whatIsCordonedReceivesNothing(s *scene) {
	s.createSkewed("skewed")
	r := s.newReplacement()
	s.run("kafka-replace-broker", "rebalance", "--plan-only", "--dir", r.dir, anyDiskUse).wantStatus(0)
	heldBy104 := func(dir string) int {
		elsewhere := func(replica kadm.DescribedLogDirPartition) bool {
			return replica.Broker != 104 || replica.Topic != "skewed" || replica.Dir != dir
		}
		return len(slices.DeleteFunc(s.storedReplicas(), elsewhere))
	}
	awaitCheck := func(text string) {
		s.await("check to refuse the plan", func() error {
			if check := s.run("kafka-replace-broker", "check", r.dir); check.status() != 3 || !check.says(text) {
				return fmt.Errorf("it says: %s", check.text())
			}
			return nil
		})
	}
	first, second := s.node(104).LogDirs()[0], s.node(104).LogDirs()[1]

	s.cordon(104, "*")
	awaitCheck("broker 104 is cordoned")
	s.health("brokers").wantText("cordoned")
	r.run("rebalance", anyDiskUse).wantStatus(0).wantText("broker 104 is left out, because it is cordoned")
	r.run("run", "--from", "103", "--topic", "skewed").wantStatus(0)
	if held := heldBy104(first) + heldBy104(second); held > 0 {
		s.Errorf("the cordoned broker has got %d replicas", held)
	}

	s.cordon(104, first)
	s.await("the cordon to be narrowed", func() error {
		if s.run("kafka-replace-broker", "rebalance", "--dry-run", anyDiskUse).says("is cordoned") {
			return errNotYet
		}
		return nil
	})
	s.health("disks").wantText(first + " of broker 104 is cordoned")
	r.run("rebalance", anyDiskUse).wantStatus(0).wantChanged(true)
	if heldBy104(first) > 0 || heldBy104(second) == 0 {
		s.Errorf("the cordoned directory has %d replicas, and the other has %d", heldBy104(first), heldBy104(second))
	}
}
