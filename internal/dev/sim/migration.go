package sim

// This file has Kafka 3.9's rules for a migration from ZooKeeper to KRaft. Cluster.mode says who has
// control, and Cluster.voters is empty while ZooKeeper has it.

import (
	"slices"

	"kafkaops/internal/cluster"
	"kafkaops/internal/host/install"
)

// migration is the quorum of the new controllers. It has a leader long before that leader controls the cluster.
type migration struct {
	controllers       []*node
	leader            *node
	electing, copying bool
	// hasZnode says that /migration exists, and znodeRecordsCopy that it has an offset.
	hasZnode, znodeRecordsCopy bool
	// zooKeeperEpoch is the value of /controller_epoch, once somebody has set it.
	zooKeeperEpoch int
	// listenersAreClosed says that a firewall keeps the admin host from the controllers' listeners.
	listenersAreClosed bool
	// wasFinalized stays true when the controllers' storage is cleared.
	wasFinalized bool
}

// migrant is a node's part in a migration.
type migrant struct {
	// takesIDFromFile keeps the id off the command line, where it would hide an edit of the file.
	takesIDFromFile bool
	// recorded is the latest state in a controller's metadata log. It is zero for an empty log.
	recorded install.MigrationState
	// hasMetadataLog says that a broker has fetched the metadata log, and still has it on its disk.
	hasMetadataLog bool
	// shownPID is the node's process in the latest list of its host's processes, or zero.
	shownPID int
	// blamedPID is the latest process that was reported for running with an old copy.
	blamedPID int
}

// AllowMigration adds the hosts of controllers that are neither formatted nor running, to a cluster in ZooKeeper mode.
// From now on, each node's file decides its mode.
func (c *Cluster) AllowMigration(controllers cluster.NodeIDs) {
	for _, id := range controllers {
		c.AddEmptyController(id)
	}
	c.change(func() {
		c.migration = &migration{}
		for _, id := range controllers {
			c.byID[id].voter = true
			c.migration.controllers = append(c.migration.controllers, c.byID[id])
		}
		for _, n := range c.nodes {
			n.takesIDFromFile = true
		}
	})
}

// CloseControllerListeners keeps the caller from asking the controllers of a migration directly.
func (c *Cluster) CloseControllerListeners() {
	c.change(func() { c.migration.listenersAreClosed = true })
}

// Control says whether ZooKeeper elects the cluster's controller, or KRaft does.
func (c *Cluster) Control() cluster.Mode {
	defer c.lock()()
	return c.mode
}

// WasFinalized reports whether a controller has ever ended the migration.
func (c *Cluster) WasFinalized() bool {
	defer c.lock()()
	return c.migration.wasFinalized
}

// runQuorum does the work of the quorum's leader.
func (c *Cluster) runQuorum() {
	m := c.migration
	if m.leader != nil && !m.canLead(m.leader) {
		m.leader = nil
	}
	c.checkNoOldCopyRuns()
	if m.leader == nil {
		c.startQuorumElection()
		return
	}
	c.startCopy()
	for _, n := range c.nodes {
		if n.votes() {
			n.recorded = m.leader.recorded
		}
		if n.broker && n.answers() && n.loaded.usesQuorum() {
			n.hasMetadataLog = true
		}
	}
}

// canLead follows Raft, in which no voter elects a node whose log is behind its own.
func (m *migration) canLead(n *node) bool {
	votes := 0
	for _, voter := range m.controllers {
		if voter.votes() && voter.recorded <= n.recorded {
			votes++
		}
	}
	return n.votes() && 2*votes > len(m.controllers)
}

func (c *Cluster) startQuorumElection() {
	m := c.migration
	if m.electing || !slices.ContainsFunc(m.controllers, m.canLead) {
		return
	}
	m.electing = true
	c.after(c.timing.Election, func() {
		m.electing = false
		if i := slices.IndexFunc(m.controllers, m.canLead); i >= 0 {
			c.activate(m.controllers[i])
		}
	})
}

// activate writes what a controller writes when it becomes active. Only its own flag counts.
func (c *Cluster) activate(n *node) {
	hasFlag := n.loaded.HasMigrationFlag()
	switch {
	case n.recorded == 0 && hasFlag:
		n.recorded = install.AwaitingCopy
	case n.recorded == 0:
		n.recorded = install.NeverMigrated
	case n.recorded == install.NeverMigrated && hasFlag:
		c.kill(n)
		n.log = "ERROR Should not have ZK migrations enabled on a cluster that was created in KRaft mode."
		return
	case n.recorded.UnderWay() && !hasFlag:
		c.finalize(n)
	}
	c.migration.leader = n
}

// finalize does not look at the brokers first, and neither does Kafka.
func (c *Cluster) finalize(active *node) {
	active.recorded = install.Finalized
	c.migration.wasFinalized = true
	for _, n := range c.nodes {
		if len(n.hosted) > 0 && !n.loaded.IsKRaft() {
			c.noteOutage("%s finalised the migration while %s was in ZooKeeper mode", active.id, n.id)
		}
	}
}

// startCopy takes /controller first, so the cluster has no controller until the copy has ended.
func (c *Cluster) startCopy() {
	m := c.migration
	leader := m.leader
	if leader.recorded != install.AwaitingCopy || !leader.loaded.HasMigrationFlag() || c.zooKeeperLost || m.copying {
		return
	}
	m.hasZnode = true
	if slices.ContainsFunc(c.nodes, (*node).holdsUpCopy) {
		return
	}
	if m.znodeRecordsCopy {
		c.noteOutage("%s took over without a copy, because an earlier attempt had left /migration", leader.id)
	}
	c.mode = cluster.KRaft
	c.voters = m.controllers
	m.copying = true
	c.after(c.timing.Election, func() {
		m.copying = false
		if m.leader == leader && c.mode == cluster.KRaft && !c.zooKeeperLost {
			leader.recorded = install.Copied
			m.znodeRecordsCopy = true
		}
	})
}

func (n *node) holdsUpCopy() bool {
	if !n.broker {
		return n.answers() && !n.loaded.HasMigrationFlag()
	}
	isWaitedFor := n.listed || len(n.hosted) > 0
	isReady := n.answers() && n.loaded.HasMigrationFlag()
	return isWaitedFor && !isReady
}

// canControlMigration is canBeController for a cluster that may migrate.
func (c *Cluster) canControlMigration(n *node) bool {
	if c.mode == cluster.ZooKeeper {
		return n.broker && n.answers() && !n.loaded.IsKRaft() && !c.zooKeeperLost
	}
	// A broker in ZooKeeper mode hears of a change only after ZooKeeper has it.
	needsZooKeeper := slices.ContainsFunc(c.nodes, func(other *node) bool { return other.listed && !other.loaded.IsKRaft() })
	if c.zooKeeperLost && needsZooKeeper {
		return false
	}
	return n == c.migration.leader && n.recorded >= install.Copied
}

// mayRegister reports whether whoever has control accepts a broker in the mode that it runs in.
func (c *Cluster) mayRegister(n *node) bool {
	m := c.migration
	switch {
	case m == nil:
		return true
	case c.mode == cluster.ZooKeeper && n.loaded.HasMigrationFlag():
		return m.leader != nil
	case c.mode == cluster.ZooKeeper:
		return !n.loaded.IsKRaft()
	default:
		return n.loaded.IsKRaft() || n.loaded.HasMigrationFlag() && !m.wasFinalized
	}
}

// checkNoOldCopyRuns looks for a controller that could put old metadata in place of ZooKeeper's.
func (c *Cluster) checkNoOldCopyRuns() {
	for _, n := range c.migration.controllers {
		if c.mode == cluster.ZooKeeper && n.phase != down && n.recorded >= install.Copied && n.blamedPID != n.pid {
			n.blamedPID = n.pid
			c.noteOutage("%s runs with an old copy of the metadata, although ZooKeeper has control again", n.id)
		}
	}
}

// isWayBack reports whether a stop is that of a controller which no broker needs. The way back has to lose the quorum.
func (c *Cluster) isWayBack(stopped *node) bool {
	return c.migration != nil && !stopped.broker && !slices.ContainsFunc(c.nodes, (*node).needsControllers)
}

func (n *node) needsControllers() bool { return n.serves() && n.loaded.IsKRaft() }
