package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kmsg"
)

const offsetsTopic = "__consumer_offsets"

// Coordinator finds, afresh, the broker that coordinates a group. On a cluster that has never had a
// group, asking makes Kafka create its offsets topic.
func (c *Client) Coordinator(ctx context.Context, group string) (kmsg.Requestor, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	entry, err := c.enter(ctx)
	if err != nil {
		return nil, err
	}
	req := kmsg.NewPtrFindCoordinatorRequest()
	req.CoordinatorKey, req.CoordinatorKeys = group, []string{group}
	resp, err := req.RequestWith(ctx, entry.from)
	if err != nil {
		return nil, err
	}
	found := kmsg.FindCoordinatorResponseCoordinator{Host: resp.Host, Port: resp.Port, ErrorCode: resp.ErrorCode}
	if len(resp.Coordinators) > 0 {
		found = resp.Coordinators[0]
	}
	return c.lines.to(endpoint{host: found.Host, port: found.Port}.address()), codeError(found.ErrorCode, nil)
}

// HasGroups reports whether the cluster has ever had a consumer group, without creating anything.
func (c *Client) HasGroups(ctx context.Context) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	entry, err := c.enter(ctx)
	if err != nil {
		return false, err
	}
	req := kmsg.NewPtrMetadataRequest()
	req.Topics, req.AllowAutoTopicCreation = []kmsg.MetadataRequestTopic{{Topic: new(offsetsTopic)}}, false
	resp, err := req.RequestWith(ctx, entry.from)
	if err != nil {
		return false, err
	}
	return len(resp.Topics) == 1 && len(resp.Topics[0].Partitions) > 0, nil
}
