package gate

import (
	"slices"

	"kafkaops/internal/cluster"
	"kafkaops/internal/health"
	"kafkaops/internal/words"
)

// Baseline is the damage that a cluster had before an operation, which Check then
// ignores. The zero value ignores nothing.
type Baseline struct {
	unhealthy cluster.NodeIDs
	inSync    map[cluster.PartitionID]int
}

// NewBaseline records what is wrong in s.
func NewBaseline(s *cluster.Snapshot) Baseline {
	baseline := Baseline{inSync: map[cluster.PartitionID]int{}}
	for _, finding := range health.NodeFindings(s) {
		baseline.unhealthy = append(baseline.unhealthy, finding.Node)
	}
	for i := range s.Partitions {
		p := &s.Partitions[i]
		if !fullyInSync(s, p) || neverWritable(p) {
			baseline.inSync[p.PartitionID] = s.CountInSync(p)
		}
	}
	return baseline
}

// excuses reports whether a partition was damaged before the operation, and has not become worse.
func (b Baseline) excuses(s *cluster.Snapshot, p *cluster.Partition) bool {
	before, known := b.inSync[p.PartitionID]
	return known && s.CountInSync(p) >= before
}

// Check is one health check of a roll: every node does its job, and every partition has a
// leader and all its replicas in sync.
func Check(s *cluster.Snapshot, policy Policy, baseline Baseline) Risks {
	risks := Unreliable(s)
	for _, finding := range health.NodeFindings(s) {
		if !baseline.unhealthy.Has(finding.Node) && finding.Kind != health.StaleBroker {
			risks = append(risks, Risk{Rule: NodeUnhealthy, Reason: finding.Message})
		}
	}
	outOfSync := s.PartitionIDs(func(p *cluster.Partition) bool { return !fullyInSync(s, p) && !baseline.excuses(s, p) })
	if len(outOfSync) > 0 {
		risks = append(risks, Risk{
			Rule: OutOfSync, Partitions: outOfSync,
			Reason: words.Count(len(outOfSync), "partition") + " under-replicated or unavailable",
		})
	}
	unwritable := s.PartitionIDs(func(p *cluster.Partition) bool {
		return neverWritable(p) && !policy.AcceptDowntime.Matches(p.Topic) && !baseline.excuses(s, p)
	})
	if len(unwritable) > 0 {
		risks = append(risks, Risk{
			Rule: NeverWritable, Partitions: unwritable, Lasting: true,
			Reason: words.Count(len(unwritable), "partition") + " with fewer replicas than min ISR",
			Hint:   "lower min.insync.replicas, or accept the outage with " + acceptDowntimeFlag(policy, unwritable),
		})
	}
	return risks
}

// fullyInSync checks each replica by its id. With a count, a replica that is being added
// could hide a replica that is missing.
func fullyInSync(s *cluster.Snapshot, p *cluster.Partition) bool {
	missing := func(id cluster.NodeID) bool { return p.BelongsInISR(id) && !s.InSync(p, id) }
	return s.InSync(p, p.Leader) && !slices.ContainsFunc(p.Replicas, missing)
}

// neverWritable is also true when it is not known whether Kafka caps min ISR at the number of replicas.
func neverWritable(p *cluster.Partition) bool {
	return p.MinISRCap != cluster.Capped && p.ReplicationFactor() < p.MinISR
}

// Unreliable reports why the snapshot cannot be trusted. No flag overrides it.
func Unreliable(s *cluster.Snapshot) Risks {
	var risks Risks
	for _, finding := range health.ControlFindings(s) {
		rule := IncompleteView
		if finding.Kind == health.NoController {
			rule = NoController
		}
		// Only a missing ACL comes with a hint, and waiting does not grant an ACL.
		risks = append(risks, Risk{Rule: rule, Reason: finding.Message, Hint: finding.Hint, Lasting: finding.Hint != ""})
	}
	return risks
}

func reassignmentRisks(s *cluster.Snapshot) Risks {
	var risks Risks
	add := func(what string, ids []cluster.PartitionID) {
		if len(ids) > 0 {
			risks = append(risks, Risk{
				Rule: Reassigning, Partitions: ids, Lasting: true,
				Reason: what + " of " + words.Count(len(ids), "partition") + " is running",
				Hint:   "let it finish or cancel it; if it is stalled, --allow-degraded permits a stop that makes nothing worse",
			})
		}
	}
	add("a reassignment", s.PartitionIDs((*cluster.Partition).Moving))
	add("a move between log directories", s.MovingBetweenLogDirs(s.AllNodes()))
	return risks
}
