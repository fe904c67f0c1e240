package audit

import (
	"slices"
	"strings"

	"kafkaops/internal/cluster"
)

func (a *auditor) throttlesLeft() []Finding {
	// Without the controller's list of moves, a throttle that is in use would look forgotten.
	if a.Snapshot.ControlLost != "" || len(a.Snapshot.Gaps) > 0 {
		return nil
	}
	const harm = ", which can slow a restarted broker's catching up"
	var findings []Finding

	lists := func(t topic) string {
		return keysWhere(a.Topics[t.name], func(s cluster.Setting) bool { return s.Source == cluster.FromTopic && s.Value != "" }, cluster.LeaderListKey, cluster.FollowerListKey)
	}
	if idle := a.topicsWhere(func(t topic) bool { return !t.moving && lists(t) != "" }); len(idle) > 0 {
		f := Finding{Topics: names(idle), Reason: have(len(idle), "topic") + " throttled replicas and no move" + harm}
		for keys, topics := range groups(idle, lists) {
			f.Fix = append(f.Fix, unset(keys).onTopics(topics)...)
		}
		findings = append(findings, f)
	}

	busy := map[cluster.NodeID]bool{}
	for _, p := range a.partitionsWhere((*cluster.Partition).Moving) {
		for _, id := range p.Replicas {
			busy[id] = true
		}
	}
	// Some releases withhold a rate's value, so only its source counts.
	rates := func(id cluster.NodeID, source cluster.Source) string {
		return keysWhere(a.Brokers[id], func(s cluster.Setting) bool { _, has := s.From(source); return has }, cluster.LeaderRateKey, cluster.FollowerRateKey)
	}
	ownRates := func(id cluster.NodeID) string { return rates(id, cluster.FromBroker) }
	if idle := slices.DeleteFunc(slices.Clone(a.read), func(id cluster.NodeID) bool { return busy[id] || ownRates(id) == "" }); len(idle) > 0 {
		f := Finding{Nodes: idle, Reason: have(len(idle), "broker") + " a replication rate limit and no move" + harm}
		for keys, ids := range groups(idle, ownRates) {
			f.Fix = append(f.Fix, unset(keys).onBrokers(ids)...)
		}
		findings = append(findings, f)
	}
	if len(a.read) > 0 && len(busy) == 0 {
		if keys := rates(a.read[0], cluster.FromCluster); keys != "" {
			findings = append(findings, Finding{Reason: "the cluster has a replication rate limit and no move" + harm, Fix: unset(keys).onCluster()})
		}
	}
	return findings
}

// keysWhere joins with commas the keys whose setting is one to keep.
func keysWhere(settings cluster.Settings, keep func(cluster.Setting) bool, keys ...string) string {
	return strings.Join(slices.DeleteFunc(keys, func(key string) bool { return !keep(settings[key]) }), ",")
}
