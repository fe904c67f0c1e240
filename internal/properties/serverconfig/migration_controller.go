package serverconfig

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/properties"
)

// ControllerMigration works out the values of the controllers that take over from ZooKeeper.
type ControllerMigration struct {
	Voters []cluster.ControllerRef
	// Brokers holds each broker's values for ZooKeeper mode. It is not empty.
	Brokers map[cluster.NodeID]Values
	// Report is any broker's. It gives the defaults, and says which values mean the same.
	Report Report
}

// sharedPrefixes begin the keys that a controller needs to reach ZooKeeper and the brokers, and to secure its listener.
var sharedPrefixes = []string{zooKeeperPrefix, "password.encoder.", "ssl.", "sasl.", "security.providers", "config.providers", "controller.quorum."}

const tieredStorageKey = "remote.log.storage.system.enable"

// tieredPrefixes begin the defaults against which a controller checks the settings of a topic with tiered storage.
var tieredPrefixes = []string{"log.retention.", "log.local.retention.", "log.cleanup.policy"}

// Complete returns a controller's values, with all that its file lacks. It refuses a value that is in the way.
// The log directory is used if the file names none.
func (m ControllerMigration) Complete(ref cluster.ControllerRef, existing Values, logDir string) (Values, error) {
	v := maps.Clone(existing)
	if !v.NamesLogDir() {
		v[logDirsKey] = logDir
	}
	err := cmp.Or(m.addIdentity(v, ref), m.addDecidingKeys(v), m.addListeners(v, ref), m.addSharedKeys(v))
	if err != nil {
		return nil, err
	}
	if err := m.addControllerLogin(v); err != nil {
		return nil, err
	}
	return v, m.checkSuperUsers(v)
}

// Finalized returns a controller's values without ZooKeeper. Its next start with them ends the migration for good.
func (v Values) Finalized() Values {
	final := maps.Clone(v)
	maps.DeleteFunc(final, func(key, _ string) bool { return strings.HasPrefix(key, zooKeeperPrefix) })
	return final
}

func (m ControllerMigration) brokerIDs() cluster.NodeIDs { return slices.Sorted(maps.Keys(m.Brokers)) }

func (m ControllerMigration) anyBroker() Values { return m.Brokers[m.brokerIDs()[0]] }

// require sets a key, and refuses another value. The function same says whether two values mean the same.
func (v Values) require(key, value string, same func(a, b string) bool) error {
	v.setIfMissing(key, value)
	if same(v[key], value) {
		return nil
	}
	return fault.New(fault.Refused, "its file has %s=%s, and the migration needs %s", key, v[key], value).
		WithHint("correct that file, or empty it, so that it is written again")
}

func sameItems(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values(properties.SplitList(a))), slices.Sorted(slices.Values(properties.SplitList(b))))
}

func (m ControllerMigration) addIdentity(v Values, ref cluster.ControllerRef) error {
	var voters []string
	for _, voter := range m.Voters {
		voters = append(voters, voter.String())
	}
	err := cmp.Or(
		v.require(rolesKey, string(cluster.Controller), sameItems),
		v.require(nodeIDKey, ref.ID.String(), sameItems),
		v.require(cluster.MigrationKey, "true", strings.EqualFold),
		v.require(ZooKeeperConnectKey, m.anyBroker()[ZooKeeperConnectKey], sameItems),
	)
	if err != nil || v[quorumBootstrapKey] != "" {
		return err
	}
	return v.require(votersKey, strings.Join(voters, ","), sameItems)
}

// decidingValues returns the values by which a controller decides, as a KRaft node spells them.
func decidingValues(v Values) Values {
	deciding := maps.Clone(v)
	maps.DeleteFunc(deciding, func(key, _ string) bool { return !IsForControllers(key) })
	if deciding[authorizerKey] == aclAuthorizer {
		deciding[authorizerKey] = standardAuthorizer
	}
	return deciding
}

// addDecidingKeys carries over the keys by which the brokers decided until now, such as the defaults for new topics.
func (m ControllerMigration) addDecidingKeys(v Values) error {
	ids := m.brokerIDs()
	wanted := decidingValues(m.anyBroker())
	for _, id := range ids[1:] {
		if keys := m.Report.Differences(wanted, decidingValues(m.Brokers[id])); len(keys) > 0 {
			return fault.New(fault.Refused, "brokers %s and %s differ in %s, so it is not known which value the controllers should get", ids[0], id, keys[0]).
				WithHint("give every broker the same value with kafka-roll --set %s=VALUE", keys[0])
		}
	}
	for key, value := range wanted {
		v.setIfMissing(key, value)
	}
	if keys := m.Report.Differences(wanted, decidingValues(v)); len(keys) > 0 {
		return fault.New(fault.Refused, "its file has another %s than the brokers, and after the migration the controllers' value applies", keys[0]).
			WithHint("take that key out of the controller's file, so that it gets the brokers' value")
	}
	return nil
}

// UndecidedKeys lists the deciding keys in which a controller differs from the brokers.
func (m ControllerMigration) UndecidedKeys(controller Values) []string {
	return m.Report.Differences(decidingValues(m.anyBroker()), decidingValues(controller))
}

// addListeners gives the controllers' listener the protocol of the inter-broker listener, unless a file has chosen another.
func (m ControllerMigration) addListeners(v Values, ref cluster.ControllerRef) error {
	broker := m.anyBroker()
	name := "CONTROLLER"
	if _, isTaken := broker.listeners()[name]; isTaken {
		name = "KRAFT"
	}
	v.setIfMissing(controllerListenersKey, name)
	name = v.controllerListeners()[0]
	if _, isTaken := broker.listeners()[name]; isTaken {
		return fault.New(fault.Refused, "its listener is named %s, and the brokers have a listener of that name", name).
			WithHint("rename the listener in the controller's file")
	}
	v.setIfMissing(listenersKey, name+"://"+ref.Address())
	if port := v.listeners()[name].boundPort; port != strconv.Itoa(int(ref.Port)) {
		return fault.New(fault.Refused, "its file does not have the listener %s on port %d", name, ref.Port).
			WithHint("correct %s in that file, or the port in --controller", listenersKey)
	}

	interBroker := broker.interBrokerListener()
	v.mapListener(interBroker, broker.protocolOf(interBroker))
	v.mapListener(name, cmp.Or(broker.protocolOf(name), broker.protocolOf(interBroker)))
	if v[interBrokerProtocolKey] == interBroker {
		return nil
	}
	return v.require(interBrokerListenerKey, interBroker, strings.EqualFold)
}

// addSharedKeys refuses a key in which the brokers differ, such as a key store, unless the controller has its own value.
func (m ControllerMigration) addSharedKeys(v Values) error {
	broker := m.anyBroker()
	prefixes := append(slices.Clone(sharedPrefixes), prefixOf(broker.interBrokerListener()), prefixOf(v.controllerListeners()[0]))
	if strings.EqualFold(broker[tieredStorageKey], "true") {
		prefixes = append(prefixes, tieredPrefixes...)
	}
	for _, key := range broker.Keys() {
		_, isSet := v[key]
		if isSet || key == votersKey || !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) {
			continue
		}
		if slices.ContainsFunc(m.brokerIDs(), func(id cluster.NodeID) bool { return m.Brokers[id][key] != broker[key] }) {
			return fault.New(fault.Refused, "each broker has its own %s, so the controller needs its own value too", key).
				WithHint("put that key into the controller's file; the other keys are added to it")
		}
		v[key] = broker[key]
	}
	return nil
}

// addControllerLogin gives the controllers' listener the inter-broker listener's keys for TLS and for SASL, unless it has its own.
func (m ControllerMigration) addControllerLogin(v Values) error {
	name := v.controllerListeners()[0]
	interBroker := v.interBrokerListener()
	isForTLS := func(key string) bool { return strings.HasPrefix(key, "ssl.") }
	isForSASL := func(key string) bool { return !isForTLS(key) && key != "sasl.enabled.mechanisms" }
	if strings.Contains(v.protocolOf(name), "SSL") {
		v.copyListenerKeys(interBroker, name, isForTLS)
	}
	if v.protocolOf(name) == v.protocolOf(interBroker) {
		v.copyListenerKeys(interBroker, name, isForSASL)
	}
	if !strings.HasPrefix(v.protocolOf(name), "SASL") {
		return nil
	}
	v.setIfMissing(controllerMechanismKey, cmp.Or(v["sasl.mechanism.inter.broker.protocol"], "GSSAPI"))
	mechanism := v[controllerMechanismKey]
	if strings.HasPrefix(strings.ToUpper(mechanism), "SCRAM") {
		return fault.New(fault.Refused, "its listener would use %s, and the controllers know no SCRAM user until the metadata is copied", mechanism).
			WithHint("put %s=PLAIN and %splain.sasl.jaas.config into the controller's file, or map %s to SSL there; the brokers get the same",
				controllerMechanismKey, prefixOf(name), name)
	}
	v.setIfMissing(prefixOf(name)+"sasl.enabled.mechanisms", mechanism)
	return nil
}

// copyListenerKeys copies the keys of one kind, if the second listener has none of that kind.
func (v Values) copyListenerKeys(from, to string, isOfKind func(key string) bool) {
	keysOf := func(listener string) (keys []string) {
		for _, key := range v.Keys() {
			if rest, isOfListener := strings.CutPrefix(key, prefixOf(listener)); isOfListener && isOfKind(rest) {
				keys = append(keys, rest)
			}
		}
		return keys
	}
	if len(keysOf(to)) > 0 {
		return
	}
	for _, key := range keysOf(from) {
		v[prefixOf(to)+key] = v[prefixOf(from)+key]
	}
}

// checkSuperUsers refuses controllers that no broker could register with. Until the ACLs are copied, only super users are allowed.
// Several controllers need that even if everyone is allowed, because they have to vote before their authorizers have loaded.
func (m ControllerMigration) checkSuperUsers(v Values) error {
	allowsEveryone := strings.EqualFold(v["allow.everyone.if.no.acl.found"], "true")
	if v[authorizerKey] != standardAuthorizer || allowsEveryone && len(m.Voters) == 1 {
		return nil
	}
	const anonymous = "User:ANONYMOUS"
	listener := v.controllerListeners()[0]
	asksForCertificate := slices.Contains([]string{"required", "requested"}, strings.ToLower(cmp.Or(v[prefixOf(listener)+"ssl.client.auth"], v["ssl.client.auth"])))
	isAnonymous := v.protocolOf(listener) == "PLAINTEXT" || v.protocolOf(listener) == "SSL" && !asksForCertificate
	if v["super.users"] != "" && (!isAnonymous || strings.Contains(v["super.users"], anonymous)) {
		return nil
	}
	return fault.New(fault.Refused, "the brokers are not in super.users, and a new controller has no ACLs to let them register").
		WithHint("add their principal with kafka-roll --set super.users=...; on a listener without a login it is %s", anonymous)
}
