package roll

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/gate"
	"kafkaops/internal/operation"
)

// verdictLifetime is how long, by the wall clock, a snapshot may be acted on.
const verdictLifetime = 5 * time.Second

// mostExpiries bounds how often a verdict that expired is renewed without counting toward the limit.
const mostExpiries = 3

// clearance is permission to stop a wave, now.
type clearance struct {
	wave     []Node
	snapshot *cluster.Snapshot
	before   map[cluster.NodeID]census
}

// clear waits for a fresh snapshot which says that the next wave may stop, and announces the stop.
func (r *Roller) clear(ctx context.Context, plan *Plan, waves []cluster.NodeIDs) (clearance, error) {
	var cleared clearance
	var risks gate.Risks
	var trouble await.LowWater
	var failure error
	expiries := 0
	err := await.Until(ctx, r.Checks.Limit, func() (await.Outcome, error) {
		cleared, risks, failure = r.judge(ctx, plan, waves)
		if failure == nil && len(risks.Lasting()) == 0 && risks.ClusterUnhealthy() {
			// A cluster that has just been unhealthy has to earn the full count again.
			if _, failure = r.watch.Healthy(ctx, r.Checks); failure == nil {
				cleared, risks, failure = r.judge(ctx, plan, waves)
			}
		}
		switch {
		case failure != nil:
			return await.Stuck, failure
		case len(risks.Lasting()) > 0:
			risks = risks.Lasting()
			return await.Stuck, await.ErrStalled
		case len(risks) == 0:
			for _, node := range cleared.wave {
				r.Events.Emit(node.step(Stopping))
			}
			// The sink can block for any time, on a paused terminal or a full pipe.
			if risks = expired(cleared.snapshot); len(risks) == 0 {
				return await.Reached, nil
			}
			if expiries++; expiries <= mostExpiries {
				return await.Advancing, nil
			}
		}
		r.Events.Emit(operation.Waiting{For: "a safe moment to stop " + names(cleared.wave), Detail: risks.String()})
		return trouble.Judge(risks.Size()), nil
	})
	switch what := "cannot stop " + names(plan.nodes(waves[0])); {
	case err == nil || ctx.Err() != nil:
		return cleared, err
	case failure != nil:
		return cleared, fmt.Errorf("%s: %w", what, failure)
	default:
		return cleared, refusal(risks, what)
	}
}

// judge asks the gate once. Whatever may be slow comes before the snapshot.
func (r *Roller) judge(ctx context.Context, plan *Plan, waves []cluster.NodeIDs) (clearance, gate.Risks, error) {
	cleared := clearance{wave: plan.nodes(waves[0])}
	var err error
	if cleared.before, err = r.takeCensus(ctx, cleared.wave); err != nil {
		return cleared, gate.Risks{{Reason: err.Error()}}, nil
	}
	s, risks, err := r.watch.look(ctx, true)
	if s == nil {
		return cleared, risks, err
	}
	if len(waves) > 1 && waves[0].Has(s.Controller) {
		// Control has moved since the plan was made, and the active controller still goes last.
		copy(waves, append(slices.Clone(waves[1:]), waves[0]))
		return r.judge(ctx, plan, waves)
	}

	cleared.snapshot = s
	for id, before := range cleared.before {
		node, _ := s.Node(id)
		before.nodeLived = before.nodeLived || node.Up()
		cleared.before[id] = before
	}
	risks = gate.CanStop(s, r.Policy, waves[0]...)
	if r.Policy.AllowDegraded && !risks.ClusterUnhealthy() {
		// What was broken at the start is allowed, but nothing that has broken since.
		risks = append(gate.Check(s, r.Policy, r.watch.Baseline), risks...)
	}
	return cleared, append(risks, expired(s)...), nil
}

// takeCensus also opens the connections that the stop will use.
func (r *Roller) takeCensus(ctx context.Context, wave []Node) (map[cluster.NodeID]census, error) {
	var mu sync.Mutex
	taken := map[cluster.NodeID]census{}
	err := eachNode(wave, func(node Node) error {
		ids, err := r.processes(ctx, node)
		if err != nil && !errors.Is(err, errNoList) {
			return err
		}
		// Only on a degraded cluster can a node stop that is not up, and it may be hung rather than dead.
		lives := r.Policy.AllowDegraded && r.state(ctx, node) == running
		mu.Lock()
		defer mu.Unlock()
		taken[node.ID] = census{ids: ids, nodeLived: lives}
		return nil
	})
	return taken, err
}

// expired goes by the wall clock, which runs on while this host sleeps.
func expired(s *cluster.Snapshot) gate.Risks {
	age := time.Now().Round(0).Sub(s.Taken)
	if age.Abs() <= verdictLifetime {
		return nil
	}
	return gate.Risks{{Rule: gate.IncompleteView, Reason: fmt.Sprintf("the snapshot is %s old", age.Round(time.Second))}}
}
