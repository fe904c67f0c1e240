package roll

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/gate"
	"kafkaops/internal/op"
	"kafkaops/internal/op/watch"
	"kafkaops/internal/words"
)

// monitor watches the cluster's health for one round, and explains a cluster that stays unhealthy.
type monitor struct {
	*parts
	watch watch.Watch
	// allowedDown were down when a roll under AllowDegraded began.
	allowedDown cluster.NodeIDs
}

// newMonitor returns a monitor that counts each expected node as down if the cluster does not show it.
func newMonitor(p *parts, expect cluster.NodeIDs) *monitor {
	return &monitor{parts: p, watch: watch.Watch{Cluster: p.Cluster, Events: p.Events, Policy: p.Policy, Expect: expect.Without(p.NotExpected...)}}
}

// configuredNodes lists the nodes of the config file.
func (e Env) configuredNodes() cluster.NodeIDs { return slices.Collect(maps.Keys(e.Inventory.Nodes)) }

// beginMonitoring takes the first snapshot, which says which nodes there are, and what was broken before the roll.
func beginMonitoring(ctx context.Context, p *parts, alsoExpect cluster.NodeIDs) (*monitor, *cluster.Snapshot, error) {
	s, err := observeFirst(ctx, p, append(p.configuredNodes(), alsoExpect...).Without(p.NotExpected...))
	if err != nil {
		return nil, nil, err
	}
	if s.ControlLost != "" {
		return nil, nil, fault.New(fault.Refused, "cannot roll: %s", s.ControlLost).
			WithCommand("a broker that stops now cannot hand over its partitions; see what is down with", healthCommand)
	}
	// Even a node with no replicas must not vanish unnoticed from here on.
	m := newMonitor(p, s.NodeIDs(func(n cluster.Node) bool { return !n.Stale }))
	if p.Policy.AllowDegraded {
		m.watch.Baseline = gate.NewBaseline(s)
		m.allowedDown = s.NodeIDs(func(n cluster.Node) bool { return !n.Up() })
	}
	return m, s, nil
}

// observeFirst takes a second snapshot if an expected node turns out to be a new controller.
func observeFirst(ctx context.Context, p *parts, expect cluster.NodeIDs) (*cluster.Snapshot, error) {
	s, err := p.Cluster.Observe(ctx, cluster.Query{Expect: expect, ReplicaDirs: true})
	if err != nil {
		return nil, err
	}
	controllers := p.migration.newControllers(ctx, s)
	if len(controllers) == 0 {
		return s, nil
	}
	for _, id := range controllers {
		p.Events.Emit(op.Warnf("node %s is left out: it is a KRaft controller that no broker knows", id))
	}
	return p.Cluster.Observe(ctx, cluster.Query{Expect: expect.Without(controllers...), ReplicaDirs: true})
}

// waitForHealthy waits for the healthy checks. If they never come, its error names the cause that the cluster shows.
func (m *monitor) waitForHealthy(ctx context.Context, checks watch.Checks) (*cluster.Snapshot, error) {
	s, err := m.watch.Healthy(ctx, checks)
	if errors.Is(err, await.ErrStalled) {
		return s, m.withCause(ctx, s, fault.Of(err))
	}
	return s, err
}

// droppedNodes lists the nodes that the cluster has dropped. It leaves out a stale registration that holds nothing.
func droppedNodes(s *cluster.Snapshot) cluster.NodeIDs {
	return s.NodeIDs(func(node cluster.Node) bool {
		switch {
		case node.Stale && s.HoldsNothing(node.ID):
			return false
		case node.Broker:
			return !node.Listed && !node.LacksListener
		default:
			return !node.Following && !node.QuorumUnseen && s.ControlLost == ""
		}
	})
}

// stoppedNodes lists the nodes that are down although they should be up, and whose hosts do not show that they are starting.
func (m *monitor) stoppedNodes(ctx context.Context, s *cluster.Snapshot) cluster.NodeIDs {
	return filter(droppedNodes(s).Without(m.allowedDown...), func(id cluster.NodeID) bool {
		seen, _ := s.Node(id)
		node, err := resolve(m.Inventory, s.ClusterID, seen)
		return err != nil || m.service.stateSince(ctx, node, preStopState{}) != running
	})
}

// refuseStoppedNodes refuses a cluster that cannot become healthy until somebody starts a node.
func (m *monitor) refuseStoppedNodes(ctx context.Context, s *cluster.Snapshot) error {
	stopped := m.stoppedNodes(ctx, s)
	if len(stopped) == 0 || ctx.Err() != nil {
		return ctx.Err()
	}
	first, _ := s.Node(stopped[0])
	refused := fault.New(fault.Refused, "cannot roll: %s, and nothing shows that it is starting", m.describeDown(s, first.ID))
	for _, id := range stopped[1:] {
		refused = refused.WithDetails(m.describeDown(s, id))
	}
	held := s.PartitionIDs(func(p *cluster.Partition) bool { return p.Replicas.Has(first.ID) })
	if len(held) > 0 {
		refused = refused.WithDetailf("%s holds a replica of %s", first, words.Count(len(held), "partition"))
	}
	return refused.WithHint("%s", m.startOrExcludeHint(s, stopped))
}

// describeDown names a node that is down with its host and rack, as far as they are known.
func (m *monitor) describeDown(s *cluster.Snapshot, id cluster.NodeID) string {
	seen, _ := s.Node(id)
	where := "host not known"
	if node, err := resolve(m.Inventory, s.ClusterID, seen); err == nil {
		where = node.Where()
	}
	if seen.Rack != "" {
		where += ", rack " + seen.Rack
	}
	return fmt.Sprintf("%s is down (%s)", seen, where)
}

func (m *monitor) startOrExcludeHint(s *cluster.Snapshot, stopped cluster.NodeIDs) fault.Hint {
	start := startAllHint(m.Inventory, s, stopped)
	if !m.MayExclude {
		return start
	}
	return fault.Hintf("%s; to roll the other nodes meanwhile, add --exclude %s --allow-degraded", start, stopped)
}

// withCause completes a refusal of an unhealthy cluster with the cause that s shows, and with a command that helps. s may be nil.
func (m *monitor) withCause(ctx context.Context, s *cluster.Snapshot, refused *fault.Error) *fault.Error {
	if refused.Hint != "" {
		return refused
	}
	if s != nil && len(gate.Unreliable(s)) == 0 {
		if stopped := m.stoppedNodes(ctx, s); len(stopped) > 0 {
			return refused.WithHint("%s", m.startOrExcludeHint(s, stopped))
		}
		for _, node := range s.Nodes {
			if cause, hint := m.causeOfLag(ctx, s, node); cause != "" {
				return refused.WithDetails(cause).WithHint("%s", hint)
			}
		}
	}
	return refused.WithCommand("see what is wrong with", healthCommand)
}

// causeOfLag says what keeps a serving broker out of its ISRs. The cause is empty if the cluster shows none.
func (m *monitor) causeOfLag(ctx context.Context, s *cluster.Snapshot, node cluster.Node) (cause string, hint fault.Hint) {
	lagging := laggingPartitions(s, node.ID)
	if !node.Serving() || len(lagging) == 0 {
		return "", fault.Hint{}
	}
	if offline := node.OfflineDirs(); len(offline) > 0 {
		restart := fault.Command{"kafka-roll", "--broker-ids", node.ID.String(), "--allow-degraded"}
		cause = fmt.Sprintf("%s has an offline log directory: %s", node, strings.Join(offline, ", "))
		return cause, fault.Hintf("repair the disk of %s, and restart it with: %s", node, restart)
	}

	var topics []string
	leaders := map[cluster.NodeID]bool{}
	leaderless := 0
	for _, id := range lagging {
		topics = append(topics, id.Topic)
		if p := s.Partition(id); s.InSync(p, p.Leader) {
			leaders[p.Leader] = true
		} else {
			leaderless++
		}
	}
	if leaderless > 0 {
		cause = fmt.Sprintf("%s cannot replicate %s without a working leader", node, words.Count(leaderless, "partition"))
		return cause, fault.Hintf("see which broker is missing with: %s", healthCommand)
	}
	brokers := append(cluster.NodeIDs{node.ID}, slices.Sorted(maps.Keys(leaders))...)
	if throttle := describeThrottle(ctx, m.Cluster, brokers, slices.Compact(topics)); throttle != "" {
		return fmt.Sprintf("a replication throttle holds %s back: %s", node, throttle), throttleHint
	}
	return "", fault.Hint{}
}
