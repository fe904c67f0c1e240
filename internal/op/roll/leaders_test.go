package roll_test

import (
	"slices"
	"testing"

	"kafkaops/internal/dev/sim"
	"kafkaops/internal/op"
	"kafkaops/internal/op/roll"
)

func TestOnlyBrokersThatGotLeadersAreNamed(t *testing.T) {
	spec := sim.Spec{Brokers: 3, Controllers: 3, SharedHosts: true, Topics: []sim.Topic{orders}}
	simulate(t, spec, func(r *rig) {
		// A reboot takes the broker and the controller of a host in one wave.
		r.Reboot = "reboot"
		var named []ids
		r.onEvent = func(event op.Event) {
			if restored, is := event.(roll.LeadersRestored); is {
				named = append(named, restored.Nodes)
			}
		}
		plan := r.plan()
		if _, err := r.roller.Restart(r.ctx, plan); err != nil {
			t.Fatal(err)
		}
		if got := slices.Sorted(slices.Values(slices.Concat(named...))); !slices.Equal(got, ids{101, 102, 103}) {
			t.Errorf("leadership is said to be back on %v", named)
		}
	})
}
