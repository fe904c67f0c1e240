package watch

import (
	"context"
	"time"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/words"
)

// CatchUp follows the bytes that replicas which are out of sync have still to copy. One large
// partition can take hours. No ISR changes in that time, and only the bytes show progress.
type CatchUp struct {
	Cluster    Observer
	measuredAt time.Time
	bytesLeft  int64
	lowest     await.LowWater
}

// Measure returns Advancing if these brokers have fewer bytes to copy than ever before.
func (c *CatchUp) Measure(ctx context.Context, s *cluster.Snapshot, brokers cluster.NodeIDs) await.Outcome {
	if time.Since(c.measuredAt) < MeasureEvery {
		return await.Stuck
	}
	c.bytesLeft = 0
	followers := copyingFollowers(s, brokers)
	if len(followers) == 0 {
		return await.Stuck
	}

	c.measuredAt = time.Now()
	backlog := NewBacklog()
	if err := backlog.Read(ctx, c.Cluster.Sizes, s, followers); err != nil {
		return await.Stuck
	}
	for id, copying := range followers {
		for _, broker := range copying {
			c.bytesLeft += backlog.Left(Replica{id, broker})
		}
	}
	return c.lowest.Judge(c.bytesLeft)
}

// copyingFollowers returns, for each partition with a working leader, those of the brokers that serve but are out of sync.
func copyingFollowers(s *cluster.Snapshot, brokers cluster.NodeIDs) map[cluster.PartitionID]cluster.NodeIDs {
	followers := map[cluster.PartitionID]cluster.NodeIDs{}
	for i := range s.Partitions {
		p := &s.Partitions[i]
		for _, id := range p.Replicas {
			if p.ISR.Has(id) || p.Observers.Has(id) || !brokers.Has(id) {
				continue
			}
			if node, _ := s.Node(id); node.Serving() && s.InSync(p, p.Leader) {
				followers[p.PartitionID] = append(followers[p.PartitionID], id)
			}
		}
	}
	return followers
}

// String is a clause to append to the state of a wait.
func (c *CatchUp) String() string {
	if c.bytesLeft == 0 {
		return ""
	}
	return ", " + words.Size(c.bytesLeft) + " to copy"
}
