package audit

import (
	"slices"

	"kafkaops/internal/cluster"
)

// placer proposes replica lists. It never changes a preferred leader, and knows counts but no
// sizes: kafka-replace-broker checks the room when it applies them.
type placer struct {
	snapshot *cluster.Snapshot
	// brokers are those that can take a replica.
	brokers cluster.NodeIDs
	racks   map[cluster.NodeID]string
	load    map[cluster.NodeID]int
}

func newPlacer(s *cluster.Snapshot) *placer {
	pl := &placer{snapshot: s, brokers: s.NodeIDs(cluster.Node.Serving), racks: map[cluster.NodeID]string{}, load: map[cluster.NodeID]int{}}
	for _, node := range s.Nodes {
		pl.racks[node.ID] = node.Rack
	}
	for i := range s.Partitions {
		for _, id := range settled(&s.Partitions[i]) {
			pl.load[id]++
		}
	}
	return pl
}

// plan gives each partition a new list, or says why that must wait.
func (pl *placer) plan(partitions []*cluster.Partition, improve func(cluster.NodeIDs) cluster.NodeIDs) (plan []Assignment, obstacle string) {
	for _, p := range partitions {
		switch {
		case p.Moving():
			return nil, "let the reassignment of " + p.String() + " end, and audit again"
		case pl.snapshot.CountInSync(p) < len(p.Replicas):
			return nil, "bring every replica of " + p.String() + " back in sync, and audit again"
		}
		plan = append(plan, Assignment{p.PartitionID, improve(slices.Clone(p.Replicas))})
	}
	return plan, ""
}

// fill needs at least wantedReplicas brokers.
func (pl *placer) fill(replicas cluster.NodeIDs) cluster.NodeIDs {
	for len(replicas) < wantedReplicas {
		id := pl.best(replicas)
		replicas = append(replicas, id)
		pl.load[id]++
	}
	return replicas
}

// spread trades followers, the last first, for brokers in racks that the list lacks.
func (pl *placer) spread(replicas cluster.NodeIDs) cluster.NodeIDs {
	for i := len(replicas) - 1; i > 0; i-- {
		if id := pl.best(replicas); pl.addsRack(replicas, id) {
			pl.load[replicas[i]]--
			pl.load[id]++
			replicas[i] = id
		}
	}
	return replicas
}

// best returns the emptiest broker that a list lacks, from a new rack if there is one.
func (pl *placer) best(replicas cluster.NodeIDs) cluster.NodeID {
	best, bestAdds := cluster.NoNode, false
	for _, id := range pl.brokers {
		adds := pl.addsRack(replicas, id)
		if !replicas.Has(id) && (best == cluster.NoNode || adds && !bestAdds || adds == bestAdds && pl.load[id] < pl.load[best]) {
			best, bestAdds = id, adds
		}
	}
	return best
}

func (pl *placer) addsRack(replicas cluster.NodeIDs, id cluster.NodeID) bool {
	rack := pl.racks[id]
	return rack != "" && !slices.ContainsFunc(replicas, func(other cluster.NodeID) bool { return pl.racks[other] == rack })
}
