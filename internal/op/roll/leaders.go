package roll

import (
	"context"
	"errors"
	"slices"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/op"
	"kafkaops/internal/op/elect"
	"kafkaops/internal/op/watch"
	"kafkaops/internal/words"
)

// restoreLeaders gives brokers back the partitions for which they are the first replica, and returns how many leaders moved.
// Kafka would take up to five minutes for that, or never do it. Meanwhile the next stop would put more leaders on fewer brokers.
func restoreLeaders(ctx context.Context, m *monitor, s *cluster.Snapshot, brokers cluster.NodeIDs) (moved int, err error) {
	away := elect.NonPreferredLeaders(s, brokers)
	total := len(away)
	if total == 0 {
		return 0, nil
	}
	var leaders cluster.NodeIDs
	for _, id := range away {
		leaders = append(leaders, s.Partition(id).Preferred())
	}
	slices.Sort(leaders)
	leaders = slices.Compact(leaders)
	goal := "leaders to return to " + leaders.String()
	var requestErr error
	election := elect.Election{
		Observe: func(ctx context.Context) (*cluster.Snapshot, error) {
			return m.Cluster.Observe(ctx, cluster.Query{Expect: m.watch.Expect})
		},
		Pending: func(s *cluster.Snapshot) []cluster.PartitionID { return elect.NonPreferredLeaders(s, brokers) },
		Request: func(ctx context.Context, _ *cluster.Snapshot, pending []cluster.PartitionID) error {
			m.Events.Emit(op.Waiting{For: goal, Detail: words.Count(len(pending), "partition") + " to go"})
			requestErr = m.Cluster.ElectPreferred(ctx, pending)
			if requestErr != nil && fault.Of(requestErr).Kind == fault.Denied {
				return requestErr
			}
			return nil // Any other failure may pass, and the next snapshot shows what the request did.
		},
		Events: m.Events,
		Goal:   goal,
		Limit:  max(m.Checks.Limit, elect.Limit),
	}
	pending, err := election.Run(ctx, s)
	moved = total - len(pending)
	if errors.Is(err, await.ErrStalled) || watch.IsTemporary(err) {
		failed := fault.New(fault.Failed, "cannot move the leaders of %s back to %s", words.Count(len(pending), "partition"), leaders).
			WithDetails(words.Some(cluster.PartitionNames(pending), 10))
		return moved, alsoFailed(failed, requestErr)
	}
	if err != nil {
		return moved, err
	}
	m.Events.Emit(LeadersRestored{Nodes: leaders, Partitions: total})
	return moved, nil
}
