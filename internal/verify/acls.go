package verify

import (
	"context"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkaops/internal/fault"
	"kafkaops/internal/words"
)

// checkACLs finds a missing ACL before any topic is deleted. Later, a missing ACL would show only as a load that
// does not flow. Create is left to checkCreation, because an ACL on the cluster grants Create too.
func (l *load) checkACLs(ctx context.Context, plan Plan) error {
	names := l.topicNames()
	rights, err := l.cluster.TopicRights(ctx, names)
	if err != nil {
		return err
	}
	var missing, details []string
	need := func(operation kmsg.ACLOperation, name string, topics []string) {
		denied := slices.DeleteFunc(slices.Clone(topics), func(topic string) bool { return rights[topic].Allow(operation) })
		if len(denied) > 0 {
			missing = append(missing, name)
			details = append(details, "this login may not "+strings.ToLower(name)+" "+words.Some(denied, 5))
		}
	}
	// Even a producer reads, at the end of the load.
	need(kmsg.ACLOperationRead, "Read", names)
	if l.Mode.writes() {
		need(kmsg.ACLOperationWrite, "Write", names)
	}
	need(kmsg.ACLOperationDelete, "Delete", plan.Delete)
	if len(missing) > 0 {
		return fault.New(fault.Denied, "this login may not run the load").WithDetails(details...).
			WithHint("grant this login %s on the load's topics", words.And(missing))
	}
	return l.checkTransactionalIDs(ctx)
}

func (l *load) checkTransactionalIDs(ctx context.Context) error {
	if l.Settings.transactionalID == "" || !l.Mode.writes() {
		return nil
	}
	for index := range l.Producers {
		if id := l.Settings.transactionalIDOf(index); !l.cluster.MayTransact(ctx, id) {
			return fault.New(fault.Denied, "this login may not use the transactional id %s", id).
				WithHint("grant this login Write on the load's transactional ids")
		}
	}
	return nil
}
