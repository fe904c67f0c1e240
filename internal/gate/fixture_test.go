package gate_test

import (
	"slices"
	"testing"

	"kafkaops/internal/cluster"
	"kafkaops/internal/gate"
)

type ids = cluster.NodeIDs

// healthy has controllers 1 to 3, of which 1 leads, and brokers 101 to 104.
func healthy(partitions ...cluster.Partition) *cluster.Snapshot {
	s := &cluster.Snapshot{Mode: cluster.KRaft, Controller: 1, Partitions: partitions}
	for _, id := range (ids{1, 2, 3}) {
		s.Nodes = append(s.Nodes, cluster.Node{ID: id, Voter: true, Following: true})
	}
	for _, id := range (ids{101, 102, 103, 104}) {
		s.Nodes = append(s.Nodes, cluster.Node{ID: id, Broker: true, Listed: true, Answers: true})
	}
	return s
}

func partition(topic string, minISR int, replicas ...cluster.NodeID) cluster.Partition {
	return cluster.Partition{
		PartitionID: cluster.PartitionID{Topic: topic}, MinISR: minISR,
		Leader: replicas[0], Replicas: replicas, ISR: slices.Clone(replicas),
	}
}

func node(s *cluster.Snapshot, id cluster.NodeID) *cluster.Node {
	return &s.Nodes[slices.Index(s.AllNodes(), id)]
}

func accepting(pattern string) cluster.TopicFilter {
	filter, err := cluster.NewTopicFilter(pattern)
	if err != nil {
		panic(err)
	}
	return filter
}

func wantRules(t *testing.T, risks gate.Risks, want ...gate.Rule) {
	t.Helper()
	var got []gate.Rule
	for _, risk := range risks {
		got = append(got, risk.Rule)
	}
	if !slices.Equal(got, want) {
		t.Errorf("rules = %v, want %v", got, want)
	}
}
