package rollout

import (
	"context"
	"fmt"
	"slices"
	"time"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/op"
	"kafkaops/internal/op/configure"
	"kafkaops/internal/op/roll"
	"kafkaops/internal/properties/serverconfig"
	"kafkaops/internal/words"
)

// survey reads every selected node, plans each node's file, and makes every check that needs no restart.
func (r *Rollout) survey(ctx context.Context, s *cluster.Snapshot, selected []roll.Node) error {
	// The edits of the unfinished run were for its open nodes, which are back by now.
	r.update(func() { clear(r.undoable) })
	r.nodes = map[cluster.NodeID]*node{}
	var nodes []*node
	for _, n := range selected {
		r.nodes[n.ID] = &node{Node: n}
		nodes = append(nodes, r.nodes[n.ID])
	}
	if len(nodes) == 0 {
		return nil
	}
	if err := await.EachNamed(nodes, await.NoLimit, func(n *node) error { return r.read(ctx, n) }); err != nil {
		return err
	}
	if err := r.lendReport(ctx, s, nodes); err != nil {
		return err
	}

	var err error
	switch r.Mode {
	case Set:
		err = r.planSet(nodes)
	case Revert:
		r.planRevert(nodes)
	case IfChanged:
		r.planIfChanged(nodes)
	}
	if err != nil {
		return err
	}
	return r.check(ctx, s, nodes)
}

// lendReport gives the nodes that cannot be asked what a broker says about the keys, without that broker's values.
func (r *Rollout) lendReport(ctx context.Context, s *cluster.Snapshot, nodes []*node) error {
	if !slices.ContainsFunc(nodes, func(n *node) bool { return n.notAsked != nil }) {
		return nil
	}
	at := slices.IndexFunc(s.Nodes, cluster.Node.Serving)
	if at < 0 {
		return op.WithHealthHint(fault.New(fault.Unreachable, "no broker answers"))
	}
	settings, err := r.cluster.NodeSettings(ctx, s.Nodes[at])
	if err != nil {
		return err
	}
	for _, n := range nodes {
		if n.notAsked != nil {
			n.report = serverconfig.Report(settings).ForAnyNode()
		}
	}
	return nil
}

// latestEntry returns the newest rollout that any of the nodes has recorded.
func latestEntry(nodes []*node) (latest configure.Entry, found bool) {
	for _, n := range nodes {
		for _, entry := range n.record.Entries {
			if !entry.Revert && entry.Rollout.After(latest.Rollout) {
				latest = entry
				found = true
			}
		}
	}
	return latest, found
}

func (r *Rollout) requestDigest() string {
	return configure.Digest(fmt.Sprintf("%q %q", r.Request.Set, slices.Sorted(slices.Values(r.Request.Unset))))
}

func (r *Rollout) planSet(nodes []*node) error {
	if err := serverconfig.CheckReserved(r.Request.Keys()); err != nil {
		return err
	}
	var reports []serverconfig.Report
	var inFiles []string
	for _, n := range nodes {
		reports = append(reports, n.report)
		inFiles = append(inFiles, n.valuesWith(n.current).Keys()...)
	}
	if err := r.Request.Check(reports, inFiles); err != nil {
		return err
	}

	// The same request continues the latest rollout, so that one revert takes back the work of every run.
	latest, _ := latestEntry(nodes)
	r.id = latest.EditID
	if latest.Request != r.requestDigest() {
		r.id.Rollout = time.Now().UTC().Truncate(time.Millisecond)
		if !r.id.Rollout.After(latest.Rollout) {
			r.id.Rollout = latest.Rollout.Add(time.Millisecond) // The other admin host's clock is ahead.
		}
	}
	for _, n := range nodes {
		n.planned = r.Request.Fill(n.Site.FillText).Apply(n.current, n.report)
		n.decide(r.Request.Keys())
	}
	return nil
}

func (r *Rollout) planRevert(nodes []*node) {
	latest, found := latestEntry(nodes)
	if !found {
		r.session.Events.Emit(op.Warnf("there is nothing to revert: the hosts of the selected nodes have no record of a rollout"))
		return
	}
	r.id = configure.EditID{Rollout: latest.Rollout, Revert: true}
	for _, n := range nodes {
		entry, wasEdited := n.record.Find(latest.EditID)
		revert, wasReverted := n.record.Find(r.id)
		// A revert is recorded before it is written. Once it has been written, any later value is somebody's own.
		isDue := wasEdited && (!wasReverted || string(revert.Before) == n.current.String())
		if isDue {
			n.planned = entry.Restore(n.current)
		}
		if !isDue && revert.After != configure.Digest(n.current.String()) {
			n.mayBeStale = false // Whatever has touched the file was not this rollout.
		}
		// A node whose edit was undone has no entry, but it may still run with the value.
		n.decide(latest.Keys)
	}
}

// decide says whether the node needs a restart to have the planned values of these keys.
func (n *node) decide(keys []string) {
	n.keys = keys
	cannotTell := n.mayBeStale && (n.notAsked != nil || n.isAboutAny(n.unseen))
	n.needsRestart = n.isEdited() || n.isAboutAny(n.differences()) || cannotTell
}

// isAboutAny reports whether one of these keys is a key of the rollout, or a synonym of such a key.
func (n *node) isAboutAny(keys []string) bool {
	for _, key := range keys {
		if slices.ContainsFunc(n.keys, func(own string) bool { return serverconfig.AreSynonyms(own, key) }) {
			return true
		}
	}
	return false
}

func (r *Rollout) planIfChanged(nodes []*node) {
	for _, n := range nodes {
		n.keys = n.differences()
		n.needsRestart = len(n.keys) > 0 || n.notAsked != nil && n.mayBeStale
		if !n.needsRestart && n.mayBeStale {
			restart := fault.Command{"kafka-roll", "--broker-ids", n.ID.String()}
			r.session.Events.Emit(op.Warnf("%s does not report %s; if that has changed in its file, restart it with: %s",
				n.Node, words.Some(n.unseen, 3), restart))
		}
	}
}
