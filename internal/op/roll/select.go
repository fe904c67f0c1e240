package roll

import (
	"context"
	"slices"
	"time"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/op/watch"
)

// Selection says which nodes to roll. The zero value is all of them.
type Selection struct {
	Only    cluster.NodeIDs
	Exclude cluster.NodeIDs
	Role    cluster.Role
	// Skip leaves out the first nodes by id, as Yelp's tool does.
	Skip int
	// SkipControllerLast moves the active controller to the end of the list before Skip counts.
	SkipControllerLast bool
	// RestartedBefore, unless it is zero, leaves out the nodes whose process has started since.
	RestartedBefore time.Time
}

func (sel Selection) resolve(s *cluster.Snapshot) (cluster.NodeIDs, error) {
	if err := watch.CheckKnown(s, slices.Concat(sel.Only, sel.Exclude)); err != nil {
		return nil, err
	}
	for _, id := range sel.Only {
		if node, _ := s.Node(id); sel.Role != "" && !node.Has(sel.Role) {
			return nil, fault.New(fault.Usage, "%s is not a %s", node, sel.Role).
				WithHint("remove %s from --broker-ids, or leave out --role", node.ID)
		}
	}
	ids := s.NodeIDs(func(node cluster.Node) bool { return sel.admits(node) && (!node.Stale || sel.Only.Has(node.ID)) })
	if sel.SkipControllerLast && ids.Has(s.Controller) {
		ids = append(ids.Without(s.Controller), s.Controller)
	}
	ids = ids[min(sel.Skip, len(ids)):]
	switch {
	case len(ids) > 0:
		return ids, nil
	case sel.Role == cluster.Controller && s.Mode == cluster.ZooKeeper:
		return nil, fault.New(fault.Usage, "a cluster in ZooKeeper mode has no controller nodes").
			WithHint("broker %s acts as the controller now; name it with --broker-ids", s.Controller)
	default:
		return nil, fault.New(fault.Usage, "the selection leaves no node to roll").
			WithHint("check --broker-ids, --exclude and the other flags that select nodes")
	}
}

func (sel Selection) admits(node cluster.Node) bool {
	isNamed := len(sel.Only) == 0 || sel.Only.Has(node.ID)
	hasRole := sel.Role == "" || node.Has(sel.Role)
	return isNamed && hasRole && !sel.Exclude.Has(node.ID)
}

// keepOldProcesses keeps the nodes whose process is older than RestartedBefore, if that is set.
func (sel Selection) keepOldProcesses(ctx context.Context, hosts Hosts, nodes []Node) ([]Node, error) {
	if sel.RestartedBefore.IsZero() {
		return nodes, nil
	}
	const hint = "choose the nodes with --broker-ids instead"
	return keepGroups(nodes, func(node Node) (bool, error) {
		if !node.ageIsKnown() {
			return false, fault.New(fault.Refused, "the age of %s is not known: no process on %s can be identified as this node", node, node.Where()).
				WithHint(hint)
		}
		if node.process == nil {
			return true, nil // The node is down.
		}
		started, err := hostOf(hosts, node).StartedAt(ctx, node.process)
		if err != nil {
			return false, fault.Of(node.wrap(err)).WithHint(hint)
		}
		return started.Before(sel.RestartedBefore), nil
	})
}

// ageIsKnown reports whether RestartedBefore can decide about a node.
func (n Node) ageIsKnown() bool { return n.process != nil || !n.Up() }
