package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/host/install"
	"kafkaops/internal/op"
	"kafkaops/internal/op/journal"
	"kafkaops/internal/op/roll"
)

// recoverUnfinished finishes the restart that an earlier run on this host left part-way. Only the journal
// knows of a stop that was sent and has not taken effect yet.
func (m *migrator) recoverUnfinished(ctx context.Context) error {
	session := m.session
	if session.Unfinished == nil || session.DryRun() {
		return nil
	}
	if m.Discard {
		session.Events.Emit(op.Warnf("--discard forgets the unfinished run in %s", session.Unfinished.Path))
		return session.Finish()
	}
	var last stageBegan
	entries := session.Unfinished.Entries
	history, replayErr := roll.ReplayFromLast(entries, last.Name())
	err := errors.Join(replayErr, journal.Replay(entries, journal.On(last.Name(), func(began stageBegan) { last = began })))
	if err != nil {
		return refuse("%s: %w", session.Unfinished.Path, err).WithCommand("go on without the journal with", cluster.TypedUpgradeCommand("--discard"))
	}
	open := history.Open()
	// Without a round, the earlier run has only started nodes, and the survey shows what became of them.
	if len(open) == 0 || history.Number == 0 {
		return session.Finish()
	}

	if err := session.Confirm(ctx, fmt.Sprintf("An earlier run did not finish the restart of node %s. Start the node if it is down?", open)); err != nil {
		return err
	}
	// A controller whose file has lost the flag is started only if this run, too, is to finalise.
	allowed := roll.ChangeBrokers
	if last.Stage == Finalize && m.Until == Finalize {
		allowed = roll.Finalize
	}
	var controllers cluster.NodeIDs
	for _, member := range history.Members {
		if !member.Broker {
			controllers = append(controllers, member.ID)
		}
	}
	// The config file may list controllers that the brokers did not know when the roll began.
	isMember := func(id cluster.NodeID) bool {
		return slices.ContainsFunc(history.Members, func(member roll.Member) bool { return member.ID == id })
	}
	for id := range m.Inventory.Nodes {
		if !isMember(id) {
			controllers = append(controllers, id)
		}
	}
	restarted, err := roll.FinishRestarts(ctx, m.rollEnv(), m.rollConfig(allowed, controllers), history)
	m.result.Restarted = append(m.result.Restarted, restarted...)
	if err != nil && m.Revert && last.Stage == RevertMetadata && m.showsBrokerDown(ctx) {
		// A broker with the flag cannot come back without the controllers, until the stage has given it its old file.
		session.Events.Emit(op.Warnf("going on from what the cluster shows: %v", err))
		return session.Finish()
	}
	if err != nil {
		return fault.Of(err).WithDetailf("to go on from what the cluster shows instead: %s", cluster.TypedUpgradeCommand("--discard"))
	}
	return session.Finish()
}

func (m *migrator) showsBrokerDown(ctx context.Context) bool {
	s, err := m.session.Client.Observe(ctx, cluster.Query{})
	return err == nil && slices.ContainsFunc(s.Nodes, func(n cluster.Node) bool { return n.Broker && !n.Stale && !n.Listed })
}

// surveyAndStart returns a survey in which the nodes that the next step needs are up. A run on another
// admin host may have left them down. Their files say how they start, and the survey then shows how far they are.
func (m *migrator) surveyAndStart(ctx context.Context) (*survey, error) {
	s, err := m.survey(ctx)
	if err != nil {
		return nil, err
	}
	// On the way back, a broker with the flag would wait for controllers that are gone. It is started once it has its old file.
	if m.Revert && !s.needsControllers() && !s.controllersServe() {
		return m.endLossOfControl(ctx, s)
	}
	var stopped []*controller
	if s.hasCopied() {
		stopped = slices.DeleteFunc(slices.Clone(s.controllers), func(c *controller) bool { return c.Process != nil })
	}
	if len(stopped)+len(s.brokersAt(isDown)) == 0 {
		return s, nil
	}
	if err := m.startStoppedControllers(ctx, s, stopped); err != nil {
		return nil, err
	}
	err = m.startBrokers(ctx, s, func(plan roll.StartPlan) error {
		m.Display.ShowStartPlan(plan)
		return m.approveStart(ctx, "The migration needs the brokers that are down. Start them?")
	})
	if err != nil {
		return nil, err
	}
	return m.survey(ctx)
}

// endLossOfControl is for a way back that was cut short after it had cleared the controllers. It does not
// take the lock, which a cluster without a controller cannot move away from a broker that has died.
func (m *migrator) endLossOfControl(ctx context.Context, s *survey) (*survey, error) {
	remains := func(c *controller) bool { return c.Formatted || c.Process != nil }
	if s.snapshot.ControlLost == "" || len(s.controllers) == 0 || slices.ContainsFunc(s.controllers, remains) || m.session.DryRun() {
		return s, nil
	}
	shell, err := m.zooKeeperShell(ctx, s)
	if err != nil {
		return nil, err
	}
	zk, err := shell.Read(ctx)
	if err != nil || !zk.KRaftHasControl {
		return s, err
	}
	if err := m.approveStart(ctx, "The controllers are gone, and the cluster has no controller. Let ZooKeeper elect a broker?"); err != nil {
		return nil, err
	}
	if err := m.giveControlToZooKeeper(ctx, shell); err != nil {
		return nil, err
	}
	return m.survey(ctx)
}

// controllersServe reports whether the controllers have taken over, and all run.
func (s *survey) controllersServe() bool {
	return s.state() == install.Copied && !slices.ContainsFunc(s.controllers, func(c *controller) bool { return c.Process == nil })
}

// needsControllers reports whether a broker runs in KRaft mode, or would start in it.
func (s *survey) needsControllers() bool {
	return slices.ContainsFunc(s.brokers, func(b *broker) bool { return b.stage() == onKRaft || b.stage() == isDown && b.values().IsKRaft() })
}

// approveStart does not take the lock, which a cluster with a node down may be unable to serve.
func (m *migrator) approveStart(ctx context.Context, question string) error {
	if m.session.DryRun() {
		m.session.Events.Emit(op.Warnf("without --dry-run, the nodes that are down are started first, and only then are the stages planned"))
	}
	return m.session.Approve(ctx, op.Proposal{Question: question, OwnLock: true})
}

// startStoppedControllers is for controllers that have taken over. It starts none that an unfinished way back has cut off from ZooKeeper.
func (m *migrator) startStoppedControllers(ctx context.Context, s *survey, stopped []*controller) error {
	if len(stopped) == 0 {
		return nil
	}
	for _, c := range stopped {
		if !c.Formatted {
			return refuse("%s is down, and has no storage on %s", c, c.Where()).
				WithHint("if its disk is not mounted, mount it; otherwise format it with kafka-storage.sh and this cluster's id, and run this again")
		}
	}
	if !s.isFinalized() {
		if err := m.checkForward(ctx, s); err != nil {
			return err
		}
	}
	for _, c := range stopped {
		if err := m.approveStart(ctx, fmt.Sprintf("The migration needs %s, which is down. Start it on %s with %q?", c, c.Where(), c.Site.Service.Start)); err != nil {
			return err
		}
		if err := m.provisioner.Start(ctx, c.Controller); err != nil {
			return err
		}
	}
	if len(s.brokersAt(isDown)) > 0 {
		return nil
	}
	return m.waitForHealthy(ctx)
}

func (m *migrator) startBrokers(ctx context.Context, s *survey, approve func(roll.StartPlan) error) error {
	var refs []cluster.NodeRef
	for _, b := range s.brokersAt(isDown) {
		refs = append(refs, cluster.NodeRef{ID: b.ID, Host: b.Site.Target.Name})
	}
	if len(refs) == 0 {
		return nil
	}
	_, err := roll.New(m.rollEnv(), m.rollConfig(roll.ChangeBrokers, s.controllerIDs())).Start(ctx, refs, approve)
	return err
}
