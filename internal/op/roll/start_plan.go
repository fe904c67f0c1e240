package roll

import (
	"context"
	"errors"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/host/install"
	"kafkaops/internal/op"
)

// NodeState says what a node that is to be started needs.
type NodeState string

// The states. Only a node that is down gets the start command.
const (
	NodeIsDown     NodeState = "down"
	NodeHasProcess NodeState = "its process runs, so it is only waited for"
	NodeIsUp       NodeState = "up already"
)

// NodeToStart is a node and its state.
type NodeToStart struct {
	Node
	State NodeState
}

// StartPlan is a start that has passed its preflight.
type StartPlan struct {
	Nodes   []NodeToStart
	Actions []Action
}

func (p StartPlan) ids() cluster.NodeIDs {
	var ids cluster.NodeIDs
	for _, node := range p.Nodes {
		ids = append(ids, node.ID)
	}
	return ids
}

// down lists the nodes that get the start command.
func (p StartPlan) down() []Node {
	var nodes []Node
	for _, node := range p.Nodes {
		if node.State == NodeIsDown {
			nodes = append(nodes, node.Node)
		}
	}
	return nodes
}

// startPlanner makes a StartPlan.
type startPlanner struct{ *monitor }

// plan finds the nodes and checks their hosts. It needs no broker to answer, since every broker may be down.
func (p startPlanner) plan(ctx context.Context, refs []cluster.NodeRef) (StartPlan, error) {
	// An ordinary snapshot shows a controller as up for some seconds after it has died.
	s, unreachable, err := p.watch.ObserveForStop(ctx)
	if err != nil {
		return StartPlan{}, err
	}
	if s == nil {
		p.Events.Emit(op.Warnf("the cluster does not answer, so only the hosts can show which nodes run: %s", unreachable))
		s = &cluster.Snapshot{}
	}
	plan := StartPlan{Actions: p.actions()}
	for _, ref := range refs {
		node, err := p.resolveRef(s, ref)
		if err != nil {
			return StartPlan{}, err
		}
		if !p.Select.admits(node.Node) {
			continue
		}
		state, err := p.findState(ctx, node)
		if err != nil {
			return StartPlan{}, err
		}
		// A hook may correct the file. The file is checked again before the start in any case.
		if state == NodeIsDown && p.Change.WhileDown == nil {
			if err := p.migration.checkFile(ctx, s, node); err != nil {
				return StartPlan{}, err
			}
		}
		plan.Nodes = append(plan.Nodes, NodeToStart{node, state})
	}
	if len(plan.Nodes) == 0 {
		return StartPlan{}, fault.New(fault.Usage, "the selection leaves no node to start")
	}
	// This checks the hooks. It leaves no node out.
	_, err = p.Change.keepNeeding(ctx, plan.down())
	return plan, err
}

func (p startPlanner) resolveRef(s *cluster.Snapshot, ref cluster.NodeRef) (Node, error) {
	id := ref.ID
	clusterAnswers := len(s.Nodes) > 0
	seen, known := s.Node(id)
	if !known {
		// A cluster that has lost its quorum still knows its brokers. A cluster that does not answer knows no node.
		isController := clusterAnswers || p.Select.Role == cluster.Controller
		seen.Voter = isController
		seen.Broker = !isController
	}
	inventory := p.Inventory
	if ref.Host != "" {
		inventory.Flags.Target.Name = ref.Host
	}
	node, err := resolve(inventory, s.ClusterID, seen)
	if err != nil && fault.Of(err).Kind == fault.Refused {
		noHost := fault.Of(err).WithCommand("name its host", cluster.StartCommand(cluster.NodeRef{ID: id, Host: cluster.UnknownHost}))
		if known && s.OnlyExpected(seen) {
			noHost = noHost.WithDetailf("no partition has a replica on it, so check the id too; the cluster's nodes are %s", s.AllNodes().Without(id))
		}
		return Node{}, noHost
	}
	if err != nil {
		return Node{}, err
	}
	if !clusterAnswers && p.Select.Role == "" {
		if asController, _ := inventory.Resolve(id, seen.Host, true); asController != node.Site {
			return Node{}, fault.New(fault.Refused, "no broker answers, so it is not known whether node %s is a dedicated controller, which is started in another way", id).
				WithHint("start the controllers with --role controller, and at the same time the brokers with --role broker")
		}
	}
	return node, nil
}

// findState also checks the host of a node that is not up.
func (p startPlanner) findState(ctx context.Context, node Node) (NodeState, error) {
	if node.LacksListener {
		return "", fault.New(fault.Refused, "%s is not down: it runs, but lacks the listener that this command uses", node).
			WithHint("add that listener to its properties file, or name another listener with --bootstrap-server")
	}
	if node.Up() {
		return NodeIsUp, nil
	}
	commands := node.Site.Service
	if err := p.Hosts.Check(ctx, node.Site.Target, commands.Start, commands.Status); err != nil {
		return "", node.wrap(err)
	}
	listing, err := p.service.listProcesses(ctx, node)
	if err != nil {
		return "", node.wrap(err)
	}
	process, err := listing.Find()
	serviceRuns := p.service.state(ctx, node) == running
	unproven := listing.OwnedBy(install.Unproven)
	switch {
	case errors.Is(err, install.ErrAmbiguous), err != nil && serviceRuns:
		return "", wrongHost(node, err)
	case process != nil || serviceRuns:
		return NodeHasProcess, nil
	case len(unproven) > 0 && !node.hasStatusCommand():
		return "", fault.New(fault.Refused, "%s may be running already on %s: %s", node, node.Where(), unproven).
			WithHint("give a --status-command, which exits 0 while this node runs")
	default:
		return NodeIsDown, nil
	}
}
