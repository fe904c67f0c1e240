package roll_test

import (
	"slices"
	"testing"
	"time"

	"kafkaops/internal/cluster"
	"kafkaops/internal/dev/sim"
	"kafkaops/internal/fault"
	"kafkaops/internal/host"
	"kafkaops/internal/op/roll"
)

func TestTopicsThatNoStopCanSpareNeedAcceptedDowntime(t *testing.T) {
	// Neither is on the first broker to go, so only looking ahead refuses in time.
	spec := zooKeeper()
	spec.Topics = append(spec.Topics, sim.Topic{Name: "scratch", Partitions: 1, Replicas: 1, MinISR: 1, Expendable: true})
	simulate(t, spec, func(r *rig) {
		r.refuses(fault.Refused, "scratch-0", "replication factor 1", "--accept-downtime scratch")
		r.wantBetween("refused", time.Since(r.began), 0, 0)
		r.Policy.AcceptDowntime = r.topics("scratch")
		r.succeeds(102, 103, 101)
	})
	simulate(t, kraft(sim.Topic{Name: "strict", Partitions: 1, Replicas: 2, MinISR: 2}), func(r *rig) {
		r.refuses(fault.Refused, "strict-0", "min ISR needs every replica")
		r.Select.Only = ids{103}
		r.succeeds(103)
	})
}

func TestBlockersAreFoundAfterAnIncompleteFirstLook(t *testing.T) {
	spec := zooKeeper()
	spec.Brokers = 7
	spec.Topics = []sim.Topic{{Name: "scratch", Partitions: 1, Replicas: 1, MinISR: 1}}
	simulate(t, spec, func(r *rig) {
		r.Select.Only = ids{107, 101}
		r.sim.Crash(107)
		time.Sleep(time.Minute)
		r.sim.SetView(sim.View{Gaps: []cluster.Gap{{Reason: "late"}}})
		r.sim.Revive(107)
		time.AfterFunc(5*time.Second, func() { r.sim.SetView(sim.View{}) })
		r.refuses(fault.Refused, "scratch-0")
	})
}

func TestEveryHostIsCheckedBeforeTheFirstStop(t *testing.T) {
	simulate(t, kraft(), func(r *rig) {
		r.sim.SetFaults(1, sim.Faults{Unreachable: true})
		r.refuses(fault.Unreachable, "controller 1", "cannot reach host-1")
	})
	simulate(t, kraft(), func(r *rig) {
		r.Inventory = sim.NoStatus()
		r.sim.SetFaults(103, sim.Faults{SudoRefused: true})
		r.sim.SetFaults(2, sim.Faults{SudoRefused: true})
		r.refuses(fault.Refused, "sudo on host-103", "sudo on host-2")
	})
	simulate(t, kraft(), func(r *rig) {
		r.Inventory.Nodes = map[cluster.NodeID]host.Settings{103: {Service: host.Service{Status: "service other status"}}}
		r.refuses(fault.Refused, "broker 103 is up, but")
	})
}

func TestNodesThatShareAStopCommandAreRefused(t *testing.T) {
	for _, only := range []ids{nil, {101}} {
		simulate(t, kraft(), func(r *rig) {
			r.Select.Only = only
			r.Inventory.Nodes = map[cluster.NodeID]host.Settings{1: {Target: host.Target{Name: "host-101"}}}
			r.refuses(fault.Refused, "stopping one would stop both")
		})
	}
}

func TestAnUnfitClusterIsLeftAlone(t *testing.T) {
	for name, test := range map[string]struct {
		spec   sim.Spec
		damage func(*sim.Cluster)
		kind   fault.Kind
		says   string
		atOnce bool
	}{
		"an unselected broker is down": {kraft(), func(c *sim.Cluster) { c.Crash(103); time.Sleep(time.Minute) }, fault.Refused, "broker 103 is down", false},
		"a broker is frozen":           {kraft(), func(c *sim.Cluster) { c.Freeze(103) }, fault.Refused, "broker 103", false},
		"a log directory is offline":   {kraft(), func(c *sim.Cluster) { c.FailLogDir(103, "orders") }, fault.Refused, "offline log directory", false},
		"a voter does not follow": {
			kraft(), func(c *sim.Cluster) { c.SetFaults(3, sim.Faults{VoterLags: true}) },
			fault.Refused, "controller 3 is down or not following the quorum's leader: it lags by", false,
		},
		"a reassignment runs": {
			sim.Spec{Brokers: 4, Topics: []sim.Topic{orders}},
			func(c *sim.Cluster) { c.StallMove(cluster.PartitionID{Topic: "orders", Index: 1}, 101) }, fault.Refused, "orders-1", true,
		},
		"the quorum is lost": {kraft(), func(c *sim.Cluster) { c.Crash(2); c.Crash(3) }, fault.Refused, "no controller", true},
		"ZooKeeper is lost":  {zooKeeper(), (*sim.Cluster).LoseZooKeeper, fault.Refused, "no controller", true},
		"topics are hidden": {
			kraft(), func(c *sim.Cluster) {
				c.SetView(sim.View{Gaps: []cluster.Gap{{Reason: "some topics are hidden", Needs: "Describe on all topics"}}})
			}, fault.Denied, "grant this login Describe on all topics", true,
		},
		"answers are incomplete": {kraft(), func(c *sim.Cluster) { c.SetView(sim.View{Gaps: []cluster.Gap{{Reason: "late"}}}) }, fault.Refused, "late", false},
		"answers are stale":      {kraft(), func(c *sim.Cluster) { c.SetView(sim.View{Delay: 6 * time.Second}) }, fault.Refused, "the last check of the cluster is 6s old", false},
		"nothing answers":        {kraft(), func(c *sim.Cluster) { c.SetView(sim.View{TimesOut: true}) }, fault.Unreachable, "no broker answers", false},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, test.spec, func(r *rig) {
				r.Select.Only = ids{101}
				test.damage(r.sim)
				r.refuses(test.kind, test.says)
				if test.atOnce {
					r.wantBetween("refused", time.Since(r.began), 0, 0)
				}
			})
		})
	}
}

func TestDryRunRefusesAnUnhealthyClusterWithoutWaiting(t *testing.T) {
	simulate(t, kraft(), func(r *rig) {
		r.sim.Crash(103)
		_, err := r.tryPlan(false)
		r.wantError(err, fault.Refused, "broker 103 is listed but does not answer")
		r.wantBetween("refused", time.Since(r.began), 0, 0)
	})
}

func TestBrokerWithoutReplicasCannotVanishUnnoticed(t *testing.T) {
	spec := sim.Spec{Brokers: 4, Topics: []sim.Topic{{Name: "orders", Partitions: 1, Replicas: 3, MinISR: 2}}}
	simulate(t, spec, func(r *rig) {
		r.at(roll.Stopped, 102, func() { r.sim.Crash(104) })
		r.fails(fault.Failed, "broker 104 is down")
		r.wantSent(ids{102}, ids{102})
	})
}

func TestSelection(t *testing.T) {
	simulate(t, kraft(), func(r *rig) {
		r.Select = roll.Selection{Only: ids{101, 999}}
		r.refuses(fault.Usage, "no node 999")
		r.Select = roll.Selection{Only: ids{101}, Role: cluster.Controller}
		r.refuses(fault.Usage, "broker 101 is not a controller")
		r.Select = roll.Selection{Only: ids{101}, Exclude: ids{101}}
		r.refuses(fault.Usage, "no node to roll")
		r.Select = roll.Selection{Role: cluster.Controller, Exclude: ids{2}}
		r.succeeds(3, 1)
	})
}

func TestLoginThatMayNotElectIsRefusedUpFront(t *testing.T) {
	simulate(t, kraft(), func(r *rig) {
		r.sim.Before(func(call sim.Call) error {
			if call.Op == sim.MayElect {
				return fault.New(fault.Denied, "may not elect")
			}
			return nil
		})
		r.refuses(fault.Denied, "may not elect")
	})
}

func TestUncleanElectionIsWarnedOf(t *testing.T) {
	simulate(t, kraft(sim.Topic{Name: "metrics", Partitions: 2, Replicas: 3, MinISR: 1, UncleanElection: true}), func(r *rig) {
		r.plan()
		r.wantSaid("unclean leader election is on for metrics:")
	})
}

func TestAStopWithoutControlledShutdownIsWarnedOf(t *testing.T) {
	spec := kraft()
	spec.Install.Properties = map[string]string{cluster.ControlledShutdownKey: "false"}
	simulate(t, spec, func(r *rig) {
		r.plan()
		r.wantSaid("controlled.shutdown.enable is false on brokers 101,102,103:")
	})
}

func TestAllowDegradedRestartsTheDamagedBrokerFirst(t *testing.T) {
	for name, damage := range map[string]func(*sim.Cluster){
		"offline log directory": func(c *sim.Cluster) { c.FailLogDir(103, "orders") },
		"crashed":               func(c *sim.Cluster) { c.Crash(103) },
		"frozen": func(c *sim.Cluster) {
			c.SetFaults(103, sim.Faults{StopReturnsEarly: true, InactiveWhileStopping: true})
			c.Freeze(103)
		},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, kraft(), func(r *rig) {
				r.Policy.AllowDegraded, r.Select.Role = true, cluster.Broker
				damage(r.sim)
				time.Sleep(time.Minute)
				r.succeeds(103, 101, 102)
				r.wantSaid("going on although the cluster is degraded")
				r.wantWhole()
			})
		})
	}
}

func TestRollWithADeadNodeIsRefusedAtOnce(t *testing.T) {
	for _, dead := range (ids{103, 2}) {
		eachInventory(t, func(r *rig) {
			r.Select.Only = ids{dead}
			r.crash(dead)
			r.refuses(fault.Refused, "is down (host-"+dead.String()+")", "kafka-roll --start "+dead.String()+"@host-")
			c := r.newCommand()
			_, err := c.run()
			r.wantError(err, fault.Refused, "kafka-roll --start")
			c.wantSteps()
			r.wantBetween("the refusal", time.Since(r.began), 0, time.Second)
		})
	}
}

func TestRestartedBeforeChoosesTheOlderProcesses(t *testing.T) {
	simulate(t, kraft(), func(r *rig) {
		r.Select.RestartedBefore = time.Now()
		time.Sleep(5 * time.Second)
		r.tool(only(101, 103, 2)).completes()
		r.Select.Only = nil
		if result, err := r.roll(); err != nil || !slices.Equal(result.Restarted, ids{102, 3, 1}) {
			r.Fatalf("result = %+v, %v; want the other three", result, err)
		}
		if plan := r.plan(); len(plan.Nodes) > 0 {
			r.Errorf("a second run would restart %v", plan.Waves)
		}
	})
	simulate(t, kraft(), func(r *rig) {
		r.Select.RestartedBefore = time.Now()
		r.sim.SetFaults(102, sim.Faults{HideProcesses: true})
		r.refuses(fault.Refused, "the age of broker 102 is not known", "--broker-ids")
	})
}

func TestThrottleIsNamedBeforeTheFirstStopAndAsTheCauseOfAHalt(t *testing.T) {
	simulate(t, kraft(), func(r *rig) {
		r.sim.SetFaults(101, sim.Faults{CatchUpStuck: true})
		if err := r.sim.AlterBroker(r.ctx, 101, cluster.Changes{cluster.FollowerRateKey: "1"}); err != nil {
			r.Fatal(err)
		}
		r.plan()
		if r.said("throttle") > 0 {
			r.Error("a rate without a list of replicas was called a throttle")
		}
		if err := r.sim.AlterTopics(r.ctx, map[string]cluster.Changes{"orders": {cluster.FollowerListKey: "*"}}); err != nil {
			r.Fatal(err)
		}
		r.at(roll.Stopping, 101, func() { r.wantSaid("a replication throttle may keep a restarted broker out of sync") })
		r.fails(fault.Failed, "a replication throttle holds broker 101 back", cluster.FollowerRateKey+"=1", "orders", "kafka-health audit")
	})
}
