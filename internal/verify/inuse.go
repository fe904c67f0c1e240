package verify

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/kafka"
	"kafkaops/internal/op"
	"kafkaops/internal/words"
)

// A topic is deleted only if nothing was written to it for quietTime. If the topics have never had a
// record, the wait is quietTimeEmpty, because another load may still be starting.
const (
	quietTime      = 2 * time.Second
	quietTimeEmpty = 6 * time.Second
)

const hintInUse = "wait for the other run to end, or choose another --topic-stem"

// topicActivity is what changes when somebody uses a topic.
type topicActivity struct {
	id kadm.TopicID
	// written is the sum of the partitions' end offsets.
	written int64
}

// activity holds the topicActivity of each of the load's topics that exists.
type activity map[string]topicActivity

// checkUnused refuses to delete topics that anybody is writing to, from any host. It needs no ACL
// but Describe, and it leaves nothing behind that a killed run would have to clean up.
func (l *load) checkUnused(ctx context.Context, plan Plan) error {
	if len(plan.Delete) == 0 {
		return nil
	}
	found, err := l.readActivity(ctx, plan)
	if err != nil {
		return err
	}
	l.activityAtPlan = found
	wait := quietTimeEmpty
	for _, topic := range l.activityAtPlan {
		if topic.written > 0 {
			wait = quietTime
		}
	}
	l.Events.Emit(op.Waiting{For: "a check that nobody writes to the old topics", Detail: wait.String()})
	if err := await.Sleep(ctx, wait); err != nil {
		return err
	}
	return l.checkStillUnused(ctx, plan)
}

// checkStillUnused refuses if a topic was written to, created or deleted since checkUnused began.
func (l *load) checkStillUnused(ctx context.Context, plan Plan) error {
	if len(plan.Delete) == 0 {
		return nil
	}
	now, err := l.readActivity(ctx, plan)
	if err != nil {
		return err
	}
	used := slices.DeleteFunc(l.Topics.Names(), func(name string) bool { return now[name] == l.activityAtPlan[name] })
	if len(used) > 0 {
		return fault.New(fault.Refused, "the topics are in use: somebody is writing to %s", words.Some(used, 5)).WithHint(hintInUse)
	}
	return nil
}

// readActivity refuses if a partition takes no writes, because a stalled load looks like no load.
func (l *load) readActivity(ctx context.Context, plan Plan) (activity, error) {
	brokers, err := l.cluster.PingBrokers(ctx)
	if err != nil {
		return nil, err
	}
	requestCtx, cancel := context.WithTimeout(ctx, 2*kafka.DefaultTimeout)
	defer cancel()
	// The request is for all topics, because it would fail if it named a topic that does not exist.
	all, err := l.admin.ListTopics(requestCtx)
	if err != nil {
		return nil, refuseUnknownUse(ctx, err.Error())
	}
	names := slices.DeleteFunc(l.Topics.Names(), func(name string) bool { return !all.Has(name) })
	if len(names) == 0 {
		return activity{}, nil
	}
	settings, _ := l.describeTopics(ctx, plan.Delete) // whyNotWritable allows for settings that are not known.
	var stalled []string
	for _, name := range names {
		for _, partition := range all[name].Partitions.Sorted() {
			if why := whyNotWritable(partition, settings[name], brokers.Answers); why != "" {
				stalled = append(stalled, fmt.Sprintf("%s-%d %s", name, partition.Partition, why))
			}
		}
	}
	if len(stalled) > 0 {
		return nil, refuseUnknownUse(ctx, stalled[:min(len(stalled), 5)]...)
	}

	ends, err := l.admin.ListEndOffsets(requestCtx, names...)
	if err == nil {
		err = ends.Error()
	}
	if err != nil {
		return nil, refuseUnknownUse(ctx, "cannot read the log end offsets: "+err.Error())
	}
	found := activity{}
	for name, partitions := range ends {
		topic := topicActivity{id: all[name].ID}
		for _, end := range partitions {
			topic.written += end.Offset
		}
		found[name] = topic
	}
	return found, nil
}

// whyNotWritable says why a write with acks=all would not be acked now, or returns "".
func whyNotWritable(partition kadm.PartitionDetail, settings topicSettings, answers map[cluster.NodeID]bool) string {
	if partition.Leader < 0 {
		return "has no leader"
	}
	for _, id := range partition.ISR {
		if !answers[cluster.NodeID(id)] {
			return fmt.Sprintf("waits for broker %d, which does not answer", id)
		}
	}
	inSync := len(partition.ISR)
	replicas := len(partition.Replicas)
	minISR, err := strconv.Atoi(settings[cluster.MinISRKey])
	switch {
	case inSync == replicas:
		return ""
	case err != nil:
		return fmt.Sprintf("has %d of %d replicas in sync, and its min ISR is not known", inSync, replicas)
	case inSync < minISR:
		return fmt.Sprintf("has %d of %d replicas in sync, under its min ISR of %d", inSync, replicas, minISR)
	default:
		return ""
	}
}

func refuseUnknownUse(ctx context.Context, reasons ...string) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return fault.New(fault.Refused, "the topics may be in use: another load cannot be seen while the topics take no writes").
		WithDetails(reasons...).
		WithHint("wait until the topics take writes again, or choose another --topic-stem")
}
