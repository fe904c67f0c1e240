package roll

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/gate"
	"kafkaops/internal/operation"
)

// verdictLifetime is how long, by the wall clock, a snapshot may be acted on.
const verdictLifetime = 5 * time.Second

// clearance is permission to stop a wave, now.
type clearance struct {
	wave     []Node
	snapshot *cluster.Snapshot
	// processes holds the Kafka processes on each node's host before the stop.
	processes map[cluster.NodeID][]string
}

// clear waits for a fresh snapshot which says that the next wave may stop.
func (r *Roller) clear(ctx context.Context, plan *Plan, waves []cluster.NodeIDs) (clearance, error) {
	var cleared clearance
	var risks gate.Risks
	var trouble await.LowWater
	err := await.Until(ctx, r.Checks.Limit, func() (await.Outcome, error) {
		var err error
		cleared, risks, err = r.judge(ctx, plan, waves)
		if err == nil && len(risks.Lasting()) == 0 && risks.ClusterUnhealthy() {
			// A cluster that has just been unhealthy has to earn the full count again.
			if _, err := r.watch.Healthy(ctx, r.Checks); err != nil {
				return await.Stuck, err
			}
			cleared, risks, err = r.judge(ctx, plan, waves)
		}
		switch {
		case err != nil || len(risks) == 0:
			return await.Reached, err
		case len(risks.Lasting()) > 0:
			risks = risks.Lasting()
			return await.Stuck, await.ErrStalled
		}
		r.Events.Emit(operation.Waiting{For: "a safe moment to stop " + names(cleared.wave), Detail: risks.String()})
		return trouble.Judge(risks.Size()), nil
	})
	switch what := "cannot stop " + names(plan.nodes(waves[0])); {
	case err == nil || ctx.Err() != nil:
		return cleared, err
	case err == await.ErrStalled:
		return cleared, risks.Explain(fault.Refused, what)
	default:
		return cleared, fmt.Errorf("%s: %w", what, err)
	}
}

// judge asks the gate once. Whatever may be slow comes before the snapshot.
func (r *Roller) judge(ctx context.Context, plan *Plan, waves []cluster.NodeIDs) (clearance, gate.Risks, error) {
	cleared := clearance{wave: plan.nodes(waves[0]), processes: map[cluster.NodeID][]string{}}
	var mu sync.Mutex
	// This also opens the connection that the stop will use.
	_ = eachNode(cleared.wave, func(node Node) error {
		ids := r.processes(ctx, node)
		mu.Lock()
		defer mu.Unlock()
		cleared.processes[node.ID] = ids
		return nil
	})

	s, risks, err := r.watch.look(ctx, true)
	if s == nil {
		return cleared, risks, err
	}
	if len(waves) > 1 && waves[0].Has(s.Controller) && s.Controller != plan.Snapshot.Controller {
		// Control has moved since the plan was made, and the active controller still goes last.
		plan.Snapshot = s
		copy(waves, append(slices.Clone(waves[1:]), waves[0]))
		return r.judge(ctx, plan, waves)
	}
	cleared.snapshot = s
	risks = gate.CanStop(s, r.Policy, waves[0]...)
	if r.Policy.AllowDegraded {
		// What was broken at the start is allowed, but nothing that has broken since.
		risks = append(gate.Check(s, r.Policy, r.watch.Baseline), risks...)
	}
	if age := time.Now().Round(0).Sub(s.Taken); age.Abs() > verdictLifetime {
		risks = append(risks, gate.Risk{Rule: gate.IncompleteView, Reason: fmt.Sprintf("the snapshot is %s old", age.Round(time.Second))})
	}
	return cleared, risks, nil
}
