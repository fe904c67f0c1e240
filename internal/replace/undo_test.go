package replace_test

import (
	"testing"
	"time"

	"kafkaops/internal/reassign"
	"kafkaops/internal/replace"
	"kafkaops/internal/sim"
)

func TestRollbackInFlightRestoresEveryOrder(t *testing.T) {
	for _, lag := range []time.Duration{0, 2 * time.Second} {
		inWorld(t, orders, func(w *world) {
			w.SetView(sim.View{MetadataLag: lag})
			if w.interrupted(11*time.Second) == 0 {
				t.Fatal("nothing is in flight")
			}
			w.must(reassign.Checker{Snapshot: w.look()}.Backward(w.replacer().Plan).Err())
			w.must(w.tidied((*replace.Replacer).Rollback))
			w.wantPlaced(w.replacer().Plan.Rollback)
			w.wantSettings(nil)
		})
	}
}

func TestCancelKeepsFinishedMovesAndTheDemotion(t *testing.T) {
	inWorld(t, orders, func(w *world) {
		w.maxMoves = 6
		w.interrupted(5 * time.Second)
		w.must(w.tidied((*replace.Replacer).Cancel))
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
		w.fails(w.replacer().Cancel(w.t.Context()), "the only in-sync copies of 1 partition are new ones")
		w.fails(w.replacer().Rollback(w.t.Context()), "are new ones")
	})
}

func TestRollbackToADeadBrokerIsRefused(t *testing.T) {
	inWorld(t, orders, func(w *world) {
		w.interrupted(time.Second)
		w.SetFaults(successor, sim.Faults{CatchUpStuck: true})
		w.Crash(old)
		pass(time.Minute)
		w.fails(reassign.Checker{Snapshot: w.look()}.Backward(w.replacer().Plan).Err(), "broker 103 is not running")
	})
}
