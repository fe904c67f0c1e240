package audit

import (
	"strings"

	"kafkaops/internal/cluster"
)

func (a *auditor) uncleanElection() []Finding {
	const harm = ", so a replica that lacks acknowledged writes can become the leader"
	isOn := func(s cluster.Setting) bool { return strings.EqualFold(s.Value, "true") }
	allows := func(t topic) bool { return a.Snapshot.Topics[t.name].UncleanElection }
	off := set(uncleanKey, "false")

	var findings []Finding
	brokers := a.brokersWhere(uncleanKey, isOn)
	inherits := func(t topic) bool { return len(brokers) > 0 && !a.owns(t, uncleanKey) }
	if len(brokers) > 0 {
		own := a.brokersWhere(uncleanKey, func(s cluster.Setting) bool { return isOn(s) && setOnBroker(s) })
		findings = append(findings, Finding{
			Reason: "unclean election is the default on " + named("broker", brokers) + harm,
			Nodes:  brokers, Topics: names(a.topicsWhere(inherits)),
			Fix: append(off.onCluster(), unset(uncleanKey).onBrokers(own)...),
		})
	}
	if topics := a.topicsWhere(func(t topic) bool { return allows(t) && !inherits(t) }); len(topics) > 0 {
		findings = append(findings, Finding{Reason: have(len(topics), "topic") + " unclean election on" + harm, Topics: names(topics), Fix: off.onTopics(topics)})
	}
	return findings
}
