package kafka

import (
	"context"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkaops/internal/cluster"
	"kafkaops/internal/release"
)

// The timestamps by which ListOffsets names the two ends of a log.
const earliest, latest = -2, -1

// asker is the replica id of a ListOffsets request.
type asker int32

const (
	// asConsumer is answered only by the leader, whose latest offset is then the high watermark.
	asConsumer asker = -1
	// asDebugger is answered by any replica, whose latest offset is then the end of its own log.
	asDebugger asker = -2
)

// listOffsets leaves out each partition for which the broker gives no offset.
func (c *Client) listOffsets(
	ctx context.Context, broker cluster.NodeID, as asker, ids []cluster.PartitionID, timestamp int64,
) (map[cluster.PartitionID]int64, error) {
	req := kmsg.NewPtrListOffsetsRequest()
	req.ReplicaID = int32(as)
	for topic, indexes := range byTopic(ids) {
		asked := kmsg.ListOffsetsRequestTopic{Topic: topic}
		for _, index := range indexes {
			p := kmsg.NewListOffsetsRequestTopicPartition()
			p.Partition = index
			p.Timestamp = timestamp
			asked.Partitions = append(asked.Partitions, p)
		}
		req.Topics = append(req.Topics, asked)
	}
	to, err := c.connTo(broker)
	if err != nil {
		return nil, err
	}
	resp, err := req.RequestWith(ctx, to)
	if err != nil {
		return nil, err
	}
	offsets := map[cluster.PartitionID]int64{}
	for _, topic := range resp.Topics {
		for _, p := range topic.Partitions {
			if p.ErrorCode == 0 && p.Offset >= 0 {
				offsets[cluster.PartitionID{Topic: topic.Topic, Index: p.Partition}] = p.Offset
			}
		}
	}
	return offsets, nil
}

// promptISRs is the first protocol at which the controller learns of a change of an ISR before it takes effect.
var promptISRs = release.Series{Major: 2, Minor: 7}

// checkLogEnds is for leaders below promptISRs, which report that they have dropped a follower up to a minute late.
// A follower in the ISR has every record below the high watermark, so it takes any other follower out of the ISR.
func (c *Client) checkLogEnds(ctx context.Context, v *view, probed map[cluster.NodeID]probe) {
	led := map[cluster.NodeID][]cluster.PartitionID{}
	followed := map[cluster.NodeID][]cluster.PartitionID{}
	for _, p := range v.partitions {
		if protocol := probed[p.Leader].protocol; protocol.IsZero() || !protocol.Before(promptISRs) {
			continue
		}
		led[p.Leader] = append(led[p.Leader], p.PartitionID)
		for _, id := range p.ISR.Without(p.Leader) {
			if follower, wasProbed := probed[id]; wasProbed && follower.answered() {
				followed[id] = append(followed[id], p.PartitionID)
			}
		}
	}
	// The high watermarks come first, so that a follower that keeps up is never behind them.
	highWatermarks := c.askLatest(ctx, v, asConsumer, led)
	logEnds := c.askLatest(ctx, v, asDebugger, followed)
	for i := range v.partitions {
		p := &v.partitions[i]
		highWatermark, isKnown := highWatermarks[p.Leader][p.PartitionID]
		p.ISR = slices.DeleteFunc(p.ISR, func(id cluster.NodeID) bool {
			ends, wasAsked := logEnds[id]
			return isKnown && wasAsked && id != p.Leader && ends[p.PartitionID] < highWatermark
		})
	}
}

// askLatest records a gap for each broker that does not answer, and leaves that broker out.
func (c *Client) askLatest(
	ctx context.Context, v *view, as asker, wanted map[cluster.NodeID][]cluster.PartitionID,
) map[cluster.NodeID]map[cluster.PartitionID]int64 {
	ids := slices.Sorted(maps.Keys(wanted))
	offsets, failures := askEach(ids, func(id cluster.NodeID) (map[cluster.PartitionID]int64, error) {
		return c.listOffsets(ctx, id, as, wanted[id], latest)
	})
	for _, id := range ids {
		if failures[id] != nil {
			v.addGap(gapFor("read the ends of the logs on broker "+id.String(), aclDescribeTopics, failures[id]))
			delete(offsets, id)
		}
	}
	return offsets
}

// MissingLogs counts the in-sync replicas of these topics whose broker has not yet created their log.
// Metadata shows a new partition in sync long before a busy broker has created it.
func (c *Client) MissingLogs(ctx context.Context, topics []string) (missing int, err error) {
	err = c.withAnyBroker(ctx, func(ctx context.Context, broker brokerConn) error {
		read, err := readMetadata(ctx, broker)
		if err != nil {
			return err
		}
		sorted := slices.Sorted(slices.Values(topics))
		hosted := map[cluster.NodeID][]cluster.PartitionID{}
		for _, p := range read.partitions {
			if _, wanted := slices.BinarySearch(sorted, p.Topic); !wanted {
				continue
			}
			for _, id := range p.ISR {
				hosted[id] = append(hosted[id], p.PartitionID)
			}
		}
		// A broker that does not answer has shown none of its logs.
		starts, _ := askEach(slices.Collect(maps.Keys(hosted)), func(id cluster.NodeID) (map[cluster.PartitionID]int64, error) {
			return c.listOffsets(ctx, id, asDebugger, hosted[id], earliest)
		})
		for id, partitions := range hosted {
			missing += len(partitions) - len(starts[id])
		}
		return nil
	})
	return missing, explainFailure("look for the new partitions' logs", aclDescribeTopics, err)
}
