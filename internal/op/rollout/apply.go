package rollout

import (
	"context"
	"fmt"
	"slices"
	"time"

	"kafkaops/internal/await"
	"kafkaops/internal/fault"
	"kafkaops/internal/op"
	"kafkaops/internal/op/configure"
	"kafkaops/internal/op/roll"
	"kafkaops/internal/properties/serverconfig"
)

// prepare runs just before a node's stop. It runs again if the node's turn is put off.
func (r *Rollout) prepare(ctx context.Context, rolled roll.Node) error {
	written := r.nodesWhere(func(n *node) bool { return n.written })
	if err := await.EachNamed(written, await.NoLimit, func(n *node) error { return n.requireKeysInFile(ctx) }); err != nil {
		return err
	}
	n := r.nodes[rolled.ID]
	if slices.Contains(written, n) {
		return nil
	}
	return op.WithHealthHint(n.wrap(r.edit(ctx, n)))
}

func (r *Rollout) nodesWhere(wanted func(*node) bool) []*node {
	r.mu.Lock()
	defer r.mu.Unlock()
	var nodes []*node
	for _, n := range r.nodes {
		if wanted(n) {
			nodes = append(nodes, n)
		}
	}
	slices.SortFunc(nodes, func(a, b *node) int { return int(a.ID - b.ID) })
	return nodes
}

func (r *Rollout) update(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
}

func (r *Rollout) edit(ctx context.Context, n *node) error {
	if err := n.file.RequireUnchanged(ctx, n.current); err != nil {
		return err
	}
	if err := r.prepareLogDirs(ctx, n); err != nil {
		return err
	}
	if n.isEdited() || n.hasUntriedEdit(r.id) {
		if err := r.allowUndo(n); err != nil {
			return err
		}
	}
	if n.isEdited() {
		replacement := configure.Replacement{ID: r.id, Request: r.requestDigest(), Keys: n.keys, From: n.current, To: n.planned, Shown: n.edited()}
		if err := r.editor.Replace(ctx, n.file, replacement); err != nil {
			return err
		}
	}
	r.update(func() { n.written = true })
	return nil
}

// hasUntriedEdit reports whether an earlier run made the edit, and ended before the node's restart.
// An edit that the node has run with is not for this run to undo.
func (n *node) hasUntriedEdit(id configure.EditID) bool {
	if !n.record.IsLatest(id) {
		return false
	}
	entry, _ := n.record.Find(id)
	hasSameProcess := n.file.Process != nil && n.file.Process.PID == entry.Process
	return hasSameProcess || n.isAboutAny(n.differences())
}

// prepareLogDirs creates the new log directories. It asks again about the directories that the node would lose,
// since Kafka may have put a new partition there while other nodes restarted.
func (r *Rollout) prepareLogDirs(ctx context.Context, n *node) error {
	restart := n.restart()
	if err := r.checkLogDirs(ctx, n, restart); err != nil {
		return err
	}
	if r.Mode == IfChanged {
		return nil
	}
	for _, dir := range restart.AddedLogDirs() {
		r.session.MarkChanged()
		if err := n.file.Host.AddLogDir(ctx, dir, n.loaded.LogDirs()[0], n.identity, restart.Next.IsKRaft()); err != nil {
			return err
		}
	}
	return nil
}

func (n *node) edited() configure.Edited {
	edited := configure.Edited{Node: n.ID, File: n.file.Path, Set: configure.Settings{}, Label: n.String()}
	for _, change := range n.edits() {
		if change.New == nil {
			edited.Unset = append(edited.Unset, change.Key)
		} else {
			edited.Set[change.Key] = *change.New
		}
	}
	return edited
}

// requireKeysInFile fails if something has taken the rollout's values out of a file that had them.
func (n *node) requireKeysInFile(ctx context.Context) error {
	file, err := n.file.Read(ctx)
	if err != nil {
		return err
	}
	for _, key := range n.report.Differences(n.planned.Values(), file.Values()) {
		if slices.Contains(n.keys, key) {
			return n.file.ChangedByOthers().WithDetails(key + " no longer has the value of this roll")
		}
	}
	return nil
}

// verify has a restarted node confirm the values. A node that an earlier run restarted is not known here
// yet: the survey then finds whether that node has the values.
func (r *Rollout) verify(ctx context.Context, rolled roll.Node) error {
	n := r.nodes[rolled.ID]
	if n == nil {
		return nil
	}
	onlyFileShows := n.keys
	if n.notAsked == nil {
		var err error
		onlyFileShows, err = r.confirm(ctx, n)
		if err != nil {
			return err
		}
	}
	if len(onlyFileShows) > 0 {
		if err := n.requireKeysInFile(ctx); err != nil {
			return err
		}
	}
	r.update(func() { n.confirmed = true })
	if n.notAsked == nil && len(n.keys) > 0 {
		r.session.Events.Emit(n.confirmation(onlyFileShows))
	}
	return nil
}

// confirm returns the keys whose values the node withholds.
func (r *Rollout) confirm(ctx context.Context, n *node) (withheld []string, err error) {
	report, err := r.askUntilAnswered(ctx, n)
	if err != nil {
		return nil, err
	}
	next := n.valuesWith(n.planned)
	loaded, unseen := report.Loaded(next)
	for _, key := range n.keys {
		value, isLoaded := loaded[key]
		wanted, isWanted := next[key]
		// A default that happens to be the wanted value would not show that the node has read the file.
		if isLoaded != isWanted || !report.SameValue(key, value, wanted) {
			change := report.Describe(key, loaded, next)
			return nil, fault.New(fault.Failed, "it reports %s=%s, not %s", key, serverconfig.Show(change.Old), serverconfig.Show(change.New)).
				WithDetails("its service may read another file than "+n.file.Path, "or something rewrites that file when the service starts")
		}
		if slices.Contains(unseen, key) {
			withheld = append(withheld, key)
		}
	}
	return withheld, nil
}

// askUntilAnswered waits for an answer, so that one lost request does not cost the node another restart.
func (r *Rollout) askUntilAnswered(ctx context.Context, n *node) (serverconfig.Report, error) {
	var report serverconfig.Report
	var lastErr error
	err := await.Until(ctx, min(r.config.Checks.Limit, time.Minute), func() (await.Outcome, error) {
		settings, err := r.cluster.NodeSettings(ctx, n.Node.Node)
		report = serverconfig.Report(settings)
		lastErr = err
		if err != nil {
			r.session.Events.Emit(op.Waiting{For: n.String() + " to report its settings", Detail: err.Error()})
			return await.Stuck, nil
		}
		return await.Reached, nil
	})
	if err != nil && ctx.Err() == nil {
		return nil, fmt.Errorf("it does not confirm the settings: %w", lastErr)
	}
	return report, err
}
