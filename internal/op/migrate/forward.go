package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/host/install"
	"kafkaops/internal/op"
	"kafkaops/internal/op/provision"
	"kafkaops/internal/op/roll"
	"kafkaops/internal/properties/serverconfig"
	"kafkaops/internal/words"
)

// planForward returns the steps that are missing up to Options.Until.
func (m *migrator) planForward(ctx context.Context, s *survey) ([]step, error) {
	if s.isFinalized() {
		return m.planFinalize(ctx, s)
	}
	if len(s.controllers) == 0 {
		return nil, fault.New(fault.Usage, "no migration has begun, so the new controllers have to be named").
			WithHint("give --controller ID@HOST:PORT for each controller; their hosts need Kafka %s and its service", bridgeRelease)
	}
	if err := m.checkForward(ctx, s); err != nil {
		return nil, err
	}

	planners := map[Stage]func(context.Context, *survey) ([]step, error){
		Controllers: m.planControllers, Metadata: m.planMetadata, Brokers: m.planBrokers, Finalize: m.planFinalize,
	}
	var steps []step
	for _, stage := range forwardStages[:slices.Index(forwardStages, m.Until)+1] {
		planned, err := planners[stage](ctx, s)
		if err != nil {
			return nil, err
		}
		steps = append(steps, planned...)
	}
	return steps, nil
}

// checkForward needs ZooKeeper only while a broker does.
func (m *migrator) checkForward(ctx context.Context, s *survey) error {
	if s.needsControllers() && !s.hasCopied() {
		// New controllers would give those brokers empty metadata.
		return refuse("a broker is set up for KRaft, but no controller's storage shows a copy of the metadata").
			WithHint("see that the controllers' disks are mounted, and that their files name the right directory")
	}
	if !s.allBrokersAre(onKRaft) {
		shell, err := m.zooKeeperShell(ctx, s)
		if err != nil {
			return err
		}
		zk, err := shell.Read(ctx)
		if err != nil {
			return err
		}
		// The copy may have ended since the survey, so the logs are read again after ZooKeeper.
		if err := await.EachNamed(s.controllers, await.NoLimit, func(c *controller) error { return c.readState(ctx) }); err != nil {
			return err
		}
		if err := s.checkAgreesWithZooKeeper(zk); err != nil {
			return err
		}
	}
	// A broker that is down goes by its file, since it cannot start before the controllers do.
	isBehind := func(b *broker) bool { return b.stageOfFile() != onKRaft || b.stage() != onKRaft && b.stage() != isDown }
	if m.Until == Finalize && !slices.ContainsFunc(s.brokers, isBehind) {
		return nil
	}
	return s.checkNotFinalizing()
}

// controllerMigration has the brokers' values for ZooKeeper, whatever stage each broker is at.
func (s *survey) controllerMigration() serverconfig.ControllerMigration {
	migration := serverconfig.ControllerMigration{Brokers: map[cluster.NodeID]serverconfig.Values{}, Report: s.runningBroker().report}
	for _, c := range s.controllers {
		migration.Voters = append(migration.Voters, c.ControllerRef)
	}
	for _, b := range s.brokers {
		values := s.fileFor(b, onZooKeeper).Values()
		if b.file.Process != nil {
			maps.Copy(values, b.file.Process.Overrides)
		}
		migration.Brokers[b.ID] = values
	}
	return migration
}

func (m *migrator) planControllers(ctx context.Context, s *survey) ([]step, error) {
	migration := s.controllerMigration()
	if s.hasCopied() {
		m.warnOfUndecidedKeys(s, migration)
		return nil, nil
	}
	if err := s.checkControllerReleases(ctx); err != nil {
		return nil, err
	}
	next := step{StagePlan: StagePlan{Stage: Controllers, What: "format and start the controllers, with the brokers' settings"}}
	var plans []provision.Plan
	for _, c := range s.controllers {
		beside := path.Join(path.Dir(s.runningBroker().values().LogDirs()[0]), "controller-{id}")
		values, err := migration.Complete(c.ControllerRef, c.Values(), c.Site.FillText(cmp.Or(m.ControllerLogDir, beside)))
		if err != nil {
			return nil, fault.Of(fmt.Errorf("%s: %w", c, err)).WithDetailf("its file is %s on %s", c.File, c.Where())
		}
		if err := s.checkBesideLogDirs(c, values); err != nil {
			return nil, err
		}
		plan, err := c.Plan(ctx, values.WriteInto(c.Current), "--release-version", bridgeRelease.String())
		if err != nil {
			return nil, err
		}
		plans = append(plans, plan)
		if plan.HasWork() {
			next.Nodes = append(next.Nodes, NodePlan{ID: c.ID, Host: c.Where(), File: c.File, Edits: plan.Edits(), Commands: plan.Commands()})
		}
	}
	s.controllerValues = plans[0].Planned.Values()
	if len(next.Nodes) == 0 && !slices.ContainsFunc(s.controllers, func(c *controller) bool { return !c.state.UnderWay() }) {
		return nil, nil
	}
	m.warnOfRisks(s)
	next.take = func(ctx context.Context) error { return m.startControllers(ctx, s, plans) }
	return []step{next}, nil
}

// warnOfUndecidedKeys is for controllers that somebody else has set up, or for brokers that were changed since.
func (m *migrator) warnOfUndecidedKeys(s *survey, migration serverconfig.ControllerMigration) {
	for _, c := range s.controllers {
		if keys := migration.UndecidedKeys(c.Values()); len(keys) > 0 && len(m.result.Stages) == 0 {
			m.session.Events.Emit(op.Warnf("%s differs from the brokers in %s, and the controllers' values now apply; change them with kafka-roll --role controller --set", c, words.And(keys)))
		}
	}
}

// startControllers formats every controller before it starts any, so that a bad file is found while none runs.
func (m *migrator) startControllers(ctx context.Context, s *survey, plans []provision.Plan) error {
	if err := m.writeRecords(ctx, s); err != nil {
		return err
	}
	if err := cmp.Or(await.Each(plans, await.NoLimit, func(plan provision.Plan) error { return m.provisioner.Prepare(ctx, plan) })...); err != nil {
		return err
	}
	for i, c := range s.controllers {
		c.Current = plans[i].Planned
		c.Formatted = true
		if err := m.provisioner.Start(ctx, c.Controller); err != nil {
			return err
		}
	}
	// The leader writes that state once it is elected, so a controller that has it follows the leader.
	return m.waitForState(ctx, s, install.AwaitingCopy, "to join the quorum")
}

// waitForState waits until every controller's metadata log has a state, or a later one.
func (m *migrator) waitForState(ctx context.Context, s *survey, wanted install.MigrationState, goal string) error {
	return cmp.Or(await.Each(s.controllers, await.NoLimit, func(c *controller) error {
		return m.provisioner.WaitUntil(ctx, c.Controller, c.String()+" "+goal, m.Checks.Limit, func() (await.Outcome, string) {
			if err := c.readState(ctx); err != nil {
				return await.Stuck, err.Error()
			}
			if c.state >= wanted {
				return await.Reached, ""
			}
			return await.Stuck, "its metadata log does not record that yet"
		})
	})...)
}

func (m *migrator) planMetadata(ctx context.Context, s *survey) ([]step, error) {
	behind := s.brokersBefore(flagged)
	if len(behind) == 0 && s.hasCopied() {
		return nil, nil
	}
	next, err := m.planBrokerRoll(ctx, s, Metadata, behind, flagged)
	next.What = "restart each broker with the migration flag; the controllers then copy ZooKeeper's metadata, and take over"
	comparison := &catalogComparison{client: m.session.Client}
	if next.restarts != nil {
		next.restarts.beforeStop = func(ctx context.Context, node roll.Node) error { return comparison.readBefore(ctx, node.ID) }
		// The copy may begin as soon as the last brokers have started, and a broker without the flag could not follow.
		next.restarts.undoesAllButLastWave = !s.hasCopied()
	}
	next.take = func(ctx context.Context) error {
		if err := m.writeRecords(ctx, s); err != nil {
			return err
		}
		if err := m.restart(ctx, next.restarts); err != nil {
			return err
		}
		if err := m.waitForState(ctx, s, install.Copied, "to copy the metadata"); err != nil {
			return err
		}
		// A broker hears from the new controller only after that controller has written its copy back to ZooKeeper.
		if err := m.waitForHealthy(ctx); err != nil {
			return err
		}
		return comparison.compareLatest(ctx, m.session.Events)
	}
	return []step{next}, err
}

func (m *migrator) planBrokers(ctx context.Context, s *survey) ([]step, error) {
	behind := s.brokersBefore(onKRaft)
	if len(behind) == 0 {
		return nil, nil
	}
	next, err := m.planBrokerRoll(ctx, s, Brokers, behind, onKRaft)
	next.What = "restart each broker in KRaft mode; the controllers keep ZooKeeper up to date"
	m.compareEachBroker(next.restarts, flagged)
	next.take = func(ctx context.Context) error {
		if err := m.writeRecords(ctx, s); err != nil {
			return err
		}
		return m.restart(ctx, next.restarts)
	}
	return []step{next}, err
}

// planFinalize also finishes the work on controllers that still have the flag, after another controller has finalised.
func (m *migrator) planFinalize(ctx context.Context, s *survey) ([]step, error) {
	if m.Until != Finalize {
		return nil, nil
	}
	next := step{StagePlan: StagePlan{Stage: Finalize, OneWay: true, What: "restart each controller without ZooKeeper"}}
	r := &restarts{survey: s, allowed: roll.Finalize, edits: map[cluster.NodeID]fileEdit{}}
	for _, c := range s.controllers {
		needsRestart, err := c.mayRunWithFlag(ctx)
		if err != nil {
			return nil, err
		}
		values := c.Values()
		if !c.Formatted {
			// The file is not written yet. It will have the same keys for ZooKeeper as the first controller's.
			values = s.controllerValues
		}
		if needsRestart {
			r.edits[c.ID] = fileEdit{file: c.configureFile(), label: c.String(), from: c.Current, to: values.Finalized().WriteInto(c.Current)}
			next.Nodes = append(next.Nodes, NodePlan{ID: c.ID, Host: c.Where(), File: c.File, Edits: values.EditsTo(values.Finalized())})
		}
	}
	if len(r.edits) == 0 && s.isFinalized() && !s.hasRecords() {
		return nil, nil
	}
	// The controllers can be rolled only once the brokers know them.
	if len(r.edits) > 0 && s.allBrokersAre(onKRaft) {
		next.restarts = r
	}
	next.take = func(ctx context.Context) error {
		if !s.allBrokersAre(onKRaft) {
			return errors.New("a broker is not in KRaft mode, so the migration is not finalised")
		}
		if err := m.restart(ctx, next.restarts); err != nil {
			return err
		}
		if s.state() != install.NeverMigrated {
			if err := m.waitForState(ctx, s, install.Finalized, "to record the end of the migration"); err != nil {
				return err
			}
		}
		return m.removeRecords(ctx, s)
	}
	return []step{next}, nil
}

// mayRunWithFlag goes by the age of the file, if the controller's listener is closed to this host.
func (c *controller) mayRunWithFlag(ctx context.Context) (bool, error) {
	switch {
	case c.Values().HasMigrationFlag() || c.flag == cluster.FlagOn || c.Process == nil:
		return true, nil
	case c.flag == cluster.FlagOff || c.state == install.NeverMigrated:
		return false, nil
	default:
		hasLoadedFile, err := c.Machine.StartedAfterWrite(ctx, c.Process, c.File)
		return !hasLoadedFile, err
	}
}
