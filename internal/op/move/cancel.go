package move

import (
	"context"
	"errors"
	"slices"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/reassign"
	"kafkaops/internal/words"
)

// Cancel cancels the plan's moves that are in flight, forward or backward, and keeps the moves that have ended.
func (m *Mover) Cancel(ctx context.Context) error {
	cancelled, err := m.cancelMoves(ctx, m.Plan.Forward, m.Plan.Backward)
	if err != nil {
		return err
	}
	if err := m.restoreOrder(ctx, cancelled); err != nil {
		return err
	}
	return m.checkLogDirMovesEnded(ctx)
}

// CancelForward cancels the forward moves, for a caller that then carries out the backward file.
func (m *Mover) CancelForward(ctx context.Context) error {
	_, err := m.cancelMoves(ctx, m.Plan.Forward)
	return err
}

func (m *Mover) cancelMoves(ctx context.Context, files ...*reassign.File) (map[cluster.PartitionID]bool, error) {
	cancelled := map[cluster.PartitionID]bool{}
	mostReplicas := m.mostReplicas()
	var fewestMoves await.LowWater
	err := m.Poll(ctx, StepLimit, "the moves to be cancelled", func(s *cluster.Snapshot) (await.Outcome, error) {
		if err := m.recheckCancel(ctx, s, files); err != nil {
			return await.Stuck, err
		}
		cancellations := replicaLists{}
		presentDirs := logDirRequests{}
		metadataLags := false
		for _, f := range files {
			for _, a := range f.Assignments {
				id := a.PartitionID
				switch {
				case a.State(s) == reassign.InFlight && !s.Partition(id).Moving():
					presentDirs.addCancellations(s, a)
					cancelled[id] = true
				case a.State(s) == reassign.InFlight:
					cancellations[id] = nil
					cancelled[id] = true
				case cancelled[id] && !a.Gone(s) && len(s.Partition(id).Replicas) > mostReplicas[id]:
					// The controller has dropped the move, but this broker still shows the old and the new replicas together.
					metadataLags = true
				}
			}
		}
		moves := len(cancellations) + len(presentDirs)
		if moves == 0 && !metadataLags {
			return await.Reached, nil
		}
		outcome := fewestMoves.Judge(int64(moves))
		if err := m.submitLogDirs(ctx, presentDirs); err != nil {
			return outcome, err
		}
		return outcome, m.Submit(ctx, cancellations)
	})
	if errors.Is(err, await.ErrStalled) {
		return nil, fault.New(fault.Failed, "the moves are still running after they were cancelled")
	}
	if err == nil && len(cancelled) > 0 {
		m.Events.Emit(Cancelled{Partitions: len(cancelled)})
	}
	return cancelled, err
}

// restoreOrder is needed because Kafka forgets the order of a cancelled partition's replicas, and with it the preferred leader.
func (m *Mover) restoreOrder(ctx context.Context, cancelled map[cluster.PartitionID]bool) error {
	err := m.Poll(ctx, StepLimit, "the order of the replicas to be restored", func(s *cluster.Snapshot) (await.Outcome, error) {
		// Where several files have a partition's present brokers, the last file decides.
		reorders := replicaLists{}
		for _, a := range m.Plan.allAssignments() {
			id := a.PartitionID
			if !cancelled[id] || a.Gone(s) || !reassign.SameBrokers(s.Partition(id).Replicas, a.Replicas) {
				continue
			}
			if p := s.Partition(id); !p.Moving() && slices.Equal(p.Replicas, a.Replicas) {
				delete(reorders, id)
			} else {
				reorders[id] = a.Replicas
			}
		}
		if len(reorders) == 0 {
			return await.Reached, nil
		}
		return await.Stuck, m.Submit(ctx, reorders)
	})
	if errors.Is(err, await.ErrStalled) {
		return fault.New(fault.Failed, "the moves are cancelled, but their replicas are not back in order")
	}
	return err
}

func (p Plan) allAssignments() []reassign.Assignment {
	all := slices.Concat(p.Forward.Assignments, p.Backward.Assignments)
	if p.OrderAfterCancel != nil {
		all = append(all, p.OrderAfterCancel.Assignments...)
	}
	return all
}

// mostReplicas returns the most replicas that any file of the plan gives each partition.
func (m *Mover) mostReplicas() map[cluster.PartitionID]int {
	most := map[cluster.PartitionID]int{}
	for _, a := range m.Plan.allAssignments() {
		most[a.PartitionID] = max(most[a.PartitionID], len(a.Replicas))
	}
	return most
}

// CheckCancel refuses if cancelling the moves of these files would drop in-sync copies that a partition cannot spare.
// Kafka protects only the last copy, and not even that copy where unclean election is on.
func (m *Mover) CheckCancel(s *cluster.Snapshot, files ...*reassign.File) error {
	return checkEnoughCopiesStay(s, withNewCopiesInSync(s, files), m.Plan.Avoid)
}

// recheckCancel repeats CheckCancel just before the request, on a snapshot as careful as the one before a broker's stop.
// An avoided broker is asked only if the verdict depends on that broker.
func (m *Mover) recheckCancel(ctx context.Context, s *cluster.Snapshot, files []*reassign.File) error {
	ids := withNewCopiesInSync(s, files)
	if len(ids) == 0 {
		return nil
	}
	s, err := observeReliably(ctx, m.Cluster, cluster.Query{Avoid: m.Plan.Avoid, ForStop: true})
	if err != nil {
		return err
	}
	ids = append(ids, withNewCopiesInSync(s, files)...)
	slices.SortFunc(ids, cluster.PartitionID.Compare)
	ids = slices.Compact(ids)
	if checkEnoughCopiesStay(s, ids, nil) == nil {
		return nil
	}
	return checkEnoughCopiesStay(s, ids, m.probeAvoided(ctx, ids[0]))
}

// withNewCopiesInSync lists the moves in flight whose cancellation would shrink an ISR.
func withNewCopiesInSync(s *cluster.Snapshot, files []*reassign.File) []cluster.PartitionID {
	var ids []cluster.PartitionID
	for _, f := range files {
		for _, a := range f.Assignments {
			p := s.Partition(a.PartitionID)
			if a.State(s) == reassign.InFlight && slices.ContainsFunc(p.ISR, p.Adding.Has) {
				ids = append(ids, a.PartitionID)
			}
		}
	}
	return ids
}

// checkEnoughCopiesStay refuses if a partition would be offline or under min ISR without its new copies.
func checkEnoughCopiesStay(s *cluster.Snapshot, ids []cluster.PartitionID, trusted cluster.NodeIDs) error {
	var offline, underMinISR []cluster.PartitionID
	for _, id := range ids {
		p := s.Partition(id)
		if p == nil || !p.Moving() {
			continue
		}
		staying := countStayingCopies(s, p, trusted)
		if staying == 0 {
			offline = append(offline, id)
		} else if staying < min(p.MinISR, p.ReplicationFactor()) {
			underMinISR = append(underMinISR, id)
		}
	}
	refuse := func(format string, ids []cluster.PartitionID) error {
		return fault.New(fault.Refused, format, words.Count(len(ids), "partition")).
			WithDetails(NamePartitions(ids)).
			WithHint("let those moves finish, or %s", reassign.StartReplicasHint(s, ids))
	}
	switch {
	case len(offline) > 0:
		return refuse("cannot cancel: the only in-sync replicas of %s are those that the move adds", offline)
	case len(underMinISR) > 0:
		return refuse("cannot cancel: without the new replicas, %s would fall under min ISR", underMinISR)
	}
	return nil
}

// countStayingCopies counts the in-sync copies that a cancellation keeps. A trusted broker need not answer, only be listed.
func countStayingCopies(s *cluster.Snapshot, p *cluster.Partition, trusted cluster.NodeIDs) int {
	count := 0
	for _, id := range p.ISR.Without(p.Adding...) {
		node, _ := s.Node(id)
		takenOnTrust := trusted.Has(id) && node.Listed && !p.Offline.Has(id)
		if s.InSync(p, id) || takenOnTrust {
			count++
		}
	}
	return count
}
