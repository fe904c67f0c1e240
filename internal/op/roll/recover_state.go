package roll

import (
	"context"
	"errors"
	"time"

	"kafkaops/internal/await"
	"kafkaops/internal/fault"
	"kafkaops/internal/op"
)

// openNode finds out what has become of a node that an earlier run left part-way.
type openNode struct {
	stopObserver
	past *nodeHistory
}

func newOpenNode(p *parts, h History, node Node) openNode {
	past := h.nodes[node.ID]
	return openNode{stopObserver{parts: p, node: node, before: past.before, snapshotBefore: h.snapshot()}, past}
}

// waitForKnownState waits until the node is clearly down or clearly running.
func (o openNode) waitForKnownState(ctx context.Context, nodesOnHost int) (isDown bool, err error) {
	if o.past.phase == Stopping {
		isDown, err = o.waitForEffectOfStop(ctx)
	} else {
		isDown, err = o.waitForServiceState(ctx, nodesOnHost)
	}
	if err != nil {
		return false, o.explainUnknownState(err)
	}
	return isDown, nil
}

func (o openNode) waitForServiceState(ctx context.Context, nodesOnHost int) (isDown bool, err error) {
	if o.past.phase == Rebooting {
		if err := o.recordRebootIfDone(ctx); err != nil {
			return false, err
		}
	}
	if o.past.phase == Rebooted && o.service.startsByItself(ctx, o.node, nodesOnHost) {
		return false, nil
	}
	err = await.Until(ctx, o.nodeTimeout(), func() (await.Outcome, error) {
		if presence, _ := o.Cluster.Presence(ctx, o.node.Node); presence.Answers && o.node.Broker {
			return await.Reached, nil
		}
		state := o.service.stateSince(ctx, o.node, o.before)
		if state == unknown {
			return await.Stuck, o.reconnect(ctx)
		}
		isDown = state == notRunning
		return await.Reached, nil
	})
	return isDown, err
}

// recordRebootIfDone brings the history up to date if the reboot that the journal announced has happened.
func (o openNode) recordRebootIfDone(ctx context.Context) error {
	return await.Until(ctx, o.nodeTimeout(), func() (await.Outcome, error) {
		bootID, err := o.service.bootID(ctx, o.node)
		if err != nil {
			return await.Stuck, o.reconnect(ctx)
		}
		if bootID != o.before.bootID {
			o.past.phase = Rebooted
			o.past.rebooted = true
			o.recorder.report(o.node.step(Rebooted))
		}
		return await.Reached, nil
	})
}

// waitForEffectOfStop is for a node whose stop the journal announced. The stop may never have been sent.
// Or the node may be handing over its partitions, and then it answers for a while yet.
func (o openNode) waitForEffectOfStop(ctx context.Context) (isDown bool, err error) {
	var inSyncSince time.Time
	err = await.Until(ctx, o.nodeTimeout(), func() (await.Outcome, error) {
		seen := o.readEvidence(ctx)
		// With the quorum out of reach, only the host can show that a controller has stopped.
		controllerExited := !o.node.Broker && seen.state == notRunning && !seen.isRunning()
		isDown = seen.isGone() || controllerExited
		switch {
		case isDown:
			return await.Reached, nil
		case !seen.Answers || !o.isInSync(ctx):
			inSyncSince = time.Time{}
		case inSyncSince.IsZero():
			inSyncSince = time.Now()
		case time.Since(inSyncSince) >= stopGrace:
			return await.Reached, nil
		}
		if seen.state == unknown && o.node.hasStatusCommand() {
			return await.Stuck, o.reconnect(ctx)
		}
		o.Events.Emit(op.Waiting{For: o.node.String() + " to show whether it is stopping", Detail: seen.stillUpReason()})
		return await.Stuck, nil
	})
	// A node that was unhealthy before its stop may never be in sync. If it still runs by now, the stop has not reached it.
	if errors.Is(err, await.ErrStalled) && o.service.stateSince(ctx, o.node, preStopState{}) == running {
		return false, nil
	}
	if isDown {
		o.recorder.report(o.node.step(Stopped))
	}
	return isDown, err
}

// reconnect is for a host that does not answer. It returns an error only if no wait can help.
func (o openNode) reconnect(ctx context.Context) error {
	target := o.node.Site.Target
	o.Hosts.Forget(target)
	if err := o.Hosts.Check(ctx, target, o.node.Site.Service.Start); err != nil {
		if kind := fault.Of(err).Kind; kind != fault.Unreachable && kind != fault.Failed {
			return err
		}
	}
	o.Events.Emit(op.Waiting{For: o.node.Where() + " to say whether " + o.node.String() + " runs"})
	return nil
}

func (o openNode) explainUnknownState(err error) error {
	failure := fault.Of(o.node.wrap(err)).WithDetails(o.node.String() + " may be down")
	if failure.Hint != "" {
		return failure
	}
	hint := "see why " + o.node.Where() + " does not show whether " + o.node.String() + " runs"
	if o.MayExclude {
		hint += ", or go on without it: add --exclude " + o.node.ID.String() + " --allow-degraded"
	}
	return failure.WithHint("%s", hint)
}
