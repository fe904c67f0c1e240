package roll

import (
	"context"
	"slices"
	"time"

	"kafkaops/internal/cluster"
	"kafkaops/internal/gate"
	"kafkaops/internal/host"
	"kafkaops/internal/op"
	"kafkaops/internal/op/watch"
)

// Cluster is what a roll asks of Kafka.
type Cluster interface {
	watch.Observer
	Presence(context.Context, cluster.Node) (cluster.Presence, error)
	ElectPreferred(context.Context, []cluster.PartitionID) error
	MayElect(context.Context) error
	TopicSettings(ctx context.Context, topics []string, keys ...string) (map[string]cluster.Settings, error)
	BrokerSettings(ctx context.Context, id cluster.NodeID, keys ...string) (cluster.Settings, error)
}

// Hosts is what a roll asks of the nodes' hosts.
type Hosts interface {
	Run(context.Context, host.Target, host.Command) (host.Result, error)
	Check(ctx context.Context, target host.Target, lines ...string) error
	Forget(host.Target)
}

// Env is how a roll reaches the cluster, the hosts, the operator and the journal.
type Env struct {
	Cluster   Cluster
	Hosts     Hosts
	Inventory host.Inventory
	Events    op.Sink
	Guard     op.Guard
	// Lock takes the cluster's lock, unless the run has the lock. It is needed only for Change.UndoFailures and FinishRestarts.
	Lock func(context.Context) error
}

// EnvOf returns the Env of a session.
func EnvOf(session *op.Session, inventory host.Inventory) Env {
	return Env{Cluster: session.Client, Hosts: session.Hosts, Inventory: inventory, Events: session.Events, Guard: session, Lock: session.Lock}
}

// Config says which nodes a Roller restarts, and how.
type Config struct {
	Select Selection
	Policy gate.Policy
	Checks watch.Checks
	Change Change

	// Parallel is the most hosts or brokers in a wave. Zero means one.
	Parallel int
	// MaxNodes is the most nodes that the Roller restarts. Zero means no limit.
	MaxNodes int
	// HoldDown is how long each node stays down.
	HoldDown time.Duration
	// Reboot, if it is set, is the command that reboots a host while its nodes are down.
	Reboot string
	// AcceptProtocolBump permits a restart that raises an unpinned broker's protocol.
	AcceptProtocolBump bool
	// ControllersFirst rolls the voters before the brokers.
	ControllersFirst bool
	// FullOutage stops every node at once, although the gate would refuse that.
	FullOutage bool
	// MigrationStep is the step of a migration to KRaft that the roll takes on purpose. Any other roll refuses to take one.
	MigrationStep MigrationStep
	// NotExpected lists controllers that the cluster may not show, because the brokers do not know them yet or any more.
	NotExpected cluster.NodeIDs
	// MayExclude says that the command has --exclude, so that a hint may name the flag.
	MayExclude bool
}

func (c Config) actions() []Action {
	actions := slices.Clone(c.Change.Actions)
	if c.HoldDown > 0 {
		actions = append(actions, Action{"it is held down for", c.HoldDown.String()})
	}
	if c.Reboot != "" {
		actions = append(actions, Action{"before its start, its host reboots with", c.Reboot})
	}
	return actions
}

func (c Config) hasWorkWhileDown() bool {
	return c.Change.WhileDown != nil || c.HoldDown > 0 || c.Reboot != ""
}

// stopsForGate returns the nodes whose stop the gate has to allow. A full outage needs only a healthy cluster to begin with.
func (c Config) stopsForGate(ids cluster.NodeIDs) cluster.NodeIDs {
	if c.FullOutage {
		return nil
	}
	return ids
}

// minNodeTimeout keeps a short time limit from abandoning a node that is on its way down or up.
const minNodeTimeout = 10 * time.Minute

// nodeTimeout bounds a wait for one node's host or command.
func (c Config) nodeTimeout() time.Duration { return max(c.Checks.Limit, minNodeTimeout) }
