package roll

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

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
	byLeader := map[cluster.NodeID][]cluster.PartitionID{}
	for _, id := range away {
		leader := s.Partition(id).Preferred()
		byLeader[leader] = append(byLeader[leader], id)
	}
	leaders := cluster.NodeIDs(slices.Sorted(maps.Keys(byLeader)))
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
	waitForFollowers(ctx, m, goal, byLeader)
	m.Events.Emit(LeadersRestored{Nodes: leaders, Partitions: total})
	return moved, nil
}

// followersLimit is more than followers need to find a new leader, even after two pauses of replica.fetch.backoff.ms.
const followersLimit = 5 * time.Second

// waitForFollowers keeps the next stop from changing leaders again in the middle of the stall that the election has caused.
// A leader tells a consumer its high watermark only once the followers have fetched all that it had when it was elected.
// A quiet partition, which had no write on its way, therefore passes at once.
// The wait is a courtesy to clients, so it never fails: the gate decides whether the next stop is safe.
func waitForFollowers(ctx context.Context, m *monitor, goal string, byLeader map[cluster.NodeID][]cluster.PartitionID) {
	ctx, cancel := context.WithTimeout(ctx, followersLimit)
	defer cancel()
	for leader, partitions := range byLeader {
		_ = await.Until(ctx, followersLimit, func() (await.Outcome, error) {
			known, err := m.Cluster.HighWatermarks(ctx, leader, partitions)
			if err != nil || len(known) == len(partitions) {
				return await.Reached, err
			}
			m.Events.Emit(op.Waiting{For: goal, Detail: "the followers of " + words.Count(len(partitions)-len(known), "partition") + " are catching up"})
			return await.Stuck, nil
		})
	}
}
