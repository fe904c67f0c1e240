// Package roll restarts nodes behind the gate. Roller.Plan checks everything and changes
// nothing; Roller.Run carries the plan out. A Change says what else happens to each node.
package roll

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/gate"
	"kafkaops/internal/host"
	"kafkaops/internal/operation"
)

// Cluster is what a roll asks of Kafka.
type Cluster interface {
	Observer
	Presence(context.Context, cluster.Node) (cluster.Presence, error)
	ElectPreferred(context.Context, []cluster.PartitionID) error
	MayElect(context.Context) error
}

// Hosts is what a roll asks of the machines.
type Hosts interface {
	Run(context.Context, host.Target, host.Command) (host.Result, error)
	Check(ctx context.Context, target host.Target, lines ...string) error
	Forget(host.Target)
}

// Change is what happens to a node besides its restart. Any part may be nil, and the zero
// value is a plain restart.
type Change struct {
	// Needed is asked while planning. A node that does not need the change is not restarted.
	Needed func(context.Context, Node) (bool, error)
	// WhileDown runs once the process has gone.
	WhileDown func(context.Context, Node) error
	// Verify runs once the node is back. An error halts the roll.
	Verify func(context.Context, Node) error
	// Undo reverses WhileDown, when that fails or the node then dies on starting.
	Undo func(context.Context, Node) error
}

// Roller rolls one cluster, once.
type Roller struct {
	Cluster   Cluster
	Hosts     Hosts
	Inventory host.Inventory
	Events    operation.Sink

	Select Selection
	Policy gate.Policy
	Checks Checks
	Change Change

	watch   Watch
	changed atomic.Bool
}

// Result says how far a roll got. It is valid beside an error too.
type Result struct {
	Changed   bool            `json:"changed"`
	Restarted cluster.NodeIDs `json:"restarted"`
	Remaining cluster.NodeIDs `json:"remaining"`
}

// Run restarts the plan's nodes, wave by wave. However it ends, it has first tried to start
// every node that it stopped.
func (r *Roller) Run(ctx context.Context, plan *Plan) (Result, error) {
	result := Result{Restarted: cluster.NodeIDs{}}
	waves := slices.Clone(plan.Waves)
	var err error
	for len(waves) > 0 && err == nil {
		r.Events.Emit(operation.Progress{Done: int64(len(result.Restarted)), Total: int64(len(plan.Nodes))})
		var wave []Node
		if wave, err = r.rollNext(ctx, plan, waves); err == nil {
			result.Restarted, waves = append(result.Restarted, idsOf(wave)...), waves[1:]
		}
	}
	result.Changed = r.changed.Load()
	result.Remaining = append(cluster.NodeIDs{}, slices.Concat(waves...)...)
	return result, operation.Classify(err, result.Changed)
}

// rollNext takes the first wave through every step. It may reorder waves before it does.
func (r *Roller) rollNext(ctx context.Context, plan *Plan, waves []cluster.NodeIDs) ([]Node, error) {
	cleared, err := r.clear(ctx, plan, waves)
	if err != nil {
		return nil, err
	}
	if err := eachNode(cleared.wave, func(node Node) error { return r.restart(ctx, node, cleared) }); err != nil {
		return nil, err
	}
	return cleared.wave, r.settle(ctx, cleared)
}

// settle waits until the cluster is as it was before the wave stopped.
func (r *Roller) settle(ctx context.Context, cleared clearance) error {
	wave := cleared.wave
	if err := eachNode(wave, func(node Node) error { return r.awaitReturn(ctx, node, cleared.before[node.ID]) }); err != nil {
		return err
	}
	s, err := r.watch.Healthy(ctx, r.Checks)
	if err != nil {
		return err
	}
	if err := r.restoreLeaders(ctx, s, idsOf(wave)); err != nil {
		return err
	}
	for _, node := range wave {
		r.Events.Emit(node.step(Finished))
	}
	return nil
}

// eachNode runs do for all nodes at once, and lets each finish whatever becomes of the others.
func eachNode(nodes []Node, do func(Node) error) error {
	errs := make([]error, len(nodes))
	var side sync.WaitGroup
	for i, node := range nodes {
		side.Go(func() { errs[i] = do(node) })
	}
	side.Wait()

	errs = slices.DeleteFunc(errs, func(err error) bool { return err == nil })
	if len(errs) == 0 {
		return nil
	}
	// A real failure is worth more to the operator than the interruption that came with it.
	at := max(0, slices.IndexFunc(errs, func(err error) bool { return !errors.Is(err, context.Canceled) }))
	first := fault.Of(errs[at])
	for _, err := range slices.Delete(errs, at, at+1) {
		first = first.WithDetails("also: " + err.Error())
	}
	return first
}
