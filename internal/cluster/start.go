package cluster

import "kafkaops/internal/fault"

// UnknownHost stands in a printed command for a host that the operator has to fill in.
const UnknownHost = "HOST"

// StartFlag is the flag of kafka-roll that starts nodes.
const StartFlag = "--start"

// NodeRef is a node as --start names it. Host is empty if the cluster or the config file knows the host.
type NodeRef struct {
	ID   NodeID
	Host string
}

func (ref NodeRef) String() string {
	if ref.Host == "" {
		return ref.ID.String()
	}
	return ref.ID.String() + "@" + ref.Host
}

// Refs names each node by its id alone.
func Refs(ids ...NodeID) []NodeRef {
	refs := make([]NodeRef, len(ids))
	for i, id := range ids {
		refs[i] = NodeRef{ID: id}
	}
	return refs
}

// StartCommand returns the command that starts nodes which are down.
func StartCommand(nodes ...NodeRef) fault.Command {
	command := fault.Command{"kafka-roll", StartFlag}
	for _, node := range nodes {
		command = append(command, node.String())
	}
	return command
}

// MigrateCommand returns the command that takes a migration to KRaft on, or back.
func MigrateCommand(flags ...string) fault.Command {
	return append(fault.Command{"kafka-upgrade", "migrate"}, flags...)
}

// TypedUpgradeCommand stands for the kafka-upgrade command that was typed, with more flags. The lack of a subcommand
// tells kafka-upgrade to fill in the typed subcommand and its flags.
func TypedUpgradeCommand(flags ...string) fault.Command {
	return append(fault.Command{"kafka-upgrade"}, flags...)
}
