package verify

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/kafka"
	"kafkaops/internal/op"
	"kafkaops/internal/verify/ledger"
	"kafkaops/internal/words"
)

// replicationGrace is how long a log's end may lie below an ack before that counts as loss.
// With acks=0 or acks=1, the high watermark rises a little after the ack.
const replicationGrace = 10 * time.Second

// logBounds holds where each log begins and ends.
type logBounds map[cluster.PartitionID]ledger.Bounds

// waitForBounds asks for the bounds of each log until it knows them all, and each log ends no lower
// than minEnd, which may be nil. If it gives up, it returns the bounds that it knows, and an error.
func (l *load) waitForBounds(ctx context.Context, ids []cluster.PartitionID, minEnd func(cluster.PartitionID) int64) (logBounds, error) {
	// The client is new, because an older client may remember deleted topics and their leaders.
	client, err := l.Kafka.NewDataClient(l.Settings.clientOptions()...)
	if err != nil {
		return nil, err
	}
	defer client.Close()

	bounds := logBounds{}
	pending := slices.Clone(ids)
	graceEnds := time.Now().Add(min(replicationGrace, l.DrainLimit/2))
	var lastErr error
	var distance await.LowWater
	err = await.Until(ctx, l.DrainLimit, func() (await.Outcome, error) {
		var found logBounds
		found, lastErr = listBounds(ctx, kadm.NewClient(client), pending)
		maps.Copy(bounds, found)
		if errors.Is(lastErr, kerr.TopicAuthorizationFailed) {
			return await.Stuck, lastErr
		}
		pending = slices.DeleteFunc(pending, func(id cluster.PartitionID) bool {
			b, known := found[id]
			return known && (minEnd == nil || b.End >= minEnd(id) || time.Now().After(graceEnds))
		})
		if len(pending) == 0 {
			return await.Reached, nil
		}
		l.Events.Emit(op.Waiting{For: "the log end offsets", Detail: words.Count(len(pending), "partition") + " to go"})
		return distance.Judge(int64(len(pending))), nil
	})
	if errors.Is(err, await.ErrStalled) && lastErr != nil {
		err = lastErr
	}
	return bounds, adminError("list offsets", "Describe", err)
}

// listBounds asks once. It returns the bounds that it got, and the last error that it met.
func listBounds(ctx context.Context, admin *kadm.Client, ids []cluster.PartitionID) (logBounds, error) {
	if len(ids) == 0 {
		// Without a topic's name, kadm would list every topic.
		return nil, nil
	}
	var topics []string
	for _, id := range ids {
		topics = append(topics, id.Topic)
	}
	topics = slices.Compact(topics)

	ctx, cancel := context.WithTimeout(ctx, 2*kafka.DefaultTimeout)
	defer cancel()
	starts, startErr := admin.ListStartOffsets(ctx, topics...)
	ends, endErr := admin.ListEndOffsets(ctx, topics...)
	lastErr := errors.Join(startErr, endErr)

	bounds := logBounds{}
	for _, id := range ids {
		start, hasStart := starts.Lookup(id.Topic, id.Index)
		end, hasEnd := ends.Lookup(id.Topic, id.Index)
		if err := errors.Join(start.Err, end.Err); err != nil {
			lastErr = fmt.Errorf("%s: %w", id, err)
		} else if hasStart && hasEnd {
			bounds[id] = ledger.Bounds{Start: start.Offset, End: end.Offset}
		}
	}
	return bounds, lastErr
}
