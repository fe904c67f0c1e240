package audit

import (
	"fmt"
	"slices"

	"kafkaops/internal/cluster"
	"kafkaops/internal/words"
)

// wantedReplicas is the least that lets one broker stop while every write still reaches two.
const wantedReplicas = 3

func tooFew(p *cluster.Partition) bool { return len(settled(p)) < wantedReplicas }

func (a *auditor) fewReplicas() []Finding {
	var findings []Finding
	for count, partitions := range groups(a.partitionsWhere(tooFew), func(p *cluster.Partition) int { return len(settled(p)) }) {
		f := about(partitions)
		f.Reason = have(len(f.Topics), "topic") + " only 2 replicas, so a restart leaves a single copy"
		if count < 2 {
			f.Severity, f.Reason = Critical, have(len(f.Topics), "topic")+" a single replica, which a restart takes offline and a failed disk loses"
		}
		f.Fix, f.Advice = a.addReplicas(partitions)
		findings = append(findings, f)
	}
	return findings
}

// addReplicas returns a fix for all of the partitions, or else what stands in its way.
func (a *auditor) addReplicas(partitions []*cluster.Partition) (fix Fix, obstacle string) {
	pl := newPlacer(a.Snapshot)
	if missing := wantedReplicas - len(pl.brokers); missing > 0 {
		return nil, "add or start " + words.Count(missing, "broker") + ", and audit again"
	}
	plan, obstacle := pl.plan(partitions, pl.fill)
	return applyPlan(plan, "--allow-replication-factor-change"), obstacle
}

// oneRack says nothing of a cluster that has only one, since no placement would be better.
func (a *auditor) oneRack() []Finding {
	pl := newPlacer(a.Snapshot)
	partitions := a.partitionsWhere(func(p *cluster.Partition) bool {
		replicas := settled(p)
		if len(replicas) < 2 {
			return false
		}
		rack := pl.racks[replicas[0]]
		return rack != "" && !slices.ContainsFunc(replicas, func(id cluster.NodeID) bool { return pl.racks[id] != rack }) &&
			slices.ContainsFunc(pl.brokers, func(id cluster.NodeID) bool { return pl.addsRack(replicas, id) })
	})
	if len(partitions) == 0 {
		return nil
	}
	f := about(partitions)
	f.Reason = have(len(partitions), "partition") + " every replica in one rack, whose loss would take them all"
	plan, obstacle := pl.plan(partitions, pl.spread)
	f.Fix, f.Advice = applyPlan(plan), obstacle
	return []Finding{f}
}

// removedBrokers cannot tell a broker that is gone for good from one that is down. Neither can Kafka.
func (a *auditor) removedBrokers() []Finding {
	var findings []Finding
	for _, node := range a.Snapshot.Nodes {
		if !node.Broker || node.Listed {
			continue
		}
		held := a.partitionsWhere(func(p *cluster.Partition) bool { return settled(p).Has(node.ID) })
		f := about(held)
		f.Nodes, f.Advice = cluster.NodeIDs{node.ID}, "start it, unless it is gone for good"
		switch {
		case node.Stale && a.Snapshot.HoldsNothing(node.ID):
			f.Reason = node.String() + " is down and holds nothing, but its registration would keep an upgrade from being finalised"
			f.Fix = run(kafkaCluster, "unregister", "--id", node.ID.String())
		case len(held) > 0:
			f.Reason = fmt.Sprintf("%s a replica on %s, which is down or removed, so a restart leaves fewer copies than it seems", have(len(held), "partition"), node)
			f.Fix = run(replaceBroker, "run", "--from", node.ID.String())
			if up := len(a.Snapshot.NodeIDs(cluster.Node.Serving)); slices.ContainsFunc(held, func(p *cluster.Partition) bool { return len(settled(p)) > up }) {
				f.Advice += "; in that case add a broker first, as too few are left"
			}
		default:
			continue
		}
		findings = append(findings, f)
	}
	return findings
}
