package kafka

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkaops/internal/cluster"
)

// Reassign asks for these replica lists; a nil list cancels the partition's move. It returns the
// error of each partition that was turned down. One that has been deleted, or had no move to
// cancel, is no error.
func (c *Client) Reassign(ctx context.Context, lists map[cluster.PartitionID]cluster.NodeIDs) (map[cluster.PartitionID]error, error) {
	rejected := map[cluster.PartitionID]error{}
	for chunk := range slices.Chunk(slices.SortedFunc(maps.Keys(lists), cluster.PartitionID.Compare), recordsPerRequest) {
		req := kmsg.NewPtrAlterPartitionAssignmentsRequest()
		req.TimeoutMillis = int32(c.timeout.Milliseconds())
		for topic, indexes := range byTopic(chunk) {
			wanted := kmsg.AlterPartitionAssignmentsRequestTopic{Topic: topic}
			for _, index := range indexes {
				p := kmsg.AlterPartitionAssignmentsRequestTopicPartition{Partition: index}
				for _, id := range lists[cluster.PartitionID{Topic: topic, Index: index}] {
					p.Replicas = append(p.Replicas, int32(id))
				}
				wanted.Partitions = append(wanted.Partitions, p)
			}
			req.Topics = append(req.Topics, wanted)
		}
		err := c.withController(ctx, func(ctx context.Context, controller line) error {
			resp, err := req.RequestWith(ctx, controller)
			if err != nil {
				return err
			}
			for _, topic := range resp.Topics {
				for _, p := range topic.Partitions {
					err := codeError(p.ErrorCode, p.ErrorMessage)
					if err != nil && !errors.Is(err, kerr.UnknownTopicOrPartition) && !errors.Is(err, kerr.NoReassignmentInProgress) {
						rejected[cluster.PartitionID{Topic: topic.Topic, Index: p.Partition}] = err
					}
				}
			}
			return codeError(resp.ErrorCode, resp.ErrorMessage)
		})
		if err != nil {
			return rejected, failure("reassign partitions", aclAlterCluster, err)
		}
	}
	return rejected, nil
}

// Unregister makes a KRaft cluster forget a broker. Kafka does not check that it is empty or stopped.
func (c *Client) Unregister(ctx context.Context, id cluster.NodeID) error {
	return failure("unregister broker "+id.String(), aclAlterCluster, c.withController(ctx, func(ctx context.Context, controller line) error {
		req := kmsg.NewPtrUnregisterBrokerRequest()
		req.BrokerID = int32(id)
		resp, err := req.RequestWith(ctx, controller)
		if err != nil || resp.ErrorCode == kerr.BrokerIDNotRegistered.Code {
			return err
		}
		return codeError(resp.ErrorCode, resp.ErrorMessage)
	}))
}
