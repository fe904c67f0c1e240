package verify

import (
	"context"
	"errors"
	"slices"
	"time"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/kafka"
	"kafkaops/internal/op"
	"kafkaops/internal/verify/ledger"
	"kafkaops/internal/words"
)

// prepare carries out the plan, and opens the ledger at the offsets where the load begins.
func (l *load) prepare(ctx context.Context, plan Plan) error {
	// The topics are checked again, because a prompt may have waited for a long time since the plan.
	if err := l.checkStillUnused(ctx, plan); err != nil {
		return err
	}
	if err := l.deleteTopics(ctx, plan.Delete); err != nil {
		return err
	}
	if err := l.createTopics(ctx, plan.Create); err != nil {
		return err
	}
	names := l.topicNames()
	if err := l.waitForLeaders(ctx, names); err != nil {
		return err
	}
	if err := l.waitForLogs(ctx, plan.Create); err != nil {
		return err
	}
	if err := l.openLedger(ctx, names); err != nil {
		return err
	}
	l.topicSettings = newSettingsHistory(names)
	l.readTopicSettings(ctx)
	return nil
}

func (l *load) waitForLeaders(ctx context.Context, names []string) error {
	what := "the topics' partitions to have leaders"
	hint := "start the producer first, and give both runs the same --topic-stem and --topics"
	minPartitions := 0
	if l.Mode.writes() {
		what = "each topic to have " + words.Count(l.Topics.Partitions, "partition") + ", with leaders"
		hint = "start the brokers that are down, or wait longer with --drain-timeout"
		// Somebody else may have created the topic since the plan, with fewer partitions.
		minPartitions = l.Topics.Partitions
	}
	return l.waitForTopics(ctx, what, hint, names, func(view kafka.TopicView, exists bool) bool {
		return exists && view.Leaderless == 0 && view.Partitions >= minPartitions
	})
}

// logCreationLimit is how long the brokers may go without creating another log.
const logCreationLimit = 15 * time.Second

// waitForLogs waits until the followers of new topics have created their logs. With thousands of partitions that
// takes a minute, in which no write is acked. The load would report that as a stall, although it caused the wait itself.
func (l *load) waitForLogs(ctx context.Context, created []string) error {
	if len(created) == 0 {
		return nil
	}
	var distance await.LowWater
	err := await.Until(ctx, min(logCreationLimit, l.DrainLimit), func() (await.Outcome, error) {
		missing, err := l.cluster.MissingLogs(ctx, created)
		if err != nil || missing == 0 {
			return await.Reached, err
		}
		l.Events.Emit(op.Waiting{For: "the brokers to create the new logs", Detail: words.Count(missing, "replica") + " to go"})
		return distance.Judge(int64(missing)), nil
	})
	if errors.Is(err, await.ErrStalled) {
		l.Events.Emit(op.Warnf("some brokers have not shown the new logs, so the load may begin with a stall"))
		return nil
	}
	return err
}

// openLedger starts a writing load at the end of each log, and a consumer at the start.
func (l *load) openLedger(ctx context.Context, names []string) error {
	ids := l.partitionsOf(names)
	if l.Mode.writes() {
		ids = slices.DeleteFunc(ids, func(id cluster.PartitionID) bool { return int(id.Index) >= l.Topics.Partitions })
	}
	bounds, err := l.waitForBounds(ctx, ids, nil)
	if err != nil {
		return err
	}
	l.ledger = ledger.New()
	l.partitions = map[cluster.PartitionID]*partition{}
	l.topicIDs = map[string]cluster.TopicID{}
	for _, id := range ids {
		start := bounds[id].Start
		if l.Mode.writes() {
			start = bounds[id].End
		}
		l.partitions[id] = &partition{codec: newCodec(id), log: l.ledger.Open(id, start), readEnd: start}
		l.topicIDs[id.Topic] = l.topicViews[id.Topic].ID
	}
	return nil
}

func (l *load) partitionsOf(names []string) []cluster.PartitionID {
	var ids []cluster.PartitionID
	for _, name := range names {
		for index := range l.topicViews[name].Partitions {
			ids = append(ids, cluster.PartitionID{Topic: name, Index: int32(index)})
		}
	}
	return ids
}
