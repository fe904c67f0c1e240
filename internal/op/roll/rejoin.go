package roll

import (
	"context"
	"errors"
	"fmt"
	"time"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/gate"
	"kafkaops/internal/op"
	"kafkaops/internal/op/watch"
	"kafkaops/internal/words"
)

// launchGrace is how long after a start the status command may say no, until the process has been seen once.
const launchGrace = 10 * time.Second

// statusEvery spares a host that is busy starting Kafka: each status command costs the host a login and sudo.
const statusEvery = time.Second

var errDied = errors.New("died")

// rejoiner takes started nodes to the end of their restart.
type rejoiner struct{ *monitor }

// finishWave waits until the cluster is as it was before the wave stopped.
func (r rejoiner) finishWave(ctx context.Context, wave []Node, before preStopStates) error {
	err := forEach(wave, func(node Node) error {
		if err := r.waitForRejoin(ctx, node, before[node.ID]); err != nil {
			return err
		}
		return r.verify(ctx, node, before[node.ID])
	})
	if err != nil {
		return err
	}
	s, err := r.waitForHealthy(ctx, r.Checks)
	if err != nil {
		return err
	}
	_, err = restoreLeaders(ctx, r.monitor, s, idsOf(wave))
	if err != nil {
		return err
	}
	for _, node := range wave {
		r.recorder.report(node.step(Finished))
	}
	return nil
}

// waitForRejoin waits until a started node is up and in every ISR. It never restarts a slow node:
// a slow start is usually log recovery, which another restart would begin afresh.
func (r rejoiner) waitForRejoin(ctx context.Context, node Node, before preStopState) error {
	wait := &rejoinWait{monitor: r.monitor, node: node, began: time.Now(), catchUp: watch.CatchUp{Cluster: r.Cluster}}
	err := await.Until(ctx, r.Checks.Limit, func() (await.Outcome, error) { return wait.poll(ctx) })

	uninterrupted := context.WithoutCancel(ctx)
	switch {
	case errors.Is(err, errDied):
		r.recorder.recordStartFailed(node.ID)
		died := fault.New(fault.Failed, "%s was started, but its process is not running", node).
			WithDetails(r.service.logs(uninterrupted, node)...).
			WithHint("%s", repairHint(r.Inventory, node))
		return starter{r.parts}.undoAndStart(uninterrupted, node, before, died)
	case errors.Is(err, await.ErrStalled):
		r.recorder.recordStartFailed(node.ID)
		return wait.explainStall(uninterrupted)
	case err != nil && !node.hasStatusCommand() && time.Since(wait.began) >= launchGrace:
		// Without a status command, an operator who sees the node die will interrupt the wait.
		if r.service.stateSince(uninterrupted, node, before) != running {
			r.recorder.recordStartFailed(node.ID)
		}
	}
	return err
}

// verify asks whether a node that is back is what the roll meant it to be.
func (r rejoiner) verify(ctx context.Context, node Node, before preStopState) error {
	r.recorder.report(node.step(Rejoined))
	err := r.protocol.checkUnchanged(ctx, node, before.protocol)
	if err == nil && r.Change.Verify != nil {
		err = r.Change.Verify(ctx, node)
	}
	if err == nil {
		return nil
	}
	if ctx.Err() == nil {
		// Whatever the operator does about the failure, the node needs another restart to show it.
		r.recorder.report(node.step(Rejected).withDetail(err.Error()))
	}
	return node.wrap(err)
}

// rejoinWait is the state of the wait for one node.
type rejoinWait struct {
	*monitor
	node  Node
	began time.Time

	// snapshot and reason are from the last poll. The snapshot is nil if no broker answered.
	snapshot *cluster.Snapshot
	reason   string

	smallestLag   await.LowWater
	catchUp       watch.CatchUp
	seenRunning   bool
	statusAskedAt time.Time
}

func (w *rejoinWait) poll(ctx context.Context) (await.Outcome, error) {
	s, unreachable, err := w.watch.Observe(ctx)
	if err != nil {
		return await.Stuck, err
	}
	w.snapshot = s
	w.reason = unreachable.String()
	outcome := await.Stuck
	isUp := false
	if s != nil {
		lag := lagOf(s, w.Policy, w.node.ID)
		if lag.isNone() {
			return await.Reached, nil
		}
		isUp = lag.isUp
		copying := w.catchUp.Measure(ctx, s, cluster.NodeIDs{w.node.ID})
		outcome = max(w.smallestLag.Judge(int64(lag.distance)), copying)
		w.reason = lag.reason + w.catchUp.String()
	}
	if !isUp && w.hasDied(ctx) {
		return await.Stuck, errDied
	}
	w.Events.Emit(op.Waiting{For: w.node.String() + " to rejoin", Detail: w.reason})
	return outcome, nil
}

func (w *rejoinWait) hasDied(ctx context.Context) bool {
	if w.seenRunning && time.Since(w.statusAskedAt) < statusEvery {
		return false
	}
	w.statusAskedAt = time.Now()
	state := w.service.state(ctx, w.node)
	if state == running {
		w.seenRunning = true
	}
	graceIsOver := w.seenRunning || time.Since(w.began) >= min(launchGrace, w.Checks.Limit)
	return state == notRunning && graceIsOver
}

// explainStall names the cause that the last snapshot shows, and guesses only if the snapshot shows none.
func (w *rejoinWait) explainStall(ctx context.Context) error {
	node := w.node
	s := w.snapshot
	late := fault.New(fault.Failed, "%s is not back after %s without progress: %s", node, w.Checks.Limit, w.reason)
	if s == nil {
		return late.WithDetails(w.service.logs(ctx, node)...).WithCommand("see what is wrong with", healthCommand)
	}
	if s.ControlLost != "" {
		return late.WithDetails(s.ControlLost).WithCommand("no node can rejoin without a controller; see what is down with", healthCommand)
	}
	seen, _ := s.Node(node.ID)
	if cause, hint := w.causeOfLag(ctx, s, seen); cause != "" {
		return late.WithDetails(cause).WithHint("%s", hint)
	}
	late = late.WithDetails(w.service.logs(ctx, node)...)
	if seen.Up() {
		return late.WithDetails(describeLagging(s, node.ID)...).
			WithHint("the cluster shows no cause, so read its log on %s, and the leaders' logs; see when it is in sync with: %s", node.Where(), healthWaitCommand)
	}
	if w.service.stateSince(ctx, node, preStopState{}) == notRunning {
		return late.WithHint("if it is recovering its logs, let it finish; if it has died, fix what its log on %s shows, and %s",
			node.Where(), startHint(w.Inventory, node))
	}
	return late.WithCommand("if it is recovering its logs, let it finish; see when it is back with", healthWaitCommand)
}

// laggingPartitions lists the partitions whose ISR lacks the node.
func laggingPartitions(s *cluster.Snapshot, id cluster.NodeID) []cluster.PartitionID {
	return s.PartitionIDs(func(p *cluster.Partition) bool { return p.BelongsInISR(id) && !s.InSync(p, id) })
}

// describeLagging names a few lagging partitions with their leaders, since only a leader's log says why it keeps a follower out.
func describeLagging(s *cluster.Snapshot, id cluster.NodeID) []string {
	const shown = 5
	var names []string
	for _, partition := range laggingPartitions(s, id) {
		names = append(names, fmt.Sprintf("%s (leader %s)", partition, s.Partition(partition).Leader))
	}
	if len(names) == 0 {
		return nil
	}
	return []string{"out of sync for " + words.Some(names, shown)}
}

// lag is how far a node is from being up and in every ISR.
type lag struct {
	reason string
	// distance falls to zero as the node comes back.
	distance int
	isUp     bool
}

func (l lag) isNone() bool { return l.distance == 0 }

func lagOf(s *cluster.Snapshot, policy gate.Policy, id cluster.NodeID) lag {
	if node, known := s.Node(id); !known || !node.Up() {
		return lag{reason: "it is not up yet", distance: len(s.Partitions) + 1}
	}
	outOfSync := s.PartitionIDs(func(p *cluster.Partition) bool {
		if !p.BelongsInISR(id) || s.InSync(p, id) {
			return false
		}
		// On a degraded cluster there are ISRs that the node cannot join, whatever it does.
		cannotJoin := !s.InSync(p, p.Leader) || p.Offline.Has(id)
		return !policy.AllowDegraded || !cannotJoin
	})
	return lag{reason: "it is out of sync for " + words.Count(len(outOfSync), "partition"), distance: len(outOfSync), isUp: true}
}
