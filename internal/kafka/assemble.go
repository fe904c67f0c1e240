package kafka

import (
	"cmp"
	"maps"
	"slices"

	"kafkaops/internal/cluster"
)

// assemble joins one broker's view of the cluster with what each broker said about itself.
func (c *Client) assemble(v *view, probed map[cluster.NodeID]probe, query cluster.Query) *cluster.Snapshot {
	v.dropDeletedTopics()
	v.addTopicSettings(probed)
	v.addReassignments()
	configured := configuredQuorum(probed, v.mode)
	s := &cluster.Snapshot{
		ClusterID:         v.brokerList.clusterID,
		Mode:              v.mode,
		Nodes:             c.assembleNodes(v, probed, v.quorum.voterNodes(configured), query.Expect),
		Observers:         v.quorum.describeObservers(configured),
		RegisteredBrokers: v.registrations.allIDs(),
		Partitions:        v.partitions,
		Topics:            v.topics,
		Controller:        v.activeController(),
		ControlLost:       v.controlLost,
		Gaps:              v.allGaps(probed),
	}
	for i := range s.Partitions {
		p := &s.Partitions[i]
		p.Observers = v.settings[p.Topic].placement.Observers(s, p)
	}
	addMigration(s, v, probed)
	s.MarkStandbys()
	return s
}

func (v *view) activeController() cluster.NodeID {
	switch {
	case !v.quorumAsked:
		return v.brokerList.controller
	case len(v.quorum.voters) > 0:
		return v.quorum.leader
	default:
		// Metadata cannot tell. With a KRaft controller, it names a random broker as the controller.
		return cluster.NoNode
	}
}

// allGaps reports each missing ACL only once, however many requests it has stopped.
func (v *view) allGaps(probed map[cluster.NodeID]probe) []cluster.Gap {
	gaps := slices.Concat(v.gaps, v.topicGaps)
	for _, id := range slices.Sorted(maps.Keys(probed)) {
		if v.brokerList.has(id) {
			gaps = append(gaps, probed[id].gaps...)
		}
	}
	slices.SortStableFunc(gaps, func(a, b cluster.Gap) int { return cmp.Compare(a.Needs, b.Needs) })
	return slices.CompactFunc(gaps, func(a, b cluster.Gap) bool {
		sameACL := a.Needs != "" && a.Needs == b.Needs
		return a == b || sameACL
	})
}

// dropDeletedTopics drops the topics that were deleted between Metadata and the request for their settings.
func (v *view) dropDeletedTopics() {
	maps.DeleteFunc(v.topics, func(name string, _ cluster.Topic) bool { return v.settings[name].deleted })
	v.partitions = slices.DeleteFunc(v.partitions, func(p cluster.Partition) bool { return v.settings[p.Topic].deleted })
}

func (v *view) addTopicSettings(probed map[cluster.NodeID]probe) {
	for name, topic := range v.topics {
		topic.UncleanElection = v.settings[name].uncleanElection
		v.topics[name] = topic
	}
	for i := range v.partitions {
		p := &v.partitions[i]
		settings := v.settings[p.Topic]
		p.MinISR = settings.minISR
		if !settings.ownMinISR && settings.minISR > 0 {
			// Each broker has its own default, and any replica may lead next.
			for _, id := range p.Replicas {
				p.MinISR = max(p.MinISR, probed[id].minISR)
			}
		}
	}
}

func (v *view) addReassignments() {
	for i := range v.partitions {
		p := &v.partitions[i]
		if running, found := v.reassignments[p.PartitionID]; found {
			// The controller can be ahead of Metadata, so a replica counts only if both of them show it.
			notInMetadata := func(id cluster.NodeID) bool { return !p.Replicas.Has(id) }
			p.Adding = slices.DeleteFunc(running.adding, notInMetadata)
			p.Removing = slices.DeleteFunc(running.removing, notInMetadata)
		}
	}
}

// assembleNodes adds the brokers to the voters, and sorts all nodes by id.
func (c *Client) assembleNodes(
	v *view, probed map[cluster.NodeID]probe, voters map[cluster.NodeID]cluster.Node, expected cluster.NodeIDs,
) []cluster.Node {
	brokers, onlyRegistered := c.findBrokers(v, voters, expected)
	lacksListener := v.brokersWithoutListener(v.mode)
	nodes := maps.Clone(voters)
	for id, at := range brokers {
		node := nodes[id]
		node.ID = id
		node.Broker = true
		node.Rack = at.rack
		if at.host != "" {
			node.Host = at.host
			node.Address = at.address()
		}
		node.Stale = onlyRegistered.Has(id) && !node.Voter
		node.LacksListener = lacksListener[id]
		node.Listed = v.brokerList.has(id)
		if node.Listed {
			addProbe(&node, probed)
		}
		nodes[id] = node
	}
	return slices.SortedFunc(maps.Values(nodes), func(a, b cluster.Node) int { return cmp.Compare(a.ID, b.ID) })
}

// findBrokers returns the live brokers, and also the brokers that are down. A broker that is down is
// known from its replicas, from the caller's expected nodes, or only from its registration.
func (c *Client) findBrokers(
	v *view, voters map[cluster.NodeID]cluster.Node, expected cluster.NodeIDs,
) (brokers map[cluster.NodeID]endpoint, onlyRegistered cluster.NodeIDs) {
	brokers = maps.Clone(v.brokerList.brokers)
	add := func(id cluster.NodeID) {
		if _, known := brokers[id]; !known {
			lastSeen, _ := c.endpointOf(id)
			brokers[id] = cmp.Or(v.registrations.brokers[id], lastSeen)
		}
	}
	for i := range v.partitions {
		for _, id := range v.partitions[i].Replicas {
			add(id)
		}
	}

	// While the voters are not known, an expected node may be a controller and not a broker that is down.
	votersKnown := v.mode == cluster.ZooKeeper || len(voters) > 0
	for _, id := range expected {
		_, wasBroker := c.endpointOf(id)
		_, isVoter := voters[id]
		if wasBroker || (votersKnown && !isVoter) {
			add(id)
		}
	}

	for id := range v.registrations.brokers {
		if _, known := brokers[id]; !known {
			add(id)
			onlyRegistered = append(onlyRegistered, id)
		}
	}
	return brokers, onlyRegistered
}

func addProbe(node *cluster.Node, probed map[cluster.NodeID]probe) {
	p, asked := probed[node.ID]
	if !asked {
		node.NoAnswerReason = "it joined during the check"
		return
	}
	node.Answers = p.answered()
	node.NoAnswerReason = p.noAnswerReason
	node.LogDirs = p.logDirs
	node.Stored = p.disk
	node.ProcessRoles = p.roles
	node.SkipsControlledShutdown = p.skipsControlledShutdown
}
