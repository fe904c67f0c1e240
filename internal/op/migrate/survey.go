package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/gate"
	"kafkaops/internal/host/install"
	"kafkaops/internal/op"
	"kafkaops/internal/op/configure"
	"kafkaops/internal/op/provision"
	"kafkaops/internal/op/roll"
	"kafkaops/internal/properties"
	"kafkaops/internal/properties/serverconfig"
)

// survey is what the cluster and its hosts show of a migration.
type survey struct {
	snapshot *cluster.Snapshot
	// brokers is empty for a KRaft cluster that cannot be in a migration.
	brokers     []*broker
	controllers []*controller
	// controllerValues is what the first controller runs with, or is to run with.
	controllerValues serverconfig.Values
}

// brokerStage is how far one broker is. A later stage is greater.
type brokerStage int

const (
	isDown brokerStage = iota
	onZooKeeper
	flagged
	onKRaft
)

type broker struct {
	roll.Node
	file    configure.File
	current *properties.File
	// record is nil if the broker has none.
	record *record
	// report is nil for a broker that is down.
	report serverconfig.Report
}

type controller struct {
	*provision.Controller
	// state is zero if the metadata log records none yet.
	state install.MigrationState
	// flag is what the controller's listener says.
	flag cluster.MigrationFlag
}

func stageOf(node cluster.Node) brokerStage {
	switch {
	case !node.Serving():
		return isDown
	case node.Mode == cluster.KRaft:
		return onKRaft
	case node.MigrationFlag == cluster.FlagOn:
		return flagged
	default:
		return onZooKeeper
	}
}

func (b *broker) stage() brokerStage { return stageOf(b.Node.Node) }

func (b *broker) values() serverconfig.Values { return b.current.Values() }

func (s *survey) brokersAt(stages ...brokerStage) []*broker {
	return slices.DeleteFunc(slices.Clone(s.brokers), func(b *broker) bool { return !slices.Contains(stages, b.stage()) })
}

// brokersBefore also counts a broker whose file would take it back before the stage, as after an edit that was undone.
func (s *survey) brokersBefore(stage brokerStage) []*broker {
	return slices.DeleteFunc(slices.Clone(s.brokers), func(b *broker) bool {
		return b.stage() == isDown || b.stage() > stage || min(b.stage(), b.stageOfFile()) >= stage
	})
}

func (b *broker) stageOfFile() brokerStage {
	switch values := b.values(); {
	case values.IsKRaft():
		return onKRaft
	case values.HasMigrationFlag():
		return flagged
	default:
		return onZooKeeper
	}
}

func (s *survey) allBrokersAre(stage brokerStage) bool {
	return len(s.brokersAt(stage)) == len(s.brokers)
}

// state is the latest in any controller's metadata log, since a follower's log can lag.
func (s *survey) state() install.MigrationState {
	var state install.MigrationState
	for _, c := range s.controllers {
		state = max(state, c.state)
	}
	return state
}

func (s *survey) hasCopied() bool { return s.state() >= install.Copied }

// isFinalized is also true for a cluster that never had ZooKeeper.
func (s *survey) isFinalized() bool {
	return s.allBrokersAre(onKRaft) && (len(s.brokers) == 0 || s.state() == install.Finalized || s.state() == install.NeverMigrated)
}

func (s *survey) hasRecords() bool {
	return slices.ContainsFunc(s.brokers, func(b *broker) bool { return b.record != nil })
}

func (s *survey) controllerIDs() cluster.NodeIDs {
	var ids cluster.NodeIDs
	for _, c := range s.controllers {
		ids = append(ids, c.ID)
	}
	return ids
}

// fileFor returns the file that a broker needs at a stage.
func (s *survey) fileFor(b *broker, stage brokerStage) *properties.File {
	migration := serverconfig.BrokerMigration{ID: b.ID, Controller: s.controllerValues}
	original := b.zooKeeperFile()
	if original != nil {
		migration.ZooKeeper = original.Values()
	}
	var values serverconfig.Values
	switch stage {
	case onKRaft:
		values = migration.KRaft(b.values())
	case flagged:
		values = migration.Flagged(b.values())
	default:
		values = migration.WithoutMigration(b.values())
	}
	if original != nil && !maps.Equal(values, b.values()) && maps.Equal(values, migration.ZooKeeper) {
		return original
	}
	return values.WriteInto(b.current)
}

// survey accepts a cluster without a controller, since a way back passes through that state.
func (m *migrator) survey(ctx context.Context) (*survey, error) {
	snapshot, err := m.session.Client.Observe(ctx, cluster.Query{WaitForControllers: true})
	if err != nil {
		return nil, err
	}
	if denied := gate.Unreliable(snapshot).Lasting(); len(denied) > 0 {
		return nil, denied.Explain(fault.Refused, "cannot see the cluster")
	}
	s := &survey{snapshot: snapshot}
	isCombined := slices.ContainsFunc(snapshot.Nodes, func(n cluster.Node) bool { return n.Broker && n.Voter })
	if snapshot.Mode == cluster.KRaft && (!snapshot.CanMigrate() || isCombined) {
		return s, nil
	}
	if err := checkReleases(ctx, m.session.Client, snapshot); err != nil {
		return nil, err
	}
	if err := m.readBrokers(ctx, s); err != nil {
		return nil, err
	}
	return s, m.readControllers(ctx, s)
}

// readBrokers reads the brokers that run first, because their records say where the other brokers are.
func (m *migrator) readBrokers(ctx context.Context, s *survey) error {
	for _, node := range s.snapshot.Nodes {
		if node.Broker && !node.Stale {
			s.brokers = append(s.brokers, &broker{Node: roll.Node{Node: node}})
		}
	}
	running := s.brokersAt(onZooKeeper, flagged, onKRaft)
	if len(running) == 0 {
		return fault.New(fault.Unreachable, "no broker answers")
	}
	if err := await.EachNamed(running, await.NoLimit, func(b *broker) error { return m.readBroker(ctx, b, recordedBroker{}) }); err != nil {
		return err
	}
	recorded := map[cluster.NodeID]recordedBroker{}
	for _, b := range running {
		if b.record != nil {
			for _, other := range b.record.Brokers {
				recorded[other.ID] = other
			}
		}
	}
	m.warnOfForgottenBrokers(s, recorded)
	down := s.brokersAt(isDown)
	for _, b := range down {
		if _, isRecorded := recorded[b.ID]; !isRecorded || b.LacksListener {
			return m.refuseMissingBroker(s.snapshot, b.Node.Node)
		}
	}
	return await.EachNamed(down, await.NoLimit, func(b *broker) error {
		if err := m.readBroker(ctx, b, recorded[b.ID]); err != nil && ctx.Err() == nil {
			return m.refuseMissingBroker(s.snapshot, b.Node.Node).WithDetails(err.Error())
		}
		return ctx.Err()
	})
}

// warnOfForgottenBrokers is for brokers that are down and hold nothing. Only the records still name them.
func (m *migrator) warnOfForgottenBrokers(s *survey, recorded map[cluster.NodeID]recordedBroker) {
	for _, id := range slices.Sorted(maps.Keys(recorded)) {
		isKnown := slices.ContainsFunc(s.brokers, func(b *broker) bool { return b.ID == id })
		if !isKnown && len(m.result.Stages) == 0 {
			m.session.Events.Emit(op.Warnf("broker %s on %s is down and is left out, so it may be unable to join later; unless it is retired, start it first", id, recorded[id].Host))
		}
	}
}

func (m *migrator) readBroker(ctx context.Context, b *broker, recorded recordedBroker) (err error) {
	b.Host = cmp.Or(b.Host, recorded.Host)
	b.Site, err = m.Inventory.Resolve(b.ID, b.Host, false)
	if err != nil {
		return err
	}
	b.file, err = configure.Locate(ctx, configure.Location{
		Host:       install.Host{Runner: m.session.Hosts, Target: b.Site.Target},
		HostName:   b.Where(),
		Identity:   install.IdentityOf(m.session.ClusterID, b.Node.Node),
		Configured: cmp.Or(b.Site.Install.Properties, recorded.File),
	})
	if err != nil {
		return err
	}
	b.current, err = b.file.Read(ctx)
	if err != nil {
		return err
	}
	b.record, err = b.readRecord(ctx, m.session.ClusterID)
	if err != nil || !b.Serving() {
		return err
	}
	settings, err := m.session.Client.BrokerSettings(ctx, b.ID)
	b.report = serverconfig.Report(settings)
	return err
}

// installDir is empty if neither the inventory nor the process shows it.
func (b *broker) installDir() string {
	if b.Site.Install.Link == "" && b.file.Process != nil && !b.file.Process.InContainer {
		return b.file.Process.InstallDir()
	}
	return b.Site.Install.Link
}

func (s *survey) runningBroker() *broker { return s.brokersAt(onZooKeeper, flagged, onKRaft)[0] }

func (m *migrator) readControllers(ctx context.Context, s *survey) error {
	wanted, err := m.findControllers(s)
	if err != nil || len(wanted) == 0 {
		return err
	}
	model := s.runningBroker()
	logDir, err := model.file.Host.Stat(ctx, model.file.Process.WithProperties(model.file.Path).Resolve(model.values().LogDirs()[0]))
	if err != nil {
		return err
	}
	controllers, errs := await.Map(wanted, await.NoLimit, func(c recordedController) (*controller, error) {
		like := cmp.Or(c.Layout, provision.Layout{File: model.file.Path, InstallDir: model.installDir(), Owner: logDir.Owner})
		return m.readController(ctx, s.snapshot, c.ControllerRef, like)
	})
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	s.controllers = controllers
	s.controllerValues = s.controllers[0].Values()
	return s.checkDistinct()
}

func (m *migrator) readController(ctx context.Context, s *cluster.Snapshot, ref cluster.ControllerRef, like provision.Layout) (*controller, error) {
	inspected, err := m.provisioner.Inspect(ctx, ref, like)
	if err != nil {
		return nil, err
	}
	seen, _ := s.Node(ref.ID)
	c := &controller{Controller: inspected, flag: seen.MigrationFlag}
	return c, c.readState(ctx)
}

func (c *controller) readState(ctx context.Context) error {
	if !c.Formatted {
		return nil
	}
	state, err := c.Machine.ReadMigrationStateIn(ctx, c.Values().MetadataDir())
	if err != nil && !errors.Is(err, install.ErrNotShown) {
		return fmt.Errorf("%s: %w", c, err)
	}
	c.state = state
	return nil
}

// findControllers takes the controllers from the cluster, else from the brokers' records, and else from the options.
func (m *migrator) findControllers(s *survey) ([]recordedController, error) {
	recorded := map[cluster.NodeID]recordedController{}
	for _, b := range s.brokers {
		if b.record != nil {
			for _, c := range b.record.Controllers {
				recorded[c.ID] = c
			}
		}
	}
	var found []recordedController
	for _, id := range s.snapshot.Voters() {
		voter, _ := s.snapshot.Node(id)
		ref, err := cluster.ParseControllerRef(id.String() + "@" + voter.QuorumAddress)
		if err != nil {
			return nil, refuse("the cluster does not show the address of %s", voter).WithCommand("see what is wrong with", fault.Command{"kafka-health"})
		}
		found = append(found, recordedController{ControllerRef: ref, Layout: recorded[id].Layout})
	}
	if len(found) == 0 {
		found = slices.SortedFunc(maps.Values(recorded), func(a, b recordedController) int { return cmp.Compare(a.ID, b.ID) })
	}

	var named []recordedController
	for _, ref := range m.Controllers {
		if node, _ := s.snapshot.Node(ref.ID); node.Broker {
			return nil, fault.New(fault.Usage, "%s has that id, and a controller cannot have the id of a broker", node).
				WithHint("a controller has to be a new node, with a new id; it may share a broker's host")
		}
		named = append(named, recordedController{ControllerRef: ref})
	}
	slices.SortFunc(named, func(a, b recordedController) int { return cmp.Compare(a.ID, b.ID) })
	if len(found) == 0 {
		return named, nil
	}
	sameRef := func(a, b recordedController) bool { return a.ControllerRef == b.ControllerRef }
	if len(named) > 0 && !slices.EqualFunc(named, found, sameRef) {
		return nil, refuse("the migration has begun with other controllers, such as %s", found[0].ControllerRef).
			WithHint("go on with those controllers: %s; or go back first with: %s", cluster.MigrateCommand(), cluster.MigrateCommand("--revert"))
	}
	return found, nil
}
