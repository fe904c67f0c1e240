package upgrade_test

import (
	"testing"

	"kafkaops/internal/fault"
	"kafkaops/internal/sim"
	"kafkaops/internal/upgrade"
)

// swapped begins with 4.1 running, and the levels of 3.9.
func swapped(t *testing.T, test func(*rig)) {
	t.Helper()
	simulate(t, sim.Spec{Brokers: 3, Controllers: 1, Topics: orders}, "4.1.0", test)
}

func TestKRaftSwapsControllersFirstAndCannotFinaliseWithAStaleRegistration(t *testing.T) {
	simulate(t, sim.Spec{Brokers: 3, Controllers: 3, Topics: orders}, "3.9.1", func(r *rig) {
		r.stale = true
		r.pin().skips()
		r.swap("4.1.0").refuses("--clients-upgraded")
		r.ClientsUpgraded = true
		r.swap("4.1.0").restarts(2, 3, 1, 101, 102, 103)
		r.wantSaid("broker 104 is gone but still registered")
		r.wantRunning("4.1.0")

		r.bump().halts("swapped, not finalised")
		if r.wantPosition(upgrade.Swapped); r.raises != 1 || r.clusterMinISR != "" {
			r.Errorf("%d tries, and a cluster-wide min ISR of %q", r.raises, r.clusterMinISR)
		}
		r.stale = false
		r.bump().restarts()
		r.rollback().refuses("finalised at level 27")
	})
}

func TestOldJavaIsRefused(t *testing.T) {
	kraft(t, func(r *rig) {
		r.ClientsUpgraded, r.machines[1].java = true, "1.8.0_392"
		r.swap("4.1.0").refuses("controller 1: it runs on Java 8")
	})
}

func TestFinalisingKeepsTheBrokersMinISR(t *testing.T) {
	swapped(t, func(r *rig) {
		r.bump().restarts()
		const want = "eligible.leader.replicas.version=1, group.version=1, metadata.version=27, transaction.version=2"
		if got := upgrade.DescribeLevels(r.finalized); got != want || r.clusterMinISR != "2" {
			r.Errorf("finalised %s, with min ISR %s", got, r.clusterMinISR)
		}
		r.wantPosition(upgrade.Ready)
		r.bump().skips()
		r.bumpFormat().skips()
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
