package audit

import (
	"slices"

	"kafkaops/internal/cluster"
)

// gaps lists what could not be read. It names each missing ACL once, however many requests were denied for it.
func (a *auditor) gaps() []cluster.Gap {
	s := a.Snapshot
	var gaps []cluster.Gap
	if s.ControlLost != "" {
		gaps = append(gaps, cluster.Gap{Reason: s.ControlLost})
	}
	for _, node := range s.Nodes {
		if node.Broker && !node.Stale && !node.Serving() {
			gaps = append(gaps, cluster.Gap{Reason: whyNotRead(s, node)})
		}
	}
	for _, gap := range slices.Concat(s.Gaps, a.Gaps) {
		isSame := func(other cluster.Gap) bool { return other == gap || (gap.Needs != "" && other.Needs == gap.Needs) }
		if !slices.ContainsFunc(gaps, isSame) {
			gaps = append(gaps, gap)
		}
	}
	return gaps
}

func whyNotRead(s *cluster.Snapshot, broker cluster.Node) string {
	switch {
	case broker.LacksListener:
		return broker.String() + " does not have the listener that this command uses, so its settings are not known"
	case s.MayBeNewController(broker):
		return "node " + broker.ID.String() + " of the config file is a broker that is down, or a controller that does not answer"
	case broker.Listed:
		return broker.String() + " does not answer, so its settings are not known: " + broker.NoAnswerReason
	case s.OnlyExpected(broker):
		return broker.String() + " is down and holds nothing, but the config file lists it; if it is gone for good, remove it from the nodes in the config file"
	default:
		return broker.String() + " is down, so its settings are not known"
	}
}
