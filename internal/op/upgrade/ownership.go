package upgrade

import (
	"context"
	"slices"

	"kafkaops/internal/cluster"
	"kafkaops/internal/host/install"
)

// ownsProcess reports whether a process is that of one of the cluster's nodes.
func (s *Survey) ownsProcess(p *install.Process) bool {
	return slices.ContainsFunc(s.Nodes, func(n *Node) bool { return n.processIsProven && n.Process.Equal(p) })
}

// foreignProcesses returns the processes that are not known to belong to this cluster.
func (s *Survey) foreignProcesses(processes []*install.Process) []*install.Process {
	return slices.DeleteFunc(slices.Clone(processes), s.ownsProcess)
}

// checkFileOwner refuses a properties file that is not proved to be the node's, or that another cluster reads too.
func (sv Surveyor) checkFileOwner(ctx context.Context, s *Survey, node *Node) error {
	if node.fileOwnership.Owner != install.ThisNode {
		const advice = "let the login or sudo read meta.properties in the node's log directory, or edit the file yourself with"
		return refuse("%s on %s is not proved to be this node's file: it %s", node.Properties, node.Where(), node.fileOwnership.Reason).
			WithCommand(advice, cluster.TypedUpgradeCommand("--no-edit"))
	}
	var others []*install.Process
	for _, listed := range node.hostProcesses {
		if listed.Process != node.Process {
			others = append(others, listed.Process)
		}
	}
	readers, err := sv.hostOf(node.Node).ProcessesReading(ctx, node.Properties, s.foreignProcesses(others))
	if err != nil || len(readers) == 0 {
		return err
	}
	return refuse("process %s on %s reads %s too, and is not a node of this cluster", readers[0].PID, node.Where(), node.Properties).
		WithCommand("give each service a file of its own, or edit the file yourself with", cluster.TypedUpgradeCommand("--no-edit"))
}

// checkLinkOwner refuses a link from which the node's process was not started, or from which another cluster runs.
// It sets linkIsShared if another node of this cluster runs from the link.
func (sv Surveyor) checkLinkOwner(ctx context.Context, s *Survey, node *Node) error {
	if !node.processIsProven {
		return unprovenProcess(node)
	}
	if node.Process.InContainer {
		return refuse("the node runs in a container, so %s on %s is not proved to be its link", node.Link, node.Where()).
			WithHint("install the release with --swap-command in place of --archive")
	}
	machine := sv.hostOf(node.Node)
	processes, err := machine.ProcessesAsRoot(ctx)
	if err != nil {
		return err
	}
	users, err := machine.ProcessesRunningFrom(ctx, node.Link, processes)
	if err != nil {
		return err
	}
	nodeUsesLink := slices.ContainsFunc(users, node.Process.Equal)
	foreign := s.foreignProcesses(users)
	switch {
	case len(foreign) > 0 && nodeUsesLink:
		return linkSharedWithForeignProcess(node, foreign[0])
	case len(foreign) > 0:
		const format = "%s on %s is the link of process %s (%s), which is not a node of this cluster"
		return wrongHost(node, format, node.Link, node.Where(), foreign[0].PID, foreign[0].Properties)
	case nodeUsesLink:
		node.linkIsShared = len(users) > 1
		return nil
	case len(users) > 0:
		return wrongHost(node, "%s on %s is the link of process %s (%s)", node.Link, node.Where(), users[0].PID, users[0].Properties)
	default:
		return sv.checkResolvedLink(ctx, node, s.foreignProcesses(processes))
	}
}

// checkResolvedLink is for a service that resolves its link before it starts Kafka. The process then shows only the
// directory. The link must lead to that directory, or must have led there before a swap.
func (sv Surveyor) checkResolvedLink(ctx context.Context, node *Node, foreign []*install.Process) error {
	process := node.Process
	installDir := process.ResolvedInstallDir()
	if installDir == "" {
		return wrongHost(node, "the class path of process %s does not show that it was started from %s", process.PID, node.Link)
	}
	machine := sv.hostOf(node.Node)
	chains, err := machine.LinkChains(ctx, installDir, node.Link, install.PreviousLink(node.Link))
	if err != nil {
		return err
	}
	started, link, previous := chains[0], chains[1], chains[2]
	usesAnotherLink := len(started) > 1
	linkLeadsThere := started.Last() == link.Last() || started.Last() == previous.Last()
	if usesAnotherLink || !linkLeadsThere {
		return wrongHost(node, "process %s on %s was started from %s, not from %s", process.PID, node.Where(), started.First(), node.Link)
	}
	// The link could just as well belong to another process that runs from the same directory.
	inSameDir, err := machine.ProcessesRunningFrom(ctx, started.Last(), foreign)
	if err != nil || len(inSameDir) == 0 {
		return err
	}
	return linkSharedWithForeignProcess(node, inSameDir[0])
}

func unprovenProcess(node *Node) error {
	const format = "%s on %s is not proved to be this node's link, as the host shows no process that is certainly the node's"
	refusal := refuse(format, node.Link, node.Where())
	for _, listed := range node.hostProcesses.OwnedBy(install.Unproven) {
		refusal = refusal.WithDetails(listed.String())
	}
	return refusal.WithHint("let sudo list the processes and read meta.properties in the node's log directory, " +
		"or install the release with --swap-command in place of --archive")
}

func linkSharedWithForeignProcess(node *Node, foreign *install.Process) error {
	const format = "process %s (%s) on %s runs from %s too, and is not a node of this cluster"
	return refuse(format, foreign.PID, foreign.Properties, node.Where(), node.Link).
		WithCommand("give each service a link of its own, restart the services, and then run", cluster.TypedUpgradeCommand())
}
