package release

import "math"

// knownBug is a fault that some releases of one series have during an upgrade.
type knownBug struct {
	series    Series
	lastPatch int
	// affects is nil for a bug that affects every cluster.
	affects func(ClusterState) bool
	symptom string
	fixedIn string
}

const (
	everyPatch          = math.MaxInt
	wildcardListenerBug = "a controller that listens on 0.0.0.0 does not start (KAFKA-18281)"
	mixedBrokersBug     = "transactions fail while old and new brokers are mixed (KAFKA-16692)"
)

var knownBugs = []knownBug{
	{Series{2, 8}, 0, nil, "topics can lose their ids if a reassignment runs during the protocol bump", "2.8.1"},
	{Series{3, 5}, 1, nil, "an ISR can become empty during the roll (KAFKA-15353)", "3.5.2"},
	{Series{3, 6}, everyPatch, isBefore36, mixedBrokersBug, "3.7.1"},
	{Series{3, 7}, 0, isBefore36, mixedBrokersBug, "3.7.1"},
	{Series{3, 7}, 0, isKRaft, "brokers do not start after a reassignment that comes before finalising (KAFKA-16583)", "3.7.1"},
	{Series{3, 9}, 0, isKRaft, wildcardListenerBug, "3.9.1"},
	{Series{4, 0}, 0, nil,
		"some old consumers cannot join their groups (KAFKA-19444), and an old bootstrap.checkpoint stops the boot (KAFKA-19192)", "4.0.1"},
	{Series{4, 2}, 0, nil, "older brokers cannot read its transaction markers (KAFKA-20322)", "4.2.1"},
}

func isKRaft(from ClusterState) bool { return !from.ZooKeeper }

func isBefore36(from ClusterState) bool {
	return !from.Oldest.IsZero() && from.Oldest.Before(Series{3, 6})
}

func findKnownBugs(from ClusterState, target Version) []Finding {
	if target.Confluent {
		return findConfluentBugs(from, target)
	}
	var findings []Finding
	for _, bug := range knownBugs {
		hasBug := target.Series() == bug.series && target.Patch <= bug.lastPatch
		if hasBug && (bug.affects == nil || bug.affects(from)) {
			finding := warning(KnownBugCheck, "Kafka %s has a known upgrade bug: %s", target, bug.symptom)
			findings = append(findings, finding.withHint("upgrade to %s or later instead", bug.fixedIn))
		}
	}
	return findings
}

// findConfluentBugs does not use the table, because Confluent's patch numbers are not Apache's.
func findConfluentBugs(from ClusterState, target Version) []Finding {
	if target != (Version{Confluent: true, Major: 7, Minor: 9}) || !isKRaft(from) {
		return nil
	}
	finding := warning(KnownBugCheck, "%s has a known upgrade bug: %s", target, wildcardListenerBug)
	return []Finding{finding.withHint("upgrade to confluent-7.9.1 or later instead")}
}
