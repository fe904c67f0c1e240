package roll

import (
	"context"
	"maps"
	"slices"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/gate"
	"kafkaops/internal/op"
	"kafkaops/internal/op/watch"
	"kafkaops/internal/words"
)

// Plan is a round that has passed its preflight.
type Plan struct {
	// Snapshot is what the plan was made from. It is too old to approve a stop.
	Snapshot *cluster.Snapshot
	// Waves lists the nodes that stop together, in order.
	Waves []cluster.NodeIDs
	Nodes map[cluster.NodeID]Node
	// ControllersFirst says that the waves are in the order of an upgrade.
	ControllersFirst bool
	// Settled were restarted by an earlier run, and passed their checks while this plan was made.
	Settled cluster.NodeIDs
	// Actions lists what happens to each node besides its stop and start.
	Actions []Action

	// monitor knows which nodes the cluster had, and what was broken, when the plan was made.
	monitor *monitor
	// resumedRound is the number of the journal's round that the plan continues, or zero.
	resumedRound int
	hasTask      bool
}

func (p *Plan) nodes(ids cluster.NodeIDs) []Node {
	nodes := make([]Node, len(ids))
	for i, id := range ids {
		nodes[i] = p.Nodes[id]
	}
	return nodes
}

// planner makes one Plan.
type planner struct {
	*parts
	waitForHealthy bool
	// forGood says that the nodes are empty and will not start again.
	forGood bool
	// beforeWaiting, if it is set, runs before a wait for the cluster to recover.
	beforeWaiting func(context.Context) error
	// resumed is the journal's round, if the plan continues one. The round then chooses the nodes, and only Select.Exclude counts.
	resumed *History
}

func (p planner) plan(ctx context.Context) (*Plan, error) {
	monitor, s, err := beginMonitoring(ctx, p.parts, p.journalNodes())
	if err != nil {
		return nil, err
	}
	if _, err := p.choose(s); err != nil {
		return nil, err
	}
	s, err = p.requireHealthy(ctx, monitor, s)
	if err != nil {
		return nil, err
	}
	return p.planOnHealthyCluster(ctx, monitor, s, nil)
}

// journalNodes lists the nodes that a resumed round has still to restart.
// A cluster forgets a broker that is down and holds nothing, but the journal does not.
func (p planner) journalNodes() cluster.NodeIDs {
	if p.resumed == nil {
		return nil
	}
	return p.resumed.Remaining().Without(p.Select.Exclude...)
}

// choose returns the nodes to roll, unless something that waiting cannot cure stands in the way.
func (p planner) choose(s *cluster.Snapshot) (cluster.NodeIDs, error) {
	var err error
	ids := p.journalNodes()
	if p.resumed == nil {
		ids, err = p.Select.resolve(s)
	}
	if err == nil {
		err = watch.CheckKnown(s, slices.Concat(ids, p.Policy.AcceptLastCopy))
	}
	// An incomplete snapshot may lack a node that exists.
	if err != nil && len(s.Gaps) == 0 {
		return nil, err
	}
	if err := p.refuseBlockers(s, ids); err != nil {
		return nil, err
	}
	return ids, nil
}

// refuseBlockers refuses nodes that the gate would not allow to stop at any moment.
func (c Config) refuseBlockers(s *cluster.Snapshot, ids cluster.NodeIDs) error {
	if risks := gate.Blockers(s, c.Policy, c.stopsForGate(ids)); len(risks) > 0 {
		return watch.Refusal(risks, "cannot roll")
	}
	return nil
}

// requireHealthy returns s, or a later snapshot, of a cluster that is fit to roll.
func (p planner) requireHealthy(ctx context.Context, monitor *monitor, s *cluster.Snapshot) (*cluster.Snapshot, error) {
	risks := monitor.watch.Check(s)
	if len(risks) == 0 {
		return s, nil
	}
	if err := monitor.refuseStoppedNodes(ctx, s); err != nil {
		return nil, err
	}
	if !p.waitForHealthy {
		return nil, monitor.withCause(ctx, s, risks.Explain(fault.Refused, "the cluster is not healthy"))
	}
	if p.beforeWaiting != nil {
		if err := p.beforeWaiting(ctx); err != nil {
			return nil, err
		}
	}
	p.Events.Emit(op.Warnf("the cluster is not healthy: %s", risks))
	return monitor.waitForHealthy(ctx, p.Checks)
}

// planOnHealthyCluster checks the hosts, and puts the nodes in waves. The settled nodes need no restart.
func (p planner) planOnHealthyCluster(ctx context.Context, monitor *monitor, s *cluster.Snapshot, settled cluster.NodeIDs) (*Plan, error) {
	// The nodes are chosen again, since a broker that was down at first may hold partitions that no stop can spare.
	ids, err := p.choose(s)
	if err != nil {
		return nil, err
	}
	nodes, err := p.nodesToRestart(ctx, s, ids.Without(settled...))
	if err != nil {
		return nil, err
	}
	plan := &Plan{Snapshot: s, Nodes: map[cluster.NodeID]Node{}, Settled: settled, Actions: p.actions(), monitor: monitor}
	if p.resumed != nil {
		plan.resumedRound = p.resumed.Number
	}
	if len(nodes) == 0 {
		return plan, nil
	}

	for _, node := range nodes {
		if p.FullOutage {
			node.group = "every host"
		}
		plan.Nodes[node.ID] = node
	}
	groups := groupIDsOf(plan.nodes(gate.Order(s, idsOf(nodes))))
	plan.Waves = gate.Waves(s, groups, p.Parallel)
	if p.ControllersFirst {
		plan.ControllersFirst = true
		plan.Waves = gate.ControllersFirst(s, plan.Waves)
	}
	if err := p.refuseUnsafeGroups(ctx, plan, groups); err != nil {
		return nil, err
	}
	if err := p.Cluster.MayElect(ctx); err != nil {
		return nil, err
	}
	p.warnIfDegraded(s)
	if !p.forGood {
		p.warnOfRestarts(ctx, s, idsOf(nodes))
	}
	return plan, nil
}

// nodesToRestart checks the nodes' hosts, and leaves out the nodes that need no restart.
func (p planner) nodesToRestart(ctx context.Context, s *cluster.Snapshot, ids cluster.NodeIDs) ([]Node, error) {
	nodes, err := preflight{p.parts}.check(ctx, s, gate.Order(s, ids))
	if err != nil {
		return nil, err
	}
	nodes, err = p.Select.keepOldProcesses(ctx, p.Hosts, nodes)
	if err != nil {
		return nil, err
	}
	if p.Change.Survey != nil {
		if err := p.Change.Survey(ctx, s, nodes); err != nil {
			return nil, err
		}
	}
	return p.Change.keepNeeding(ctx, nodes)
}

func (c Change) keepNeeding(ctx context.Context, nodes []Node) ([]Node, error) {
	if c.Needed == nil {
		return nodes, nil
	}
	return keepGroups(nodes, func(node Node) (bool, error) { return c.Needed(ctx, node) })
}

// refuseUnsafeGroups asks the gate early about the stops for which waiting would be of no use.
func (p planner) refuseUnsafeGroups(ctx context.Context, plan *Plan, groups []cluster.NodeIDs) error {
	for _, group := range groups {
		// No later moment will be better for nodes that share a host than this healthy moment.
		sharesHost := len(group) > 1
		stopsAtOnce := !p.waitForHealthy && plan.Waves[0].Has(group[0])
		if !sharesHost && !stopsAtOnce {
			continue
		}
		if risks := gate.CanStop(plan.Snapshot, p.Policy, p.stopsForGate(group)...); len(risks) > 0 {
			refused := risks.Explain(fault.Refused, "cannot stop "+names(plan.nodes(group)))
			return plan.monitor.withCause(ctx, plan.Snapshot, refused)
		}
	}
	return nil
}

func (p planner) warnIfDegraded(s *cluster.Snapshot) {
	if !p.Policy.AllowDegraded {
		return
	}
	for _, risk := range gate.Check(s, p.Policy, gate.Baseline{}) {
		p.Events.Emit(op.Warnf("going on although the cluster is degraded: %s", risk.Reason))
	}
}

func (p planner) warnOfRestarts(ctx context.Context, s *cluster.Snapshot, ids cluster.NodeIDs) {
	warnf := func(format string, args ...any) { p.Events.Emit(op.Warnf(format, args...)) }

	for _, stale := range s.NodeIDs(func(n cluster.Node) bool { return n.Stale }).Without(ids...) {
		warnf("node %s is left out: it is down and holds no replica, but is still registered", stale)
	}
	if topics := uncleanElectionTopics(s, ids); len(topics) > 0 {
		warnf("unclean leader election is on for %s: another failure during the roll could lose records", words.Some(topics, 5))
	}
	if abrupt := s.NodeIDs(func(n cluster.Node) bool { return n.SkipsControlledShutdown && ids.Has(n.ID) }); len(abrupt) > 0 {
		warnf("%s is false on %s %s: a broker that stops without a controlled shutdown keeps its leaders until the controller "+
			"sees that it has gone, and clients wait that long; a roll with --set %[1]s=true spares clients that wait in later rolls",
			cluster.ControlledShutdownKey, words.Plural(len(abrupt), "broker"), abrupt)
	}
	if voters := s.Voters(); gate.QuorumPauses(s) && slices.ContainsFunc(voters, ids.Has) {
		warnf("the quorum has only %s, so metadata changes and failover will pause while a voter restarts", words.Count(len(voters), "voter"))
	}
	if p.Reboot != "" && s.Mode == cluster.ZooKeeper {
		warnf("ZooKeeper is not checked: if it runs on these hosts, make sure that its ensemble survives each reboot")
	}
	topics := slices.Sorted(maps.Keys(s.Topics))
	if throttle := describeThrottle(ctx, p.Cluster, s.NodeIDs(cluster.Node.Serving), topics); throttle != "" {
		warnf("a replication throttle may keep a restarted broker out of sync: %s; %s", throttle, throttleHint)
	}
}

// uncleanElectionTopics lists the topics on these brokers that allow an unclean leader election.
func uncleanElectionTopics(s *cluster.Snapshot, brokers cluster.NodeIDs) []string {
	var topics []string
	for _, p := range s.Partitions {
		if s.Topics[p.Topic].UncleanElection && slices.ContainsFunc(p.Replicas, brokers.Has) {
			topics = append(topics, p.Topic)
		}
	}
	return slices.Compact(topics)
}
