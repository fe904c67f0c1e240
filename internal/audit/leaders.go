package audit

import (
	"fmt"
	"slices"

	"kafkaops/internal/cluster"
	"kafkaops/internal/reassign"
	"kafkaops/internal/words"
)

const (
	// toleratedPercent is Kafka's own default for leader.imbalance.per.broker.percentage.
	toleratedPercent = 10
	// A broker is the preferred leader too often if it exceeds its share by both excessFactor and excessCount.
	// Without the count, a small cluster would get a finding by chance.
	excessFactor = 1.5
	excessCount  = 10
)

func (a *auditor) leaderImbalance() []Finding {
	return slices.Concat(a.nonPreferredLeaders(), a.unevenPreferredLeaders())
}

// nonPreferredLeaders counts only the partitions that an election would give back to their preferred leader.
func (a *auditor) nonPreferredLeaders() []Finding {
	s := a.Snapshot
	preferredCount := map[cluster.NodeID]int{}
	for i := range s.Partitions {
		preferredCount[s.Partitions[i].Preferred()]++
	}
	toElect := a.partitionsWhere(s.NeedsPreferredElection)
	notLedCount := map[cluster.NodeID]int{}
	for _, p := range toElect {
		notLedCount[p.Preferred()]++
	}
	brokers := s.NodeIDs(func(n cluster.Node) bool { return notLedCount[n.ID]*100 > preferredCount[n.ID]*toleratedPercent })
	if len(brokers) == 0 {
		return nil
	}
	toElect = slices.DeleteFunc(toElect, func(p *cluster.Partition) bool { return !brokers.Has(p.Preferred()) })
	f := findingAbout(toElect)
	f.Nodes = brokers
	f.Fix = command(roll, "--elect-only")
	reason := "%s is the preferred leader of %s that it does not lead"
	if len(brokers) > 1 {
		reason = "%s are the preferred leaders of %s that they do not lead"
	}
	f.Reason = fmt.Sprintf(reason, nounWithIDs("broker", brokers), words.Count(len(toElect), "partition"))
	return []Finding{f}
}

// unevenPreferredLeaders takes a broker's fair share to be an equal part of each partition that it holds,
// because that much can be reached without moving data.
func (a *auditor) unevenPreferredLeaders() []Finding {
	s := a.Snapshot
	inSync := a.partitionsWhere(func(p *cluster.Partition) bool {
		return !p.Moving() && len(p.Replicas) > 0 && s.CountInSync(p) == len(p.Replicas)
	})
	share := map[cluster.NodeID]float64{}
	preferredCount := map[cluster.NodeID]float64{}
	for _, p := range inSync {
		preferredCount[p.Preferred()]++
		for _, id := range p.Replicas {
			share[id] += 1 / float64(len(p.Replicas))
		}
	}
	excess := func(id cluster.NodeID) float64 { return preferredCount[id] - share[id] }
	brokers := s.NodeIDs(func(n cluster.Node) bool {
		return excess(n.ID) >= excessCount && preferredCount[n.ID] > share[n.ID]*excessFactor
	})

	if len(brokers) == 0 {
		return nil
	}

	rebalance := reassign.NewRebalance()
	rebalance.LeadersOnly = true
	args := []string{"rebalance", "--leaders-only"}
	// A broker that leads too little may look demoted, and the command leaves such a broker out unless it is named.
	if serving := s.NodeIDs(cluster.Node.Serving); len(reassign.DemotedBrokers(s)) > 0 || a.anyBrokerDown() {
		rebalance.Brokers = serving
		args = append(args, "--brokers", serving.String())
	}
	plan, _, err := a.planRebalance(rebalance, cluster.TopicFilter{})
	if err != nil {
		return nil
	}
	var reordered []*cluster.Partition
	for _, assignment := range plan.Assignments {
		if p := s.Partition(assignment.PartitionID); brokers.Has(p.Preferred()) {
			reordered = append(reordered, p)
		}
	}
	if len(reordered) == 0 {
		return nil
	}
	f := findingAbout(reordered)
	f.Nodes = brokers
	f.Fix = command(replaceBroker, args...)
	f.Reason = "far more than a fair share of the partitions prefer " + nounWithIDs("broker", brokers) +
		" as leader, so one restart moves many leaders at once"
	f.Advice = "the fix moves no data, but it gives leaders back to a broker that was demoted"
	return []Finding{f}
}
