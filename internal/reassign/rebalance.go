package reassign

import (
	"cmp"
	"slices"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/words"
)

// FarOut is the fraction of its share by which a broker is off if that is worth an audit's warning.
const FarOut = 0.25

// Rebalance asks for brokers, or log directories, that are even.
type Rebalance struct {
	// Brokers limits the plan to moves among these brokers, unless it is empty.
	Brokers cluster.NodeIDs `json:"brokers,omitempty"`
	// Tolerance is how far a broker may be from its share, as a fraction of that share.
	Tolerance float64 `json:"tolerance"`
	// MaxBytes limits the bytes to copy, unless it is 0.
	MaxBytes    int64 `json:"max_bytes,omitempty"`
	LeadersOnly bool  `json:"leaders_only,omitempty"`
	// Disks evens the log directories inside each broker, and moves nothing between brokers.
	Disks bool `json:"disks,omitempty"`
}

// NewRebalance returns a Rebalance with the defaults.
func NewRebalance() *Rebalance {
	return &Rebalance{Tolerance: 0.1}
}

// rebalancer is a placer with the brokers and the partitions of one rebalance.
type rebalancer struct {
	*placer
	Rebalance
	// members are the brokers that give and take replicas.
	members    []*candidate
	placements []placement
	balance    Balance
	// lackedRoom holds the places that would have taken a replica if they had room.
	lackedRoom map[*holder]bool
	// hitMaxBytes says that a move was left out because of MaxBytes.
	hitMaxBytes bool
}

func newRebalancer(s *cluster.Snapshot, usage Usage, request Request) (*rebalancer, error) {
	r := &rebalancer{placer: newPlacer(s, usage, request), Rebalance: *request.Rebalance, lackedRoom: map[*holder]bool{}}
	// A registration that a removed broker has left behind holds nothing, and is no reason to refuse.
	brokers := s.NodeIDs(func(n cluster.Node) bool { return n.Broker && !n.Stale })
	if len(r.Brokers) > 0 {
		brokers = slices.Sorted(slices.Values(r.Brokers))
	}
	if err := checkBrokersReadable(s, usage, brokers); err != nil {
		return nil, err
	}
	partitions := partitionsWhere(s, func(p *cluster.Partition) bool {
		return request.CoversTopic(p.Topic) && slices.ContainsFunc(p.Replicas, brokers.Has)
	})
	err := cmp.Or(
		refuseRunningMoves("a reassignment", idsWhere(partitions, (*cluster.Partition).Moving)),
		refuseRunningMoves("a move between log directories", s.MovingBetweenLogDirs(brokers)),
		checkSizesKnown(usage, partitions),
	)
	if err != nil {
		return nil, err
	}
	r.chooseMembers(brokers)
	r.placements = r.begin(partitions)
	return r, nil
}

func checkSizesKnown(usage Usage, partitions []*cluster.Partition) error {
	unknown := idsWhere(partitions, func(p *cluster.Partition) bool {
		_, known := usage.Sizes[p.PartitionID]
		return !known
	})
	if len(unknown) == 0 {
		return nil
	}
	return fault.New(fault.Refused, "no broker has told the size of %s", words.Count(len(unknown), "partition")).
		WithDetails(namePartitions(unknown)).
		WithHint("if the topic is new, run this again; otherwise %s", HealthHint())
}

// chooseMembers leaves out the brokers that must receive nothing. They keep what they have.
func (r *rebalancer) chooseMembers(brokers cluster.NodeIDs) {
	for _, id := range brokers {
		broker := r.byID[id]
		switch {
		case broker == nil:
			r.balance.notef("broker %s is left out, because it is cordoned", id)
		case broker.demoted && !r.Disks:
			r.balance.notef("broker %s is left out, because it looks demoted: it is last in its lists; to include it, name the brokers with --brokers", id)
		default:
			r.members = append(r.members, broker)
		}
	}
}

// affords reports whether a copy would stay within MaxBytes.
func (r *rebalancer) affords(size int64) bool {
	if r.MaxBytes > 0 && r.copied+size > r.MaxBytes {
		r.hitMaxBytes = true
		return false
	}
	return true
}

// isMovable is false for a partition with a replica out of sync. Kafka would not end its move, nor elect that replica.
func (r *rebalancer) isMovable(p *placement) bool {
	return r.s.CountInSync(p.Partition) == len(p.Replicas)
}

// planRebalance mends racks, and evens bytes, replica counts and leaders over the brokers, in that order.
func planRebalance(s *cluster.Snapshot, usage Usage, request Request) ([]Assignment, Remarks, error) {
	r, err := newRebalancer(s, usage, request)
	if err != nil {
		return nil, Remarks{}, err
	}
	r.noteUnmovable()
	if !r.LeadersOnly {
		if err := r.checkRacksKnown(); err != nil {
			return nil, Remarks{}, err
		}
		r.evenBrokers()
	}
	r.evenLeaders()
	r.noteMaxBytes()
	r.noteAbsentLeaders()
	return r.changes(r.placements), Remarks{Balance: &r.balance}, nil
}

// checkRacksKnown refuses a mix of brokers with and without a rack, as Kafka's own tool does.
func (r *rebalancer) checkRacksKnown() error {
	var without cluster.NodeIDs
	for _, broker := range r.members {
		if r.rackOf[broker.ID] == "" {
			without = append(without, broker.ID)
		}
	}
	if len(without) == 0 || len(without) == len(r.members) {
		return nil
	}
	return fault.New(fault.Refused, "some brokers have a rack, and these brokers have no rack: %s", without).
		WithHint("set their broker.rack, or give --disable-rack-aware")
}

// betweenBrokers moves a balancer's items from broker to broker.
type betweenBrokers struct {
	*rebalancer
	brokerOf map[*holder]*candidate
	holderOf map[cluster.NodeID]*holder
}

func (r *rebalancer) evenBrokers() {
	moves := betweenBrokers{rebalancer: r, brokerOf: map[*holder]*candidate{}, holderOf: map[cluster.NodeID]*holder{}}
	b := &balancer{mover: moves}
	shares := r.sharesByRack()
	for _, broker := range r.members {
		share := shares[r.rackOf[broker.ID]]
		h := b.addHolder("broker "+broker.ID.String(), bytesBand(share.bytes, r.Tolerance), countBand(share.replicas, r.Tolerance))
		moves.brokerOf[h] = broker
		moves.holderOf[broker.ID] = h
	}
	topic := int32(0)
	for i := range r.placements {
		p := &r.placements[i]
		if i > 0 && p.Topic != r.placements[i-1].Topic {
			topic++
		}
		isMovable := r.isMovable(p)
		for _, id := range p.replicas {
			if h := moves.holderOf[id]; h != nil {
				h.hold(item{size: p.size, placement: int32(i), topic: topic}, isMovable)
			}
		}
	}
	b.sortItems()

	r.balance.LowerBound = b.lowerBound()
	wereFarOut := slices.DeleteFunc(b.uneven(), func(h *holder) bool { return !h.isFarOut() })
	moves.mendRacks(b)
	b.even()
	for _, h := range wereFarOut {
		if !h.isFarOut() {
			r.balance.Evened = append(r.balance.Evened, moves.brokerOf[h].ID)
		}
	}
	r.noteRackShares(shares)
	r.noteUneven(b)
}

func (m betweenBrokers) allows(it item, from, to *holder) bool {
	p := &m.placements[it.placement]
	target := m.brokerOf[to]
	if !m.canReplace(p, m.brokerOf[from].ID, target) {
		if !target.dirs.haveRoom(it.size) {
			m.lackedRoom[to] = true
		}
		return false
	}
	return p.Replicas.Has(target.ID) || m.affords(it.size)
}

func (m betweenBrokers) move(it item, from, to *holder) {
	m.replace(&m.placements[it.placement], m.brokerOf[from].ID, m.brokerOf[to])
}
