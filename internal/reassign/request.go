package reassign

import (
	"cmp"
	"slices"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
)

// Request is what to plan.
type Request struct {
	From cluster.NodeIDs
	// To is empty to spread the replicas over the remaining brokers. If To is as long as From, the two lists form pairs.
	To cluster.NodeIDs
	// Topics limits the plan, unless it is empty.
	Topics      cluster.TopicFilter
	IgnoreRacks bool
	DemoteOnly  bool
	Purpose
	// MaxDiskUse is the fraction of a volume beyond which nothing is copied to it. Zero is the default of the purpose.
	MaxDiskUse float64
}

// Purpose says what a plan is for. At most one field is set. With none, the plan takes the brokers in From out.
type Purpose struct {
	Rebalance *Rebalance `json:"rebalance,omitempty"`
	// Replicas is the replica count that the topics are to have.
	Replicas  int           `json:"replicas,omitempty"`
	EmptyDisk *BrokerLogDir `json:"empty_disk,omitempty"`
}

// TakesBrokersOut reports whether the plan is a replacement or a drain. Only such a plan has a file for phase one.
func (p Purpose) TakesBrokersOut() bool { return p == Purpose{} }

// maxDiskUse returns a limit that was given, or else the default. A sick broker has to be emptied even onto disks that are nearly full.
func (p Purpose) maxDiskUse(given float64) float64 {
	if p.TakesBrokersOut() {
		return cmp.Or(given, 1)
	}
	return cmp.Or(given, 0.9)
}

// planner decides where partitions are to be. It returns only the partitions that change.
type planner func(*cluster.Snapshot, Usage, Request) ([]Assignment, Remarks, error)

// planner returns nil for a plan that takes brokers out, which has two phases.
func (p Purpose) planner() planner {
	switch {
	case p.Rebalance != nil && p.Rebalance.Disks:
		return planDisks
	case p.Rebalance != nil:
		return planRebalance
	case p.Replicas != 0:
		return planReplicas
	case p.EmptyDisk != nil:
		return planEmptyDisk
	default:
		return nil
	}
}

// Origin returns the request as a plan's files keep it, without a version and a cluster id.
func (r Request) Origin() Origin {
	return Origin{From: r.From, To: r.To, Topics: r.Topics.Patterns(), DemoteOnly: r.DemoteOnly, Purpose: r.Purpose, MaxDiskUse: r.MaxDiskUse}
}

// Request returns the request that a plan was made for.
func (o Origin) Request() (Request, error) {
	topics, err := cluster.NewTopicFilter(o.Topics...)
	return Request{From: o.From, To: o.To, Topics: topics, DemoteOnly: o.DemoteOnly, Purpose: o.Purpose, MaxDiskUse: o.MaxDiskUse}, err
}

// Covers reports whether a partition has a replica on what the request empties: the old brokers, or a log directory.
func (r Request) Covers(s *cluster.Snapshot, p *cluster.Partition) bool {
	if r.EmptyDisk != nil {
		return r.EmptyDisk.holds(s, p)
	}
	return slices.ContainsFunc(p.Replicas, r.From.Has) && r.CoversTopic(p.Topic)
}

// CoversTopic reports whether the request's topic filter lets a topic through.
func (r Request) CoversTopic(topic string) bool { return r.Topics.Empty() || r.Topics.Matches(topic) }

// namedBrokers lists the brokers that the operator gave by their ids.
func (r Request) namedBrokers() cluster.NodeIDs {
	switch {
	case r.Rebalance != nil:
		return r.Rebalance.Brokers
	case r.EmptyDisk != nil:
		return cluster.NodeIDs{r.EmptyDisk.Broker}
	default:
		return slices.Concat(r.From, r.To)
	}
}

func (r Request) check(s *cluster.Snapshot) error {
	for _, id := range r.namedBrokers() {
		node, known := s.Node(id)
		switch {
		case !known:
			// Kafka forgets a broker that is down and holds nothing, so the id may be right.
			start := cluster.StartCommand(cluster.NodeRef{ID: id})
			return fault.New(fault.Usage, "the cluster has no broker %s", id).
				WithHint("its brokers are %s; if broker %s is down, start it with: %s", s.NodeIDs(isBroker), id, start)
		case !node.Broker:
			return fault.New(fault.Usage, "%s is not a broker", node).WithHint("the brokers are %s", s.NodeIDs(isBroker))
		case r.From.Has(id) && r.To.Has(id):
			return fault.New(fault.Usage, "broker %s is in both --from and --to", id).WithHint("take it out of --from or out of --to")
		case r.To.Has(id) && !node.Serving():
			return fault.New(fault.Refused, notRunning, id).WithHint("%s", StartHint(s, cluster.NodeIDs{id}))
		case r.To.Has(id) && isCordoned(node):
			return fault.New(fault.Refused, cordoned, id).WithHint("%s", cordonHint(id))
		}
	}
	return nil
}
