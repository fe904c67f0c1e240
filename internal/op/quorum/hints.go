package quorum

import (
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/gate"
	"kafkaops/internal/op/watch"
)

var (
	healthCommand        = fault.Command{"kafka-health"}
	brokersCommand       = fault.Command{"kafka-health", "brokers"}
	upgradeStatusCommand = fault.Command{"kafka-upgrade", "status"}
)

// command returns the command that makes a request, with this run's other flags.
func (o *operation) command(r Request) fault.Command {
	command := fault.Command{"kafka-replace-broker", "controller"}
	if r.From != nil {
		command = append(command, "--from", r.From.String())
	}
	if r.To != nil && r.To.Host == "" {
		command = append(command, "--to", r.To.ID.String())
	} else if r.To != nil {
		command = append(command, "--to", r.To.String())
	}
	if r.Retire {
		command = append(command, "--retire")
	}
	return append(command, o.ContinueFlags...)
}

// refusal explains the gate's verdict, with the command that removes its cause.
func (o *operation) refusal(s *cluster.Snapshot, risks gate.Risks, what string) *fault.Error {
	refused := watch.Refusal(risks, what)
	if refused.Hint != "" {
		return refused
	}
	down := gate.DownVoters(s)
	if o.From != nil {
		down = down.Without(o.From.ID)
	}
	switch {
	case len(gate.QuorumUnsettled(s)) > 0:
		return refused.WithCommand("see what is wrong with", healthCommand)
	case risks[0].Lasting:
		withSuccessor := o.Request
		withSuccessor.To = &cluster.ControllerRef{ID: s.Nodes[len(s.Nodes)-1].ID + 1, Host: cluster.UnknownHost, Port: examplePort(s)}
		return refused.WithCommand("name a controller that takes over", o.command(withSuccessor))
	case risks[0].Rule == gate.NewVoterBehind:
		return refused.WithHint("check that controller %s runs, and that its controller.quorum.bootstrap.servers names a live voter", o.To.ID)
	case len(down) > 0:
		return refused.WithHint("%s", o.mendVoterHint(s, down[0]))
	default:
		return refused.WithCommand("see what is wrong with", healthCommand)
	}
}

// mendVoterHint says how to get rid of a voter that does not follow.
func (o *operation) mendVoterHint(s *cluster.Snapshot, id cluster.NodeID) fault.Hint {
	node, _ := s.Node(id)
	removal := Request{From: &cluster.NodeRef{ID: id}}
	if s.LostItsVote(node) {
		removal.To = &cluster.ControllerRef{ID: id}
		return fault.Hintf("make %s a voter again: %s", node, o.command(removal))
	}
	return fault.Hintf("start %s: %s; if it is gone for good, remove it first: %s",
		node, cluster.StartCommand(o.Hosts.RefOf(node)), o.command(removal))
}

// examplePort is the port for a command in which the operator fills in a host.
func examplePort(s *cluster.Snapshot) uint16 {
	const usualPort = 9093
	return append(voterPorts(s), usualPort)[0]
}
