package migrate

import (
	"cmp"
	"context"
	"path"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/host/install"
	"kafkaops/internal/op"
	"kafkaops/internal/op/roll"
)

// planRevert returns the steps back to ZooKeeper that are missing.
func (m *migrator) planRevert(ctx context.Context, s *survey) ([]step, error) {
	if s.isFinalized() {
		return nil, refuse("the cluster is on KRaft for good, so there is no way back to ZooKeeper").
			WithHint("only a new cluster can run on ZooKeeper again")
	}
	onKRaftNow := s.brokersAt(onKRaft)
	shell, err := m.zooKeeperShell(ctx, s)
	if err != nil {
		return nil, err
	}
	zk, err := shell.Read(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.checkNotFinalizedEarly(zk); err != nil {
		return nil, err
	}

	var steps []step
	if len(onKRaftNow) > 0 {
		if err := s.checkCanLeaveKRaft(zk); err != nil {
			return nil, err
		}
		next, err := m.planBrokerRoll(ctx, s, RevertBrokers, onKRaftNow, flagged)
		if err != nil {
			return nil, err
		}
		next.What = "restart each broker that is on KRaft in ZooKeeper mode, with the migration flag"
		m.compareEachBroker(next.restarts, onKRaft)
		next.take = func(ctx context.Context) error { return m.restart(ctx, next.restarts) }
		steps = append(steps, next)
	}
	steps = append(steps, m.planRemovalOfControllers(s, shell, zk)...)
	last, err := m.planRemovalOfFlags(ctx, s)
	return append(steps, last...), err
}

func (s *survey) checkCanLeaveKRaft(zk install.ZooKeeperState) error {
	if s.state() != install.Copied {
		return refuse("the controllers' metadata logs do not show that the migration can still be undone").
			WithCommand("see where the cluster stands with", fault.Command{"kafka-upgrade", "status"})
	}
	if !zk.KRaftHasControl || !zk.Copied {
		return refuse("ZooKeeper does not record this migration, so its metadata may be out of date").
			WithHint("stay on KRaft; see that the controllers and this command use the same ZooKeeper")
	}
	return s.checkNotFinalizing()
}

func (m *migrator) planRemovalOfControllers(s *survey, shell install.ZooKeeperShell, zk install.ZooKeeperState) []step {
	next := step{StagePlan: StagePlan{Stage: RevertControllers, What: "stop the controllers, set their storage aside, and let ZooKeeper elect a broker"}}
	for _, c := range s.controllers {
		node := NodePlan{ID: c.ID, Host: c.Where(), File: c.File}
		if c.Process != nil {
			node.Commands = append(node.Commands, c.Site.Service.Stop)
		}
		if c.Formatted {
			node.Commands = append(node.Commands, "move the contents of "+c.Values().MetadataDir()+" to a folder beside it")
		}
		if len(node.Commands) > 0 {
			next.Nodes = append(next.Nodes, node)
		}
	}
	if len(next.Nodes) == 0 && !zk.HasMigration && !zk.KRaftHasControl {
		return nil
	}
	deletion := shell.Call().String() + ", to delete " + install.MigrationZnode + " and a KRaft controller's " + install.ControllerZnode
	if zk.KRaftHasControl {
		deletion += ", and to raise " + install.ControllerEpochZnode + " if it is below that controller's epoch"
	}
	next.Nodes = append(next.Nodes, NodePlan{ID: s.runningBroker().ID, Host: shell.Host.Target.Label(), Commands: []string{deletion}})
	next.take = func(ctx context.Context) error { return m.removeControllers(ctx, s, shell) }
	return []step{next}
}

// removeControllers leaves the cluster without a controller from the stop until the znodes are deleted.
func (m *migrator) removeControllers(ctx context.Context, s *survey, shell install.ZooKeeperShell) error {
	if err := m.checkControllersCanGo(ctx, s, shell); err != nil {
		return err
	}
	// From here on, an end in mid-way would leave the cluster without a controller.
	ctx = context.WithoutCancel(ctx)
	// The storage goes before the znodes, so that no controller can come back with metadata that ZooKeeper has overtaken.
	err := cmp.Or(await.Each(s.controllers, await.NoLimit, func(c *controller) error {
		return m.provisioner.Stop(ctx, c.Controller, m.Checks.Limit)
	})...)
	if err != nil {
		return err
	}
	if err := cmp.Or(await.Each(s.controllers, await.NoLimit, func(c *controller) error { return m.provisioner.Clear(ctx, c.Controller) })...); err != nil {
		return err
	}
	return m.giveControlToZooKeeper(ctx, shell)
}

func (m *migrator) checkControllersCanGo(ctx context.Context, s *survey, shell install.ZooKeeperShell) error {
	if err := shell.CheckMayDelete(ctx); err != nil {
		return err
	}
	// A broker in ZooKeeper mode hears of a change only after ZooKeeper has it. So on a healthy cluster ZooKeeper is up to date.
	if s.controllersServe() {
		if err := m.waitForHealthy(ctx); err != nil {
			return err
		}
	}
	now, err := m.session.Client.Observe(ctx, cluster.Query{})
	if err != nil {
		return err
	}
	if left := now.NodeIDs(func(n cluster.Node) bool { return stageOf(n) == onKRaft }); len(left) > 0 {
		return refuse("broker %s is in KRaft mode, and cannot do without the controllers", left).WithCommand("run this again", cluster.TypedUpgradeCommand())
	}
	return m.session.Held(ctx)
}

// planRemovalOfFlags also mends a file that has the flag while its broker does not run with it.
func (m *migrator) planRemovalOfFlags(ctx context.Context, s *survey) ([]step, error) {
	next, err := m.planBrokerRoll(ctx, s, RevertMetadata, s.brokersAt(flagged, onKRaft), onZooKeeper)
	if err != nil {
		return nil, err
	}
	var withoutRestart []fileEdit
	for _, b := range s.brokersAt(isDown, onZooKeeper) {
		if edit := s.editFor(b, onZooKeeper); edit.changes() {
			withoutRestart = append(withoutRestart, edit)
			next.Nodes = append(next.Nodes, edit.nodePlan())
		}
	}
	if len(next.Nodes) == 0 && !s.hasRecords() {
		return nil, nil
	}
	next.What = "restart each broker with its old file, and remove its copy of the metadata log"
	next.take = func(ctx context.Context) error {
		for _, edit := range withoutRestart {
			if err := m.write(ctx, edit); err != nil {
				return err
			}
		}
		if err := m.startBrokers(ctx, s, func(roll.StartPlan) error { return nil }); err != nil {
			return err
		}
		// A broker needs a moment to become the controller.
		if err := m.waitForHealthy(ctx); err != nil {
			return err
		}
		if err := m.restart(ctx, next.restarts); err != nil {
			return err
		}
		return m.cleanUpBrokers(ctx, s)
	}
	return []step{next}, nil
}

func (m *migrator) cleanUpBrokers(ctx context.Context, s *survey) error {
	m.session.MarkChanged()
	err := await.EachNamed(s.brokers, await.NoLimit, func(b *broker) error {
		if dir := b.values().MetadataDir(); path.IsAbs(dir) && (b.file.Process == nil || !b.file.Process.InContainer) {
			return b.file.Host.RemoveMetadataLog(ctx, dir)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if ids := s.controllerIDs(); len(ids) > 0 {
		m.session.Events.Emit(op.Warnf("controller %s is no longer used; keep its service from starting at boot, and take it out of any config file", ids))
	}
	return m.removeRecords(ctx, s)
}
