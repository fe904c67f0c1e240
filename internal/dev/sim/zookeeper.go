package sim

import (
	"fmt"
	"strconv"
	"strings"

	"kafkaops/internal/cluster"
	"kafkaops/internal/host"
)

// kraftEpoch is ahead of ZooKeeper's controller epoch, as it is after a few elections in the quorum.
const kraftEpoch = 5

// LeaveMigrationZnode makes it as if an earlier attempt had copied the metadata, and nobody had deleted /migration.
func (c *Cluster) LeaveMigrationZnode() {
	c.change(func() {
		c.migration.hasZnode = true
		c.migration.znodeRecordsCopy = true
	})
}

// HasMigrationZnode reports whether /migration exists.
func (c *Cluster) HasMigrationZnode() bool {
	defer c.lock()()
	return c.migration.hasZnode
}

// ZooKeeperShell is a run of zookeeper-shell.sh with this input. It knows get, set, delete and create -e.
func (c *Cluster) ZooKeeperShell(input string) host.Result {
	defer c.lock()()
	if c.zooKeeperLost {
		return host.Result{Status: 1, Stderr: "KeeperErrorCode = ConnectionLoss for /cluster/id\n"}
	}
	result := host.Result{Stdout: "Welcome to ZooKeeper!\nJLine support is disabled\n"}
	ephemeral := map[string]string{}
	for line := range strings.Lines(input) {
		words := strings.Fields(line)
		if len(words) < 2 {
			continue
		}
		name := words[len(words)-1]
		data := c.readZnode(name) + ephemeral[name]
		switch {
		case words[0] == "create":
			ephemeral[name] = "null"
			result.Stderr += "Created " + name + "\n"
		case words[0] == "set" && words[1] == "/controller_epoch":
			c.migration.zooKeeperEpoch, _ = strconv.Atoi(words[2]) // A bad number leaves the epoch too low.
		case data == "":
			result.Stderr += "Node does not exist: " + name + "\n"
		case words[0] == "get":
			result.Stdout += data + "\n"
		case words[0] == "delete":
			delete(ephemeral, name)
			c.deleteZnode(name)
		}
	}
	c.runController()
	return result
}

// readZnode returns "" for a znode that does not exist.
func (c *Cluster) readZnode(name string) string {
	const (
		controller = `{"version":2,"brokerid":%s,"timestamp":"0","kraftControllerEpoch":%d}`
		progress   = `{"version":0,"kraft_controller_id":-1,"kraft_controller_epoch":-1,"kraft_metadata_offset":%d,"kraft_metadata_epoch":-1}`
	)
	m := c.migration
	switch {
	case name == "/cluster/id":
		return `{"version":"1","id":"sim"}`
	case name == "/controller" && c.mode == cluster.KRaft:
		// A KRaft controller's znode is persistent, so it outlives that controller.
		return fmt.Sprintf(controller, m.controllers[0].id, kraftEpoch)
	case name == "/controller" && c.controller != nil:
		return fmt.Sprintf(controller, c.controller.id, -1)
	case name == "/controller_epoch":
		return strconv.Itoa(max(m.zooKeeperEpoch, 1))
	case name == "/migration" && m.znodeRecordsCopy:
		return fmt.Sprintf(progress, 100)
	case name == "/migration" && m.hasZnode:
		return fmt.Sprintf(progress, -1)
	default:
		return ""
	}
}

func (c *Cluster) deleteZnode(name string) {
	switch name {
	case "/controller":
		for _, n := range c.nodes {
			if n.needsControllers() {
				c.noteOutage("ZooKeeper was given control while %s ran in KRaft mode", n.id)
			}
		}
		// The next controller adds one to the epoch.
		if c.mode == cluster.KRaft && c.migration.zooKeeperEpoch+1 < kraftEpoch {
			c.noteOutage("ZooKeeper was given control with an epoch below %d, so it can elect no leader", kraftEpoch)
		}
		c.mode = cluster.ZooKeeper
		c.voters = nil
		c.controller = nil
	case "/migration":
		c.migration.hasZnode = false
		c.migration.znodeRecordsCopy = false
	}
}
