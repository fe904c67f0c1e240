package lab

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
)

// MigrationFlag is the setting that makes a node take part in a migration from ZooKeeper to KRaft.
const MigrationFlag = "zookeeper.metadata.migration.enable"

// Lines that a controller logs during a migration.
const (
	metadataCopiedLine = "Completed migration of metadata from ZooKeeper to KRaft"
	finalizedLine      = "Completing the ZK migration"
)

// StartMigration is the first step of Kafka's guide: it formats a controller with a ZooKeeper
// cluster's id, and starts it with the flag. It also adds the controller to the config file.
// From then on the cluster cannot be healed or reset.
func (c *Cluster) StartMigration(ctx context.Context) (*Node, error) {
	if c.spec.Mode != ZooKeeper || c.spec.ACLs || !versionAtLeast(c.spec.Version, 3, 6) {
		return nil, errors.New("the lab migrates only a ZooKeeper cluster of release 3.6 or later, without ACLs")
	}
	metadata, err := c.Brokers()[0].metadata(ctx)
	if err != nil {
		return nil, err
	}
	n, err := c.AddControllerHost(FirstController)
	if err != nil {
		return nil, err
	}

	p := n.listenerProperties()
	maps.Copy(p, n.clusterProperties())
	maps.Copy(p, n.kraftProperties())
	maps.Copy(p, Properties{MigrationFlag: "true", "zookeeper.connect": c.zooKeeper.address, "inter.broker.listener.name": clientListener})
	if err := writeFile(n.PropertiesFile(), p.String()); err != nil {
		return nil, err
	}
	// A cluster id can begin with a dash, so it is joined to its flag.
	output, err := c.Tool(ctx, "StorageTool", "format", "--cluster-id="+*metadata.ClusterID, "--config", n.PropertiesFile()).CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("format storage: %w\n%s", err, lastLines(string(output), 15))
	}
	return n, n.Start(ctx)
}

// WriteFlaggedProperties gives a broker the file with which it joins the migration in ZooKeeper mode.
func (n *Node) WriteFlaggedProperties() error {
	p := n.properties()
	n.addKRaftProperties(p, "controller.quorum.voters", "controller.listener.names", "broker.heartbeat.interval.ms")
	p[MigrationFlag] = "true"
	return writeFile(n.PropertiesFile(), p.String())
}

// WriteKRaftProperties gives a broker the file with which it leaves ZooKeeper mode.
func (n *Node) WriteKRaftProperties() error {
	p := n.properties()
	for key := range n.zooKeeperProperties() {
		delete(p, key)
	}
	n.addKRaftProperties(p, "controller.quorum.voters", "controller.listener.names", "broker.heartbeat.interval.ms", "node.id", "process.roles")
	return writeFile(n.PropertiesFile(), p.String())
}

func (n *Node) addKRaftProperties(p Properties, keys ...string) {
	kraft := n.kraftProperties()
	for _, key := range keys {
		p[key] = kraft[key]
	}
}

// HasCopiedMetadata reports whether a controller has copied the metadata from ZooKeeper, and taken over.
func (n *Node) HasCopiedMetadata() bool { return strings.Contains(n.Log(), metadataCopiedLine) }

// HasFinalizedMigration reports whether a controller has ended the migration for good.
func (n *Node) HasFinalizedMigration() bool { return strings.Contains(n.Log(), finalizedLine) }

// HasLostAlterPartitionThread reports whether the thread with which the broker changes its ISRs has died.
func (n *Node) HasLostAlterPartitionThread() bool {
	return strings.Contains(n.Log(), "to-controller-alter-partition-channel-manager]: Error due to")
}
