package sim

import (
	"context"
	"errors"
	"slices"
	"time"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
)

const (
	// fetchTimeout is how long a silent voter still looks caught up.
	fetchTimeout   = 2 * time.Second
	partitionBytes = 1 << 40
)

var errNoController = errors.New("no controller answers")

// Observe takes a snapshot of what the cluster believes, which may trail the truth.
func (c *Cluster) Observe(ctx context.Context, query cluster.Query) (*cluster.Snapshot, error) {
	if err := c.beginCall(ctx, Call{Op: Observe, Node: cluster.NoNode, ForStop: query.ForStop}); err != nil {
		return nil, err
	}
	unlock := c.lock()
	s := c.snapshot(query)
	view := c.view
	reachable := c.anyBrokerAnswers(nil)
	if reachable && !view.TimesOut {
		c.rememberSnapshot()
		if query.ForStop {
			c.rememberDegradations()
		}
	}
	unlock()

	var err error
	if view.TimesOut {
		view.Delay = c.timing.Timeout
	}
	if view.TimesOut || !reachable {
		s = nil
		err = noBrokerAnswers()
	}
	if view.Delay > 0 && await.Sleep(ctx, view.Delay) != nil {
		return nil, ctx.Err()
	}
	return s, err
}

func (c *Cluster) anyBrokerAnswers(except *node) bool {
	return slices.ContainsFunc(c.nodes, func(n *node) bool { return n != except && n.broker && n.answers() })
}

func (c *Cluster) snapshot(query cluster.Query) *cluster.Snapshot {
	s := &cluster.Snapshot{
		Taken: c.now.Round(0), ClusterID: "sim", Mode: c.mode, Gaps: slices.Clone(c.view.Gaps),
		Controller: cluster.NoNode, ControlLost: errNoController.Error(), Topics: map[string]cluster.Topic{},
		Nodes: make([]cluster.Node, 0, len(c.nodes)), Partitions: make([]cluster.Partition, 0, len(c.partitions)),
	}
	if c.controller != nil {
		s.Controller = c.controller.id
		s.ControlLost = ""
	}
	for _, n := range c.nodes {
		// Nothing remembers a dead broker that has no replicas.
		if n.listed || n.voter || len(n.hosted) > 0 || query.Expect.Has(n.id) {
			s.Nodes = append(s.Nodes, c.describeNode(n, query))
		}
	}
	if c.isDynamic {
		c.describeDynamicQuorum(s)
	}
	if c.migration != nil {
		c.describeMigration(s, query)
	}
	for _, p := range c.partitions {
		if p.id.Topic == c.view.Hidden {
			continue
		}
		if p.id.Index == 0 {
			s.Topics[p.id.Topic] = cluster.Topic{ID: p.topicID, UncleanElection: p.topic.UncleanElection}
		}
		s.Partitions = append(s.Partitions, c.describePartition(p, query))
	}
	if c.view.Hidden != "" {
		s.Gaps = append(s.Gaps, cluster.Gap{Reason: "two brokers disagree about which partitions exist"})
	}
	return s
}

func (c *Cluster) describeNode(n *node, query cluster.Query) cluster.Node {
	seen := cluster.Node{
		ID: n.id, Host: n.host, Rack: n.rack, Broker: n.broker, Voter: n.voter,
		// A new process opens its port to clients only once the session of the previous process has ended.
		Listed: n.listed, Answers: n.listed && n.answers() && n.sessionEnds.IsZero() && !query.Avoid.Has(n.id),
	}
	if seen.Listed && !seen.Answers {
		seen.NoAnswerReason = "connection refused"
	}
	if seen.Answers {
		seen.LogDirs = n.describeLogDirs()
		seen.SkipsControlledShutdown = n.loaded.Properties[cluster.ControlledShutdownKey] == "false"
	}
	if seen.Answers && len(n.paths) > 1 && (query.ReplicaDirs || query.ForStop) {
		seen.Stored = new(c.describeDisk(n))
	}
	if seen.Answers && len(n.inFailedLogDir) > 0 {
		seen.LogDirs[0].Error = "KAFKA_STORAGE_ERROR"
	}
	if n.voter && c.controller != nil {
		lag := c.now.Sub(n.fetchedAt)
		seen.Lag = cluster.VoterLag{Seen: true, Time: lag, Records: int64(2 * lag.Seconds())}
		seen.Following = n.votes() || !query.ForStop && lag < fetchTimeout
	}
	return seen
}

func (c *Cluster) describePartition(p *partition, query cluster.Query) cluster.Partition {
	seen := cluster.Partition{
		PartitionID: p.id, Leader: p.leader, MinISR: p.topic.MinISR, MinISRCap: cluster.NotCapped,
		Replicas: slices.Clone(p.replicas), ISR: slices.Clone(p.isr), Adding: slices.Clone(p.adding),
		Removing: slices.Clone(p.removing),
	}
	if old := p.stale; c.now.Before(old.until) {
		// The controller's list of moves is current, and counts only for replicas that the broker shows.
		absent := func(id cluster.NodeID) bool { return !old.replicas.Has(id) }
		seen.Replicas = slices.Clone(old.replicas)
		seen.ISR = slices.Clone(old.isr)
		seen.Leader = old.leader
		seen.Adding = slices.DeleteFunc(seen.Adding, absent)
		seen.Removing = slices.DeleteFunc(seen.Removing, absent)
		if query.ForStop {
			// The second broker is up to date.
			seen.ISR = slices.DeleteFunc(seen.ISR, func(id cluster.NodeID) bool { return !p.isr.Has(id) })
		}
	}
	for _, id := range seen.Replicas {
		if n := c.byID[id]; !n.listed || n.inFailedLogDir[p] {
			seen.Offline = append(seen.Offline, id)
		}
	}
	return seen
}

// Sizes gives the bytes that a broker holds of each partition.
func (c *Cluster) Sizes(ctx context.Context, id cluster.NodeID, partitions []cluster.PartitionID) (cluster.Sizes, error) {
	if err := c.beginCall(ctx, Call{Op: Sizes, Node: id}); err != nil {
		return nil, err
	}
	defer c.lock()()
	n := c.byID[id]
	if !n.answers() || !n.sessionEnds.IsZero() {
		return nil, fault.New(fault.Unreachable, "broker %s does not answer", id)
	}
	sizes := cluster.Sizes{}
	for _, id := range partitions {
		if p := c.partition(id); p != nil {
			sizes[id] = c.stored(n, p)
		}
	}
	return sizes, nil
}

// Presence reports on one node. A dedicated controller is seen only through the quorum's leader.
func (c *Cluster) Presence(ctx context.Context, asked cluster.Node) (cluster.Presence, error) {
	if err := c.beginCall(ctx, Call{Op: Presence, Node: asked.ID}); err != nil {
		return cluster.Presence{}, err
	}
	defer c.lock()()
	switch n := c.byID[asked.ID]; {
	case !c.anyBrokerAnswers(n):
		return cluster.Presence{Answers: n.broker && n.answers()}, fault.New(fault.Unreachable, "no other broker answers")
	case n.broker:
		return cluster.Presence{Answers: n.answers(), Listed: n.listed}, nil
	case c.controller == nil:
		return cluster.Presence{}, errNoController
	default:
		return cluster.Presence{Answers: n.observes() || c.now.Sub(n.fetchedAt) < fetchTimeout}, nil
	}
}

// ElectPreferred gives each partition to its first replica, if that is in the ISR. Like Kafka, it
// trusts the ISR and the broker list, and so may choose a broker that has just died.
func (c *Cluster) ElectPreferred(ctx context.Context, partitions []cluster.PartitionID) error {
	if err := c.beginCall(ctx, Call{Op: Elect, Node: cluster.NoNode}); err != nil {
		return err
	}
	defer c.lock()()
	if c.controller == nil {
		return errNoController
	}
	c.record(Elect, cluster.NoNode)
	for _, id := range partitions {
		p := c.partition(id)
		if p == nil {
			continue
		}
		preferred := c.byID[p.replicas[0]]
		if p.isr.Has(preferred.id) && preferred.listed && !preferred.inFailedLogDir[p] {
			c.checkElection(p, preferred.id)
			p.leader = preferred.id
		}
	}
	return nil
}

// MayElect allows elections, unless a Hook denies them.
func (c *Cluster) MayElect(ctx context.Context) error {
	return c.beginCall(ctx, Call{Op: MayElect, Node: cluster.NoNode})
}
