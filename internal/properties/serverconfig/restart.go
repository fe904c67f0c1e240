package serverconfig

import (
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/release"
)

const (
	nodeIDKey   = "node.id"
	brokerIDKey = "broker.id"
	rolesKey    = "process.roles"
	votersKey   = "controller.quorum.voters"
)

// Restart is a node that would go from one set of values to another.
type Restart struct {
	Node   cluster.Node
	Report Report
	// Loaded is what the node runs with, and Next is what it would start with.
	Loaded, Next Values
}

// Differences lists the keys that the restart would change.
func (r Restart) Differences() []string { return r.Report.Differences(r.Loaded, r.Next) }

// reserved is a key that a plain restart must not change.
type reserved struct {
	what string
	hint fault.Hint
}

func reservedKeys() map[string]reserved {
	upgradeStatus := fault.Command{"kafka-upgrade", "status"}
	identity := reserved{"the node's identity", fault.Hintf("start a broker with the new id, and move the replicas there with kafka-replace-broker run")}
	return map[string]reserved{
		nodeIDKey:   identity,
		brokerIDKey: identity,
		rolesKey: {"the node's roles",
			fault.Hintf("start a new node with those roles; kafka-replace-broker run moves a broker's replicas, and kafka-replace-broker controller changes the voters")},
		votersKey: {"the quorum",
			fault.Hintf("kafka-replace-broker controller changes the voters of a dynamic quorum")},
		release.ProtocolKey: {"a protocol version",
			fault.Hintf("kafka-upgrade pin and kafka-upgrade bump-protocol change it; see which stage is next with: %s", upgradeStatus)},
		release.FormatKey: {"the message format",
			fault.Hintf("kafka-upgrade pin and kafka-upgrade bump-format change it; see which stage is next with: %s", upgradeStatus)},
		cluster.MigrationKey: {"a step of the migration to KRaft",
			fault.Hintf("kafka-upgrade migrate changes it; see the stage with: %s", upgradeStatus)},
	}
}

// CheckReserved refuses the keys that another command has to change.
func CheckReserved(keys []string) error {
	all := reservedKeys()
	for _, key := range keys {
		if found, isReserved := all[key]; isReserved {
			return fault.New(fault.Refused, "%s is %s, which a roll must not change", key, found.what).WithHint("%s", found.hint)
		}
	}
	return nil
}

// CheckVoters refuses values that list other voters than the quorum has.
func (v Values) CheckVoters(voters cluster.NodeIDs) error {
	listed := pairs(v[votersKey], "@")
	isUnlisted := func(id cluster.NodeID) bool { return listed[id.String()] == "" }
	if len(listed) == 0 || len(listed) == len(voters) && !slices.ContainsFunc(voters, isUnlisted) {
		return nil
	}
	return CheckReserved([]string{votersKey})
}

// ListenersOwnKeys lists the keys that beat a key for one listener, other than the keys in except.
func (r Restart) ListenersOwnKeys(key string, except []string) []string {
	keys := r.Next.Keys()
	for name, setting := range r.Report {
		if setting.Source == cluster.FromBroker || setting.Source == cluster.FromCluster {
			keys = append(keys, name)
		}
	}
	slices.Sort(keys)
	return slices.DeleteFunc(without(slices.Compact(keys), except), func(name string) bool {
		return !strings.HasPrefix(name, listenerPrefix) || !strings.HasSuffix(name, "."+key)
	})
}

// CheckNotHidden refuses a key whose edit would have no effect, because a dynamic value or a synonym beats the key.
// The address of a broker is for the hint.
func (r Restart) CheckNotHidden(key, bootstrap string) error {
	for _, name := range append(strongerKeys(key), key) {
		if name != key && r.Next.has(name) && r.Next.has(key) {
			return fault.New(fault.Refused, "its file has %s, which overrides %s", name, key).
				WithHint("set %s instead, or add --unset %s", name, name)
		}
		for _, source := range []cluster.Source{cluster.FromBroker, cluster.FromCluster} {
			value, found := r.Report.layer(name, source)
			isTheSame := name == key && r.Next.has(key) && !r.Report.Withholds(key) && r.Report.SameValue(key, value, r.Next[key])
			if found && !isTheSame {
				return r.refuseDynamic(key, name, source, bootstrap)
			}
		}
	}
	return nil
}

func (r Restart) refuseDynamic(key, dynamicKey string, source cluster.Source, bootstrap string) error {
	entity := "--entity-default"
	scope := "the cluster"
	if source == cluster.FromBroker {
		entity = "--entity-name " + r.Node.ID.String()
		scope = "this node"
	}
	value, _ := r.Report.layer(dynamicKey, source)
	if r.Report.Withholds(dynamicKey) {
		value = Hidden
	}
	refused := fault.New(fault.Refused, "%s has the dynamic value %s=%s, which would hide %s in the file", scope, dynamicKey, value, key)
	alter := "kafka-configs.sh --bootstrap-server " + shellescape.Quote(bootstrap) + " --alter --entity-type brokers " + entity
	if key == cluster.MinISRKey && source == cluster.FromCluster {
		refused = refused.WithDetails("with eligible leader replicas, Kafka does not allow that value to be removed: change it with --add-config")
	}
	return refused.WithHint("remove the dynamic value with: %s --delete-config %s", alter, dynamicKey)
}

func (r Restart) changesAny(keys ...string) bool {
	return slices.ContainsFunc(r.Differences(), func(key string) bool { return slices.Contains(keys, key) })
}
