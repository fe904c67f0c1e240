package quorum

import (
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
)

// Request is a change of voters. At least one of From and To is set.
type Request struct {
	// From is the voter to remove. Its host matters only with Retire.
	From *cluster.NodeRef `json:"from"`
	// To is the controller to add. Its host is empty if the operator gave only its id.
	To *cluster.ControllerRef `json:"to"`
	// Retire stops From once it no longer votes.
	Retire bool `json:"retire"`
}

// Check refuses a request that makes no sense on any cluster.
func (r Request) Check() error {
	switch {
	case r.From == nil && r.To == nil:
		return fault.New(fault.Usage, "give --from, --to or both").WithCommand("see the controllers with", brokersCommand)
	case r.Retire && r.From == nil:
		return fault.New(fault.Usage, "--retire stops the controller of --from").WithHint("give --from, or leave out --retire")
	case r.Retire && r.replacesDisk():
		return fault.New(fault.Usage, "--retire would stop controller %s, which is to vote again", r.To.ID).WithHint("leave out --retire")
	default:
		return nil
	}
}

// replacesDisk is true for a controller that keeps its id, and has a new metadata directory.
func (r Request) replacesDisk() bool { return r.From != nil && r.To != nil && r.From.ID == r.To.ID }

// checkCluster refuses a cluster whose voters cannot be changed.
func checkCluster(s *cluster.Snapshot) error {
	switch {
	case s.Migration.UnderWay():
		return fault.New(fault.Refused, "cannot change the voters: %s", s.Migration.Describe()).
			WithCommand("finish the migration first, and see its stage with", upgradeStatusCommand)
	case s.Mode == cluster.ZooKeeper:
		return fault.New(fault.Refused, "a cluster in ZooKeeper mode has no voters").
			WithCommand("migrate it to KRaft first", fault.Command{"kafka-upgrade", "migrate", "--controller", "ID@HOST:PORT"})
	case len(s.Voters()) > 0 && s.ControlLost == "" && !s.QuorumIsDynamic():
		return fault.New(fault.Refused, "the quorum is static, so its voters cannot be changed").
			WithHint("on Kafka 4.1 or later make it dynamic, which cannot be undone and finalises every feature: %s; "+
				"if the cluster is older, see the way to 4.1 with: %s",
				fault.Command{"kafka-upgrade", "bump-protocol", "--dynamic-quorum"}, fault.Command{"kafka-upgrade", "plan", "--to", "4.1.1"})
	default:
		return nil
	}
}

// checkRoles refuses the id of a node that is only a broker.
func (r Request) checkRoles(s *cluster.Snapshot) error {
	var ids cluster.NodeIDs
	if r.From != nil {
		ids = append(ids, r.From.ID)
	}
	if r.To != nil {
		ids = append(ids, r.To.ID)
	}
	for _, id := range ids {
		node, _ := s.Node(id)
		if isController, _ := s.HasControllerRole(id); isBroker(s, node) && !isController {
			return fault.New(fault.Usage, "%s is not a controller", node).
				WithCommand("a broker and a controller cannot have the same id; see which ids are taken with", brokersCommand)
		}
	}
	return nil
}

// isBroker is false for a node that counts as a broker only because the config file lists it.
func isBroker(s *cluster.Snapshot, node cluster.Node) bool {
	return node.Broker && (!s.OnlyExpected(node) || s.RegisteredBrokers.Has(node.ID))
}
