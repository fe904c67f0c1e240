package op

import (
	"context"

	"kafkaops/internal/cluster"
	"kafkaops/internal/kafka"
	"kafkaops/internal/op/lock"
	"kafkaops/internal/release"
)

// Client is what the commands use of a [kafka.Client]. When a command needs another of its methods, add the
// method here. If a roll, a replacement or an upgrade calls it, add it to the model in package sim too.
//
// An engine does not take a Client. It declares the few methods that it needs.
type Client interface {
	// The connection.
	Identify(context.Context) (string, error)
	Addresses() []string
	Intend(...kafka.Intent)
	Close()

	// The lock.
	lock.Cluster
	MayJoin(ctx context.Context, group string) bool

	// Nodes and partitions.
	Observe(context.Context, cluster.Query) (*cluster.Snapshot, error)
	Presence(context.Context, cluster.Node) (cluster.Presence, error)
	Sizes(context.Context, cluster.NodeID, []cluster.PartitionID) (cluster.Sizes, error)
	Disk(context.Context, cluster.NodeID) (cluster.Disk, error)

	// Leaders and replicas.
	MayElect(context.Context) error
	ElectPreferred(context.Context, []cluster.PartitionID) error
	Reassign(context.Context, map[cluster.PartitionID]cluster.NodeIDs) (map[cluster.PartitionID]error, error)
	AlterLogDirs(context.Context, cluster.NodeID, map[cluster.PartitionID]string) (map[cluster.PartitionID]error, error)
	Unregister(context.Context, cluster.NodeID) error

	// Voters.
	AddVoter(context.Context, cluster.NewVoter) error
	RemoveVoter(context.Context, cluster.NodeID, cluster.DirectoryID) error

	// Settings.
	BrokerSettings(ctx context.Context, id cluster.NodeID, keys ...string) (cluster.Settings, error)
	NodeSettings(context.Context, cluster.Node) (cluster.Settings, error)
	TopicSettings(ctx context.Context, topics []string, keys ...string) (map[string]cluster.Settings, error)
	MayAlter(ctx context.Context, topics []string) error
	AlterBroker(context.Context, cluster.NodeID, cluster.Changes) error
	AlterTopics(context.Context, map[string]cluster.Changes) error
	AlterCluster(context.Context, cluster.Changes) error

	Catalog(context.Context, cluster.NodeID) (cluster.Catalog, error)

	// Features.
	Features(context.Context, cluster.Node) (supported, finalized release.Levels, err error)
	RaiseFeatures(ctx context.Context, levels release.Levels, validateOnly bool) error

	// The reports of kafka-health.
	BrokerStats(context.Context) (map[cluster.NodeID]*kafka.BrokerStats, error)
	Consumption(context.Context, cluster.Query, cluster.TopicFilter) (cluster.Consumption, error)
	AuditFacts(context.Context, cluster.Query) (cluster.Facts, error)
}
