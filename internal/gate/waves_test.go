package gate_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"kafkaops/internal/cluster"
	"kafkaops/internal/gate"
)

func TestWavesNeverShareAPartitionOrTheQuorum(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := &cluster.Snapshot{}
		count := rapid.IntRange(1, 12).Draw(t, "nodes")
		for id := range cluster.NodeID(count) {
			voter := rapid.Bool().Draw(t, "voter")
			broker := id == 0 || !voter || rapid.Bool().Draw(t, "combined")
			s.Nodes = append(s.Nodes, cluster.Node{ID: id, Broker: broker, Voter: voter, Listed: broker, Answers: broker, Following: voter})
		}
		s.Controller = rapid.SampledFrom(s.AllNodes()).Draw(t, "controller")
		brokers := rapid.SampledFrom(s.NodeIDs(func(n cluster.Node) bool { return n.Broker }))
		groups := []ids{s.Voters()}
		for _, replicas := range rapid.SliceOfN(rapid.SliceOfNDistinct(brokers, 1, 3, rapid.ID), 0, 10).Draw(t, "placement") {
			s.Partitions, groups = append(s.Partitions, partition("t", 1, replicas...)), append(groups, replicas)
		}
		var units []ids
		for _, id := range gate.Order(s, s.AllNodes()) {
			units = append(units, ids{id})
		}
		width := rapid.IntRange(1, 5).Draw(t, "width")

		waves := gate.Waves(s, units, width)
		if all := slices.Sorted(slices.Values(slices.Concat(waves...))); !slices.Equal(all, s.AllNodes()) {
			t.Fatalf("%v does not hold every node once", waves)
		}
		if !waves[len(waves)-1].Has(s.Controller) {
			t.Fatalf("%v does not end with the active controller", waves)
		}
		for _, wave := range waves {
			if len(wave) > width {
				t.Fatalf("wave %v is wider than %d", wave, width)
			}
			for _, group := range groups {
				if len(group)-len(group.Without(wave...)) > 1 {
					t.Fatalf("wave %v holds two of %v", wave, group)
				}
			}
		}
	})
}
