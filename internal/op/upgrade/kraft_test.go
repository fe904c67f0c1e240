package upgrade_test

import (
	"strings"
	"testing"

	"kafkaops/internal/dev/sim"
	"kafkaops/internal/fault"
	"kafkaops/internal/op/upgrade"
	"kafkaops/internal/release"
)

// swapped begins with 4.1 running, and the levels of 3.9.
func swapped(t *testing.T, test func(*rig)) {
	t.Helper()
	simulate(t, sim.Spec{Brokers: 3, Controllers: 1, Topics: topics}, "4.1.0", test)
}

func TestKRaftSwapsControllersFirstAndCannotFinaliseWithAStaleRegistration(t *testing.T) {
	simulate(t, sim.Spec{Brokers: 3, Controllers: 3, Topics: topics}, "3.9.1", func(r *rig) {
		r.stale = true
		r.pin().skips()
		r.swap("4.1.0").refuses("--clients-upgraded")
		r.ClientsUpgraded = true
		r.swap("4.1.0").restarts(2, 3, 1, 101, 102, 103)
		r.wantSaid("broker 104 is gone but still registered")
		r.wantRunning("4.1.0")

		r.bump().halts("swapped, not finalised")
		r.wantPosition(upgrade.Swapped)
		if r.raises != 1 || r.clusterMinISR != "" {
			r.Errorf("%d tries, and a cluster-wide min ISR of %q", r.raises, r.clusterMinISR)
		}
		r.stale = false
		r.bump().restarts()
		r.rollback().refuses("finalised at level 27")
	})
}

func TestOldJavaIsRefused(t *testing.T) {
	kraft(t, func(r *rig) {
		r.ClientsUpgraded = true
		r.machines[1].java = "1.8.0_392"
		r.swap("4.1.0").refuses("controller 1: it runs on Java 8")
	})
}

func TestFinalisingKeepsTheBrokersMinISR(t *testing.T) {
	swapped(t, func(r *rig) {
		r.bump().restarts()
		const want = "eligible.leader.replicas.version=1, group.version=1, metadata.version=27, transaction.version=2"
		if got := r.finalized.String(); got != want || r.clusterMinISR != "2" {
			r.Errorf("finalised %s, with min ISR %s", got, r.clusterMinISR)
		}
		r.wantPosition(upgrade.Ready)
		r.bump().skips()
		r.bumpFormat().skips()
	})
}

func TestRefusalToFinaliseKeepsTheHintOfTheRisk(t *testing.T) {
	swapped(t, func(r *rig) {
		r.AddPartition("single", 2, 101)
		refused := r.bump()
		refused.refuses("fewer replicas than min ISR")
		if hint := fault.Of(refused.err).Hint; !strings.Contains(hint, "--accept-downtime single") {
			r.Errorf("the hint is %q", hint)
		}
	})
}

func TestLoginThatCannotKeepMinISRDoesNotFinalise(t *testing.T) {
	swapped(t, func(r *rig) {
		r.alterDenied = fault.New(fault.Refused, "this login may not change brokers' settings")
		r.bump().refuses("may not change brokers' settings")
		r.wantPosition(upgrade.Swapped)
	})
}

func TestBrokersThatDifferInMinISRAreNotFinalised(t *testing.T) {
	swapped(t, func(r *rig) {
		r.machines[102].loaded[minISRKey] = "1"
		r.bump().refuses("1 on 102")
		r.wantPosition(upgrade.Swapped)
	})
}

func TestMinISRThatChangesAllTheSameIsReported(t *testing.T) {
	swapped(t, func(r *rig) {
		for _, m := range r.machines {
			m.loaded[minISRKey] = "1" // while the topic shows 2
		}
		r.bump().halts("orders (2 to 1)")
	})
}

func (r *rig) bumpToDynamic() stage {
	options := r.optionsFor(upgrade.BumpProtocol)
	options.DynamicQuorum = true
	return r.run(options)
}

func TestQuorumBecomesDynamicOnlyWhenAsked(t *testing.T) {
	swapped(t, func(r *rig) {
		r.bump().restarts()
		if r.finalized[release.QuorumVersion] != 0 {
			r.Fatal("the quorum became dynamic unasked")
		}
		r.bumpToDynamic().restarts()
		if r.finalized[release.QuorumVersion] != 1 {
			r.Errorf("finalised %v", r.finalized)
		}
		r.wantSaid("controller.quorum.bootstrap.servers")
		r.bumpToDynamic().skips()
	})
}

func TestQuorumThatCannotBecomeDynamicIsRefusedBeforeTheSwapToo(t *testing.T) {
	refused := func(target, phrase string) func(*rig) {
		return func(r *rig) {
			r.bumpToDynamic().refuses(phrase)
			r.ClientsUpgraded = true
			r.Finalize = true
			r.DynamicQuorum = true
			r.allStages(target).refuses(phrase)
		}
	}
	t.Run("ZooKeeper", func(t *testing.T) { zooKeeper(t, refused("2.8.2", "is for KRaft")) })
	t.Run("KRaft", func(t *testing.T) { kraft(t, refused("4.0.1", "only from Kafka 4.1")) })
}
