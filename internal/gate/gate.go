// Package gate decides whether nodes may stop. CanStop works out what a stop would do to a snapshot,
// and Check says whether the cluster has recovered from the last stop. Both functions are pure.
// They take the operator's exceptions as a Policy, and give their reasons as Risks.
package gate

import (
	"fmt"
	"slices"

	"kafkaops/internal/cluster"
	"kafkaops/internal/words"
)

// Policy holds the exceptions that an operator asked for by name. The zero value has no exception.
type Policy struct {
	// AcceptDowntime names topics that may refuse writes, or be offline if they have one replica.
	AcceptDowntime cluster.TopicFilter
	// AllowDegraded lets a stop go ahead on an unhealthy cluster if it makes no partition worse.
	AllowDegraded bool
	// AcceptLastCopy names brokers that may stop while they hold a partition's only in-sync copy.
	AcceptLastCopy cluster.NodeIDs
}

// CanStop reports what stopping nodes together would break, and what is wrong with the
// cluster already. An empty result means that the nodes may stop.
func CanStop(s *cluster.Snapshot, policy Policy, nodes ...cluster.NodeID) Risks {
	risks := slices.Concat(partitionRisks(s, policy, nodes), quorumRisks(s, nodes))
	if policy.AllowDegraded {
		return append(Unreliable(s), risks...)
	}
	// The cluster's state comes first, because it is the cause of most other risks.
	return slices.Concat(Check(s, policy, Baseline{}), reassignmentRisks(s), risks)
}

// Blockers reports the risks that waiting cannot remove, for a roll that stops the nodes one after another.
func Blockers(s *cluster.Snapshot, policy Policy, nodes cluster.NodeIDs) Risks {
	broken := map[Rule][]cluster.PartitionID{}
	for i := range s.Partitions {
		p := &s.Partitions[i]
		if p.FullISR() > max(1, p.MinISR) {
			continue // The partition has a replica to spare.
		}
		willStop := func(id cluster.NodeID) bool { return nodes.Has(id) && s.InSync(p, id) }
		if at := slices.IndexFunc(p.Replicas, willStop); at >= 0 {
			rule := brokenRule(s, policy, p, p.Replicas[at:at+1])
			if rule == OnlyCopy || rule == NoSpareReplica {
				broken[rule] = append(broken[rule], p.PartitionID)
			}
		}
	}
	return append(CanStop(s, policy).Lasting(), describeBrokenRules(policy, broken)...)
}

func partitionRisks(s *cluster.Snapshot, policy Policy, nodes cluster.NodeIDs) Risks {
	broken := map[Rule][]cluster.PartitionID{}
	for i := range s.Partitions {
		p := &s.Partitions[i]
		if rule := brokenRule(s, policy, p, nodes); rule != "" {
			broken[rule] = append(broken[rule], p.PartitionID)
		}
	}
	return describeBrokenRules(policy, broken)
}

// brokenRule returns the rule that the stop breaks for one partition, or "".
func brokenRule(s *cluster.Snapshot, policy Policy, p *cluster.Partition, nodes cluster.NodeIDs) Rule {
	var lost cluster.NodeIDs
	for _, id := range p.ISR {
		if !nodes.Has(id) {
			continue
		}
		// A broker that does not answer is never counted as a survivor, but it is counted as a loss.
		// Perhaps only this host cannot reach the broker, and the broker still serves clients.
		// The same holds for a broker that lacks our listener, whose replicas Kafka may call offline.
		node, _ := s.Node(id)
		if (node.Listed && !p.Offline.Has(id)) || node.LacksListener {
			lost = append(lost, id)
		}
	}
	if len(lost) == 0 {
		return ""
	}
	left := 0
	for _, id := range p.ISR {
		if !nodes.Has(id) && s.InSync(p, id) {
			left++
		}
	}
	replicas := p.FullISR()

	var rule Rule
	switch {
	case left == 0 && replicas > 1:
		if len(lost) == 1 && policy.AcceptLastCopy.Has(lost[0]) {
			return ""
		}
		// Accepted downtime does not cover this rule, because this may be the only replica with the newest records.
		return LastInSync
	case left == 0:
		rule = OnlyCopy
	case left < p.MinISR && replicas <= p.MinISR:
		rule = NoSpareReplica
	case left < p.MinISR:
		rule = BelowMinISR
	case policy.AllowDegraded && left+len(lost) < replicas:
		rule = FurtherDegrade
	}
	if rule != "" && policy.AcceptDowntime.Matches(p.Topic) {
		return ""
	}
	return rule
}

func describeBrokenRules(policy Policy, broken map[Rule][]cluster.PartitionID) Risks {
	accept := "add replicas, or accept the outage with " + acceptDowntimeFlag(policy, broken[OnlyCopy], broken[NoSpareReplica])
	var risks Risks
	for _, risk := range []Risk{
		{Rule: OnlyCopy, Reason: "%s would go offline (replication factor 1)", Hint: accept, Lasting: true},
		{Rule: NoSpareReplica, Reason: "%s would refuse writes (min ISR needs every replica)", Hint: accept, Lasting: true},
		{Rule: LastInSync, Reason: "%s would be left with no in-sync copy"},
		{Rule: BelowMinISR, Reason: "%s would fall under min ISR"},
		{Rule: FurtherDegrade, Reason: "%s, already under-replicated, would lose another copy"},
	} {
		risk.Partitions = broken[risk.Rule]
		if len(risk.Partitions) > 0 {
			risk.Reason = fmt.Sprintf(risk.Reason, words.Count(len(risk.Partitions), "partition"))
			risks = append(risks, risk)
		}
	}
	return risks
}

func quorumRisks(s *cluster.Snapshot, nodes cluster.NodeIDs) Risks {
	voters := s.Voters()
	if !slices.ContainsFunc(voters, nodes.Has) || s.ControlLost != "" {
		return nil
	}
	if slices.ContainsFunc(s.Nodes, func(n cluster.Node) bool { return n.QuorumUnseen }) {
		return Risks{{
			Rule: QuorumLoss, Lasting: true,
			Reason: "the controller quorum cannot be seen: " + s.Migration.Describe(),
			Hint:   "brokers in ZooKeeper mode cannot describe the quorum; run this from a host that can log in to a controller's listener, or wait until a broker is in KRaft mode",
		}}
	}
	left := s.NodeIDs(func(n cluster.Node) bool { return n.Voter && n.Following && !nodes.Has(n.ID) })
	needed := len(voters)/2 + 1
	if QuorumPauses(s) {
		// No stop can keep a majority, so the most that can be asked is that the other voter is ready.
		needed = len(voters) - 1
	}
	if len(left) >= needed {
		return nil
	}
	reason := fmt.Sprintf("the controller quorum would be lost: %d of %d voters would be left in step, and it needs %d",
		len(left), len(voters), needed)
	return Risks{{Rule: QuorumLoss, Reason: reason}}
}

// QuorumPauses reports whether the quorum is too small to survive any voter's restart.
func QuorumPauses(s *cluster.Snapshot) bool {
	voters := len(s.Voters())
	return voters == 1 || voters == 2
}
