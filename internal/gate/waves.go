package gate

import (
	"slices"

	"kafkaops/internal/cluster"
)

// Waves packs units, in their order, into waves of at most width units. A unit is nodes that have
// to stop together. No two units of a wave share a partition or both have a voter, so a wave's
// stop does to each partition no more than one unit's. Racks play no part: only placement proves it.
func Waves(s *cluster.Snapshot, units []cluster.NodeIDs, width int) []cluster.NodeIDs {
	if width <= 1 {
		return units
	}
	clash := clashes(s, units)
	var packed [][]int
	// open is the first wave that a unit may join: a wave that has to be alone also ends all before it.
	open := 0
	for u, unit := range units {
		if standsAlone(s, unit) {
			packed = append(packed, []int{u})
			open = len(packed)
			continue
		}
		fits := func(wave []int) bool {
			return len(wave) < width && !slices.ContainsFunc(wave, func(other int) bool { return clash[u*len(units)+other] })
		}
		if at := slices.IndexFunc(packed[open:], fits); at >= 0 {
			packed[open+at] = append(packed[open+at], u)
		} else {
			packed = append(packed, []int{u})
		}
	}

	waves := make([]cluster.NodeIDs, len(packed))
	for i, wave := range packed {
		for _, u := range wave {
			waves[i] = append(waves[i], units[u]...)
		}
	}
	if at := slices.IndexFunc(waves, func(wave cluster.NodeIDs) bool { return wave.Has(s.Controller) }); at >= 0 {
		active := waves[at]
		waves = append(slices.Delete(waves, at, at+1), active)
	}
	return waves
}

// Independent reports whether units may share a wave.
func Independent(s *cluster.Snapshot, units []cluster.NodeIDs) bool {
	return len(units) < 2 || !slices.Contains(clashes(s, units), true)
}

// standsAlone is true for a node that is in trouble, a dedicated controller, and a voter whose
// stop pauses the quorum, without which no other broker could hand over its partitions.
func standsAlone(s *cluster.Snapshot, unit cluster.NodeIDs) bool {
	return slices.ContainsFunc(unit, func(id cluster.NodeID) bool {
		node, _ := s.Node(id)
		return TurnOf(s, id) < PlainBroker || node.Voter && (!node.Broker && len(unit) == 1 || QuorumPauses(s))
	})
}

// clashes returns a square table that is true for two units which must not be down together.
func clashes(s *cluster.Snapshot, units []cluster.NodeIDs) []bool {
	unitOf := map[cluster.NodeID]int{}
	for u, unit := range units {
		for _, id := range unit {
			unitOf[id] = u
		}
	}
	clash := make([]bool, len(units)*len(units))
	var sharing []int
	share := func(ids cluster.NodeIDs) {
		sharing = sharing[:0]
		for _, id := range ids {
			if u, rolled := unitOf[id]; rolled {
				sharing = append(sharing, u)
			}
		}
		for _, a := range sharing {
			for _, b := range sharing {
				clash[a*len(units)+b] = a != b
			}
		}
	}
	share(s.Voters())
	for i := range s.Partitions {
		share(s.Partitions[i].Replicas)
	}
	return clash
}
