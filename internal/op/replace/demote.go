package replace

import (
	"context"
	"errors"
	"slices"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/op"
	"kafkaops/internal/op/move"
	"kafkaops/internal/reassign"
	"kafkaops/internal/words"
)

// demotion is what phase one has still to do, as one snapshot shows it.
type demotion struct {
	reorders map[cluster.PartitionID]cluster.NodeIDs
	// toElect and undemotable are led by an old broker. An undemotable partition has no other replica that could lead.
	toElect     []cluster.PartitionID
	undemotable []cluster.PartitionID
}

// Demote is phase one. It reorders replicas and elects leaders until the old brokers lead nothing that
// another replica could lead. It returns the partitions that the old brokers still have to lead.
func (r *Replacer) Demote(ctx context.Context) (undemotable []cluster.PartitionID, err error) {
	if !r.Plan.Origin().Demotes() {
		return nil, nil
	}
	old := r.oldBrokers()
	var left demotion
	var fewestSteps await.LowWater
	err = r.Mover.Poll(ctx, move.StepLimit, "leaders to move", func(s *cluster.Snapshot) (await.Outcome, error) {
		_, err := r.planNewPartitions(ctx, s)
		if err != nil {
			return await.Stuck, err
		}
		left = r.remainingDemotion(s)
		steps := len(left.reorders) + len(left.toElect)
		if steps == 0 {
			return await.Reached, nil
		}
		if err := r.Mover.Submit(ctx, left.reorders); err != nil {
			return await.Stuck, err
		}
		r.events.Emit(left.waiting(old))
		outcome := fewestSteps.Judge(int64(steps))
		return outcome, r.Mover.Elect(ctx, left.toElect)
	})
	switch {
	case errors.Is(err, await.ErrStalled) && len(left.toElect) == 0:
		return nil, fault.New(fault.Failed, "the brokers do not show the new order of the replicas")
	case errors.Is(err, await.ErrStalled):
		return nil, fault.New(fault.Failed, "%s %s", brokersThat(old, "still leads", "still lead"), words.Count(len(left.toElect), "partition")).
			WithDetails(move.NamePartitions(left.toElect))
	case err != nil:
		return nil, err
	}
	r.events.Emit(Demoted{Brokers: old, Leading: len(left.undemotable)})
	return left.undemotable, nil
}

func (r *Replacer) remainingDemotion(s *cluster.Snapshot) demotion {
	old := r.oldBrokers()
	left := demotion{reorders: map[cluster.PartitionID]cluster.NodeIDs{}}
	for _, a := range r.Plan.Demote.Assignments {
		if !canReorder(s, a) {
			continue
		}
		p := s.Partition(a.PartitionID)
		if wanted := reassign.DemotedOrder(s, p, a.Replicas, old); !slices.Equal(wanted, p.Replicas) {
			left.reorders[p.PartitionID] = wanted
		}
		if !old.Has(p.Leader) {
			continue
		}
		if len(reassign.LeaderCandidates(s, p, old)) == 0 {
			left.undemotable = append(left.undemotable, p.PartitionID)
		} else {
			left.toElect = append(left.toElect, p.PartitionID)
		}
	}
	return left
}

// waiting describes what is left. The leaders may have gone before every broker shows the new lists.
func (d demotion) waiting(old cluster.NodeIDs) op.Waiting {
	if len(d.toElect) == 0 {
		return op.Waiting{For: "the brokers to show the new order of the replicas", Detail: words.Count(len(d.reorders), "partition") + " to go"}
	}
	return op.Waiting{For: "leaders to leave " + nameBrokers(old), Detail: words.Count(len(d.toElect), "partition") + " to go"}
}

// canReorder is false once a partition has reached phase two, since a new list would undo its move or keep it from ending.
func canReorder(s *cluster.Snapshot, a reassign.Assignment) bool {
	if a.Gone(s) {
		return false
	}
	p := s.Partition(a.PartitionID)
	return !p.Moving() && reassign.SameBrokers(p.Replicas, a.Replicas)
}
