package roll

import (
	"context"
	"maps"
	"slices"
	"sync"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/gate"
	"kafkaops/internal/host"
	"kafkaops/internal/operation"
	"kafkaops/internal/words"
)

// Plan is a roll that has passed its preflight.
type Plan struct {
	// Snapshot is what the plan was made from. Nothing is stopped on its word.
	Snapshot *cluster.Snapshot
	// Waves lists the nodes that stop together, in order.
	Waves []cluster.NodeIDs
	Nodes map[cluster.NodeID]Node
}

// Plan chooses the nodes and their order, and checks the cluster and every host. With patient,
// it waits for an unhealthy cluster to recover; without, it refuses one.
func (r *Roller) Plan(ctx context.Context, patient bool) (*Plan, error) {
	plan, err := r.plan(ctx, patient)
	return plan, operation.Classify(err, r.changed.Load())
}

func (r *Roller) plan(ctx context.Context, patient bool) (*Plan, error) {
	s, err := r.survey(ctx, patient)
	if err != nil {
		return nil, err
	}
	ids, err := r.Select.resolve(s)
	if err != nil {
		return nil, err
	}
	// Asked again, since a broker that was down at first may hold partitions that no stop can spare.
	if risks := gate.Blockers(s, r.Policy, ids); len(risks) > 0 {
		return nil, refusal(risks, "cannot roll")
	}
	nodes, err := r.locate(s, gate.Order(s, ids))
	if err != nil {
		return nil, err
	}
	if err := eachNode(nodes, func(node Node) error { return r.preflight(ctx, node) }); err != nil {
		return nil, err
	}
	if nodes, err = r.needing(ctx, nodes); err != nil {
		return nil, err
	}

	plan := &Plan{Snapshot: s, Nodes: map[cluster.NodeID]Node{}}
	for _, node := range nodes {
		plan.Nodes[node.ID] = node
		plan.Waves = append(plan.Waves, cluster.NodeIDs{node.ID})
	}
	if len(nodes) == 0 {
		return plan, nil
	}
	if risks := gate.CanStop(s, r.Policy, plan.Waves[0]...); len(risks) > 0 && !patient {
		return nil, risks.Explain(fault.Refused, "cannot stop "+names(plan.nodes(plan.Waves[0])))
	}
	if err := r.Cluster.MayElect(ctx); err != nil {
		return nil, err
	}
	r.warn(s, idsOf(nodes))
	return plan, nil
}

// survey returns a snapshot of a cluster that is fit to roll.
func (r *Roller) survey(ctx context.Context, patient bool) (*cluster.Snapshot, error) {
	r.watch = Watch{Cluster: r.Cluster, Events: r.Events, Policy: r.Policy, Expect: slices.Collect(maps.Keys(r.Inventory.Nodes))}
	s, err := r.Cluster.Observe(ctx, cluster.Query{Expect: r.watch.Expect})
	if err != nil {
		return nil, err
	}
	if s.ControlLost != "" {
		return nil, fault.New(fault.Refused, "cannot roll: %s", s.ControlLost).
			WithHint("a broker that stops now cannot hand over its partitions; repair that first")
	}
	// Even a node with no replicas must not vanish unnoticed from here on.
	r.watch.Expect = s.AllNodes()
	if r.Policy.AllowDegraded {
		r.watch.Baseline = gate.NewBaseline(s)
	}

	ids, selectErr := r.Select.resolve(s)
	if selectErr != nil && len(s.Gaps) == 0 {
		return nil, selectErr
	}
	if risks := gate.Blockers(s, r.Policy, ids); len(risks) > 0 {
		return nil, refusal(risks, "cannot roll")
	}
	if err := CheckKnown(s, r.Policy.AcceptLastCopy); err != nil {
		return nil, err
	}
	risks := gate.Check(s, r.Policy, r.watch.Baseline)
	switch {
	case len(risks) == 0:
		return s, nil
	case !patient:
		return nil, risks.Explain(fault.Refused, "the cluster is not healthy")
	}
	r.Events.Emit(operation.Warnf("the cluster is not healthy: %s", risks))
	return r.watch.Healthy(ctx, r.Checks)
}

// locate finds each node's host and commands.
func (r *Roller) locate(s *cluster.Snapshot, ids cluster.NodeIDs) ([]Node, error) {
	var nodes []Node
	var sites []host.Node
	for _, id := range ids {
		seen, _ := s.Node(id)
		site, err := r.Inventory.Resolve(id, seen.Host, !seen.Broker)
		if err != nil {
			return nil, err
		}
		nodes, sites = append(nodes, Node{Node: seen, Site: site}), append(sites, site)
	}
	// A node that is left out must not be stopped by another's command either.
	for _, other := range s.Nodes {
		site, err := r.Inventory.Resolve(other.ID, other.Host, !other.Broker)
		if err != nil || ids.Has(other.ID) || !other.Up() {
			continue
		}
		for _, rolled := range sites {
			// Run here, a command without {id} or {host} is the operator's word that it stops this one node.
			if err := host.CheckDistinct([]host.Node{rolled, site}); err != nil && rolled.Target.Executor != host.Local {
				return nil, err
			}
		}
	}
	return nodes, host.CheckDistinct(sites)
}

// preflight finds now what would otherwise fail with a node down.
func (r *Roller) preflight(ctx context.Context, node Node) error {
	service := node.Site.Service
	lines := slices.DeleteFunc([]string{service.Stop, service.Start, service.Status}, func(line string) bool { return line == "" })
	if err := r.Hosts.Check(ctx, node.Site.Target, lines...); err != nil {
		return node.wrap(err)
	}
	if service.Status == "" {
		if ids, _ := r.processes(ctx, node); len(ids) == 0 && node.Up() {
			r.Events.Emit(operation.Warnf("%s: there is no status command and its process is not visible, so only the cluster will show that it has stopped; give --status-command", node))
		}
		return nil
	}
	result, err := r.run(ctx, node, host.Command{Line: service.Status}, quickCommand)
	if err != nil {
		return node.wrap(err)
	}
	if result.Status != 0 && node.Up() {
		return fault.New(fault.Refused, "%s is up, but %q on %s exits with %d", node, service.Status, node.Where(), result.Status).
			WithDetails(lastLines(result)...).
			WithHint("the service commands or the host are wrong for this node; the status command must exit 0 while Kafka runs")
	}
	return nil
}

func (r *Roller) needing(ctx context.Context, nodes []Node) ([]Node, error) {
	if r.Change.Needed == nil {
		return nodes, nil
	}
	var mu sync.Mutex
	needed := map[cluster.NodeID]bool{}
	err := eachNode(nodes, func(node Node) error {
		is, err := r.Change.Needed(ctx, node)
		mu.Lock()
		defer mu.Unlock()
		needed[node.ID] = is
		return err
	})
	return slices.DeleteFunc(nodes, func(node Node) bool { return !needed[node.ID] }), err
}

func (r *Roller) warn(s *cluster.Snapshot, ids cluster.NodeIDs) {
	var unclean []string
	for _, id := range s.PartitionIDs(func(p *cluster.Partition) bool {
		return s.Topics[p.Topic].UncleanElection && slices.ContainsFunc(p.Replicas, ids.Has)
	}) {
		unclean = append(unclean, id.Topic)
	}
	if unclean = slices.Compact(unclean); len(unclean) > 0 {
		r.Events.Emit(operation.Warnf("unclean leader election is on for %s: another failure during the roll could lose records", words.Some(unclean, 5)))
	}
	if voters := s.Voters(); gate.QuorumPauses(s) && slices.ContainsFunc(voters, ids.Has) {
		r.Events.Emit(operation.Warnf("the quorum has only %s, so metadata changes and failover will pause while one restarts", words.Count(len(voters), "voter")))
	}
	if r.Policy.AllowDegraded {
		for _, risk := range gate.Check(s, r.Policy, gate.Baseline{}) {
			r.Events.Emit(operation.Warnf("going on although the cluster is degraded: %s", risk.Reason))
		}
	}
}

func (p *Plan) nodes(ids cluster.NodeIDs) []Node {
	nodes := make([]Node, len(ids))
	for i, id := range ids {
		nodes[i] = p.Nodes[id]
	}
	return nodes
}
