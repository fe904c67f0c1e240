package roll_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"kafkaops/internal/cluster"
	"kafkaops/internal/dev/sim"
	"kafkaops/internal/op"
	"kafkaops/internal/op/roll"
)

// lateFollowers is a cluster whose followers take a while to find a new leader.
type lateFollowers struct {
	*sim.Cluster
	delay     time.Duration
	electedAt time.Time
}

func (c *lateFollowers) ElectPreferred(ctx context.Context, ids []cluster.PartitionID) error {
	c.electedAt = time.Now()
	return c.Cluster.ElectPreferred(ctx, ids)
}

func (c *lateFollowers) HighWatermarks(ctx context.Context, leader cluster.NodeID, ids []cluster.PartitionID) (map[cluster.PartitionID]int64, error) {
	if time.Since(c.electedAt) < c.delay {
		return nil, nil
	}
	return c.Cluster.HighWatermarks(ctx, leader, ids)
}

func TestARollWaitsBrieflyForTheFollowersOfNewLeaders(t *testing.T) {
	for delay, want := range map[time.Duration]time.Duration{3 * time.Second: 3 * time.Second, time.Hour: 5 * time.Second} {
		simulate(t, kraft(), func(r *rig) {
			late := &lateFollowers{Cluster: r.sim, delay: delay}
			r.Cluster = late
			var waits []time.Duration
			r.onEvent = func(event op.Event) {
				if _, is := event.(roll.LeadersRestored); is {
					waits = append(waits, time.Since(late.electedAt))
				}
			}
			plan := r.plan()
			if _, err := r.roller.Restart(r.ctx, plan); err != nil {
				t.Fatal(err)
			}
			if len(waits) != 3 || slices.Min(waits) < want || slices.Max(waits) > want+2*time.Second {
				t.Errorf("with followers that are %s late, the roll went on after %v", delay, waits)
			}
		})
	}
}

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
