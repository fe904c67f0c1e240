package gate

import (
	"cmp"
	"slices"

	"kafkaops/internal/cluster"
)

// Turn is a node's place in a roll. Lower turns go first.
type Turn int

// The turns.
const (
	AlreadyDown Turn = iota
	HasOfflineLogDir
	PlainBroker
	FollowerController
	ActiveController
)

// String gives the reason for the turn.
func (t Turn) String() string {
	return [...]string{
		"down already, so it goes first",
		"has an offline log directory, so it goes before the healthy brokers",
		"not a controller",
		"follower controller, before the active controller",
		"active controller, after the others so that control moves only once",
	}[t]
}

// UpgradeReason gives the reason for the turn in the order of [ControllersFirst].
func (t Turn) UpgradeReason() string {
	switch t {
	case FollowerController:
		return "controllers are upgraded first"
	case ActiveController:
		return "controllers are upgraded first, and the active controller is the last of them"
	default:
		return t.String()
	}
}

// TurnOf says where a node belongs in a roll.
func TurnOf(s *cluster.Snapshot, id cluster.NodeID) Turn {
	node, _ := s.Node(id)
	switch {
	case id == s.Controller:
		return ActiveController
	case !node.Up():
		return AlreadyDown
	case len(node.OfflineDirs()) > 0:
		return HasOfflineLogDir
	case node.Has(cluster.Controller):
		return FollowerController
	default:
		return PlainBroker
	}
}

// ControllersFirst moves the waves that have a controller to the front, which is the order of an upgrade.
func ControllersFirst(s *cluster.Snapshot, waves []cluster.NodeIDs) []cluster.NodeIDs {
	controllers := s.NodeIDs(func(n cluster.Node) bool { return n.Has(cluster.Controller) })
	var withController, withoutController []cluster.NodeIDs
	for _, wave := range waves {
		if slices.ContainsFunc(wave, controllers.Has) {
			withController = append(withController, wave)
		} else {
			withoutController = append(withoutController, wave)
		}
	}
	return slices.Concat(withController, withoutController)
}

// Order sorts nodes by turn, then by id.
func Order(s *cluster.Snapshot, nodes cluster.NodeIDs) cluster.NodeIDs {
	return slices.SortedFunc(slices.Values(nodes), func(a, b cluster.NodeID) int {
		return cmp.Or(cmp.Compare(TurnOf(s, a), TurnOf(s, b)), cmp.Compare(a, b))
	})
}
