package audit

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"kafkaops/internal/cluster"
	"kafkaops/internal/lazy"
	"kafkaops/internal/release"
	"kafkaops/internal/words"
)

// individual matches the settings that are each broker's own: who and where it is, and where its files are.
var individual = lazy.Regexp(`^(broker\.id|node\.id|broker\.rack|process\.roles|host\.name|port|listener\.security\.protocol\.map` +
	`|zookeeper\.connect|controller\.quorum\.bootstrap\.servers)$|(^|\.)(advertised\.|listeners$|dirs?$|location$|path$)`)

// judgedElsewhere have checks of their own.
var judgedElsewhere = []string{release.ProtocolKey, release.FormatKey, cluster.LeaderRateKey, cluster.FollowerRateKey}

func (a *auditor) settingsDiffer() []Finding {
	// A key that nobody has set differs only between releases, which is a finding of its own.
	chosen := map[string]bool{}
	for _, settings := range a.Brokers {
		for key, setting := range settings {
			if setting.Source != cluster.FromDefault {
				chosen[key] = true
			}
		}
	}
	var findings []Finding
	for _, key := range slices.Sorted(maps.Keys(chosen)) {
		if individual().MatchString(key) || slices.Contains(judgedElsewhere, key) {
			continue
		}
		if camps := a.camps(key); len(camps) > 1 {
			findings = append(findings, a.align(key, camps))
		}
	}
	return findings
}

// camps groups the brokers that show a key by its value. The one to follow is first: the largest,
// or of equal ones, that whose value was not changed by hand.
func (a *auditor) camps(key string) []cluster.NodeIDs {
	showing := a.brokersWhere(key, func(s cluster.Setting) bool { return s.Source != "" && !s.Hidden })
	var camps []cluster.NodeIDs
	for _, ids := range groups(showing, func(id cluster.NodeID) string { return canonical(key, a.Brokers[id][key].Value) }) {
		camps = append(camps, ids)
	}
	altered := a.brokersWhere(key, setOnBroker)
	slices.SortFunc(camps, func(x, y cluster.NodeIDs) int {
		return cmp.Or(len(y)-len(x), len(y.Without(altered...))-len(x.Without(altered...)), cmp.Compare(x[0], y[0]))
	})
	return camps
}

// canonical drops the order of the lists in which it means nothing.
func canonical(key, value string) string {
	if key != "controller.quorum.voters" && !strings.HasSuffix(key, "sasl.enabled.mechanisms") {
		return value
	}
	return strings.Join(slices.Sorted(strings.SplitSeq(value, ",")), ",")
}

// align brings the other camps to the first one's value.
func (a *auditor) align(key string, camps []cluster.NodeIDs) Finding {
	model := a.Brokers[camps[0][0]][key]
	values := make([]string, len(camps))
	for i, ids := range camps {
		values[i] = cmp.Or(a.Brokers[ids[0]][key].Value, "unset") + " on " + ids.String()
	}
	f := Finding{
		Reason: "the brokers differ in " + key + ", so a partition's behaviour can change with its leader: " + words.Some(values, 4),
		Nodes:  slices.Sorted(slices.Values(slices.Concat(camps[1:]...))),
	}
	var toUnset, toSet, toEdit cluster.NodeIDs
	for _, id := range f.Nodes {
		switch setting := a.Brokers[id][key]; {
		case setOnBroker(setting) && (model.Value == "" || len(setting.Layers) > 1 && setting.Layers[1].Value == model.Value):
			toUnset = append(toUnset, id)
		case setOnBroker(setting) || setOnBroker(model):
			toSet = append(toSet, id)
		default:
			toEdit = append(toEdit, id)
		}
	}
	f.Fix = slices.Concat(unset(key).onBrokers(toUnset), set(key, model.Value).onBrokers(toSet))
	switch {
	case len(toEdit) == 0:
	case model.Value == "":
		f.Advice = "first take " + key + " out of the file of " + named("broker", toEdit)
		f.Fix = append(f.Fix, run(roll, "--broker-ids", toEdit.String())...)
	default:
		f.Advice = "first set " + key + "=" + model.Value + " in the file of " + named("broker", toEdit)
		f.Fix = append(f.Fix, run(roll, "--broker-ids", toEdit.String(), "--expect-config", key+"="+model.Value)...)
	}
	return f
}
