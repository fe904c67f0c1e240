package kafka

import (
	"context"
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Rights is what a login may do to a topic, a bit for each operation.
type Rights int32

const allRights Rights = -1

// Allow reports whether the operation is among the rights.
func (r Rights) Allow(operation kmsg.ACLOperation) bool { return r&(1<<operation) != 0 }

// TopicRights asks what the login may do to these topics, which need not exist. Where the broker
// does not say, it reports every right, and leaves the answer to the real request.
func (c *Client) TopicRights(ctx context.Context, topics []string) (map[string]Rights, error) {
	rights := map[string]Rights{}
	for chunk := range slices.Chunk(topics, topicsPerRequest) {
		req := kmsg.NewPtrMetadataRequest()
		req.AllowAutoTopicCreation, req.IncludeTopicAuthorizedOperations = false, true
		for _, name := range chunk {
			rights[name], req.Topics = allRights, append(req.Topics, kmsg.MetadataRequestTopic{Topic: &name})
		}
		err := c.withAnyBroker(ctx, func(ctx context.Context, broker line) error {
			resp, err := req.RequestWith(ctx, broker)
			if err != nil {
				return err
			}
			for _, topic := range resp.Topics {
				// A broker that has answered for a topic allows Describe, so without that bit it has not said.
				if said := Rights(topic.AuthorizedOperations); said.Allow(kmsg.ACLOperationDescribe) {
					rights[text(topic.Topic)] = said
				} else if topic.ErrorCode == kerr.TopicAuthorizationFailed.Code {
					rights[text(topic.Topic)] = 0
				}
			}
			return nil
		})
		if err != nil {
			return nil, failure("ask for the login's rights", aclDescribeTopics, err)
		}
	}
	return rights, nil
}

// MayTransact reports whether the login may write under a transactional id. It asks to abort for
// a producer that cannot exist, because starting a real one would fence whoever has the id now.
func (c *Client) MayTransact(ctx context.Context, id string) bool {
	req := kmsg.NewPtrEndTxnRequest()
	req.TransactionalID, req.ProducerID, req.ProducerEpoch = id, -1, -1
	err := c.withAnyBroker(ctx, func(ctx context.Context, broker line) error {
		resp, err := req.RequestWith(ctx, broker)
		if err != nil {
			return err
		}
		return codeError(resp.ErrorCode, nil)
	})
	return !errors.Is(err, kerr.TransactionalIDAuthorizationFailed)
}

// MayJoin reports whether the login may be a member of a group. Any broker checks that before it
// finds that it is not the coordinator, or does not know the member.
func (c *Client) MayJoin(ctx context.Context, group string) bool {
	req := kmsg.NewPtrHeartbeatRequest()
	req.Group, req.MemberID, req.Generation = group, "kafkaops-probe", -1
	err := c.withAnyBroker(ctx, func(ctx context.Context, broker line) error {
		resp, err := req.RequestWith(ctx, broker)
		if err != nil {
			return err
		}
		return codeError(resp.ErrorCode, nil)
	})
	return !errors.Is(err, kerr.GroupAuthorizationFailed)
}
