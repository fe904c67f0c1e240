package audit

import (
	"slices"
	"strings"

	"kafkaops/internal/cluster"
)

const throttleHarm = ", so a restarted broker may catch up slowly"

func (a *auditor) throttlesLeft() []Finding {
	// Without the controller's list of reassignments, a throttle that is in use would look forgotten.
	if a.Snapshot.ControlLost != "" || len(a.Snapshot.Gaps) > 0 {
		return nil
	}
	// busy holds the brokers that have a replica of a moving partition.
	busy := map[cluster.NodeID]bool{}
	for _, p := range a.partitionsWhere((*cluster.Partition).Moving) {
		for _, id := range p.Replicas {
			busy[id] = true
		}
	}
	findings := slices.Concat(a.topicThrottles(), a.brokerThrottles(busy))
	if len(busy) == 0 {
		findings = append(findings, a.clusterThrottle()...)
	}
	return findings
}

func (a *auditor) topicThrottles() []Finding {
	listKeys := func(t topic) string {
		isSet := func(s cluster.Setting) bool { return s.Source == cluster.FromTopic && s.Value != "" }
		return keysWhere(a.Topics[t.name], isSet, cluster.LeaderListKey, cluster.FollowerListKey)
	}
	idle := a.topicsWhere(func(t topic) bool { return !t.moving && listKeys(t) != "" })
	if len(idle) == 0 {
		return nil
	}
	f := Finding{Topics: topicNames(idle), Reason: countWithHave(len(idle), "topic") + " throttled replicas but no reassignment" + throttleHarm}
	for keys, topics := range groupBy(idle, listKeys) {
		f.Fix = append(f.Fix, unset(keys).onTopics(topics)...)
	}
	return []Finding{f}
}

func (a *auditor) brokerThrottles(busy map[cluster.NodeID]bool) []Finding {
	ownKeys := func(id cluster.NodeID) string { return a.rateKeys(id, cluster.FromBroker) }
	idle := slices.DeleteFunc(slices.Clone(a.knownBrokers), func(id cluster.NodeID) bool { return busy[id] || ownKeys(id) == "" })
	if len(idle) == 0 {
		return nil
	}
	f := Finding{Nodes: idle, Reason: countWithHave(len(idle), "broker") + " a replication throttle but no reassignment" + throttleHarm}
	for keys, ids := range groupBy(idle, ownKeys) {
		f.Fix = append(f.Fix, unset(keys).onBrokers(ids)...)
	}
	return []Finding{f}
}

func (a *auditor) clusterThrottle() []Finding {
	if len(a.knownBrokers) == 0 {
		return nil
	}
	keys := a.rateKeys(a.knownBrokers[0], cluster.FromCluster)
	if keys == "" {
		return nil
	}
	return []Finding{{Reason: "the cluster has a replication throttle but no reassignment" + throttleHarm, Fix: unset(keys).onCluster()}}
}

// rateKeys returns the rate keys that a broker has from one source. Some releases hide a rate's value, so the value is not checked.
func (a *auditor) rateKeys(id cluster.NodeID, source cluster.Source) string {
	hasSource := func(s cluster.Setting) bool {
		_, has := s.From(source)
		return has
	}
	return keysWhere(a.Brokers[id], hasSource, cluster.LeaderRateKey, cluster.FollowerRateKey)
}

// keysWhere returns the keys for whose setting keep returns true, with commas between them.
func keysWhere(settings cluster.Settings, keep func(cluster.Setting) bool, keys ...string) string {
	return strings.Join(slices.DeleteFunc(keys, func(key string) bool { return !keep(settings[key]) }), ",")
}
