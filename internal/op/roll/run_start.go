package roll

import (
	"context"
	"fmt"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/op"
)

// StartResult says what Start did. It is valid beside an error too.
type StartResult struct {
	// Started got the start command, and are back.
	Started cluster.NodeIDs
	// Nodes also holds the nodes that were running already.
	Nodes cluster.NodeIDs
}

// startRun is one call of Roller.Start.
type startRun struct {
	*monitor
	result StartResult
}

// Start starts nodes that are down, waits until they are in sync, and gives them their leaders back. It stops nothing.
// Open its session with [op.Options.StartOnly].
func Start(ctx context.Context, session *op.Session, options Options, nodes []cluster.NodeRef) (StartResult, error) {
	// The lock's holder may be keeping the node down on purpose.
	if err := session.CheckUnlocked(ctx); err != nil {
		return StartResult{}, session.End(err)
	}
	roller := options.newRoller(session)
	result, err := roller.Start(ctx, nodes, func(plan StartPlan) error {
		options.View.ShowStartPlan(plan)
		return session.Approve(ctx, op.Proposal{Question: startQuestion(plan)})
	})
	failed := roller.parts.recorder.failedNodes()
	if err := tellUnfinishedRoll(session, failed); err != nil {
		session.Events.Emit(op.Warnf("cannot record in the journal of the unfinished roll that %s did not come back: %v", failed, err))
	}
	return result, session.End(err)
}

// Start is the work of the function Start, for an operation with a session of its own. It goes on once approve has returned nil.
func (r *Roller) Start(ctx context.Context, nodes []cluster.NodeRef, approve func(StartPlan) error) (StartResult, error) {
	p := new(*r.parts)
	// Other nodes may stay down, so there are ISRs that the started nodes cannot join.
	p.Policy.AllowDegraded = true
	expect := p.configuredNodes()
	for _, node := range nodes {
		expect = append(expect, node.ID)
	}
	run := &startRun{monitor: newMonitor(p, expect)}
	err := run.planAndStart(ctx, nodes, approve)
	return run.result, err
}

func (r *startRun) planAndStart(ctx context.Context, nodes []cluster.NodeRef, approve func(StartPlan) error) error {
	plan, err := startPlanner{r.monitor}.plan(ctx, nodes)
	if err != nil {
		return err
	}
	r.result.Nodes = plan.ids()
	if err := approve(plan); err != nil {
		return err
	}
	if err := r.Guard.Held(ctx); err != nil {
		return err
	}
	if err := r.startAll(ctx, plan); err != nil {
		return err
	}
	return r.returnLeaders(ctx, plan.ids())
}

func startQuestion(plan StartPlan) string {
	if down := plan.down(); len(down) > 0 {
		return fmt.Sprintf("Start %s?", idsOf(down))
	}
	return fmt.Sprintf("Wait until %s is in sync, and elect the preferred leaders?", plan.ids())
}

// startAll starts all nodes at once, because a broker cannot finish starting without a quorum, and a quorum needs its voters.
func (r *startRun) startAll(ctx context.Context, plan StartPlan) error {
	started, err := mapEach(plan.Nodes, func(node NodeToStart) (bool, error) {
		if node.State != NodeIsDown {
			return false, rejoiner{r.monitor}.waitForRejoin(ctx, node.Node, preStopState{})
		}
		err := r.startOne(ctx, node.Node)
		return err == nil, err
	})
	for i, node := range plan.Nodes {
		if started[i] {
			r.result.Started = append(r.result.Started, node.ID)
		}
	}
	return err
}

func (r *startRun) startOne(ctx context.Context, node Node) error {
	if err := r.waitUntilDropped(ctx, node); err != nil {
		return err
	}
	pids, _ := r.service.pids(ctx, node) // Without the list, the status command alone shows a start.
	before := preStopState{pids: pids}
	r.Guard.MarkChanged()
	down := outage{nodes: []Node{node}, toChange: []Node{node}, before: preStopStates{node.ID: before}}
	if err := (restarter{r.parts}).applyAndStart(ctx, down); err != nil {
		return err
	}
	rejoiner := rejoiner{r.monitor}
	if err := rejoiner.waitForRejoin(ctx, node, before); err != nil {
		return err
	}
	return rejoiner.verify(ctx, node, before)
}

// waitUntilDropped gives the session of a killed broker time to end. In ZooKeeper mode, that session would kill a new process.
func (r *startRun) waitUntilDropped(ctx context.Context, node Node) error {
	if !node.Listed {
		return nil
	}
	// A cluster without a controller drops no node, so the start is tried whatever the wait shows.
	_ = await.Until(ctx, lateStopGrace, func() (await.Outcome, error) {
		if presence, err := r.Cluster.Presence(ctx, node.Node); err != nil || !presence.Listed {
			return await.Reached, nil
		}
		r.Events.Emit(op.Waiting{For: fmt.Sprintf("the cluster to drop the last session of %s", node)})
		return await.Stuck, nil
	})
	return ctx.Err()
}

func (r *startRun) returnLeaders(ctx context.Context, ids cluster.NodeIDs) error {
	s, err := r.Cluster.Observe(ctx, cluster.Query{Expect: r.watch.Expect})
	if err != nil {
		return fault.Of(err).WithCommand("elect the preferred leaders with", fault.Command{"kafka-roll", "--elect-only"})
	}
	moved, err := restoreLeaders(ctx, r.monitor, s, ids)
	if moved > 0 {
		r.Guard.MarkChanged()
	}
	return err
}

// tellUnfinishedRoll records in an unfinished roll's journal that nodes which the roll had stopped did not come back.
// The roll's hook may be the cause, so a resumed roll must not run that hook on the next node.
func tellUnfinishedRoll(session *op.Session, failed cluster.NodeIDs) error {
	if len(failed) == 0 {
		return nil
	}
	history, err := readHistory(session)
	if err != nil {
		return err
	}
	for _, id := range filter(failed, history.Open().Has) {
		if err := session.RecordInUnfinished(startFailed{id}); err != nil {
			return err
		}
	}
	return nil
}
