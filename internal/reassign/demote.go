package reassign

import (
	"cmp"
	"slices"

	"kafkaops/internal/cluster"
)

// LeaderCandidates lists the replicas that could take over a partition from the old brokers now.
func LeaderCandidates(s *cluster.Snapshot, p *cluster.Partition, old cluster.NodeIDs) cluster.NodeIDs {
	return slices.DeleteFunc(p.Replicas.Without(old...), func(id cluster.NodeID) bool { return !s.InSync(p, id) })
}

// leaderChoice is a partition that needs a new leader.
type leaderChoice struct {
	// index is the position of the partition's list.
	index      int
	candidates cluster.NodeIDs
}

// demote returns each partition's list with a live, in-sync replica first. The old brokers
// come last, so that not even a failover chooses them.
func demote(
	s *cluster.Snapshot, old cluster.NodeIDs, partitions []*cluster.Partition,
) (lists []cluster.NodeIDs, undemotable []cluster.PartitionID) {
	choices := make([]leaderChoice, 0, len(partitions))
	lists = make([]cluster.NodeIDs, len(partitions))
	for i, p := range partitions {
		lists[i] = putLast(p.Replicas, old)
		candidates := LeaderCandidates(s, p, old)
		switch {
		case len(candidates) == 0:
			lists[i] = slices.Clone(p.Replicas)
			undemotable = append(undemotable, p.PartitionID)
		case candidates.Has(p.Preferred()):
			// The preferred leader stays.
		case candidates.Has(p.Leader):
			lists[i] = putFirst(lists[i], p.Leader)
		default:
			choices = append(choices, leaderChoice{index: i, candidates: candidates})
		}
	}
	gained := chooseLeaders(s, lists, choices)
	evenOutLeaders(lists, choices, gained)
	return lists, undemotable
}

// chooseLeaders puts a candidate first in each list that needs a leader, and returns how many leaders each broker gained.
func chooseLeaders(s *cluster.Snapshot, lists []cluster.NodeIDs, choices []leaderChoice) map[cluster.NodeID]int {
	leading := map[cluster.NodeID]int{}
	for i := range s.Partitions {
		leading[s.Partitions[i].Leader]++
	}
	gained := map[cluster.NodeID]int{}
	// Partitions with the fewest candidates choose first, so that the other partitions can even out the counts.
	slices.SortStableFunc(choices, func(a, b leaderChoice) int { return cmp.Compare(len(a.candidates), len(b.candidates)) })
	for _, choice := range choices {
		leader := slices.MinFunc(choice.candidates, func(a, b cluster.NodeID) int {
			return cmp.Or(cmp.Compare(gained[a], gained[b]), cmp.Compare(leading[a], leading[b]))
		})
		gained[leader]++
		lists[choice.index] = putFirst(lists[choice.index], leader)
	}
	return gained
}

// evenOutLeaders revises early choices, which could not know the later choices. Each change narrows a gap, so the loop ends.
func evenOutLeaders(lists []cluster.NodeIDs, choices []leaderChoice, gained map[cluster.NodeID]int) {
	for changed := true; changed; {
		changed = false
		for _, choice := range choices {
			chosen := lists[choice.index][0]
			at := slices.IndexFunc(choice.candidates, func(id cluster.NodeID) bool { return gained[id]+1 < gained[chosen] })
			if at < 0 {
				continue
			}
			better := choice.candidates[at]
			gained[chosen]--
			gained[better]++
			lists[choice.index] = putFirst(lists[choice.index], better)
			changed = true
		}
	}
}

// DemotedOrder returns the list to submit for a planned demotion. That is the planned list,
// unless its first replica cannot lead just now and another replica can.
func DemotedOrder(s *cluster.Snapshot, p *cluster.Partition, planned, old cluster.NodeIDs) cluster.NodeIDs {
	candidates := LeaderCandidates(s, p, old)
	if len(candidates) == 0 || candidates.Has(planned[0]) {
		return planned
	}
	leader := p.Leader
	if !candidates.Has(leader) {
		leader = planned[slices.IndexFunc(planned, candidates.Has)]
	}
	return putFirst(putLast(planned, old), leader)
}
