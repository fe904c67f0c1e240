package replace_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"kafkaops/internal/dev/sim"
	"kafkaops/internal/op/replace"
	"kafkaops/internal/op/roll"
)

func (w *world) retire() error {
	stopper := roll.NewStopper(roll.Env{Cluster: w, Hosts: w, Events: w, Guard: w}, time.Minute)
	return w.withCleanUp(func(r *replace.Replacer, ctx context.Context) error {
		if err := r.CheckRetirement(ctx, w.snapshot(), stopper); err != nil {
			return err
		}
		s, err := r.Move(ctx)
		if err != nil {
			return err
		}
		return r.Retire(ctx, s, stopper)
	})
}

func (w *world) wantSent(op sim.Op, want ...int32) {
	w.t.Helper()
	var got []int32
	for _, id := range w.Sent(op) {
		got = append(got, int32(id))
	}
	if !slices.Equal(got, want) {
		w.t.Errorf("%s went to %v, want %v", op, got, want)
	}
}

func TestRetiringMovesWhatLandsWhileTheBrokerStops(t *testing.T) {
	inWorld(t, orders, func(w *world) {
		w.at(sim.Presence, 1, func() { w.CreateTopic(sim.Topic{Name: "late", Partitions: 1, Replicas: 2, Bytes: 1}, 101, old) })
		w.must(w.retire())
		w.wantReplaced()
		w.wantSent(sim.Stop, 103)
		w.wantSent(sim.Unregister, 103)
		if !slices.Equal(w.inPlace, []string{"6 partitions in place", "7 partitions in place"}) {
			t.Errorf("got %q, want each count once", w.inPlace)
		}
	})
}

func TestRetiringSaysOnceThatThePartitionsAreInPlace(t *testing.T) {
	inWorld(t, orders, func(w *world) {
		w.must(w.retire())
		if want := []string{"6 partitions in place"}; !slices.Equal(w.inPlace, want) {
			t.Errorf("got %q, want %q", w.inPlace, want)
		}
	})
}

func TestADeadBrokerIsRetiredWithoutItsHost(t *testing.T) {
	inWorld(t, orders, func(w *world) {
		w.Crash(old)
		w.SetFaults(old, sim.Faults{Unreachable: true})
		pass(time.Minute)
		w.must(w.retire())
		w.wantSent(sim.Stop)
		w.wantSent(sim.Unregister, 103)
	})
}

func TestABrokerThatStillHoldsAPartitionIsNotRetired(t *testing.T) {
	inWorld(t, orders, func(w *world) {
		plan := w.replacer().Plan
		plan.Move.Assignments = plan.Move.Assignments[1:]
		w.must(w.Save(plan))
		w.fails(w.retire(), "it still holds 1 partition")
		w.wantSent(sim.Stop)
	})
}

func TestAVoterIsNotRetired(t *testing.T) {
	inCluster(t, sim.Spec{Brokers: 4, Spare: 1, Combined: 3, Topics: []sim.Topic{orders}}, func(w *world) {
		w.fails(w.retire(), "is a voter")
		w.wantSent(sim.Reassign)
	})
}
