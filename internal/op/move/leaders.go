package move

import (
	"context"
	"errors"
	"slices"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/op/elect"
	"kafkaops/internal/reassign"
	"kafkaops/internal/words"
)

// Elect asks for the preferred leaders of these partitions, if the lock is still held. It does not wait for them.
func (m *Mover) Elect(ctx context.Context, ids []cluster.PartitionID) error {
	if len(ids) == 0 {
		return nil
	}
	if err := m.Guard.Held(ctx); err != nil {
		return err
	}
	m.Guard.MarkChanged()
	return AsRetryable(m.Cluster.ElectPreferred(ctx, ids))
}

// electPreferredLeaders waits until each partition of a file is led by its first replica, where that replica is in sync.
func (m *Mover) electPreferredLeaders(ctx context.Context, f *reassign.File) error {
	left, err := elect.Election{
		Observe: m.Observe,
		Pending: func(s *cluster.Snapshot) []cluster.PartitionID { return nonPreferredLeaders(s, f) },
		Request: func(ctx context.Context, s *cluster.Snapshot, pending []cluster.PartitionID) error {
			return m.Elect(ctx, m.electable(ctx, s, pending))
		},
		Events: m.Events,
		Goal:   "leaders to settle",
		Limit:  elect.Limit,
	}.Run(ctx, nil)
	if errors.Is(err, await.ErrStalled) {
		return fault.New(fault.Failed, "the preferred leader does not lead %s", words.Count(len(left), "partition")).
			WithDetails(NamePartitions(left))
	}
	return err
}

// nonPreferredLeaders differs from Snapshot.NeedsPreferredElection in counting a preferred replica that is
// only listed. An avoided broker is never known to answer, and must still get its leaders back.
func nonPreferredLeaders(s *cluster.Snapshot, f *reassign.File) []cluster.PartitionID {
	var ids []cluster.PartitionID
	for _, a := range f.Assignments {
		if a.State(s) != reassign.Done {
			continue
		}
		p := s.Partition(a.PartitionID)
		preferred, _ := s.Node(a.Replicas[0])
		if p.Leader != preferred.ID && preferred.Listed && p.ISR.Has(preferred.ID) {
			ids = append(ids, a.PartitionID)
		}
	}
	return ids
}

// electable keeps the partitions whose first replica answers. Kafka would elect a broker that has just
// died, and the partition would be offline until that broker's session ended.
func (m *Mover) electable(ctx context.Context, s *cluster.Snapshot, ids []cluster.PartitionID) []cluster.PartitionID {
	prefersAvoided := func(id cluster.PartitionID) bool { return m.Plan.Avoid.Has(s.Partition(id).Preferred()) }
	var answering cluster.NodeIDs
	if at := slices.IndexFunc(ids, prefersAvoided); at >= 0 {
		answering = m.probeAvoided(ctx, ids[at])
	}
	var electable []cluster.PartitionID
	for _, id := range ids {
		p := s.Partition(id)
		if s.InSync(p, p.Preferred()) || answering.Has(p.Preferred()) {
			electable = append(electable, id)
		}
	}
	return electable
}
