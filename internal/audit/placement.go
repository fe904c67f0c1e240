package audit

import (
	"fmt"
	"slices"
	"strconv"

	"kafkaops/internal/cluster"
	"kafkaops/internal/words"
)

// wantedReplicas is the lowest count with which every write still reaches two brokers while one broker is stopped.
const wantedReplicas = 3

func finalReplicaCount(p *cluster.Partition) int { return len(finalReplicas(p)) }

func hasTooFewReplicas(p *cluster.Partition) bool { return finalReplicaCount(p) < wantedReplicas }

func (a *auditor) fewReplicas() []Finding {
	var findings []Finding
	for count, partitions := range groupBy(a.partitionsWhere(hasTooFewReplicas), finalReplicaCount) {
		f := findingAbout(partitions)
		topicsHave := countWithHave(len(f.Topics), "topic")
		f.Reason = topicsHave + " only 2 replicas, so a restart leaves a single copy"
		if count < 2 {
			f.Severity = Critical
			f.Reason = topicsHave + " a single replica, so a restart takes the data offline and a failed disk loses it"
		}
		f.Fix, f.Advice = a.addReplicas(partitions)
		findings = append(findings, f)
	}
	return findings
}

// addReplicas returns a fix for all of the partitions, or else what the operator must do first.
func (a *auditor) addReplicas(partitions []*cluster.Partition) (fix Fix, obstacle string) {
	if missing := wantedReplicas - a.countServing(); missing > 0 {
		return nil, "add or start " + words.Count(missing, "broker") + ", and audit again"
	}
	if obstacle := a.obstacleToMoving(partitions); obstacle != "" {
		return nil, obstacle
	}
	if len(partitions) == 0 {
		return nil, ""
	}
	topics := findingAbout(partitions).Topics
	// The command gives every partition of a topic the same count, so it would take copies from a partition that has more.
	longer := a.partitionsWhere(func(p *cluster.Partition) bool {
		_, isAffected := slices.BinarySearch(topics, p.Topic)
		return isAffected && finalReplicaCount(p) > wantedReplicas
	})
	if len(longer) > 0 {
		return nil, "the partitions of " + longer[0].Topic + " differ in their number of replicas; choose one number with kafka-replace-broker replicas, and audit again"
	}
	return replaceBrokerOn(topics, "replicas", strconv.Itoa(wantedReplicas)), ""
}

// obstacleToMoving says what the operator must do before the partitions can get new replicas, or returns "".
func (a *auditor) obstacleToMoving(partitions []*cluster.Partition) string {
	for _, p := range partitions {
		switch {
		case p.Moving():
			return "let the reassignment of " + p.String() + " end, and audit again"
		case a.Snapshot.CountInSync(p) < len(p.Replicas):
			return "bring every replica of " + p.String() + " back in sync, and audit again"
		}
	}
	return ""
}

func (a *auditor) countServing() int { return len(a.Snapshot.NodeIDs(cluster.Node.Serving)) }

// oneRack finds nothing in a cluster that has only one rack, since no other placement would be better.
func (a *auditor) oneRack() []Finding {
	rackOf := map[cluster.NodeID]string{}
	for _, node := range a.Snapshot.Nodes {
		rackOf[node.ID] = node.Rack
	}
	serving := a.Snapshot.NodeIDs(cluster.Node.Serving)
	partitions := a.partitionsWhere(func(p *cluster.Partition) bool {
		replicas := finalReplicas(p)
		if len(replicas) < 2 || rackOf[replicas[0]] == "" {
			return false
		}
		rack := rackOf[replicas[0]]
		if slices.ContainsFunc(replicas, func(id cluster.NodeID) bool { return rackOf[id] != rack }) {
			return false
		}
		inOtherRack := func(id cluster.NodeID) bool { return rackOf[id] != "" && rackOf[id] != rack }
		return slices.ContainsFunc(serving, inOtherRack)
	})
	if len(partitions) == 0 {
		return nil
	}
	f := findingAbout(partitions)
	f.Reason = countWithHave(len(partitions), "partition") + " every replica in one rack, so the loss of that rack would leave no copy"
	f.Advice = a.obstacleToMoving(partitions)
	if f.Advice == "" {
		f.Fix, f.Advice = a.spreadOverRacks(f.Topics)
	}
	return []Finding{f}
}

// removedBrokers cannot tell a broker that is gone for good from a broker that is down, and neither can Kafka.
// The first fix is to start the broker, because that moves no data and loses no data.
func (a *auditor) removedBrokers() []Finding {
	var findings []Finding
	for _, node := range a.Snapshot.Nodes {
		if !node.Broker || node.Listed || node.LacksListener {
			continue
		}
		held := a.partitionsWhere(func(p *cluster.Partition) bool { return finalReplicas(p).Has(node.ID) })
		f := findingAbout(held)
		f.Nodes = cluster.NodeIDs{node.ID}
		f.Fix, f.Advice = a.startNode(node)
		serving := a.countServing()
		switch {
		case node.Stale && a.Snapshot.HoldsNothing(node.ID):
			f.Reason = node.String() + " is down and holds nothing, but its registration would keep an upgrade from being finalised"
			f.FixIfGone = command(kafkaCluster, "unregister", "--id", node.ID.String())
		case len(held) > 0:
			f.Reason = fmt.Sprintf("%s a replica on %s, which is down or removed, so a restart leaves fewer copies than the replication factor suggests",
				countWithHave(len(held), "partition"), node)
			if slices.ContainsFunc(held, func(p *cluster.Partition) bool { return finalReplicaCount(p) > serving }) {
				f.addAdvice("if it is gone for good, add a broker to take its replicas, and audit again")
			} else {
				f.FixIfGone = command(replaceBroker, "run", "--from", node.ID.String())
			}
		default:
			continue
		}
		findings = append(findings, f)
	}
	return findings
}

func (a *auditor) startNode(node cluster.Node) (fix Fix, advice string) {
	ref := cluster.NodeRef{ID: node.ID}
	advice = "start it"
	switch {
	case a.NeedHost.Has(node.ID):
		ref.Host = cluster.UnknownHost
		advice += ", with its host in place of HOST"
	case node.Host != "":
		advice += " on " + node.Host
	}
	start := cluster.StartCommand(ref)
	return command(start[0], start[1:]...), advice
}
