package upgrade

import (
	"errors"
	"fmt"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/gate"
)

var (
	// ErrNeedsClients is wrapped by the refusal of a step that would hurt old clients.
	ErrNeedsClients = errors.New("it waits for --clients-upgraded")
	// ErrWrongHost is wrapped by the refusal of a host whose processes or files are not those of the node.
	ErrWrongHost = errors.New("its host does not match the node")
)

func refuse(format string, args ...any) *fault.Error {
	return fault.New(fault.Refused, format, args...)
}

// refuseRisks keeps the risks' own hint, which says more than the advice to run kafka-health.
func refuseRisks(risks gate.Risks, what string) error {
	refusal := risks.Explain(fault.Refused, what)
	if refusal.Hint != "" {
		return refusal
	}
	return refusal.WithCommand("see what is wrong with", fault.Command{"kafka-health"})
}

func (u *upgrader) requireClientsUpgraded(step, harm string) error {
	if u.options.ClientsUpgraded {
		return nil
	}
	return refuse("%s %s, so %w", step, harm, ErrNeedsClients).
		WithCommand("the cluster cannot tell which clients are old, so upgrade every client, and then run", cluster.TypedUpgradeCommand("--clients-upgraded"))
}

func wrongHost(node *Node, format string, args ...any) error {
	const hint = "correct the host, link and properties file of node %s, in the flags or the config file; see what each host shows with: %s"
	return refuse("%w: %s", ErrWrongHost, fmt.Sprintf(format, args...)).WithHint(hint, node.ID, upgradeCommand("status", "--ssh"))
}

// startFirst is the hint for nodes that are down.
func startFirst(down ...*Node) fault.Hint {
	if len(down) > 1 {
		return fault.Hintf("unless they are gone for good, start them with: %s", StartCommand(down...))
	}
	return fault.Hintf("unless it is gone for good, start it with: %s", StartCommand(down...))
}

// StartCommand returns the command that starts nodes of a survey.
func StartCommand(nodes ...*Node) fault.Command {
	refs := make([]cluster.NodeRef, len(nodes))
	for i, node := range nodes {
		refs[i] = node.ref
	}
	return cluster.StartCommand(refs...)
}

func upgradeCommand(args ...string) fault.Command {
	return append(fault.Command{"kafka-upgrade"}, args...)
}

func unregisterCommand(id cluster.NodeID) fault.Command {
	return fault.Command{"kafka-cluster", "unregister", "--id", id.String()}
}
