package replace_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"kafkaops/internal/cluster"
	"kafkaops/internal/dev/sim"
	"kafkaops/internal/op/move"
)

func TestOthersThrottlesAreKept(t *testing.T) {
	inWorld(t, orders, func(w *world) {
		w.othersThrottle()
		w.must(w.AlterTopics(w.t.Context(), map[string]cluster.Changes{orders.Name: {cluster.FollowerListKey: "*"}}))
		before := w.DynamicSettings()
		w.must(w.apply())
		w.wantReplaced()
		w.wantSettings(before)
	})
}

func TestAHugeTopicsListsStayUnderKafkasCap(t *testing.T) {
	inWorld(t, sim.Topic{Name: "huge", Partitions: 1500, Replicas: 3, Bytes: 10}, func(w *world) {
		w.maxMoves = 5000
		w.must(w.apply())
		w.wantReplaced()
		w.wantSettings(nil)
	})
}

func TestMovesKeepTheirThrottleAfterAnInterrupt(t *testing.T) {
	for _, lag := range []time.Duration{0, 3 * time.Second} {
		inWorld(t, orders, func(w *world) {
			_, err := w.replacer().Demote(w.t.Context())
			w.must(err)
			w.SetView(sim.View{MetadataLag: lag})
			if inFlight := w.interrupted(time.Second); inFlight != 2 {
				t.Errorf("%d moves are said to go on, want 2", inFlight)
			}
			pass(time.Minute)
			w.must(w.apply())
			w.wantReplaced()
			w.wantSettings(nil)
		})
	}
}

func TestAThrottleBelowTheIncomingRateIsNamedAndCanBeRaised(t *testing.T) {
	busy := orders
	busy.Incoming = 3 * megabyte / 2
	spec := sim.Spec{Brokers: 4, Spare: 1, Controllers: 3, Topics: []sim.Topic{busy}, Timing: sim.Typical()}
	spec.Timing.CopyRate = 1000 * megabyte
	inCluster(t, spec, func(w *world) {
		w.fails(w.apply(), "the move cannot end: producers write 3.0MB/s to its partitions")
		w.at(sim.Sizes, 3, func() { w.rate = new(move.Rate(50 * megabyte)) })
		w.must(w.apply())
		w.wantReplaced()
		w.wantSettings(nil)
	})
}

func TestPartitionsThatGrewWhileTheyWaitedAreNoStall(t *testing.T) {
	growing := sim.Topic{Name: "orders", Partitions: 3, Replicas: 3, Bytes: 200 * megabyte, Incoming: megabyte / 2}
	inWorld(t, growing, func(w *world) {
		w.maxMoves = 1
		w.must(w.apply())
		if w.warned("cannot end") {
			t.Errorf("warned %q", w.warnings)
		}
	})
}

func TestARateOnADeadBrokerIsRestoredOnceItIsBack(t *testing.T) {
	inWorld(t, orders, func(w *world) {
		w.interrupted(time.Second)
		w.Crash(successor)
		pass(time.Minute)
		if err := w.withCleanUp(cancelMoves); !errors.Is(err, move.ErrRatesLeft) {
			t.Fatalf("got %v", err)
		}
		w.Revive(successor)
		pass(time.Minute)
		w.must(w.withCleanUp(cancelMoves))
		w.wantSettings(nil)
	})
}

func TestARollbacksRateIsSeenWithoutTheOldBroker(t *testing.T) {
	inWorld(t, orders, func(w *world) {
		w.must(w.apply())
		ctx, cancel := context.WithTimeout(w.t.Context(), time.Second)
		defer cancel()
		w.fails(w.replacer().Rollback(ctx), "deadline")
		w.SetFaults(old, sim.Faults{CatchUpStuck: true})
		w.must(w.replacer().Mover.AwaitRate(w.t.Context()))
	})
}
