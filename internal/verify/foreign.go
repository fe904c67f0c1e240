package verify

import (
	"context"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafkaops/internal/cluster"
	"kafkaops/internal/op"
	"kafkaops/internal/words"
)

// topicsWithForeignRecords returns the topics that hold a record which kafka-verify did not write, and the topics
// that cannot be read to the end. It reads every record, because somebody's data can lie between the records of two runs.
func (l *load) topicsWithForeignRecords(ctx context.Context, names []string) ([]string, error) {
	ids := l.partitionsOf(names)
	bounds, _ := l.waitForBounds(ctx, ids, nil) // A log whose bounds are not known counts as foreign.
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	foreign := map[string]bool{}
	// unread holds the start of each log that has not been read to its end.
	unread := map[cluster.PartitionID]int64{}
	for _, id := range ids {
		if b, known := bounds[id]; !known {
			foreign[id.Topic] = true
		} else if b.Start < b.End {
			unread[id] = b.Start
		}
	}
	if len(unread) == 0 {
		return slices.Sorted(maps.Keys(foreign)), nil
	}
	// Uncommitted records belong to somebody too, and an open transaction must not hold up the scan.
	client, err := l.newConsumer(unread, kgo.FetchIsolationLevel(kgo.ReadUncommitted()))
	if err != nil {
		return nil, err
	}
	defer client.Close()

	for len(unread) > 0 {
		l.Events.Emit(op.Waiting{For: "a check that the old topics hold only kafka-verify's records", Detail: words.Count(len(unread), "partition") + " to go"})
		pollCtx, cancel := context.WithTimeout(ctx, l.DrainLimit)
		fetches := client.PollFetches(pollCtx)
		cancel()
		if fetches.NumRecords() == 0 {
			break
		}
		fetches.EachPartition(func(fetched kgo.FetchTopicPartition) {
			id := cluster.PartitionID{Topic: fetched.Topic, Index: fetched.Partition}
			if slices.ContainsFunc(fetched.Records, isForeign) {
				foreign[id.Topic] = true
			}
			if n := len(fetched.Records); n > 0 && fetched.Records[n-1].Offset+1 >= bounds[id].End {
				delete(unread, id)
			}
		})
		maps.DeleteFunc(unread, func(id cluster.PartitionID, _ int64) bool { return foreign[id.Topic] })
	}
	for id := range unread {
		foreign[id.Topic] = true
	}
	return slices.Sorted(maps.Keys(foreign)), ctx.Err()
}

func isForeign(record *kgo.Record) bool {
	_, hasHeader := headerOf(record)
	return !hasHeader && !record.Attrs.IsControl()
}
