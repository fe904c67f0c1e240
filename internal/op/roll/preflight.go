package roll

import (
	"context"
	"slices"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/host"
	"kafkaops/internal/host/install"
	"kafkaops/internal/op"
)

// preflight finds, before the first stop, what would otherwise fail with a node down.
type preflight struct{ *parts }

// check returns the nodes with their hosts and processes. For a reboot, it adds the other nodes of those hosts.
func (p preflight) check(ctx context.Context, s *cluster.Snapshot, ids cluster.NodeIDs) ([]Node, error) {
	nodes, err := resolveAll(p.Inventory, s, ids)
	if err == nil && p.Reboot != "" {
		nodes, err = p.addNeighbours(ctx, s, nodes)
	}
	if err != nil {
		return nil, err
	}
	if err := p.refuseSharedCommands(s, nodes); err != nil {
		return nil, err
	}
	processes, err := mapEach(nodes, func(node Node) (*install.Process, error) { return p.checkHost(ctx, s, node) })
	for i := range nodes {
		nodes[i].process = processes[i]
	}
	return nodes, err
}

// addNeighbours adds the nodes that go down with the chosen nodes when their hosts reboot.
// Hosts are told apart by their boot ids, because one machine can have many names.
func (p preflight) addNeighbours(ctx context.Context, s *cluster.Snapshot, chosen []Node) ([]Node, error) {
	others, err := resolveAll(p.Inventory, s, s.NodeIDs(cluster.Node.Up).Without(idsOf(chosen)...))
	if err != nil {
		return nil, err
	}
	all := slices.Concat(chosen, others)
	if slices.ContainsFunc(all, func(node Node) bool { return node.Site.Target.Executor == host.Local }) {
		return nil, fault.New(fault.Usage, "--reboot needs --executor ssh: it would reboot this host")
	}
	bootIDs, err := mapEach(all, func(node Node) (string, error) {
		id, err := p.service.bootID(ctx, node)
		if err != nil {
			return "", node.wrap(err)
		}
		return id, nil
	})
	if err != nil {
		return nil, err
	}
	for i := range all {
		all[i].group = bootIDs[i]
	}

	chosen = all[:len(chosen)]
	nodes := slices.Clone(chosen)
	for _, other := range all[len(chosen):] {
		at := slices.IndexFunc(chosen, other.stopsWith)
		if at < 0 {
			continue
		}
		if p.Select.Exclude.Has(other.ID) {
			return nil, fault.New(fault.Refused, "%s is excluded, but a reboot of %s would take it down too", other, chosen[at]).
				WithHint("exclude both nodes, or neither node")
		}
		p.Events.Emit(op.Warnf("%s shares a host with %s, so it restarts too", other, chosen[at]))
		nodes = append(nodes, other)
	}
	return nodes, nil
}

// refuseSharedCommands refuses a stop command that would stop more than its own node.
func (p preflight) refuseSharedCommands(s *cluster.Snapshot, nodes []Node) error {
	var sites []host.Node
	for _, node := range nodes {
		sites = append(sites, node.Site)
	}
	// With the local executor, a command without {id} or {host} is the operator's word that it stops only the chosen node.
	remoteSites := filter(sites, func(site host.Node) bool { return site.Target.Executor != host.Local })
	ids := idsOf(nodes)
	for _, seen := range s.Nodes {
		leftOut, err := resolve(p.Inventory, s.ClusterID, seen)
		if err != nil || ids.Has(seen.ID) || !seen.Up() {
			continue
		}
		for _, site := range remoteSites {
			if err := host.CheckDistinct([]host.Node{site, leftOut.Site}); err != nil {
				return err
			}
		}
	}
	return host.CheckDistinct(sites)
}

// checkHost returns the process that is proved to be the node's, or nil.
func (p preflight) checkHost(ctx context.Context, s *cluster.Snapshot, node Node) (*install.Process, error) {
	commands := node.Site.Service
	lines := []string{commands.Stop, commands.Start, commands.Status, node.Site.Fill(p.Reboot)}
	lines = filter(lines, func(line string) bool { return line != "" })
	if err := p.Hosts.Check(ctx, node.Site.Target, lines...); err != nil {
		return nil, node.wrap(err)
	}
	listing, err := p.service.listProcesses(ctx, node)
	if err != nil {
		return nil, node.wrap(err)
	}
	node.process, err = listing.Find()
	// A node that is down has no process. Other nodes' processes then show a wrong host only if the service claims to run.
	if err != nil && (node.Up() || p.service.state(ctx, node) == running) {
		return nil, wrongHost(node, err)
	}
	if _, err := p.protocol.checkRestart(ctx, s, node); err != nil {
		return nil, err
	}
	if err := p.migration.checkRestart(ctx, s, node); err != nil {
		return nil, err
	}
	if node.hasStatusCommand() {
		return node.process, p.checkStatusCommand(ctx, node)
	}
	if len(listing) == 0 && node.Up() {
		p.Events.Emit(op.Warnf("%s: there is no status command and its process is not visible, so only the cluster will show that it has stopped; give --status-command", node))
	}
	return node.process, nil
}

func (p preflight) checkStatusCommand(ctx context.Context, node Node) error {
	line := node.Site.Service.Status
	result, err := p.service.runQuickly(ctx, node, host.Command{Line: line})
	if err != nil {
		return node.wrap(err)
	}
	if result.Status != 0 && node.Up() {
		return fault.New(fault.Refused, "%s is up, but %q on %s exits with %d", node, line, node.Where(), result.Status).
			WithDetails(outputOf(result)...).
			WithHint("unless %s has only just stopped, the service commands or the host are wrong for it: "+
				"the status command must exit 0 while Kafka runs; see whether it is still up with: %s", node, healthCommand)
	}
	return nil
}

// wrongHost refuses a node whose commands would reach the Kafka of another node or cluster.
func wrongHost(node Node, evidence error) error {
	return fault.New(fault.Refused, "the commands of %s would reach the wrong Kafka on %s", node, node.Where()).
		WithDetails(evidence.Error()).
		WithHint("correct its host: set host under [clusters.NAME.nodes.%s] in the config file, or check the ssh config", node.ID)
}
