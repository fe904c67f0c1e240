package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkaops/internal/cluster"
)

type logDirs struct {
	offline []string
	sizes   cluster.Sizes
}

// describeLogDirs asks one broker about its folders, and about the sizes of those
// partitions. As in the protocol, nil means all of them and an empty list none.
func describeLogDirs(ctx context.Context, to line, partitions []cluster.PartitionID) (logDirs, error) {
	req := kmsg.NewPtrDescribeLogDirsRequest()
	if partitions != nil {
		req.Topics = []kmsg.DescribeLogDirsRequestTopic{}
	}
	for topic, indexes := range byTopic(partitions) {
		req.Topics = append(req.Topics, kmsg.DescribeLogDirsRequestTopic{Topic: topic, Partitions: indexes})
	}
	resp, err := req.RequestWith(ctx, to)
	if err != nil {
		return logDirs{}, err
	}
	if err := codeError(resp.ErrorCode, nil); err != nil {
		return logDirs{}, err
	}
	if len(resp.Dirs) == 0 {
		// Every broker has a folder. This is how releases before 3.2 say no.
		return logDirs{}, kerr.ClusterAuthorizationFailed
	}
	dirs := logDirs{sizes: cluster.Sizes{}}
	for _, dir := range resp.Dirs {
		if dir.ErrorCode != 0 {
			dirs.offline = append(dirs.offline, dir.Dir)
		}
		for _, topic := range dir.Topics {
			for _, p := range topic.Partitions {
				if !p.IsFuture {
					dirs.sizes[cluster.PartitionID{Topic: topic.Topic, Index: p.Partition}] = p.Size
				}
			}
		}
	}
	return dirs, nil
}

// Sizes asks a broker how large its copies of these partitions are. Nil means all of them.
func (c *Client) Sizes(ctx context.Context, id cluster.NodeID, partitions []cluster.PartitionID) (cluster.Sizes, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	to, err := c.lineTo(id)
	if err != nil {
		return nil, err
	}
	dirs, err := describeLogDirs(ctx, to, partitions)
	return dirs.sizes, failure("describe the log folders of broker "+id.String(), aclDescribeCluster, err)
}
