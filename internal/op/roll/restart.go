package roll

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/gate"
	"kafkaops/internal/op"
)

// restarter takes a group of nodes from an approved stop to their start.
type restarter struct{ *parts }

// restart stops a group and starts it again. Once a stop is sent, no interruption and no failure
// keeps the start from being tried.
func (r restarter) restart(ctx context.Context, group []Node, approved approvedStop) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	cancelWarning := context.AfterFunc(ctx, func() {
		r.Events.Emit(op.Warnf("interrupted: %s will be started again before this command exits", names(group)))
	})
	defer cancelWarning()

	stopped, err := r.stopGroup(ctx, group, approved)
	down := stopped[needsStart]
	restarted := stopped[restartedBySupervisor]
	if err == nil && len(restarted) > 0 && r.hasWorkWhileDown() {
		err = r.rejectEarlyStart(restarted[0])
	}
	if err != nil {
		startErr := r.applyAndStart(context.WithoutCancel(ctx), outage{nodes: down, before: approved.before})
		return alsoFailed(err, startErr)
	}
	for _, node := range restarted {
		r.Events.Emit(op.Warnf("%s was started again by its supervisor, which counts as its restart", node))
	}
	return r.applyAndStart(ctx, outage{nodes: down, before: approved.before, toChange: down, hold: r.HoldDown, reboot: r.Reboot != ""})
}

// stopGroup sorts the nodes by the state in which their stop has left them. The result is valid beside an error too.
func (r restarter) stopGroup(ctx context.Context, group []Node, approved approvedStop) (map[afterStop][]Node, error) {
	// A broker cannot hand over its partitions once the quorum has gone.
	stopsLast := func(node Node) bool { return node.Voter && (r.FullOutage || gate.QuorumPauses(approved.snapshot)) }
	first := filter(group, func(node Node) bool { return !stopsLast(node) })
	last := filter(group, stopsLast)

	stopped := map[afterStop][]Node{}
	for _, nodes := range [][]Node{first, last} {
		states, err := mapEach(nodes, func(node Node) (afterStop, error) {
			state, err := newNodeStop(r.parts, node, approved).run(ctx)
			if err == nil {
				r.recorder.report(node.step(Stopped))
			}
			return state, err
		})
		for i, state := range states {
			stopped[state] = append(stopped[state], nodes[i])
		}
		if err != nil {
			return stopped, err
		}
	}
	return stopped, nil
}

// rejectEarlyStart halts the roll for a node that runs again before the work on it was done. A later run restarts the node again.
func (r restarter) rejectEarlyStart(node Node) error {
	r.recorder.record(node.step(Rejected))
	return fault.New(fault.Failed, "%s did not stay down: something else started it before the work on it was done", node).
		WithDetails("a supervisor such as systemd starts Kafka again if it is not told of the stop; a hook may also have started the service").
		WithHint("give a --stop-command that tells the supervisor, such as 'systemctl stop kafka', and let no hook start Kafka")
}

// outage is the nodes of one group that are down, and what is to happen before they start.
type outage struct {
	nodes  []Node
	before preStopStates
	// toChange are the nodes that get Change.WhileDown.
	toChange []Node
	hold     time.Duration
	reboot   bool
}

// applyAndStart does the work of an outage, and starts its nodes. An interruption or a failure skips to the start.
func (r restarter) applyAndStart(ctx context.Context, o outage) error {
	uninterrupted := context.WithoutCancel(ctx)
	changed, err := r.applyChange(ctx, o.toChange)
	if o.hold > 0 && err == nil && ctx.Err() == nil {
		r.Events.Emit(op.Waiting{For: fmt.Sprintf("%s with %s held down", o.hold, names(o.nodes))})
		_ = await.Sleep(ctx, o.hold) // An interruption is reported after the start.
	}
	down := o.nodes
	if len(changed) > 0 || o.hold > 0 {
		var startedEarly error
		down, startedEarly = r.stillDown(uninterrupted, o)
		err = alsoFailed(err, startedEarly)
	}
	if o.reboot && err == nil {
		// A host that boots may start its nodes by itself, so their files are checked now.
		err = forEach(down, func(node Node) error { return r.migration.checkBeforeStart(uninterrupted, node) })
	}
	rebooting := o.reboot && err == nil && ctx.Err() == nil
	if rebooting {
		err = rebooter(r).reboot(uninterrupted, down, o.before[down[0].ID].bootID)
	}

	startErr := forEach(down, func(node Node) error {
		before := o.before[node.ID]
		if rebooting {
			if r.service.startsByItself(uninterrupted, node, len(down)) {
				return nil
			}
			// After a boot, a new process may have the id of an old process.
			before = preStopState{}
		}
		return r.startOrUndo(uninterrupted, node, before, changed.Has(node.ID))
	})
	return cmp.Or(alsoFailed(err, startErr), ctx.Err())
}

// applyChange runs Change.WhileDown for one node after another, and returns the nodes that it changed.
// An interruption lets the change that is under way finish.
func (r restarter) applyChange(ctx context.Context, nodes []Node) (changed cluster.NodeIDs, err error) {
	if r.Change.WhileDown == nil {
		return nil, nil
	}
	uninterrupted := context.WithoutCancel(ctx)
	for _, node := range nodes {
		if ctx.Err() != nil {
			break
		}
		if err := r.Change.WhileDown(uninterrupted, node); err != nil {
			undoErr := starter(r).undo(uninterrupted, node)
			return changed, alsoFailed(node.wrap(err), undoErr)
		}
		changed = append(changed, node.ID)
		r.recorder.report(node.step(Changed).withDetail(r.Change.WhileDownName))
	}
	return changed, nil
}

// stillDown returns the nodes of an outage that nothing else has started meanwhile, and an error for the other nodes.
func (r restarter) stillDown(ctx context.Context, o outage) (down []Node, err error) {
	for _, node := range o.nodes {
		if r.service.stateSince(ctx, node, o.before[node.ID]) == running {
			err = alsoFailed(err, r.rejectEarlyStart(node))
		} else {
			down = append(down, node)
		}
	}
	return down, err
}

func (r restarter) startOrUndo(ctx context.Context, node Node, before preStopState, wasChanged bool) error {
	starter := starter(r)
	err := starter.start(ctx, node, before)
	if (wasChanged || r.Change.UndoFailures) && errors.Is(err, errStartExited) {
		return starter.undoAndStart(ctx, node, before, fault.Of(err))
	}
	return err
}
