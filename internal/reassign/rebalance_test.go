package reassign_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/reassign"
)

// grown has twelve even partitions on 101 to 103, and the other brokers empty.
func grown(brokers int) *farm {
	lists := slices.Repeat([]ids{{101, 102}, {102, 103}, {103, 101}}, 4)
	return newFarm(newCluster(brokers, lists...), gigabyte)
}

func (f *farm) wantRefused(t *testing.T, request reassign.Request, text string) {
	t.Helper()
	_, _, err := f.plan(request)
	wantFault(t, err, fault.Refused, text)
}

func (f *farm) wantTotals(t *testing.T, id cluster.NodeID, replicas, leaders int) {
	t.Helper()
	if got := f.totals()[id]; got.Replicas != replicas || got.Leaders != leaders {
		t.Errorf("broker %s has %+v, want %d replicas and %d leaders", id, got, replicas, leaders)
	}
}

func wantNote(t *testing.T, balance *reassign.Balance, text string) {
	t.Helper()
	if !says(balance, text) {
		t.Errorf("the notes are %q, want %q", balance.Notes, text)
	}
}

func TestANewBrokerGetsItsShareAndNoMore(t *testing.T) {
	f := grown(4)
	plan, balance := f.mustPlan(t, rebalancing())
	if copied := f.carryOut(plan.Move); copied != 6*gigabyte || balance.LowerBound != 5400*megabyte {
		t.Errorf("it copies %d, with a lower bound of %d", copied, balance.LowerBound)
	}
	for _, id := range f.AllNodes() {
		f.wantTotals(t, id, 6, 3)
	}
	if _, hasDemotion := plan.ByName()[reassign.DemoteFile]; hasDemotion {
		t.Error("the plan has an empty file, which Kafka's tool would refuse")
	}
}

func TestAPlanSaysWhenAPreferredLeaderDoesNotLead(t *testing.T) {
	f := grown(3)
	f.Partitions[0].Leader = f.Partitions[0].Replicas[1]
	_, balance := f.mustPlan(t, rebalancing())
	wantNote(t, balance, "does not lead 1 partition outside the plan")
}

func TestEachTopicIsSpreadOverTheNewBroker(t *testing.T) {
	f := grown(4)
	for _, p := range slices.Clone(f.Partitions) {
		p.Topic = "u"
		f.Partitions = append(f.Partitions, p)
		f.sizes[p.PartitionID] = 3 * gigabyte
	}
	plan, _ := f.mustPlan(t, rebalancing())
	f.carryOut(plan.Move)
	for _, topic := range []string{"t", "u"} {
		held := f.PartitionIDs(func(p *cluster.Partition) bool { return p.Topic == topic && p.Replicas.Has(104) })
		if len(held) < 5 || len(held) > 6 {
			t.Errorf("the new broker has %v, want about a quarter of the 24 replicas of %s", held, topic)
		}
	}
}

func TestDriftWithinTheToleranceIsLeftAlone(t *testing.T) {
	f := grown(3)
	f.sizes[f.Partitions[0].PartitionID] += 900 * megabyte
	plan, _ := f.mustPlan(t, rebalancing())
	wantLists(t, plan.Move)
}

func TestWhatCannotBeEvenedIsNamed(t *testing.T) {
	f := grown(4)
	f.sizes[f.Partitions[5].PartitionID] = 100 * gigabyte
	_, balance := f.mustPlan(t, rebalancing())
	wantNote(t, balance, "because t-5 alone has 100GB")

	f = newFarm(newCluster(4, slices.Repeat([]ids{{101, 102, 103}, {102, 103, 101}, {103, 101, 102}}, 4)...), gigabyte)
	setRacks(f.Snapshot, "abca")
	plan, balance := f.mustPlan(t, rebalancing())
	wantNote(t, balance, "rack b has 1 broker and rack a has 2, so their shares are 12GB and 6.0GB a broker")
	f.carryOut(plan.Move)
	f.wantTotals(t, 104, 6, 3)

	f = grown(4)
	f.volumes[104] = []int64{3 * gigabyte}
	_, balance = f.mustPlan(t, rebalancing())
	wantNote(t, balance, "more than 90% full")
}

func TestMaxBytesHelpsTheEmptiestBrokerFirst(t *testing.T) {
	f := grown(4)
	plan, balance := f.mustPlan(t, rebalancing(func(r *reassign.Rebalance) { r.MaxBytes = 2500 * megabyte }))
	wantNote(t, balance, "--max-bytes")
	f.carryOut(plan.Move)
	if got := f.totals()[104].Replicas; got != 2 {
		t.Errorf("the new broker has %d replicas, want 2", got)
	}
}

func TestSomeBrokersReceiveNothing(t *testing.T) {
	for note, c := range map[string]struct {
		request reassign.Request
		change  func(*farm)
	}{
		"is cordoned": {rebalancing(), func(f *farm) { f.cordoned[105] = 0 }},
		"":            {rebalancing(func(r *reassign.Rebalance) { r.Brokers = ids{101, 102, 103, 104} }), func(*farm) {}},
		"it looks demoted": {rebalancing(), func(f *farm) {
			for i := range 5 {
				f.Partitions[i].Replicas = append(slices.Clone(f.Partitions[i].Replicas), 105)
				f.Partitions[i].ISR = f.Partitions[i].Replicas
			}
		}},
	} {
		f := grown(5)
		c.change(f)
		before := f.totals()[105]
		plan, balance := f.mustPlan(t, c.request)
		wantNote(t, balance, note)
		f.carryOut(plan.Move)
		if totals := f.totals(); totals[105] != before || totals[104].Replicas == 0 {
			t.Errorf("%s: the brokers have %v", note, totals)
		}
	}
}

func TestACordonHoldsInADrainAndInACheck(t *testing.T) {
	f := grown(5)
	plan, _ := f.mustPlan(t, reassign.Request{From: ids{103}, To: ids{104}})
	f.cordoned[104] = 0
	wantFault(t, f.check(plan), fault.Refused, "broker 104 is cordoned")
	f.wantRefused(t, reassign.Request{From: ids{103}, To: ids{104}}, "broker 104 is cordoned")
	plan, _ = f.mustPlan(t, reassign.Request{From: ids{103}})
	f.carryOut(plan.Move)
	f.wantTotals(t, 104, 0, 0)

	f = grown(4)
	f.volumes[104] = []int64{1 << 50, 1 << 50}
	spread, _ := f.mustPlan(t, rebalancing())
	f.cordoned[104] = 1
	wantFault(t, f.check(spread), fault.Refused, "/data/1 on broker 104 is cordoned")
	if plan, _ = f.mustPlan(t, rebalancing()); bytes.Contains(plan.Move.Format(), []byte("/data/1")) {
		t.Errorf("the plan uses the cordoned directory:\n%s", plan.Move.Format())
	}
}

func TestARebalanceNeedsEverySize(t *testing.T) {
	f := grown(4)
	stop(f.Snapshot, 102)
	f.wantRefused(t, rebalancing(), "broker 102 is down")

	f = grown(4)
	usage := f.usage()
	delete(usage.Sizes, f.Partitions[3].PartitionID)
	_, _, err := reassign.Make(f.Snapshot, usage, rebalancing())
	wantFault(t, err, fault.Refused, "no broker has told the size of 1 partition")

	usage = f.usage()
	node(f.Snapshot, 101).LogDirs[0].Error = "KAFKA_STORAGE_ERROR"
	_, _, err = reassign.Make(f.Snapshot, usage, rebalancing())
	wantFault(t, err, fault.Refused, "/data/0 on broker 101 is offline")
}

func TestAPartitionThatIsOutOfSyncStays(t *testing.T) {
	f := grown(4)
	for i := range 10 {
		f.Partitions[i].ISR = f.Partitions[i].Replicas[:1]
	}
	plan, balance := f.mustPlan(t, rebalancing())
	wantNote(t, balance, "out of sync is left as it is: t-0, t-1")
	if len(plan.Move.Assignments) != 2 || plan.Move.Assignments[0].Index < 10 {
		t.Errorf("got\n%s", plan.Move.Format())
	}
}

func TestTheDirectoryThatKafkaWouldChooseMustHaveRoom(t *testing.T) {
	// The small directory has the fewest replicas, so Kafka would choose it.
	f := newFarm(newCluster(4, ids{103}, ids{104}), 10*gigabyte)
	f.volumes[104] = []int64{100 * gigabyte, gigabyte}
	plan, _ := f.mustPlan(t, reassign.Request{From: ids{103}, To: ids{104}})
	if dirs := plan.Move.Assignments[0].LogDirs; !slices.Equal(dirs, []string{"/data/0"}) {
		t.Errorf("the plan has the directories %q", dirs)
	}
	plan.Move.Assignments[0].LogDirs = nil
	wantFault(t, f.check(plan), fault.Refused, "/data/1 on broker 104 would get 10GB, and its volume has 1.0GB free")
}

func TestLogDirsAreEvenedByTheSizeOfTheirVolumes(t *testing.T) {
	f := grown(3)
	f.volumes[101] = []int64{100 * gigabyte, 300 * gigabyte}
	request := rebalancing(func(r *reassign.Rebalance) { r.Disks = true })
	plan, _ := f.mustPlan(t, request)
	dirs := reassign.Summarize(f.Snapshot, f.usage(), plan.Move).LogDirs
	if len(dirs) != 2 || dirs[0].After.Replicas != 2 || dirs[1].After.Replicas != 6 || dirs[1].Incoming != 6*gigabyte {
		t.Errorf("got %+v", dirs)
	}
	f.carryOut(plan.Move)
	plan, _ = f.mustPlan(t, request)
	wantLists(t, plan.Move)
}

func TestAReplicaCountThatCannotWorkIsRefused(t *testing.T) {
	count := func(n int) reassign.Request { return reassign.Request{Purpose: reassign.Purpose{Replicas: n}} }
	f := grown(3)
	f.Partitions[4].MinISR = 2
	f.wantRefused(t, count(1), "t has a min ISR of 2, so it cannot go down to 1 replica")
	f.wantRefused(t, count(4), "cannot have 4 replicas on 3 brokers")

	// A rollback must not go below a min ISR that was raised since.
	plan, _ := f.mustPlan(t, count(3))
	f.carryOut(plan.Move)
	f.Partitions[4].MinISR = 3
	wantFault(t, reassign.Checker{Snapshot: f.Snapshot}.Backward(plan).Err(), fault.Refused, "t-4: it would have fewer replicas than its min ISR")
}

func TestAShorterListKeepsTheLeaderTheISRAndTheRacks(t *testing.T) {
	f := newFarm(newCluster(4, ids{101, 102, 103}, ids{101, 102, 103}, ids{101, 104, 103}), gigabyte)
	setRacks(f.Snapshot, "abca")
	f.Partitions[0].Leader = 103
	f.Partitions[1].ISR = ids{101, 103}
	plan, _ := f.mustPlan(t, reassign.Request{Purpose: reassign.Purpose{Replicas: 2}})
	wantLists(t, plan.Move, ids{101, 103}, ids{101, 103}, ids{101, 103})
}

func TestADirectoryThatCannotBeEmptiedIsRefused(t *testing.T) {
	empty := func(path string) reassign.Request {
		return reassign.Request{Purpose: reassign.Purpose{EmptyDisk: &reassign.BrokerLogDir{Broker: 101, Path: path}}}
	}
	f := grown(3)
	f.wantRefused(t, empty("/data/0"), "no other log directory")
	f.volumes[101] = []int64{100 * gigabyte, 5 * gigabyte}
	f.wantRefused(t, empty("/data/0"), "lack room")
	_, _, err := f.plan(empty("/data/O"))
	wantFault(t, err, fault.Usage, "broker 101 has no log directory /data/O")

	f.volumes[101][1] = 50 * gigabyte
	long := &f.Partitions[len(f.Partitions)-1]
	long.Topic = "t" + strings.Repeat("x", 220)
	plan, _, _ := f.plan(empty("/data/0"))
	wantFault(t, f.check(plan), fault.Usage, "its name is too long")
}

func TestASavedPlanKeepsItsLimitOnDiskUse(t *testing.T) {
	for _, volumes := range [][]int64{{100 * gigabyte}, {100 * gigabyte, 101 * gigabyte}} {
		f := grown(4)
		f.volumes[104] = volumes
		plan, _ := f.mustPlan(t, reassign.Request{Purpose: reassign.Purpose{Replicas: 4}})
		for i := range volumes {
			volumes[i] = volumes[i] / 8 / int64(len(volumes))
		}
		wantFault(t, f.check(plan), fault.Refused, "may be at most 90% full")
		if err := (reassign.Checker{Snapshot: f.Snapshot, Usage: f.usage(), Allow: reassign.Allow{MaxDiskUse: 1}}).Forward(plan).Err(); err != nil {
			t.Error(err)
		}
	}
}

func TestANewBrokerDoesNotLookDemoted(t *testing.T) {
	for name, request := range map[string]reassign.Request{"replicas": {Purpose: reassign.Purpose{Replicas: 4}}, "drain": {From: ids{103}}} {
		f := newFarm(newCluster(4, slices.Repeat([]ids{{101, 102, 103}, {102, 103, 101}, {103, 101, 102}}, 4)...), gigabyte)
		plan, _ := f.mustPlan(t, request)
		f.carryOut(plan.Move)
		if demoted := reassign.DemotedBrokers(f.Snapshot); len(demoted) > 0 {
			t.Errorf("after %s, %s looks demoted", name, demoted)
		}
	}
}

func TestACountThatDifferedBeforeThePlanIsNotBlamedOnIt(t *testing.T) {
	f := newFarm(newCluster(5, ids{101, 102}, ids{101, 102, 103, 104}, ids{102, 103, 104}), gigabyte)
	plan, _ := f.mustPlan(t, reassign.Request{From: ids{103}, To: ids{105}})
	f.carryOut(plan.Move)
	if stray := plan.AddedInMidMove(f.Snapshot); len(stray) > 0 {
		t.Errorf("got %v", stray)
	}
}
