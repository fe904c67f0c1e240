package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkaops/internal/cluster"
	"kafkaops/internal/words"
)

const aclDescribeGroups = "Describe on all groups"

// readGroups reads the commits of the wanted groups that one broker coordinates.
func readGroups(ctx context.Context, from line, wanted cluster.TopicFilter) ([]cluster.Group, error) {
	listed, err := kmsg.NewPtrListGroupsRequest().RequestWith(ctx, from)
	if err == nil {
		err = codeError(listed.ErrorCode, nil)
	}
	if err != nil {
		return nil, err
	}
	var groups []cluster.Group
	for _, g := range listed.Groups {
		// A group that only commits has no protocol type. Connect's groups, share groups and our lock commit nothing.
		commits := slices.Contains([]string{"", "consumer", "streams"}, g.ProtocolType)
		if commits && (wanted.Empty() || wanted.Matches(g.Group)) {
			groups = append(groups, cluster.Group{Name: g.Group, State: g.GroupState, Protocol: strings.ToLower(g.GroupType)})
		}
	}

	var hidden []string
	for rest := groups; len(rest) > 0; {
		answers, err := fetchCommits(ctx, from, rest)
		if err != nil {
			return groups, err
		}
		for i, answer := range answers {
			switch rest[i].Committed, err = commitsOf(answer); {
			case denied(err):
				hidden = append(hidden, rest[i].Name)
			case err != nil && !errors.Is(err, kerr.GroupIDNotFound):
				return groups, fmt.Errorf("group %s: %w", rest[i].Name, err)
			}
		}
		rest = rest[len(answers):]
	}
	if len(hidden) > 0 {
		return groups, hiddenGroups(hidden)
	}
	return groups, nil
}

// hiddenGroups are listed, but their commits are denied.
type hiddenGroups []string

func (h hiddenGroups) Error() string { return "this login may not describe group " + words.Some(h, 5) }

// fetchByTopicName stops short of version 10, whose reply has topic ids only.
type fetchByTopicName struct{ *kmsg.OffsetFetchRequest }

func (fetchByTopicName) MaxVersion() int16 { return 9 }

// fetchCommits answers for the first groups, in their order. Before Kafka 3.0 that is one at a time.
func fetchCommits(ctx context.Context, from line, groups []cluster.Group) ([]kmsg.OffsetFetchResponseGroup, error) {
	const mostAtOnce, firstBatchedVersion = 500, 8
	groups = groups[:min(len(groups), mostAtOnce)]
	req := kmsg.NewPtrOffsetFetchRequest()
	req.Group = groups[0].Name
	for _, group := range groups {
		asked := kmsg.NewOffsetFetchRequestGroup()
		asked.Group = group.Name
		req.Groups = append(req.Groups, asked)
	}
	reply, err := from.Request(ctx, fetchByTopicName{req})
	if err != nil {
		return nil, err
	}
	resp := reply.(*kmsg.OffsetFetchResponse)
	if resp.Version < firstBatchedVersion {
		only := kmsg.OffsetFetchResponseGroup{ErrorCode: resp.ErrorCode}
		for _, topic := range resp.Topics {
			partitions := make([]kmsg.OffsetFetchResponseGroupTopicPartition, len(topic.Partitions))
			for i, p := range topic.Partitions {
				partitions[i] = kmsg.OffsetFetchResponseGroupTopicPartition(p)
			}
			only.Topics = append(only.Topics, kmsg.OffsetFetchResponseGroupTopic{Topic: topic.Topic, Partitions: partitions})
		}
		return []kmsg.OffsetFetchResponseGroup{only}, nil
	}
	byName := map[string]kmsg.OffsetFetchResponseGroup{}
	for _, answer := range resp.Groups {
		byName[answer.Group] = answer
	}
	answers := make([]kmsg.OffsetFetchResponseGroup, len(groups))
	for i, group := range groups {
		var answered bool
		if answers[i], answered = byName[group.Name]; !answered {
			return nil, fmt.Errorf("the reply leaves out group %s", group.Name)
		}
	}
	return answers, nil
}

func commitsOf(answer kmsg.OffsetFetchResponseGroup) (map[cluster.PartitionID]int64, error) {
	commits, err := map[cluster.PartitionID]int64{}, codeError(answer.ErrorCode, nil)
	for _, topic := range answer.Topics {
		for _, p := range topic.Partitions {
			if err = cmp.Or(err, codeError(p.ErrorCode, nil)); p.Offset >= 0 {
				commits[cluster.PartitionID{Topic: topic.Topic, Index: p.Partition}] = p.Offset
			}
		}
	}
	if err != nil {
		return nil, err // some of a group's commits would give too small a lag
	}
	return commits, nil
}
