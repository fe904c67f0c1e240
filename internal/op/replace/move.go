package replace

import (
	"cmp"
	"context"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/op"
	"kafkaops/internal/op/move"
	"kafkaops/internal/reassign"
	"kafkaops/internal/words"
)

// Move is phase two. It goes through both phases again for partitions that came to the old brokers
// in the meantime. It returns a snapshot in which the plan has nothing left to move.
func (r *Replacer) Move(ctx context.Context) (*cluster.Snapshot, error) {
	for {
		if err := r.Mover.CarryOut(ctx, r.Plan.Move); err != nil {
			return nil, err
		}
		var last *cluster.Snapshot
		var planGrew bool
		err := r.Mover.Poll(ctx, move.StepLimit, "a check for new partitions", func(s *cluster.Snapshot) (await.Outcome, error) {
			grew, err := r.planNewPartitions(ctx, s)
			if err != nil {
				return await.Stuck, err
			}
			last = s
			planGrew = grew
			return await.Reached, nil
		})
		if err != nil || !planGrew {
			return last, err
		}
		_, err = r.Demote(ctx)
		if err != nil {
			return nil, err
		}
	}
}

// planNewPartitions adds to the plan the partitions that have appeared on the old brokers, and reports whether there were any.
func (r *Replacer) planNewPartitions(ctx context.Context, s *cluster.Snapshot) (bool, error) {
	request, err := r.Plan.Origin().Request()
	if err != nil {
		return false, err
	}
	if dir := request.EmptyDisk; dir != nil {
		if node, _ := s.Node(dir.Broker); node.LogDirs == nil {
			return false, fault.New(fault.Unreachable, "broker %s does not answer, so it is not known whether %s is empty", dir.Broker, dir.Path).
				WithHint("%s", reassign.StartHint(s, cluster.NodeIDs{dir.Broker}))
		}
	}
	unplanned := r.Plan.Unplanned(s, request)
	if len(unplanned) == 0 {
		return false, nil
	}
	usage, err := move.ReadUsage(ctx, r.cluster, s)
	if err != nil {
		return false, move.AsRetryable(err)
	}
	request.IgnoreRacks = r.allow.BreakRacks
	request.MaxDiskUse = cmp.Or(r.allow.MaxDiskUse, request.MaxDiskUse)
	remarks, err := r.Plan.Extend(s, usage, request, unplanned)
	if err != nil {
		return false, err
	}
	emptied := nameBrokers(request.From)
	if request.EmptyDisk != nil {
		emptied = request.EmptyDisk.String()
	}
	r.events.Emit(op.Warnf("adding to the plan %s that came to %s after it was made: %s",
		words.Count(len(unplanned), "partition"), emptied, move.NamePartitions(unplanned)))
	warnOfRemarks(r.events, remarks)
	return true, r.store.Save(r.Plan)
}
