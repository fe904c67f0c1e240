package migrate

import (
	"context"
	"maps"
	"slices"
	"sync"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/op/configure"
	"kafkaops/internal/op/roll"
	"kafkaops/internal/op/watch"
	"kafkaops/internal/properties"
	"kafkaops/internal/properties/serverconfig"
)

// fileEdit takes one node's file to the next stage.
type fileEdit struct {
	file     configure.File
	label    string
	from, to *properties.File
}

func (s *survey) editFor(b *broker, stage brokerStage) fileEdit {
	return fileEdit{file: b.file, label: b.String(), from: b.current, to: s.fileFor(b, stage)}
}

func (c *controller) configureFile() configure.File {
	return configure.Location{Host: c.Machine, HostName: c.Where(), Identity: c.Identity(), Process: c.Process}.FileAt(c.File)
}

func (e fileEdit) changes() bool { return e.from.String() != e.to.String() }

func (e fileEdit) nodePlan() NodePlan {
	return NodePlan{ID: e.file.Node, Host: e.file.HostName, File: e.file.Path, Edits: serverconfig.Values(e.from.Values()).EditsTo(e.to.Values())}
}

// write only checks a file that needs no change.
func (m *migrator) write(ctx context.Context, e fileEdit) error {
	if !e.changes() {
		return e.file.RequireUnchanged(ctx, e.from)
	}
	shown := configure.Edited{Node: e.file.Node, File: e.file.Path, Set: configure.Settings{}, Label: e.label}
	next := e.to.Values()
	for _, key := range serverconfig.Values(e.from.Values()).ChangedKeys(next) {
		value, isSet := next[key]
		switch {
		case !isSet:
			shown.Unset = append(shown.Unset, key)
		case serverconfig.LooksLikePassword(key):
			shown.Set[key] = serverconfig.Hidden
		default:
			shown.Set[key] = value
		}
	}
	return m.editor.Rewrite(ctx, e.file, e.from, e.to, shown)
}

// restarts is a roll in which each node gets another file.
type restarts struct {
	survey  *survey
	allowed roll.MigrationStep
	edits   map[cluster.NodeID]fileEdit
	// stage is the stage at which each restarted broker has to be. It is not set for controllers.
	stage brokerStage
	// beforeStop and afterStart may be nil.
	beforeStop, afterStart func(context.Context, roll.Node) error
	// undoes says that a node which fails gets its file back, and is restarted once more.
	undoes, undoesAllButLastWave bool

	mu      sync.Mutex
	written cluster.NodeIDs
}

// planBrokerRoll plans to take these brokers to a stage. The step has no roll if there are none.
func (m *migrator) planBrokerRoll(ctx context.Context, s *survey, name Stage, brokers []*broker, stage brokerStage) (step, error) {
	next := step{StagePlan: StagePlan{Stage: name}}
	if len(brokers) == 0 {
		return next, nil
	}
	next.restarts = &restarts{survey: s, allowed: roll.ChangeBrokers, edits: map[cluster.NodeID]fileEdit{}, stage: stage}
	for _, b := range brokers {
		edit := s.editFor(b, stage)
		next.restarts.edits[b.ID] = edit
		// The plan shows only this stage's own edits, also while the stage before it has still to come.
		if max(b.stage(), stage) == onKRaft && min(b.stage(), stage) == onZooKeeper {
			edit.from = s.fileFor(b, flagged)
		}
		next.Nodes = append(next.Nodes, edit.nodePlan())
	}
	// Each parse takes a JVM. The files of all stages are checked before the first change, and that is enough.
	if len(m.result.Stages) > 0 {
		return next, nil
	}
	return next, await.EachNamed(brokers, await.NoLimit, func(b *broker) error { return m.checkBrokerFile(ctx, b, next.restarts.edits[b.ID].to) })
}

func (m *migrator) rollEnv() roll.Env { return roll.EnvOf(m.session, m.Inventory) }

func (m *migrator) rollConfig(allowed roll.MigrationStep, controllers cluster.NodeIDs) roll.Config {
	return roll.Config{
		Policy: m.Policy, Checks: m.Checks, Parallel: m.Parallel, MigrationStep: allowed, NotExpected: controllers,
		// The protocol is that of the release already.
		AcceptProtocolBump: true,
	}
}

func (m *migrator) newRoller(r *restarts) *roll.Roller {
	config := m.rollConfig(r.allowed, r.survey.controllerIDs())
	config.Select.Only = slices.Sorted(maps.Keys(r.edits))
	config.Change = roll.Change{
		BeforeStop: func(ctx context.Context, node roll.Node) error { return m.prepareNode(ctx, r, node) },
		Verify:     func(ctx context.Context, node roll.Node) error { return m.verifyNode(ctx, r, node) },
	}
	if !m.NoEdit && (r.undoes || r.undoesAllButLastWave) {
		config.Change.UndoFailures = true
		config.Change.CanUndo = r.canUndo
		config.Change.Undo = func(ctx context.Context, node roll.Node) error { return m.undoEdit(ctx, r.edits[node.ID]) }
	}
	return roll.New(m.rollEnv(), config)
}

// planRoll makes the checks of a roll. A run that may change the cluster waits for an unhealthy cluster to recover.
func (m *migrator) planRoll(ctx context.Context, r *restarts) (*roll.Plan, error) {
	return m.newRoller(r).Plan(ctx, m.session.MayChange())
}

// restart does nothing if r is nil.
func (m *migrator) restart(ctx context.Context, r *restarts) error {
	if r == nil {
		return nil
	}
	roller := m.newRoller(r)
	const waitForHealthy = true
	plan, err := roller.Plan(ctx, waitForHealthy)
	if err != nil {
		return err
	}
	outcome, err := roller.Restart(ctx, plan)
	m.result.Restarted = append(m.result.Restarted, outcome.Restarted...)
	return err
}

func (m *migrator) prepareNode(ctx context.Context, r *restarts, node roll.Node) error {
	if r.isWritten(node.ID) {
		return r.edits[node.ID].file.RequireUnchanged(ctx, r.edits[node.ID].to)
	}
	if r.beforeStop != nil {
		if err := r.beforeStop(ctx, node); err != nil {
			return err
		}
	}
	if err := m.write(ctx, r.edits[node.ID]); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.written = append(r.written, node.ID)
	return nil
}

func (r *restarts) isWritten(id cluster.NodeID) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.written.Has(id)
}

// canUndo goes by the files that are written, since the roll may change the order of its waves.
func (r *restarts) canUndo(node roll.Node) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	isLastWave := len(r.written) == len(r.edits)
	return r.written.Has(node.ID) && (r.undoes || !isLastWave)
}

// undoEdit needs neither the lock nor the journal, since the node may be down because of the edit. It may run twice.
func (m *migrator) undoEdit(ctx context.Context, e fileEdit) error {
	current, err := e.file.Read(ctx)
	if err != nil || current.String() == e.from.String() {
		return err
	}
	if current.String() != e.to.String() {
		return e.file.ChangedByOthers()
	}
	if err := e.file.Host.WriteProperties(ctx, e.file.Path, e.from); err != nil {
		return err
	}
	m.session.Events.Emit(configure.Restored{Node: e.file.Node, Host: e.file.HostName, File: e.file.Path})
	return nil
}

// verifyNode asks a restarted broker what it runs with.
func (m *migrator) verifyNode(ctx context.Context, r *restarts, node roll.Node) error {
	if !node.Broker {
		return nil
	}
	var seen cluster.Node
	err := watch.Until(ctx, m.session.Events, node.String()+" to say what it runs with", m.Checks.Limit, func() (await.Outcome, error) {
		s, err := m.session.Client.Observe(ctx, cluster.Query{})
		if err != nil {
			return await.Stuck, err
		}
		seen, _ = s.Node(node.ID)
		if seen.Mode == "" || !seen.Serving() {
			return await.Stuck, nil
		}
		return await.Reached, nil
	})
	if err != nil {
		return err
	}
	if stageOf(seen) != r.stage {
		return fault.New(fault.Failed, "it restarted, but does not run with the settings in %s", r.edits[node.ID].file.Path).
			WithHint("make its service read that file; if Ansible or Puppet rewrites the file, pause it or use --no-edit")
	}
	if r.afterStart != nil {
		return r.afterStart(ctx, node)
	}
	return nil
}

func (m *migrator) waitForHealthy(ctx context.Context) error {
	checks := m.Checks
	checks.Count = 1
	_, err := watch.Watch{Cluster: m.session.Client, Events: m.session.Events, Policy: m.Policy}.Healthy(ctx, checks)
	return err
}
