package roll_test

import (
	"errors"
	"testing"
	"time"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/dev/sim"
	"kafkaops/internal/fault"
	"kafkaops/internal/op/roll"
	"kafkaops/internal/op/watch"
)

func TestFailureAfterPlanningStopsNothing(t *testing.T) {
	// For some seconds a killed broker is in every ISR, and a killed voter looks caught up.
	for victim, only := range map[cluster.NodeID]ids{103: {101}, 3: {2}} {
		for _, allowDegraded := range []bool{false, true} {
			simulate(t, kraft(), func(r *rig) {
				r.Select.Only, r.Policy.AllowDegraded = only, allowDegraded
				plan := r.plan()
				r.sim.Crash(victim)
				_, err := r.restart(plan)
				r.wantError(err, fault.Refused, victim.String()+" is down")
				r.wantSent(nil, nil)
			})
		}
	}
}

func TestAllowDegradedDoesNotCoverNewDamage(t *testing.T) {
	simulate(t, kraft(), func(r *rig) {
		r.Select.Only, r.Policy.AllowDegraded = ids{101}, true
		plan := r.plan()
		r.sim.Crash(3)
		_, err := r.restart(plan)
		r.wantError(err, fault.Refused, "controller 3")
		r.wantSent(nil, nil)
	})
}

func TestAllowDegradedMakesNothingWorse(t *testing.T) {
	for victim, test := range map[cluster.NodeID]struct {
		only ids
		says string
	}{
		103: {ids{101}, "cannot stop broker 101: 6 partitions would fall under min ISR"},
		3:   {ids{2}, "cannot stop controller 2: the controller quorum would be lost"},
	} {
		simulate(t, kraft(), func(r *rig) {
			r.Select.Only, r.Policy.AllowDegraded = test.only, true
			r.sim.Crash(victim)
			time.Sleep(time.Minute)
			r.refuses(fault.Refused, test.says)
		})
	}
}

func TestVerdictExpiresWhileTheStopIsAnnounced(t *testing.T) {
	simulate(t, kraft(), func(r *rig) {
		// A paused terminal or a full pipe blocks the sink like this.
		r.at(roll.Stopping, 101, func() {
			time.Sleep(time.Hour)
			r.sim.Crash(103)
		})
		r.refuses(fault.Refused, "cannot stop broker 101")
	})
}

func TestVerdictExpiresWhileTheHostIsReached(t *testing.T) {
	simulate(t, kraft(), func(r *rig) {
		r.sim.Before(func(call sim.Call) error {
			if call.Op == sim.Stop {
				r.sim.Crash(103)
				time.Sleep(15 * time.Second)
			}
			return nil
		})
		r.refuses(fault.Unreachable, "cannot stop broker 101", "was not sent")
	})
}

func TestFirstStopNeedsOneHealthyCheck(t *testing.T) {
	simulate(t, kraft(), func(r *rig) {
		r.Select.Only = ids{101}
		r.succeeds(101)
		r.wantBetween("stopped", r.sentAt(sim.Stop, 101), 0, 0)
	})
}

func TestFirstStopNeedsTheFullCountAfterAFailedCheck(t *testing.T) {
	for _, planFirst := range []bool{false, true} {
		simulate(t, kraft(), func(r *rig) {
			r.Select.Only = ids{101}
			var plan *roll.Plan
			if planFirst {
				plan = r.plan()
			}
			r.sim.SetView(sim.View{Gaps: []cluster.Gap{{Reason: "late"}}})
			time.AfterFunc(5*time.Second, func() { r.sim.SetView(sim.View{}) })
			if !planFirst {
				plan = r.plan()
			}
			if _, err := r.restart(plan); err != nil {
				r.Fatal(err)
			}
			r.wantBetween("stopped", r.sentAt(sim.Stop, 101), 30*time.Second, 30*time.Second)
		})
	}
}

func TestHealthyChecksFollowEachRestartAndAnUnhealthyOneResetsThem(t *testing.T) {
	for want, blip := range map[time.Duration]sim.View{20 * time.Second: {}, 50 * time.Second: {Gaps: []cluster.Gap{{Reason: "late"}}}} {
		simulate(t, kraft(), func(r *rig) {
			r.Select.Only = ids{101}
			var rejoined time.Time
			r.at(roll.Rejoined, 101, func() {
				rejoined = time.Now()
				time.AfterFunc(15*time.Second, func() { r.sim.SetView(blip) })
				time.AfterFunc(25*time.Second, func() { r.sim.SetView(sim.View{}) })
			})
			r.succeeds(101)
			r.wantBetween("finished", time.Since(rejoined), want, want)
		})
	}
}

func TestSlowCatchUpOutlastsTheLimitWhileItAdvances(t *testing.T) {
	// With one partition no ISR changes until the end, so only bytes show progress.
	spec := sim.Spec{Brokers: 3, Topics: []sim.Topic{{Name: "large", Partitions: 1, Replicas: 3, MinISR: 1}}}
	simulate(t, spec, func(r *rig) {
		r.Select.Only = ids{102, 103}
		r.sim.SetFaults(102, sim.Faults{CopyRate: sim.Typical().Backlog / 300})
		r.succeeds(102, 103)
		r.wantBetween("the next stop", r.sentAt(sim.Stop, 103), 5*time.Minute, 6*time.Minute)
		r.wantSaid("out of sync for 1 partition, 1.0MB to copy")
	})
	simulate(t, spec, func(r *rig) {
		r.sim.SetFaults(102, sim.Faults{CopyRate: sim.Typical().Backlog / 300})
		r.sim.Crash(102)
		time.Sleep(time.Minute)
		r.sim.Revive(102)
		if _, err := (watch.Watch{Cluster: r.sim, Events: r}).Healthy(r.ctx, r.Checks); err != nil {
			r.Error(err)
		}
	})
}

func TestLimitRunsFromTheLastProgress(t *testing.T) {
	simulate(t, kraft(), func(r *rig) {
		r.sim.SetFaults(101, sim.Faults{CopyRate: 1000})
		time.AfterFunc(3*time.Minute, func() { r.sim.SetFaults(101, sim.Faults{CatchUpStuck: true}) })
		r.fails(fault.Failed, "broker 101 is not back after 1m0s without progress", "out of sync for 6 partitions", "(leader 10")
		r.wantBetween("failed", time.Since(r.began), 4*time.Minute, 4*time.Minute+5*time.Second)
		r.wantSent(ids{101}, ids{101})
	})
}

func TestWatchReportsAStallAsSuch(t *testing.T) {
	simulate(t, kraft(), func(r *rig) {
		r.sim.Crash(103)
		_, err := watch.Watch{Cluster: r.sim, Events: r}.Healthy(r.ctx, r.Checks)
		r.wantError(err, fault.Refused, "broker 103 is down")
		if !errors.Is(err, await.ErrStalled) {
			r.Errorf("%v is not a stall", err)
		}
	})
}
