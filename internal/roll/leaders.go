package roll

import (
	"context"
	"errors"
	"time"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/operation"
	"kafkaops/internal/words"
)

// electionLimit is the least time that an election gets to show in Metadata.
const electionLimit = 30 * time.Second

// restoreLeaders gives nodes back the partitions for which they are the first replica. Kafka
// would take up to five minutes, or never, and meanwhile the next stop would pile more
// leaders on fewer brokers.
func (r *Roller) restoreLeaders(ctx context.Context, s *cluster.Snapshot, ids cluster.NodeIDs) error {
	misled := func() []cluster.PartitionID {
		return s.PartitionIDs(func(p *cluster.Partition) bool {
			return ids.Has(p.Preferred()) && p.Leader != p.Preferred() && s.InSync(p, p.Preferred()) && !p.Moving()
		})
	}
	left := misled()
	total := len(left)
	if total == 0 {
		return nil
	}
	var electErr error
	var distance await.LowWater
	err := await.Until(ctx, max(r.Checks.Limit, electionLimit), func() (await.Outcome, error) {
		if electErr = r.Cluster.ElectPreferred(ctx, left); electErr != nil && fault.Of(electErr).Kind == fault.Denied {
			return await.Stuck, electErr
		}
		fresh, _, err := r.watch.look(ctx, false)
		if fresh == nil {
			return await.Stuck, err
		}
		s = fresh
		if left = misled(); len(left) == 0 {
			return await.Reached, nil
		}
		r.Events.Emit(operation.Waiting{For: "leaders to return to " + ids.String(), Detail: words.Count(len(left), "partition") + " to go"})
		return distance.Judge(int64(len(left))), nil
	})
	if errors.Is(err, await.ErrStalled) {
		failed := fault.New(fault.Failed, "cannot move the leaders of %s back to %s", words.Count(len(left), "partition"), ids).
			WithDetails(words.Some(cluster.PartitionNames(left), 10))
		return alsoFailed(failed, electErr)
	}
	if err == nil {
		r.Events.Emit(LeadersRestored{Nodes: ids, Partitions: total})
	}
	return err
}
