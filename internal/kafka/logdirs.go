package kafka

import (
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkaops/internal/cluster"
)

type logDirs struct {
	offline []string
	cluster.Disk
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
	copies := 0
	for _, dir := range resp.Dirs {
		for _, topic := range dir.Topics {
			copies += len(topic.Partitions)
		}
	}
	dirs := logDirs{Disk: cluster.NewDisk(copies)}
	var volumes []kmsg.DescribeLogDirsResponseDir
	for _, dir := range resp.Dirs {
		if dir.ErrorCode != 0 {
			dirs.offline = append(dirs.offline, dir.Dir)
		}
		// Folders on one volume repeat its figures, give or take what was written in between.
		sameVolume := func(other kmsg.DescribeLogDirsResponseDir) bool {
			return other.TotalBytes == dir.TotalBytes && max(other.UsableBytes-dir.UsableBytes, dir.UsableBytes-other.UsableBytes) < 1<<20
		}
		if dir.TotalBytes > 0 && !slices.ContainsFunc(volumes, sameVolume) {
			volumes, dirs.Free, dirs.Total = append(volumes, dir), max(dirs.Free, 0)+dir.UsableBytes, max(dirs.Total, 0)+dir.TotalBytes
		}
		for _, topic := range dir.Topics {
			for _, p := range topic.Partitions {
				if !p.IsFuture {
					id := cluster.PartitionID{Topic: topic.Topic, Index: p.Partition}
					dirs.Sizes[id], dirs.Folders[id] = p.Size, dir.Dir
				}
			}
		}
	}
	return dirs, nil
}

// Sizes asks a broker how large its copies of these partitions are.
func (c *Client) Sizes(ctx context.Context, id cluster.NodeID, partitions []cluster.PartitionID) (cluster.Sizes, error) {
	disk, err := c.disk(ctx, id, append([]cluster.PartitionID{}, partitions...))
	return disk.Sizes, err
}

// Disk asks a broker about all that it stores.
func (c *Client) Disk(ctx context.Context, id cluster.NodeID) (cluster.Disk, error) {
	return c.disk(ctx, id, nil)
}

func (c *Client) disk(ctx context.Context, id cluster.NodeID, partitions []cluster.PartitionID) (cluster.Disk, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	to, err := c.lineTo(id)
	if err != nil {
		return cluster.Disk{}, err
	}
	dirs, err := describeLogDirs(ctx, to, partitions)
	return dirs.Disk, failure("describe the log folders of broker "+id.String(), aclDescribeCluster, err)
}
