package replace_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"kafkaops/internal/cluster"
	"kafkaops/internal/dev/sim"
	"kafkaops/internal/gate"
	"kafkaops/internal/op/move"
	"kafkaops/internal/op/replace"
	"kafkaops/internal/reassign"
)

var emptyDisk = reassign.Purpose{EmptyDisk: &reassign.BrokerLogDir{Broker: 101, Path: "/data/1"}}

var purposes = map[string]reassign.Purpose{
	"rebalance":      {Rebalance: reassign.NewRebalance()},
	"more replicas":  {Replicas: 4},
	"fewer replicas": {Replicas: 2},
	"empty-disk":     emptyDisk,
}

// withPlanFor has two log directories on each broker, and a plan for a purpose in place of the replacement.
func withPlanFor(t *testing.T, purpose reassign.Purpose, topic sim.Topic, test func(*world)) {
	inCluster(t, sim.Spec{Brokers: 4, Spare: 1, Controllers: 3, LogDirs: 2, Topics: []sim.Topic{topic}}, func(w *world) {
		s := w.wholeSnapshot()
		usage, err := move.ReadUsage(w.t.Context(), w, s)
		w.must(err)
		plan, _, err := reassign.Make(s, usage, reassign.Request{Purpose: purpose})
		w.must(err)
		if len(plan.Move.Assignments) == 0 {
			t.Fatal("the plan is empty")
		}
		clear(w.files)
		w.must(w.Save(plan))
		test(w)
	})
}

func (w *world) wholeSnapshot() *cluster.Snapshot {
	s, err := move.Observe(context.Background(), w, nil)
	w.must(err)
	return s
}

// wantDone is wantPlaced, with the log directories, and with nothing copied outside a throttle.
func (w *world) wantDone(f *reassign.File) {
	w.t.Helper()
	w.wantPlaced(f)
	for _, a := range f.Assignments {
		for broker, want := range a.NamedLogDirs() {
			disk, err := w.Disk(w.t.Context(), broker)
			w.must(err)
			if disk.LogDirOf[a.PartitionID] != want || len(disk.Futures) > 0 {
				w.t.Fatalf("%s is in %s on %s, with the future replicas %v; want %s", a.PartitionID, disk.LogDirOf[a.PartitionID], broker, disk.Futures, want)
			}
		}
	}
	if bytes := w.Traffic().Unthrottled; bytes > 0 {
		w.t.Errorf("%d bytes were copied without a throttle", bytes)
	}
}

func (w *world) othersLogDirRate() map[string]string {
	w.must(w.AlterBroker(w.t.Context(), 101, cluster.Changes{cluster.LogDirRateKey: "9000000"}))
	return w.othersThrottle()
}

func TestEachKindOfPlanSurvivesAKillAtAnyCall(t *testing.T) {
	small := sim.Topic{Name: orders.Name, Partitions: 4, Replicas: 3, Bytes: 2 * megabyte}
	for name, purpose := range purposes {
		for _, next := range []string{"apply", "apply elsewhere", "rollback"} {
			for n, killed := int64(1), true; killed && !t.Failed(); n += 1 + n/25 {
				t.Run(fmt.Sprintf("%s/%s after call %d", name, next, n), func(t *testing.T) {
					withPlanFor(t, purpose, small, func(w *world) {
						before := w.othersLogDirRate()
						killed = w.killed(n, bothPhases)
						if next == "apply elsewhere" {
							w.lost = len(w.Journal())
							pass(time.Minute)
						}
						plan := w.savedPlan()
						checker := reassign.Checker{Snapshot: w.wholeSnapshot()}
						if next == "rollback" {
							w.must(checker.Backward(plan).Err())
							w.must(w.withCleanUp((*replace.Replacer).Rollback))
							w.wantDone(plan.Rollback)
						} else {
							w.must(checker.Forward(plan).Err())
							w.must(w.apply())
							w.wantDone(plan.Move)
						}
						w.wantSettings(before)
					})
				})
			}
		}
	}
}

func TestANewReplicaBeginsInItsPlannedDirectory(t *testing.T) {
	withPlanFor(t, reassign.Purpose{Replicas: 4}, orders, func(w *world) {
		plan := w.savedPlan()
		for _, a := range plan.Move.Assignments {
			a.LogDirs[slices.Index(a.Replicas, successor)] = "/data/2"
		}
		w.must(w.Save(plan))
		w.Before(func(sim.Call) error {
			if len(w.FutureReplicas(successor)) > 0 {
				t.Error("a replica is copied a second time")
			}
			return nil
		})
		w.must(w.apply())
		w.wantDone(plan.Move)
	})
}

func TestAKeptReplicaChangesItsDirectoryAfterTheMove(t *testing.T) {
	withPlanFor(t, reassign.Purpose{Replicas: 4}, orders, func(w *world) {
		plan := w.savedPlan()
		plan.Move.Assignments[0].LogDirs[0] = "/data/2"
		if !plan.CompleteRollback(w.wholeSnapshot()) {
			t.Fatal("the rollback has not gained the present directory")
		}
		w.must(w.Save(plan))
		w.must(w.apply())
		w.wantDone(plan.Move)
		w.must(w.withCleanUp((*replace.Replacer).Rollback))
		w.wantDone(plan.Rollback)
		w.wantSettings(map[string]string{})
	})
}

func TestAMoveBetweenDirectoriesIsNamedAndCanBeCancelled(t *testing.T) {
	withPlanFor(t, emptyDisk, orders, func(w *world) {
		before := w.othersLogDirRate()
		if inFlight := w.interrupted(time.Second); inFlight != 2 || w.DynamicSettings()["101 "+cluster.LogDirRateKey] != "1000000" {
			t.Fatalf("%d moves are in flight, with the settings %v", inFlight, w.DynamicSettings())
		}
		if risks := gate.CanStop(w.wholeSnapshot(), gate.Policy{}, 102).String(); !strings.Contains(risks, "a move between log directories of 2 partitions") {
			t.Errorf("the gate says %q", risks)
		}
		w.must(w.withCleanUp(cancelMoves))
		w.wantDone(w.savedPlan().Rollback)
		w.wantSettings(before)
	})
}

func TestAMoveBetweenDirectoriesOutlastsARestartOfItsBroker(t *testing.T) {
	withPlanFor(t, emptyDisk, orders, func(w *world) {
		time.AfterFunc(time.Second, func() { w.Crash(101) })
		time.AfterFunc(time.Minute, func() { w.Revive(101) })
		w.must(w.apply())
		w.wantDone(w.savedPlan().Move)
		w.wantSettings(map[string]string{})
	})
}

func TestAReplicaThatComesToTheEmptiedDirectoryIsMovedToo(t *testing.T) {
	withPlanFor(t, emptyDisk, orders, func(w *world) {
		w.at(sim.AlterLogDirs, 2, func() { w.CreateTopic(sim.Topic{Name: "late", Partitions: 1, Replicas: 1, Bytes: megabyte}, 101) })
		w.must(w.apply())
		if dir, _ := w.wholeSnapshot().LogDirOf(cluster.PartitionID{Topic: "late"}, 101); dir != "/data/2" || !w.warned("late-0") {
			t.Errorf("the new replica is in %s, with the warnings %q", dir, w.warnings)
		}
	})
}

func TestAnInSyncCopyIsNotDroppedForOneThatIsOutOfSync(t *testing.T) {
	withPlanFor(t, reassign.Purpose{Replicas: 2}, orders, func(w *world) {
		kept := w.savedPlan().Move.Assignments[0].Replicas[1]
		w.Crash(kept)
		pass(time.Minute)
		w.fails(w.apply(), "cannot drop a replica while its replica on broker "+kept.String()+" is out of sync")
		if p := w.wholeSnapshot().Partition(ordersAt(0)); p.Moving() || len(p.Replicas) != 3 {
			t.Errorf("got %+v", *p)
		}
	})
}

func TestAPartitionAddedInMidMoveIsNamedWithItsCure(t *testing.T) {
	for name, request := range map[string]reassign.Request{
		"drain":     {From: ids{old}, To: ids{successor}},
		"rebalance": {Purpose: reassign.Purpose{Rebalance: reassign.NewRebalance()}},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, orders, func(w *world) {
				added := false
				w.Before(func(call sim.Call) error {
					if !added && w.IsMoving(ordersAt(0)) {
						added = true
						// Kafka gives it as many replicas as partition 0 has at this moment.
						w.AddPartition(orders.Name, orders.MinISR, 101, 102, old, successor)
					}
					return nil
				})
				options := replace.Options{
					Request: replace.Request{Request: request},
					Limits:  move.Limits{Rate: megabyte, MaxMoves: 50, StallLimit: time.Minute},
					Show:    func(replace.Overview) {},
				}
				_, err := w.call(w.t.Context(), t.TempDir(), replace.Run, options)
				w.must(err)
				if !w.warned("orders-6; if they were added during a move, correct them with: kafka-replace-broker replicas 3 --topic orders") {
					t.Errorf("the warnings are %q", w.warnings)
				}
			})
		})
	}
}

func TestAPlanThatCanWaitDoesNotReplaceAnUnfinishedOne(t *testing.T) {
	inWorld(t, orders, func(w *world) {
		state := t.TempDir()
		options := func(request reassign.Request) replace.Options {
			limits := move.Limits{Rate: megabyte, MaxMoves: 50, StallLimit: time.Minute}
			return replace.Options{Request: replace.Request{Request: request}, Limits: limits, Show: func(replace.Overview) {}}
		}
		ctx, cancel := context.WithTimeout(w.t.Context(), 2*time.Second)
		defer cancel()
		if result, _ := w.call(ctx, state, replace.Run, options(reassign.Request{From: ids{old}, To: ids{successor}})); result.InFlight == 0 {
			t.Fatal("no move was left in flight")
		}
		pass(time.Hour)
		_, err := w.call(w.t.Context(), state, replace.Run, options(reassign.Request{Purpose: purposes["rebalance"]}))
		w.fails(err, "is unfinished")
	})
}

func TestADeadBrokerHoldsUpOnlyItsOwnLogDirs(t *testing.T) {
	withPlanFor(t, emptyDisk, orders, func(w *world) {
		plan := w.savedPlan()
		other := reassign.Assignment{PartitionID: ordersAt(5), Replicas: ids{103, 101, 102}, LogDirs: []string{"/data/1", "any", "any"}}
		plan.Move.Put(other)
		w.must(w.Save(plan))
		w.Crash(101)
		pass(time.Minute)
		w.must(reassign.Checker{Snapshot: w.wholeSnapshot()}.Forward(plan).Err())
		_, err := w.replacer().Move(w.t.Context())
		w.fails(err, "broker 101 does not say which log directory")
		if dir := w.LogDirOf(103, other.PartitionID); dir != "/data/1" {
			t.Errorf("the move on broker 103 was not made: the replica is in %s", dir)
		}
		w.fails(w.replacer().Mover.Cancel(w.t.Context()), "cannot be cancelled")
	})
}

func TestADirectoryIsNotCalledEmptyWhileItsBrokerIsDown(t *testing.T) {
	withPlanFor(t, emptyDisk, orders, func(w *world) {
		w.must(w.apply())
		r := w.replacer()
		r.Plan.Move.Assignments = nil
		w.Crash(101)
		_, err := r.Move(w.t.Context())
		w.fails(err, "it is not known whether /data/1 is empty")
	})
}
