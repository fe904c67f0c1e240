package audit

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kafkaops/internal/cluster"
	"kafkaops/internal/release"
)

const wantedMinISR = 2

// replayFixedIn is the first release that is known to be free of KAFKA-19497.
var replayFixedIn = release.Series{Major: 4, Minor: 4}

const replayWarning = "restart no node until each has taken a metadata snapshot after this, by default within an hour: " +
	"with ELR on, this release cannot replay the change if a topic was created and deleted since its last snapshot (KAFKA-19497)"

// clusterMinISRIsRisky reports whether a change of the cluster-wide min ISR can keep a node from starting.
func (a *auditor) clusterMinISRIsRisky() bool {
	if a.Finalized[release.EligibleLeaders] == 0 {
		return false
	}
	// A release that is not known may have the bug.
	return slices.ContainsFunc(a.knownBrokers, func(id cluster.NodeID) bool { return !a.runsAtLeast(id, replayFixedIn) })
}

// numberFrom returns 0 if the source has no value.
func numberFrom(setting cluster.Setting, source cluster.Source) int {
	text, _ := setting.From(source)
	number, _ := strconv.Atoi(text)
	return number
}

// minISROverridden accepts a cluster-wide value that raises a file's value of 1, because that is the fix for min-isr-low.
func (a *auditor) minISROverridden() []Finding {
	inFile := func(id cluster.NodeID) int { return numberFrom(a.Brokers[id][cluster.MinISRKey], cluster.FromFile) }
	overridden := a.brokersWhere(cluster.MinISRKey, func(s cluster.Setting) bool {
		fileValue := numberFrom(s, cluster.FromFile)
		return s.Source == cluster.FromCluster && fileValue >= wantedMinISR && fileValue != numberFrom(s, cluster.FromCluster)
	})
	var findings []Finding
	for fileValue, ids := range groupBy(overridden, inFile) {
		clusterValue := a.Brokers[ids[0]][cluster.MinISRKey].Value
		f := Finding{Nodes: ids}
		f.Reason = fmt.Sprintf("a cluster-wide %s of %s overrides the %d in the file of %s",
			cluster.MinISRKey, clusterValue, fileValue, nounWithIDs("broker", ids))
		disagrees := func(id cluster.NodeID) bool { return inFile(id) >= wantedMinISR && inFile(id) != fileValue }
		if slices.ContainsFunc(a.knownBrokers, disagrees) {
			f.Advice = "the files disagree: set the same value in every broker's properties file, and restart the brokers whose file changed"
			f.Fix = command(roll, "--broker-ids", ids.String())
		} else {
			// To delete the cluster-wide value would work too, but Kafka refuses that while ELR is on.
			f.Fix, f.Advice = a.setClusterMinISR(fileValue)
		}
		findings = append(findings, f)
	}
	return findings
}

// setClusterMinISR raises or lowers the cluster-wide min ISR. A higher value would block writes to topics with
// few replicas, so the fix first sets the current value on each of those topics.
func (a *auditor) setClusterMinISR(count int) (fix Fix, advice string) {
	if len(a.gaps()) > 0 {
		return nil, "a cluster-wide value reaches every topic, so audit again once all of the cluster can be seen"
	}
	wouldBlock := a.topicsWhere(func(t topic) bool {
		return !a.hasOwnValue(t, cluster.MinISRKey) && t.minISR < count && t.replicas <= count
	})
	for current, topics := range groupBy(wouldBlock, func(t topic) int { return t.minISR }) {
		fix = append(fix, setMinISR(current).onTopics(topics)...)
	}
	fix = append(fix, setMinISR(count).onCluster()...)

	var sentences []string
	if a.clusterMinISRIsRisky() {
		sentences = append(sentences, replayWarning)
	}
	if len(wouldBlock) > 0 {
		sentences = append(sentences, fmt.Sprintf("the fix keeps the present value for topics with too few replicas for a min ISR of %d", count))
	}
	return fix, strings.Join(sentences, "; ")
}

// minISRRemedy is how a topic's min ISR of 1 can be raised. Findings come in the order of these values.
type minISRRemedy int

const (
	raiseOnCluster minISRRemedy = iota
	raiseOnTopic
	addReplicasFirst
)

func (a *auditor) minISRLow() []Finding {
	// A broker's own dynamic value would override a cluster-wide value.
	clusterWideWorks := len(a.brokersWhere(cluster.MinISRKey, setOnBroker)) == 0 && !a.clusterMinISRIsRisky()
	remedyFor := func(t topic) minISRRemedy {
		switch {
		case t.replicas < wantedReplicas:
			return addReplicasFirst
		case clusterWideWorks && !a.hasOwnValue(t, cluster.MinISRKey):
			return raiseOnCluster
		default:
			return raiseOnTopic
		}
	}
	low := a.topicsWhere(func(t topic) bool { return t.minISR == 1 })
	var findings []Finding
	for remedy, topics := range groupBy(low, remedyFor) {
		f := Finding{Topics: topicNames(topics)}
		var detail string
		switch remedy {
		case raiseOnCluster:
			detail = " by default"
			f.Fix, f.Advice = a.setClusterMinISR(wantedMinISR)
		case raiseOnTopic:
			f.Fix = setMinISR(wantedMinISR).onTopics(topics)
		case addReplicasFirst:
			detail = " and too few replicas to raise it"
			f.Fix, f.Advice = a.addReplicasThenSetMinISR(topics)
		}
		f.Reason = countWithHave(len(topics), "topic") + " a min ISR of 1" + detail + ", so an acknowledged write can be on one broker alone"
		findings = append(findings, f)
	}
	return findings
}

// addReplicasThenSetMinISR gives topics three replicas, and only then a min ISR of 2.
func (a *auditor) addReplicasThenSetMinISR(topics []topic) (fix Fix, obstacle string) {
	fix, obstacle = a.addReplicas(partitionsOf(topics, hasTooFewReplicas))
	if obstacle != "" {
		return nil, obstacle
	}
	toSet := slices.DeleteFunc(slices.Clone(topics), func(t topic) bool { return t.minISR == wantedMinISR })
	return append(fix, setMinISR(wantedMinISR).onTopics(toSet)...), ""
}

// minISRHigh leaves out a topic with a single replica and a min ISR of 1, which has two findings already.
func (a *auditor) minISRHigh() []Finding {
	var findings []Finding
	for _, failing := range []bool{true, false} {
		high := a.topicsWhere(func(t topic) bool { return t.minISR >= max(t.replicas, wantedMinISR) && t.writesFail() == failing })
		for replicas, topics := range groupBy(high, func(t topic) int { return t.replicas }) {
			f := Finding{Topics: topicNames(topics)}
			reason := "%s a min ISR no lower than the replica count of %d, so any restart blocks writes with acks=all"
			if failing {
				f.Severity = Critical
				reason = "%s a min ISR above the replica count of %d, so every write with acks=all fails"
			}
			f.Reason = fmt.Sprintf(reason, countWithHave(len(topics), "topic"), replicas)
			if replicas < wantedReplicas {
				f.Fix, f.Advice = a.addReplicasThenSetMinISR(topics)
			} else {
				f.Fix = setMinISR(replicas - 1).onTopics(topics)
			}
			findings = append(findings, f)
		}
	}
	return findings
}

// writesFail reports whether a partition's leader enforces a min ISR that is above the replica count.
func (t topic) writesFail() bool {
	return slices.ContainsFunc(t.partitions, func(p cluster.Partition) bool { return p.MinISRCap == cluster.NotCapped })
}
