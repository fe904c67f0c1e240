package roll

import (
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/host"
)

// The commands that hints name.
var (
	healthCommand     = fault.Command{"kafka-health"}
	healthWaitCommand = fault.Command{"kafka-health", "wait"}
	resumeCommand     = fault.Command{"kafka-roll", "--resume"}
	discardCommand    = fault.Command{"kafka-roll", "--discard"}
)

// startHint gives the command that starts a node.
func startHint(inventory host.Inventory, node Node) fault.Hint {
	return fault.Hintf("start %s with: %s", node, cluster.StartCommand(refOf(inventory, node)))
}

// startAllHint gives the command that starts some of a snapshot's nodes.
func startAllHint(inventory host.Inventory, s *cluster.Snapshot, ids cluster.NodeIDs) fault.Hint {
	var refs []cluster.NodeRef
	for _, id := range ids {
		ref := cluster.NodeRef{ID: id, Host: cluster.UnknownHost}
		seen, _ := s.Node(id)
		if node, err := resolve(inventory, s.ClusterID, seen); err == nil {
			ref = refOf(inventory, node)
		}
		refs = append(refs, ref)
	}
	return fault.Hintf("start %s with: %s", ids, cluster.StartCommand(refs...))
}

// refOf names a node's host too unless the config file does, since a cluster may forget a broker that is down.
func refOf(inventory host.Inventory, node Node) cluster.NodeRef {
	configured, err := inventory.Resolve(node.ID, "", !node.Broker)
	if err == nil && (configured.Target.Name == "" || configured.Target.Name == node.Site.Target.Name) {
		return cluster.NodeRef{ID: node.ID}
	}
	return cluster.NodeRef{ID: node.ID, Host: node.Site.Target.Name}
}

// repairHint is for a node that died on starting.
func repairHint(inventory host.Inventory, node Node) fault.Hint {
	return fault.Hintf("%s is down; fix what its log on %s shows, and %s", node, node.Where(), startHint(inventory, node))
}
