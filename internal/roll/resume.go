package roll

import (
	"context"
	"slices"
	"sync"
	"time"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/operation"
)

// resumption is what a Roller has taken over from an earlier run.
type resumption struct {
	History
	// restarted are through their restart, and have only their checks to come.
	restarted clearance
}

// Continue makes Plan and Run go on with the round that a journal shows. Only the Exclude of the
// Selection still counts: it gives up on a node.
func (r *Roller) Continue(h History) {
	if h.Number > 0 {
		r.resumed = &resumption{History: h}
	}
}

// Recover finishes the steps that the earlier run left open, and waits for those nodes to be back.
// It needs neither the lock nor a cluster that answers, as the node that is down may be what they lack.
func (r *Roller) Recover(ctx context.Context) error {
	if r.resumed == nil {
		return nil
	}
	h := r.resumed.History
	then := clearance{snapshot: h.snapshot(), before: map[cluster.NodeID]census{}}
	nodes, err := r.resolve(then.snapshot, h.Open().Without(r.Select.Exclude...))
	if err != nil {
		return err
	}
	for i, node := range nodes {
		then.before[node.ID], nodes[i].machine = h.nodes[node.ID].before, h.nodes[node.ID].before.bootID
	}
	r.resumed.restarted = then

	var mu sync.Mutex
	err = each(unitsOf(nodes), func(unit []Node) error {
		restarted, err := r.recoverUnit(ctx, unit, then)
		mu.Lock()
		defer mu.Unlock()
		r.resumed.restarted.wave = append(r.resumed.restarted.wave, restarted...)
		return err
	})
	if err == nil {
		r.watch = Watch{Cluster: r.Cluster, Events: r.Events, Policy: r.Policy, Expect: then.snapshot.AllNodes()}
		err = each(nodes, func(node Node) error { return r.awaitReturn(ctx, node, then.before[node.ID]) })
	}
	return operation.Classify(err, r.changed.Load())
}

// recoverUnit returns the nodes that have had all of their restart. The others are up, and are
// rolled again from the gate.
func (r *Roller) recoverUnit(ctx context.Context, unit []Node, then clearance) (restarted []Node, err error) {
	steady := context.WithoutCancel(ctx)
	var down []Node
	for _, node := range unit {
		past := r.resumed.nodes[node.ID]
		isDown, err := r.foundDown(ctx, node, past, then)
		if err != nil {
			return nil, err
		}
		if isDown {
			down = append(down, node)
		} else if r.seenThrough(past) {
			restarted = append(restarted, node)
		}
	}
	if len(down) == 0 {
		return restarted, nil
	}

	r.changed.Store(true)
	// A node whose start was under way or whose change was being undone only needs starting, and
	// a host is not rebooted under a node that is running.
	pending := outage{nodes: down, before: then.before, reboot: r.Reboot != "" && len(down) == len(unit)}
	for _, node := range down {
		past := r.resumed.nodes[node.ID]
		if past.phase == Undoing {
			err = alsoFailed(err, r.undo(steady, node))
		}
		early := past.phase == Stopping || past.phase == Stopped
		if early {
			pending.toChange = append(pending.toChange, node)
		}
		pending.reboot = pending.reboot && (early || past.phase == Changed || past.phase == Rebooting)
	}
	if err = alsoFailed(err, r.bringBack(ctx, pending)); err != nil {
		return nil, err
	}
	for _, node := range down {
		past := *r.resumed.nodes[node.ID]
		past.stopped, past.changed, past.rebooted = true, past.changed || slices.Contains(idsOf(pending.toChange), node.ID), past.rebooted || pending.reboot
		if r.seenThrough(&past) {
			restarted = append(restarted, node)
		}
	}
	return restarted, nil
}

func (r *Roller) seenThrough(past *nodeHistory) bool {
	return past.stopped && (past.changed || r.Change.WhileDown == nil) && (past.rebooted || r.Reboot == "")
}

// foundDown waits until a node is clearly down or clearly running.
func (r *Roller) foundDown(ctx context.Context, node Node, past *nodeHistory, then clearance) (bool, error) {
	switch past.phase {
	case Stopping:
		return r.stopTookEffect(ctx, node, then)
	case Rebooting:
		// Nothing of the host can be believed until it is known whether the reboot came.
		return true, nil
	default:
	}
	var found state
	err := await.Until(ctx, r.patience(), func() (await.Outcome, error) {
		if presence, _ := r.Cluster.Presence(ctx, node.Node); presence.Answers && node.Broker {
			found = running
		} else if found = r.launched(ctx, node, past.before); found == unknown {
			return await.Stuck, r.awaitingHost(ctx, node)
		}
		return await.Reached, nil
	})
	return found == notRunning, r.explainUnknown(node, err)
}

// stopTookEffect looks at a node for which a stop was announced. It may never have been sent, or the
// node may be handing over its partitions, in which case it answers for a while yet.
func (r *Roller) stopTookEffect(ctx context.Context, node Node, then clearance) (down bool, err error) {
	var wholeSince time.Time
	err = await.Until(ctx, r.patience(), func() (await.Outcome, error) {
		seen := r.lookAtDeparture(ctx, node, then)
		lacking := seen.lacking(node.Site.Service.Status != "")
		// With the quorum out of reach, the host is the only witness to a controller.
		if down = lacking == "" || !node.Broker && seen.state == notRunning && !seen.processLive; down {
			return await.Reached, nil
		}
		if !seen.Answers || !r.isWhole(ctx, node.ID) {
			wholeSince = time.Time{}
		} else if wholeSince.IsZero() {
			wholeSince = time.Now()
		} else if time.Since(wholeSince) >= stopGrace {
			return await.Reached, nil
		}
		if seen.state == unknown && node.Site.Service.Status != "" {
			return await.Stuck, r.awaitingHost(ctx, node)
		}
		r.Events.Emit(operation.Waiting{For: node.String() + " to show whether it is stopping", Detail: lacking})
		return await.Stuck, nil
	})
	if down {
		r.note(node.step(Stopped))
	}
	return down, r.explainUnknown(node, err)
}

func (r *Roller) isWhole(ctx context.Context, id cluster.NodeID) bool {
	s, err := r.Cluster.Observe(ctx, cluster.Query{Expect: cluster.NodeIDs{id}})
	if err != nil {
		return false
	}
	lacking, _, _ := r.stillLacking(s, id)
	return lacking == ""
}

// awaitingHost reports a host that does not answer, and returns an error if no wait can help.
func (r *Roller) awaitingHost(ctx context.Context, node Node) error {
	r.Hosts.Forget(node.Site.Target)
	err := r.Hosts.Check(ctx, node.Site.Target, node.Site.Service.Status)
	if err != nil && fault.Of(err).Kind != fault.Unreachable && fault.Of(err).Kind != fault.Failed {
		return err
	}
	r.Events.Emit(operation.Waiting{For: node.Where() + " to say whether " + node.String() + " runs"})
	return nil
}

func (r *Roller) explainUnknown(node Node, err error) error {
	if err == nil {
		return nil
	}
	unknown := fault.Of(node.wrap(err)).WithDetails(node.String() + " may be down")
	if unknown.Hint == "" {
		unknown.Hint = "see to it on " + node.Where() + ", or give up on it with --exclude " + node.ID.String() + " --allow-degraded"
	}
	return unknown
}

// catchUpWithJournal gives the nodes that the earlier run restarted the rest of their steps. However
// that run ended, the cluster has to pass the full count of checks before the next stop.
func (r *Roller) catchUpWithJournal(ctx context.Context) (s *cluster.Snapshot, settled cluster.NodeIDs, err error) {
	if r.Policy.AllowDegraded {
		if _, err := r.firstLook(ctx); err != nil {
			return nil, nil, err
		}
	}
	if err := r.settle(ctx, r.resumed.restarted); err != nil {
		return nil, nil, err
	}
	s, err = r.watch.Healthy(ctx, Checks{Count: 1, Interval: r.Checks.Interval, Limit: r.Checks.Limit})
	return s, idsOf(r.resumed.restarted.wave), err
}

// CheckAbandon refuses to forget a round while one of its open nodes is down.
func CheckAbandon(ctx context.Context, observer Observer, h History) error {
	open := h.Open()
	if len(open) == 0 {
		return nil
	}
	s, err := observer.Observe(ctx, cluster.Query{Expect: open})
	if err != nil && fault.Of(err).Kind != fault.Unreachable {
		return err
	}
	for _, id := range open {
		known, _ := h.snapshot().Node(id)
		if s != nil {
			if node, found := s.Node(id); found && node.Up() {
				continue
			}
		}
		return fault.New(fault.Refused, "%s was stopped by the unfinished run, and is not up", known)
	}
	return nil
}
