package cluster

import (
	"slices"
	"strconv"
	"strings"
)

// NodeID is a broker's or a controller's id.
type NodeID int32

// NoNode is the leader of a partition or quorum that has no leader.
const NoNode NodeID = -1

func (id NodeID) String() string { return strconv.Itoa(int(id)) }

// NodeIDs is an ordered list of nodes, such as a replica list.
type NodeIDs []NodeID

// Has reports whether id is in the list.
func (ids NodeIDs) Has(id NodeID) bool { return slices.Contains(ids, id) }

// Without returns a copy of the list without the given nodes, in the same order.
func (ids NodeIDs) Without(others ...NodeID) NodeIDs {
	return slices.DeleteFunc(slices.Clone(ids), NodeIDs(others).Has)
}

// String joins the ids with commas, as Kafka's tools and our flags do.
func (ids NodeIDs) String() string {
	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = id.String()
	}
	return strings.Join(texts, ",")
}

// Role is a job that a node does. A combined node has both roles.
type Role string

// The roles, as --role spells them.
const (
	Broker     Role = "broker"
	Controller Role = "controller"
)

// ParseRoles reads a value of process.roles. It returns nil, which means not known,
// for an empty value and for a value with a role that this program does not know.
func ParseRoles(value string) []Role {
	var roles []Role
	for name := range strings.SplitSeq(value, ",") {
		role := Role(strings.TrimSpace(name))
		if role != Broker && role != Controller {
			return nil
		}
		roles = append(roles, role)
	}
	return roles
}

// Node is a broker, a voter of the KRaft quorum, both, or a standby. The node may be down, because a node is known from
// replica lists, registrations and the config file as well as from the broker list.
type Node struct {
	ID NodeID
	// Host is empty when nothing in the cluster remembers the host.
	Host string
	// Address is the host and port that a broker advertises on the listener that we use. It is empty when not known.
	Address string
	Rack    string
	Broker  bool
	// Voter says that the node is a member of the quorum. For the role, see [Snapshot.HasControllerRole].
	Voter bool
	// Standby says that the node is a dedicated controller that follows the quorum, but does not vote.
	// Only a controller that [Query.Expect] names is a node, because the cluster does not tell where a standby runs.
	Standby bool

	// Mode is the node's own mode, which differs between nodes during a migration. It is empty when not known.
	Mode          Mode
	MigrationFlag MigrationFlag
	// ProcessRoles is what a KRaft broker reports as its process.roles. It is nil for a node that has reported none.
	ProcessRoles []Role

	// Listed says that the cluster counts the broker as live. A killed broker stays listed for seconds.
	Listed bool
	// Answers says that the broker replied to a direct request. NoAnswerReason says why it did not.
	Answers        bool
	NoAnswerReason string
	// SkipsControlledShutdown says that the broker does not hand over its leaders when it stops.
	SkipsControlledShutdown bool
	// LogDirs is nil when the broker did not describe its log directories.
	LogDirs []LogDir
	// Stored is set for a broker with several log directories, if [Query.ReplicaDirs] asked for it.
	Stored *Disk
	// LacksListener says that the broker runs and has replicas in sync, but does not have the listener that
	// we use. Such a broker is not Listed, and cannot be asked anything.
	LacksListener bool
	// Stale says that the broker is down, and is known only from a registration that it left behind.
	// No visible partition has a replica on such a broker.
	Stale bool

	// Following says that the voter or the standby leads the quorum or keeps up with the leader.
	Following bool
	Lag       VoterLag
	// DirectoryID is the directory id with which the node is a voter.
	DirectoryID DirectoryID
	// QuorumAddress is a voter's controller listener.
	QuorumAddress string
	// QuorumUnseen says that Following is not known, because no broker is in KRaft mode to describe the
	// quorum. Answers and NoAnswerReason are then about the voter's controller listener.
	QuorumUnseen bool
}

// Serving reports whether the node's replicas can be counted on.
func (n Node) Serving() bool { return n.Listed && n.Answers }

// Up reports whether the node does every job that it has.
func (n Node) Up() bool {
	if n.QuorumUnseen {
		return n.Answers
	}
	brokerDown := n.Broker && !n.Serving()
	controllerDown := n.Has(Controller) && !n.Following
	return !brokerDown && !controllerDown
}

// Unseen reports whether it is not known if a voter runs. The voter's listener may be closed to this host.
func (n Node) Unseen() bool { return n.QuorumUnseen && !n.Answers }

// OfflineDirs lists the paths of the log directories that have failed.
func (n Node) OfflineDirs() []string {
	var paths []string
	for _, dir := range n.LogDirs {
		if dir.Offline() {
			paths = append(paths, dir.Path)
		}
	}
	return paths
}

// Has reports whether the node does that job for the cluster. A broker is a controller only as a voter.
func (n Node) Has(role Role) bool {
	return (role == Broker && n.Broker) || (role == Controller && (n.Voter || n.Standby))
}

// Roles lists the roles for which Has is true.
func (n Node) Roles() []Role {
	return slices.DeleteFunc([]Role{Broker, Controller}, func(role Role) bool { return !n.Has(role) })
}

// RoleText spells the roles as process.roles does.
func (n Node) RoleText() string {
	if n.Broker && n.Voter {
		return "broker,controller"
	}
	if n.Has(Controller) {
		return string(Controller)
	}
	return string(Broker)
}

// String names the node for an operator: "broker 101".
func (n Node) String() string {
	switch {
	case n.Broker && n.Voter:
		return "node " + n.ID.String()
	case n.Has(Controller):
		return "controller " + n.ID.String()
	default:
		return "broker " + n.ID.String()
	}
}

// Presence is the result of a quick check of one node while it stops.
type Presence struct {
	// Answers says that the node still replies, or still follows the quorum.
	Answers bool
	// Listed says that the cluster has not dropped the node yet.
	Listed bool
}
