package roll_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"kafkaops/internal/cluster"
	"kafkaops/internal/dev/sim"
	"kafkaops/internal/fault"
	"kafkaops/internal/op/roll"
	"kafkaops/internal/op/watch"
)

func TestRollRestartsEveryNodeAndRestoresLeaders(t *testing.T) {
	topics := []sim.Topic{orders}
	alone := []sim.Topic{{Name: "solo", Partitions: 2, Replicas: 1, MinISR: 1, Expendable: true}}
	for name, test := range map[string]struct {
		spec  sim.Spec
		order ids
		says  string
	}{
		"dedicated controllers": {kraft(), ids{101, 102, 103, 2, 3, 1}, "leadership of 2 partitions is back on 101"},
		"combined controllers":  {sim.Spec{Brokers: 4, Combined: 3, Topics: topics}, ids{104, 102, 103, 101}, "node 101: done"},
		"ZooKeeper":             {zooKeeper(), ids{102, 103, 101}, "broker 101: stopped"},
		"one controller":        {sim.Spec{Brokers: 3, Controllers: 1, Topics: topics}, ids{101, 102, 103, 1}, "only 1 voter"},
		"two combined voters":   {sim.Spec{Brokers: 3, Combined: 2, Topics: topics}, ids{103, 102, 101}, "only 2 voters"},
		"one node":              {sim.Spec{Brokers: 1, Combined: 1, Topics: alone}, ids{101}, "only 1 voter"},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, test.spec, func(r *rig) {
				r.Policy.AcceptDowntime = r.topics("solo")
				r.succeeds(test.order...)
				r.wantWhole()
				r.wantSaid(test.says)
			})
		})
	}
}

func TestRollOfThreeHundredBrokers(t *testing.T) {
	// Steps that take no time leave few looks, which are what a large cluster makes costly.
	spec := sim.Spec{
		Brokers: 300, Controllers: 5, Racks: 3, Timing: sim.Timing{Kill: time.Minute},
		Topics: []sim.Topic{{Name: "orders", Partitions: 300, Replicas: 3, MinISR: 2}},
	}
	simulate(t, spec, func(r *rig) {
		r.Checks.Count = 1
		var order ids
		for id := range cluster.NodeID(300) {
			order = append(order, 101+id)
		}
		r.succeeds(append(order, 2, 3, 4, 5, 1)...)
		r.wantWhole()
	})
}

func TestActiveControllerGoesLastWhenControlMoves(t *testing.T) {
	simulate(t, kraft(), func(r *rig) {
		r.at(roll.Finished, 101, func() { r.sim.MoveControl(2) })
		r.succeeds(101, 102, 103, 3, 1, 2)
	})
	simulate(t, zooKeeper(), func(r *rig) {
		r.at(roll.Finished, 102, func() { r.sim.MoveControl(103) })
		r.succeeds(102, 101, 103)
	})
}

func TestSecondFailureHaltsTheRollAfterOurNodeIsStarted(t *testing.T) {
	for _, phase := range []roll.Phase{roll.Stopped, roll.Rejoined, roll.Finished} {
		simulate(t, kraft(), func(r *rig) {
			r.at(phase, 101, func() { r.sim.Crash(103) })
			result := r.fails(fault.Failed, "broker 103 is down")
			r.wantSent(ids{101}, ids{101})
			if !result.Changed || !result.Remaining.Has(102) {
				r.Errorf("result = %+v", result)
			}
		})
	}
}

func TestInterruptAtAnyCallLeavesNoNodeDown(t *testing.T) {
	spec := zooKeeper()
	spec.Timing = sim.Timing{Start: time.Second / 5, Unlist: time.Second / 10, Exit: time.Second / 10, Backlog: 1, CopyRate: 60}
	seen := map[sim.Op]bool{}
	for nth, reached := 1, true; reached; nth++ {
		simulate(t, spec, func(r *rig) {
			r.Select.Only = ids{102, 103}
			r.sim.SetFaults(102, sim.Faults{StopReturnsEarly: true})
			plan := r.plan()
			calls, allowed := 0, 0
			r.sim.Before(func(call sim.Call) error {
				if call.Op == sim.Record && call.Event.Name() == string(roll.Finished) {
					return nil // after the last of these there is nothing left to interrupt
				}
				calls++
				if calls == nth {
					r.interrupt()
					seen[call.Op], allowed = true, len(r.sim.Sent(sim.Stop))
					if call.Op == sim.Stop {
						allowed++
					}
				}
				return nil
			})
			_, err := r.restart(plan)
			reached = calls >= nth
			if reached {
				r.wantError(err, fault.Interrupted)
				r.wantSent(r.Select.Only[:allowed], r.Select.Only[:allowed])
			}
			if down := r.sim.Down(); len(down) > 0 {
				r.Errorf("an interrupt at call %d left %v down", nth, down)
			}
		})
	}
	for _, op := range []sim.Op{sim.Observe, sim.Stop, sim.Presence, sim.Start, sim.Status, sim.Elect} {
		if !seen[op] {
			t.Errorf("no interrupt came at a call of %s", op)
		}
	}
}

func TestInterruptAtEachPhase(t *testing.T) {
	for phase, restarted := range map[roll.Phase]ids{
		roll.Stopping: nil, roll.Stopped: {101}, roll.Starting: {101}, roll.Rejoined: {101}, roll.Finished: {101},
	} {
		t.Run(string(phase), func(t *testing.T) {
			simulate(t, kraft(), func(r *rig) {
				r.at(phase, 101, r.interrupt)
				if result := r.fails(fault.Interrupted); result.Changed != (restarted != nil) {
					r.Errorf("result = %+v", result)
				}
				r.wantSent(restarted, restarted)
			})
		})
	}
}

func TestLeadersThatDoNotReturnFailTheRoll(t *testing.T) {
	simulate(t, kraft(), func(r *rig) {
		r.sim.Before(func(call sim.Call) error {
			if call.Op == sim.Elect {
				return fmt.Errorf("request timed out")
			}
			return nil
		})
		r.fails(fault.Failed, "cannot move the leaders of 2 partitions", "orders-0", "request timed out")
		r.wantSent(ids{101}, ids{101})
	})
}

// The model's own audit is the main assertion here.
func TestRandomFaultsNeverCauseAnUnsafeStep(t *testing.T) {
	for seed := range uint64(24) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			spec := []sim.Spec{kraft(), zooKeeper(), {Brokers: 4, Combined: 3, Topics: []sim.Topic{orders}}}[seed%3]
			simulate(t, spec, func(r *rig) {
				r.Checks, r.Policy.AllowDegraded = watch.Checks{Count: 1, Limit: 30 * time.Second}, seed%2 == 0
				plan := r.plan()
				nodes := plan.Snapshot.AllNodes()
				for _, id := range nodes {
					r.sim.SetFaults(id, sim.Faults{
						StopReturnsEarly: random.IntN(2) == 0, InactiveWhileStopping: random.IntN(2) == 0,
						SlowExit:    time.Duration(random.IntN(4)) * time.Second,
						LoseSession: []sim.Op{"", sim.Stop, sim.Start}[random.IntN(3)],
					})
				}
				victim, looks := nodes[random.IntN(len(nodes))], random.IntN(len(nodes))
				// The worst moment that a gate can still see is just before it looks.
				r.sim.Before(func(call sim.Call) error {
					if call.ForStop {
						looks--
						if looks == -1 {
							r.sim.Crash(victim)
							time.AfterFunc(time.Duration(10+random.IntN(30))*time.Second, func() { r.sim.Revive(victim) })
						}
					}
					return nil
				})
				if _, err := r.restart(plan); err != nil {
					r.Log(err)
				}
				if stopped, started := r.sim.Sent(sim.Stop), r.sim.Sent(sim.Start); !slices.Equal(stopped, started) {
					r.Errorf("stopped %v, but started %v", stopped, started)
				}
			})
		})
	}
}
