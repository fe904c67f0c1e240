package roll

import (
	"context"
	"time"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/gate"
	"kafkaops/internal/op/watch"
)

// Stopper stops a broker for good, once that broker holds no replica.
type Stopper struct{ parts *parts }

// NewStopper returns a Stopper that gives up after limit without progress.
func NewStopper(env Env, limit time.Duration) *Stopper {
	return &Stopper{newParts(env, Config{
		// The broker is empty, so its own silence or slowness must not hold up its stop.
		Policy:             gate.Policy{AllowDegraded: true},
		Checks:             watch.Checks{Count: 1, Interval: time.Second, Limit: limit},
		AcceptProtocolBump: true,
	})}
}

// CheckHost runs the preflight for one node's host, whatever the state of the cluster.
func (st *Stopper) CheckHost(ctx context.Context, s *cluster.Snapshot, id cluster.NodeID) error {
	_, err := preflight{st.parts}.check(ctx, s, cluster.NodeIDs{id})
	return err
}

// StopForGood stops one node behind the gate, waits until it has gone, and does not start it again.
func (st *Stopper) StopForGood(ctx context.Context, id cluster.NodeID) error {
	// The selection goes into a copy, because the Stopper may be asked about another node later.
	p := new(*st.parts)
	p.Select = Selection{Only: cluster.NodeIDs{id}}
	plan, err := planner{parts: p, waitForHealthy: true, forGood: true}.plan(ctx)
	if err != nil {
		return err
	}
	waves := &queue{plan: plan, waves: plan.Waves, limit: 1}
	approved, err := newApprover(plan.monitor, waves).waitUntilSafeToStop(ctx)
	if err != nil {
		return err
	}
	node := approved.wave[0]
	state, err := newNodeStop(p, node, approved).run(ctx)
	if err != nil {
		return fault.Of(err).WithHint("make sure that %s stops on %s", node, node.Where())
	}
	if state == restartedBySupervisor {
		return restarter{p}.rejectEarlyStart(node)
	}
	p.recorder.report(node.step(Stopped))
	return nil
}
