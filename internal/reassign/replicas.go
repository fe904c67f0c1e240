package reassign

import (
	"cmp"
	"slices"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/words"
)

// planReplicas gives each partition of the requested topics the requested number of replicas.
func planReplicas(s *cluster.Snapshot, usage Usage, request Request) ([]Assignment, Remarks, error) {
	count := request.Replicas
	partitions := partitionsWhere(s, func(p *cluster.Partition) bool {
		return request.CoversTopic(p.Topic) && (len(p.Replicas) != count || p.Moving())
	})
	if err := checkReplicaCount(s, partitions, count); err != nil {
		return nil, Remarks{}, err
	}
	pl := newPlacer(s, usage, request)
	placements := pl.begin(partitions)
	for _, i := range largestFirst(placements) {
		p := &placements[i]
		for len(p.replicas) > count {
			pl.drop(p, pl.leastNeeded(p))
		}
		for len(p.replicas) < count {
			broker := pl.best(p)
			if broker == nil {
				return nil, Remarks{}, fault.New(fault.Refused, "%s cannot have %d replicas: no other broker can take one", p.PartitionID, count).
					WithHint("%s", pl.moreBrokersHint(p.Partition))
			}
			pl.add(p, broker)
		}
	}
	return pl.changes(placements), Remarks{}, nil
}

func checkReplicaCount(s *cluster.Snapshot, partitions []*cluster.Partition, count int) error {
	if brokers := s.NodeIDs(isBroker); count > len(brokers) {
		return fault.New(fault.Refused, "a partition cannot have %d replicas on %s", count, words.Count(len(brokers), "broker")).
			WithHint("add a broker to the cluster, or ask for fewer replicas")
	}
	if err := refuseRunningMoves("a reassignment", idsWhere(partitions, (*cluster.Partition).Moving)); err != nil {
		return err
	}
	for _, p := range partitions {
		if count < min(len(p.Replicas), p.MinISR) {
			return fault.New(fault.Refused, "%s has a min ISR of %d, so it cannot go down to %s", p.Topic, p.MinISR, words.Count(count, "replica")).
				WithDetails("before Kafka 3.7, writes with acks=all would fail; from 3.7 on, Kafka would lower the min ISR without a warning").
				WithHint("lower min.insync.replicas first, or ask for more replicas")
		}
	}
	if leaderless := idsWhere(partitions, func(p *cluster.Partition) bool { return Leaderless(s, p) }); len(leaderless) > 0 {
		return fault.New(fault.Refused, "there is no live in-sync copy of %s", words.Count(len(leaderless), "partition")).
			WithDetails(namePartitions(leaderless)).
			WithHint("%s", StartReplicasHint(s, leaderless))
	}
	return nil
}

// leastNeeded returns the replica to drop. In this order, it keeps the leader, replicas that are in sync, the only
// replica in a rack, the preferred leader, brokers that may take replicas, and the brokers with the least load.
func (pl *placer) leastNeeded(p *placement) cluster.NodeID {
	rank := func(id cluster.NodeID) int {
		isAloneInRack := pl.rackOf[id] != "" && pl.countInRackOf(id, p.replicas) == 1
		broker := pl.byID[id]
		return rankOf(id == p.Leader, pl.s.InSync(p.Partition, id), isAloneInRack, id == p.Preferred(), broker != nil && !broker.demoted)
	}
	load := func(id cluster.NodeID) int64 {
		if broker := pl.byID[id]; broker != nil {
			return broker.load
		}
		return 0
	}
	return slices.MinFunc(p.replicas, func(a, b cluster.NodeID) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(load(b), load(a)))
	})
}

// AddedInMidMove lists the partitions that have the wrong number of replicas, and may have been added while the plan ran.
// Kafka gives a new partition as many replicas as partition 0 has at that moment, and in mid-move those are its old and its new replicas.
func (p Plan) AddedInMidMove(s *cluster.Snapshot) []cluster.PartitionID {
	findOriginal := p.Rollback.finder()
	var ids []cluster.PartitionID
	for _, first := range p.Move.Assignments {
		original, hasOriginal := findOriginal(first.PartitionID)
		if first.Index != 0 || !hasOriginal || first.Gone(s) {
			continue
		}
		inMidMove := len(original.Replicas) + len(first.Replicas.Without(original.Replicas...))
		hasStrayCount := func(partition *cluster.Partition) bool {
			count := len(partition.Replicas)
			isOldCount := count == len(original.Replicas) && p.Origin().Replicas != 0
			return !partition.Moving() && count != ReplicasOfTopic(s, first.Topic) && (count == inMidMove || isOldCount)
		}
		for id := first.PartitionID; s.Partition(id) != nil; id.Index++ {
			if hasStrayCount(s.Partition(id)) {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// ReplicasOfTopic returns a topic's replica count, which Kafka takes from partition 0.
func ReplicasOfTopic(s *cluster.Snapshot, topic string) int {
	first := s.Partition(cluster.PartitionID{Topic: topic})
	if first == nil {
		return 0
	}
	return len(ReplicasAfterMove(first))
}

func isLongerThanItsTopic(s *cluster.Snapshot, p *cluster.Partition) bool {
	return len(p.Replicas) > ReplicasOfTopic(s, p.Topic)
}

func partitionsWhere(s *cluster.Snapshot, keep func(*cluster.Partition) bool) []*cluster.Partition {
	var partitions []*cluster.Partition
	for i := range s.Partitions {
		if p := &s.Partitions[i]; keep(p) {
			partitions = append(partitions, p)
		}
	}
	return partitions
}

func idsWhere(partitions []*cluster.Partition, keep func(*cluster.Partition) bool) []cluster.PartitionID {
	var ids []cluster.PartitionID
	for _, p := range partitions {
		if keep(p) {
			ids = append(ids, p.PartitionID)
		}
	}
	return ids
}
