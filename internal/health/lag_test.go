package health

import (
	"testing"

	"kafkaops/internal/cluster"
)

func TestLagIsSummedByGroupAndTopic(t *testing.T) {
	a0, a1, b0 := cluster.PartitionID{Topic: "a"}, cluster.PartitionID{Topic: "a", Index: 1}, cluster.PartitionID{Topic: "b"}
	type commits = map[cluster.PartitionID]int64
	s := &cluster.Snapshot{Partitions: []cluster.Partition{{PartitionID: a0}, {PartitionID: a1}, {PartitionID: b0}}}
	for name, c := range map[string]struct {
		committed, ends commits
		want            Lag
	}{
		"at the warning":      {commits{a0: 5, a1: 5}, commits{a0: 10, a1: 10}, Lag{Messages: 10, Partitions: 2}},
		"over it in the sum":  {commits{a0: 5, a1: 4}, commits{a0: 10, a1: 10}, Lag{Messages: 11, Partitions: 2, Status: Warning}},
		"over the critical":   {commits{a0: 0}, commits{a0: 21}, Lag{Messages: 21, Partitions: 1, Status: Critical}},
		"a commit past it":    {commits{a0: 99, a1: 0}, commits{a0: 0, a1: 11}, Lag{Messages: 11, Partitions: 2, Status: Warning}},
		"an unknown end":      {commits{a0: 0, a1: 0}, commits{a0: 11}, Lag{Messages: 11, Partitions: 2, Unknown: 1, Status: Unknown}},
		"critical regardless": {commits{a0: 0, a1: 0}, commits{a0: 21}, Lag{Messages: 21, Partitions: 2, Unknown: 1, Status: Critical}},
		"a deleted topic":     {commits{a0: 1, {Topic: "gone"}: 0}, commits{a0: 1, b0: 50}, Lag{Partitions: 1}},
	} {
		found := cluster.Consumption{Snapshot: s, Groups: []cluster.Group{{Name: "g", Committed: c.committed}}, Ends: c.ends}
		c.want.Group, c.want.Topic = &found.Groups[0], "a"
		if got := Lags(found, LagLimits{Warning: 10, Critical: 20}); len(got) != 1 || got[0] != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
