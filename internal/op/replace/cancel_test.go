package replace_test

import (
	"errors"
	"testing"
	"time"

	"kafkaops/internal/cluster"
	"kafkaops/internal/dev/sim"
	"kafkaops/internal/op/replace"
	"kafkaops/internal/reassign"
)

func TestRollbackInFlightRestoresEveryOrder(t *testing.T) {
	for _, lag := range []time.Duration{0, 2 * time.Second} {
		inWorld(t, orders, func(w *world) {
			w.SetView(sim.View{MetadataLag: lag})
			if w.interrupted(11*time.Second) == 0 {
				t.Fatal("nothing is in flight")
			}
			w.must(reassign.Checker{Snapshot: w.snapshot()}.Backward(w.replacer().Plan).Err())
			w.must(w.withCleanUp((*replace.Replacer).Rollback))
			w.wantPlaced(w.replacer().Plan.Rollback)
			w.wantSettings(nil)
		})
	}
}

func TestCancelKeepsFinishedMovesAndTheDemotion(t *testing.T) {
	inWorld(t, orders, func(w *world) {
		w.maxMoves = 6
		w.interrupted(5 * time.Second)
		w.must(w.withCleanUp(cancelMoves))
		plan := w.replacer().Plan
		w.wantPlaced(&reassign.File{Assignments: append(plan.Move.Assignments[:1], plan.Demote.Assignments[1:]...)})
		w.wantSettings(nil)
	})
}

func TestAMoveWithOnlyNewCopiesInSyncIsNotCancelled(t *testing.T) {
	inWorld(t, sim.Topic{Name: "orders", Partitions: 3, Replicas: 2, Bytes: megabyte, UncleanElection: true}, func(w *world) {
		w.Crash(101)
		pass(time.Minute)
		w.fails(w.apply(), "stalled")
		w.Crash(old)
		pass(time.Minute)
		w.fails(w.replacer().Mover.Cancel(w.t.Context()), "the only in-sync replicas of 1 partition are those that the move adds")
		w.fails(w.replacer().Rollback(w.t.Context()), "are those that the move adds")
	})
}

func TestAMoveWhoseNewCopyKeepsMinISRIsNotCancelled(t *testing.T) {
	// At first the old broker is dead and still listed.
	for _, wait := range []time.Duration{0, time.Minute} {
		inWorld(t, orders, func(w *world) {
			w.Crash(101)
			pass(time.Minute)
			w.fails(w.apply(), "stalled")
			w.Crash(old)
			pass(wait)
			w.fails(w.replacer().Mover.Cancel(w.t.Context()), "would fall under min ISR")
		})
	}
}

func TestAStalledMoveIsCancelledWhileTheOldBrokerAnswers(t *testing.T) {
	inWorld(t, orders, func(w *world) {
		w.Crash(101)
		pass(time.Minute)
		w.fails(w.apply(), "stalled")
		w.must(w.withCleanUp(cancelMoves))
		if held := replace.PartitionsOn(w.snapshot(), ids{successor}); len(held) > 0 {
			w.t.Errorf("the new broker holds %v", held)
		}
	})
}

func TestRollbackElectsNoBrokerThatHasJustDied(t *testing.T) {
	for _, dead := range []cluster.NodeID{old, 101} {
		inWorld(t, orders, func(w *world) {
			// Only the order changes, so the rollback comes to its elections within the broker's session.
			_, err := w.replacer().Demote(w.t.Context())
			w.must(err)
			_, err = w.Reassign(w.t.Context(), map[cluster.PartitionID]ids{ordersAt(0): {102, 101, old}})
			w.must(errors.Join(err, w.ElectPreferred(w.t.Context(), []cluster.PartitionID{ordersAt(0)})))
			w.Crash(dead)
			w.must(w.withCleanUp((*replace.Replacer).Rollback))
			if led := w.snapshot().PartitionIDs(func(p *cluster.Partition) bool { return p.Leader == dead }); len(led) > 0 {
				w.t.Errorf("%s leads %v", dead, led)
			}
		})
	}
}

func TestRollbackToADeadBrokerIsRefused(t *testing.T) {
	inWorld(t, orders, func(w *world) {
		w.interrupted(time.Second)
		w.SetFaults(successor, sim.Faults{CatchUpStuck: true})
		w.Crash(old)
		pass(time.Minute)
		w.fails(reassign.Checker{Snapshot: w.snapshot()}.Backward(w.replacer().Plan).Err(), "broker 103 is not running")
	})
}
