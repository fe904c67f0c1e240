package replace

// The cluster's lock is served by the leader of one partition, and that leader may be the slow broker. To take and
// check the lock there would cost ten slow answers. So that partition is demoted first, and the lock is taken afterwards.

import (
	"context"
	"errors"
	"slices"
	"time"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/op"
	"kafkaops/internal/op/lock"
	"kafkaops/internal/op/move"
	"kafkaops/internal/reassign"
)

const (
	// slowLockAfter is how long the lock's broker may take to answer before it counts as slow.
	slowLockAfter = time.Second
	// handOverLimit is short, since the old broker can still serve the lock, only slowly.
	handOverLimit = 5 * time.Second
)

// checkLockBriefly refuses if another operation is at work. If the answer is slow, it gives up and sets lockLate.
func (o *operation) checkLockBriefly(ctx context.Context) error {
	brief, cancel := context.WithTimeout(ctx, slowLockAfter)
	defer cancel()
	err := o.session.CheckUnlocked(brief)
	o.lockLate = brief.Err() != nil
	return err
}

// decideWhenToLock keeps the late lock only if phase one would take the lock off the slow broker.
// Otherwise it waits for the answer that checkLockBriefly gave up on.
func (o *operation) decideWhenToLock(ctx context.Context, s *cluster.Snapshot) error {
	if !o.lockLate {
		return nil
	}
	if o.Phase != PhaseMove && o.replacer.CanHandOver(s, lock.Partition(s)) {
		return nil
	}
	o.lockLate = false
	return o.session.CheckUnlocked(ctx)
}

func (o *operation) takeLateLock(ctx context.Context, s *cluster.Snapshot) error {
	if err := o.session.CheckLockACL(ctx); err != nil {
		return err
	}
	id := lock.Partition(s)
	o.session.Events.Emit(op.Warnf("broker %s is slow to serve the cluster's lock, so the leadership of %s is moved before the lock is taken",
		s.Partition(id).Leader, id))
	if err := o.replacer.HandOver(ctx, id); err != nil {
		return err
	}
	return o.session.Lock(ctx)
}

// CanHandOver reports whether an old broker leads the partition, and phase one would change that.
func (r *Replacer) CanHandOver(s *cluster.Snapshot, id cluster.PartitionID) bool {
	a, planned := r.Plan.Demote.Index()[id]
	if !planned || !canReorder(s, a) {
		return false
	}
	p := s.Partition(id)
	return r.oldBrokers().Has(p.Leader) && len(reassign.LeaderCandidates(s, p, r.oldBrokers())) > 0
}

// HandOver is phase one for the lock's partition, and so the only change that is made without the lock.
// It cannot harm another operation: no replica moves, and a lock survives a change of its partition's leader.
func (r *Replacer) HandOver(ctx context.Context, id cluster.PartitionID) error {
	planned := r.Plan.Demote.Index()[id].Replicas
	old := r.oldBrokers()
	err := r.Mover.Poll(ctx, handOverLimit, "the lock to leave "+nameBrokers(old), func(s *cluster.Snapshot) (await.Outcome, error) {
		if !r.CanHandOver(s, id) {
			return await.Reached, nil
		}
		r.guard.MarkChanged()
		p := s.Partition(id)
		if wanted := reassign.DemotedOrder(s, p, planned, old); !slices.Equal(wanted, p.Replicas) {
			rejected, err := r.cluster.Reassign(ctx, map[cluster.PartitionID]cluster.NodeIDs{id: wanted})
			if err != nil {
				return await.Stuck, move.AsRetryable(err)
			}
			if len(rejected) > 0 {
				// Phase one will submit the same list, and report the rejection.
				return await.Reached, nil
			}
		}
		return await.Stuck, move.AsRetryable(r.cluster.ElectPreferred(ctx, []cluster.PartitionID{id}))
	})
	if errors.Is(err, await.ErrStalled) {
		return nil
	}
	return err
}
