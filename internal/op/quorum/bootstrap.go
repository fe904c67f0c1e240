package quorum

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/op"
	"kafkaops/internal/properties/serverconfig"
	"kafkaops/internal/words"
)

// brokerSettings holds how each broker that answers finds the quorum.
type brokerSettings map[cluster.NodeID]serverconfig.Values

// readBrokerSettings also learns the name of the quorum's listener.
func (o *operation) readBrokerSettings(ctx context.Context, s *cluster.Snapshot) (brokerSettings, error) {
	ids := s.NodeIDs(cluster.Node.Serving)
	brokers := brokerSettings{}
	for _, id := range ids {
		brokers[id] = serverconfig.Values{}
	}
	errs := await.Each(ids, await.NoLimit, func(id cluster.NodeID) error {
		settings, err := o.session.Client.BrokerSettings(ctx, id, serverconfig.QuorumKeys()...)
		for key, setting := range settings {
			brokers[id][key] = setting.Value
		}
		return err
	})
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	for _, id := range ids {
		o.listener = cmp.Or(o.listener, brokers[id].QuorumListener())
	}
	if o.listener == "" {
		return nil, fault.New(fault.Unreachable, "no broker names the listener of the controllers")
	}
	return brokers, nil
}

// quorumAddresses lists each address that any broker has.
func (b brokerSettings) quorumAddresses() []string {
	var addresses []string
	for _, values := range b {
		addresses = append(addresses, values.QuorumAddresses()...)
	}
	slices.Sort(addresses)
	return slices.Compact(addresses)
}

// checkBrokersFindQuorum refuses to remove the last voter that a broker knows of. Such a broker goes on working, and
// fails only at its next start. A voter needs no such check, because its own log names the other voters.
func (o *operation) checkBrokersFindQuorum(s *cluster.Snapshot, votersAfter cluster.NodeIDs, brokers brokerSettings) error {
	if o.From == nil || !s.Voters().Has(o.From.ID) {
		return nil
	}
	old, _ := s.Node(o.From.ID)
	staying := o.addressesOf(s, votersAfter)
	var stranded, unclear cluster.NodeIDs
	for _, id := range slices.Sorted(maps.Keys(brokers)) {
		known := brokers[id].QuorumAddresses()
		switch {
		case votersAfter.Has(id), sharesAddress(known, staying):
		case sharesAddress(known, []string{old.QuorumAddress}):
			stranded = append(stranded, id)
		default:
			unclear = append(unclear, id)
		}
	}
	if len(stranded) > 0 {
		return fault.New(fault.Refused, "%s would not find the quorum after a restart: %s names no voter but %s",
			nameBrokers(stranded), serverconfig.QuorumBootstrapKey, old).
			WithCommand("name the other controllers too", o.setBootstrapCommand(s, votersAfter, stranded)).
			ThenHint("run this again: %s", o.command(o.Request))
	}
	if len(unclear) > 0 {
		o.session.Events.Emit(op.Warnf("%s of %s names no voter directly; check that its addresses reach one of %s",
			serverconfig.QuorumBootstrapKey, nameBrokers(unclear), strings.Join(staying, ",")))
	}
	if silent := s.NodeIDs(func(n cluster.Node) bool { return isBroker(s, n) && !n.Stale && !n.Serving() }); len(silent) > 0 {
		o.session.Events.Emit(op.Warnf("%s cannot be asked; check that %s there names one of %s",
			nameBrokers(silent), serverconfig.QuorumBootstrapKey, strings.Join(staying, ",")))
	}
	return nil
}

// setBootstrapCommand gives the brokers a list that works both before and after the change.
func (o *operation) setBootstrapCommand(s *cluster.Snapshot, votersAfter, brokers cluster.NodeIDs) fault.Command {
	addresses := o.addressesOf(s, o.bootstrapVoters(s, votersAfter))
	command := fault.Command{"kafka-roll", "--set", serverconfig.QuorumBootstrapKey + "=" + strings.Join(addresses, ","), "--broker-ids", brokers.String()}
	if slices.ContainsFunc(s.Nodes, func(n cluster.Node) bool { return !n.Up() && !n.Stale }) {
		command = append(command, "--allow-degraded")
	}
	return command
}

// bootstrapVoters adds the leader to the future voters, unless one of them is a live voter already.
func (o *operation) bootstrapVoters(s *cluster.Snapshot, votersAfter cluster.NodeIDs) cluster.NodeIDs {
	staysLive := func(n cluster.Node) bool { return n.Voter && n.Following && votersAfter.Has(n.ID) }
	if slices.ContainsFunc(s.Nodes, staysLive) {
		return votersAfter
	}
	return append(cluster.NodeIDs{s.Controller}, votersAfter...)
}

// addressesOf lists the listeners of voters, and of the new controller.
func (o *operation) addressesOf(s *cluster.Snapshot, ids cluster.NodeIDs) []string {
	var addresses []string
	for _, id := range ids {
		node, _ := s.Node(id)
		if o.To != nil && id == o.To.ID {
			addresses = append(addresses, o.To.Address())
		} else if node.QuorumAddress != "" {
			addresses = append(addresses, node.QuorumAddress)
		}
	}
	return addresses
}

// sharesAddress ignores letter case, as DNS does.
func sharesAddress(some, others []string) bool {
	return slices.ContainsFunc(some, func(address string) bool {
		return slices.ContainsFunc(others, func(other string) bool { return strings.EqualFold(address, other) })
	})
}

func nameBrokers(ids cluster.NodeIDs) string {
	return words.Plural(len(ids), "broker") + " " + ids.String()
}
