package verify

import (
	"cmp"
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"kafkaops/internal/fault"
	"kafkaops/internal/words"
)

// Plan is what a load will do to the cluster's topics.
type Plan struct {
	Delete []string
	Create []string
	// Foreign lists the topics of Delete that hold somebody else's records, or may hold them.
	Foreign []string

	// keep lists the existing topics that are written to as they are.
	keep []string
}

// plan connects, and makes every check that needs no change.
func (l *load) plan(ctx context.Context) (Plan, error) {
	plan, err := l.checkedPlan(ctx)
	if err != nil {
		return Plan{}, l.Changes.Classify(err)
	}
	l.Events.Emit(newSettingsEvent(l.Options, l.Kafka.ClusterID))
	return plan, nil
}

func (l *load) checkedPlan(ctx context.Context) (plan Plan, err error) {
	if err := cmp.Or(l.check(), l.checkLedgerFile()); err != nil {
		return plan, err
	}
	brokers, err := l.connect(ctx)
	if err != nil {
		return plan, err
	}
	// A consumer's plan stays empty.
	if l.Mode.writes() {
		l.topicViews, err = l.cluster.TopicsAt(ctx, brokers.Addresses[0])
		if err != nil {
			return plan, err
		}
		plan = l.planTopics()
	}
	if err := l.checkACLs(ctx, plan); err != nil {
		return plan, err
	}
	if err := l.lockTopics(plan); err != nil {
		return plan, err
	}
	if err := l.checkKept(ctx, plan.keep); err != nil {
		return plan, err
	}
	if len(plan.Create) == 0 {
		return plan, nil
	}
	if err := l.chooseReplication(len(brokers.Answers)); err != nil {
		return plan, err
	}
	if err := l.checkCreation(ctx); err != nil {
		return plan, err
	}
	if err := l.checkUnused(ctx, plan); err != nil {
		return plan, err
	}
	plan.Foreign, err = l.topicsWithForeignRecords(ctx, plan.Delete)
	return plan, err
}

func (l *load) planTopics() Plan {
	var plan Plan
	for _, name := range l.Topics.Names() {
		_, exists := l.topicViews[name]
		switch {
		case !exists:
			plan.Create = append(plan.Create, name)
		case l.Topics.Recreate:
			plan.Delete = append(plan.Delete, name)
			plan.Create = append(plan.Create, name)
		default:
			plan.keep = append(plan.keep, name)
		}
	}
	return plan
}

// checkKept refuses existing topics that the load could not use as they are.
func (l *load) checkKept(ctx context.Context, kept []string) error {
	if len(kept) == 0 {
		return nil
	}
	for _, name := range kept {
		if count := l.topicViews[name].Partitions; count < l.Topics.Partitions {
			return fault.New(fault.Usage, "topic %s has %s, not %d", name, words.Count(count, "partition"), l.Topics.Partitions).
				WithHint("give --partitions %d, or choose another --topic-stem", count)
		}
	}
	// The error is ignored, because a login that may not read settings may still write and read records.
	described, _ := l.describeTopics(ctx, kept)
	for _, name := range kept {
		if described[name].compacts() {
			return fault.New(fault.Usage, "topic %s is compacted, and the records that compaction removes would count as lost", name).WithHint("choose another --topic-stem")
		}
	}
	return nil
}

// chooseReplication fills in what the user left open: up to three replicas, and a min ISR of up to two.
func (l *load) chooseReplication(liveBrokers int) error {
	t := &l.Topics
	t.ReplicationFactor = cmp.Or(t.ReplicationFactor, min(3, liveBrokers))
	t.MinISR = cmp.Or(t.MinISR, min(2, t.ReplicationFactor))
	if t.ReplicationFactor > liveBrokers {
		live := words.Count(liveBrokers, "live broker")
		return fault.New(fault.Usage, "--replication-factor %d is more than the cluster's %s", t.ReplicationFactor, live).
			WithHint("give --replication-factor %d or less, or start the brokers that are down", liveBrokers)
	}
	return l.check()
}

// checkCreation asks the controller whether it would create the topics, so that no topic is deleted
// that cannot be created again.
func (l *load) checkCreation(ctx context.Context) error {
	response, err := l.validateCreation(ctx, l.Topics.Names()[0])
	if err == nil && errors.Is(response.Err, kerr.TopicAlreadyExists) {
		// Kafka does not validate the settings of a topic that exists, so another name is tried.
		response, err = l.validateCreation(ctx, l.Topics.Stem+"-check")
		// A denial of that name means nothing, because an ACL may cover only the real names.
		if errors.Is(response.Err, kerr.TopicAlreadyExists) || errors.Is(response.Err, kerr.TopicAuthorizationFailed) {
			return nil
		}
	}
	return adminError("create topics", "Create", cmp.Or(err, withMessage(response.Err, response.ErrMessage)))
}

func (l *load) validateCreation(ctx context.Context, name string) (kadm.CreateTopicResponse, error) {
	t := l.Topics
	responses, err := l.admin.ValidateCreateTopics(ctx, int32(t.Partitions), int16(t.ReplicationFactor), l.topicConfigs(), name)
	if err != nil {
		return kadm.CreateTopicResponse{}, err
	}
	return responses.Sorted()[0], nil
}
