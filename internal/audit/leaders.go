package audit

import (
	"fmt"
	"slices"

	"kafkaops/internal/cluster"
	"kafkaops/internal/words"
)

const (
	// toleratedPercent is Kafka's own default for leader.imbalance.per.broker.percentage.
	toleratedPercent = 10
	// A broker is preferred too often when it passes its share by both of these. The count keeps
	// chance in a small cluster from being a finding.
	excessFactor = 1.5
	excessCount  = 10
)

func (a *auditor) leaderImbalance() []Finding {
	return slices.Concat(a.displacedLeaders(), a.skewedPreferences())
}

// displacedLeaders counts only the partitions that an election would bring back.
func (a *auditor) displacedLeaders() []Finding {
	s := a.Snapshot
	preferred, lost := map[cluster.NodeID]int{}, map[cluster.NodeID]int{}
	displaced := a.partitionsWhere(func(p *cluster.Partition) bool {
		preferred[p.Preferred()]++
		return p.Leader != p.Preferred() && !p.Moving() && s.InSync(p, p.Preferred())
	})
	for _, p := range displaced {
		lost[p.Preferred()]++
	}
	brokers := s.NodeIDs(func(n cluster.Node) bool { return lost[n.ID]*100 > preferred[n.ID]*toleratedPercent })
	if len(brokers) == 0 {
		return nil
	}
	displaced = slices.DeleteFunc(displaced, func(p *cluster.Partition) bool { return !brokers.Has(p.Preferred()) })
	f := about(displaced)
	f.Nodes, f.Fix = brokers, run(roll, "--elect-only")
	f.Reason = fmt.Sprintf("other brokers carry the lead of %s for %s, and a restart would give them more", words.Count(len(displaced), "partition"), named("broker", brokers))
	return []Finding{f}
}

// skewedPreferences takes a broker's share to be an equal part of each partition that it holds,
// since only that much can be mended without moving data.
func (a *auditor) skewedPreferences() []Finding {
	s := a.Snapshot
	whole := a.partitionsWhere(func(p *cluster.Partition) bool {
		return !p.Moving() && len(p.Replicas) > 0 && s.CountInSync(p) == len(p.Replicas)
	})
	share, first := map[cluster.NodeID]float64{}, map[cluster.NodeID]float64{}
	for _, p := range whole {
		first[p.Preferred()]++
		for _, id := range p.Replicas {
			share[id] += 1 / float64(len(p.Replicas))
		}
	}
	excess := func(id cluster.NodeID) float64 { return first[id] - share[id] }
	brokers := s.NodeIDs(func(n cluster.Node) bool {
		return excess(n.ID) >= excessCount && first[n.ID] > share[n.ID]*excessFactor
	})

	var plan []Assignment
	var reordered []*cluster.Partition
	for _, p := range whole {
		from, to := p.Preferred(), p.Preferred()
		if !brokers.Has(from) {
			continue
		}
		for _, id := range p.Replicas {
			if excess(id) < excess(to) {
				to = id
			}
		}
		if excess(from)-excess(to) > 1 {
			first[from]--
			first[to]++
			plan, reordered = append(plan, Assignment{p.PartitionID, append(cluster.NodeIDs{to}, p.Replicas.Without(to)...)}), append(reordered, p)
		}
	}
	if len(plan) == 0 {
		return nil
	}
	f := about(reordered)
	f.Nodes, f.Fix = brokers, applyPlan(plan)
	f.Reason = "far more than a fair share of the partitions prefer " + named("broker", brokers) + " as leader, so one restart moves many leaders at once"
	f.Advice = "the fix moves no data, but it gives leaders back to a broker that was demoted"
	return []Finding{f}
}
