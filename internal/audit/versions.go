package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kafkaops/internal/cluster"
	"kafkaops/internal/release"
)

// releaseOf returns zero for a node that was not asked, or whose release is newer than any that package release knows.
func (a *auditor) releaseOf(id cluster.NodeID) release.Series {
	if node, _ := a.Snapshot.Node(id); cmp.Or(node.Mode, a.Snapshot.Mode) == cluster.KRaft {
		return release.SeriesOfKRaftNode(a.Supported[id])
	}
	series, _ := cluster.SeriesOfZooKeeperBroker(a.Brokers[id])
	return series
}

// runsAtLeast is false for a node whose release is not known.
func (a *auditor) runsAtLeast(id cluster.NodeID, wanted release.Series) bool {
	if series := a.releaseOf(id); !series.IsZero() {
		return !series.Before(wanted)
	}
	// If the node reported a level that no known release has, its release is newer than all of them.
	return a.Supported[id][release.MetadataVersion] > 0
}

// predatesKafka4 is false for a node whose release is not known.
func (a *auditor) predatesKafka4(id cluster.NodeID) bool {
	series := a.releaseOf(id)
	return !series.IsZero() && series.Before(release.KRaftOnly)
}

// oldestRelease returns the oldest release of any broker, or zero if no broker's release is known.
func (a *auditor) oldestRelease() release.Series {
	var oldest release.Series
	for _, id := range a.knownBrokers {
		if series := a.releaseOf(id); !series.IsZero() && (oldest.IsZero() || series.Before(oldest)) {
			oldest = series
		}
	}
	return oldest
}

// version names what a node runs, or is empty if that is not known.
func (a *auditor) version(id cluster.NodeID) string {
	if series := a.releaseOf(id); !series.IsZero() {
		return series.String()
	}
	if level := a.Supported[id][release.MetadataVersion]; level > 0 {
		return fmt.Sprintf("a release with %s %d", release.MetadataVersion, level)
	}
	return ""
}

func (a *auditor) versionsDiffer() []Finding {
	known := a.Snapshot.NodeIDs(func(n cluster.Node) bool { return a.version(n.ID) != "" })
	var versions []string
	for version, ids := range groupBy(known, a.version) {
		versions = append(versions, version+" on "+ids.String())
	}
	if len(versions) < 2 {
		return nil
	}
	f := Finding{
		Nodes:  known,
		Reason: "the nodes run different releases, which is meant to last only for an upgrade: " + strings.Join(versions, "; "),
		Advice: "in place of FILE, put the tarball of the release that every node should run",
		Fix:    command(upgrade, "swap", "--archive", "FILE"),
	}
	runsKafka4 := func(id cluster.NodeID) bool { return a.runsAtLeast(id, release.KRaftOnly) }
	if slices.ContainsFunc(known, runsKafka4) && slices.ContainsFunc(known, a.predatesKafka4) {
		f.needUpgradedClients(kafka4DropsClients)
	}
	return []Finding{f}
}

const kafka4DropsClients = "first upgrade every client older than 2.1, because Kafka 4 rejects such clients"

// needUpgradedClients adds --clients-upgraded, without which kafka-upgrade would refuse the fix.
func (f *Finding) needUpgradedClients(advice string) {
	f.Fix[0].Args = append(f.Fix[0].Args, "--clients-upgraded")
	f.addAdvice(advice)
}

// noteUnaskedControllers gives a note and not a gap, because a controller's listener is often closed to clients on purpose.
func (a *auditor) noteUnaskedControllers() []string {
	unasked := a.Snapshot.NodeIDs(func(n cluster.Node) bool { return !n.Broker && a.Supported[n.ID] == nil })
	if len(unasked) == 0 {
		return nil
	}
	return []string{"the release of " + nounWithIDs("controller", unasked) + " is not checked: the controller listener does not answer"}
}

// noteUnknownMetadataVersion gives a note and not a gap, because KRaft releases before 3.3 finalise no metadata version.
func (a *auditor) noteUnknownMetadataVersion() []string {
	_, known := a.Finalized.MetadataFeature()
	if known || a.Snapshot.Mode != cluster.KRaft {
		return nil
	}
	return []string{"the finalised metadata version is not known, so an unfinished upgrade is not checked"}
}

const cannotBeUndone = "this cannot be undone: afterwards, the nodes cannot go back to the earlier release"

// upgradeUnfinished finds nothing until all nodes run the same release, because kafka-upgrade would refuse the fix before then.
func (a *auditor) upgradeUnfinished() []Finding {
	if len(a.knownBrokers) == 0 || len(a.versionsDiffer()) > 0 {
		return nil
	}
	if a.Snapshot.Mode == cluster.KRaft {
		return a.featuresBehind()
	}
	return a.pinsBehind()
}

// pinsBehind finds a protocol or message format that is pinned below the release that the brokers run.
func (a *auditor) pinsBehind() []Finding {
	running := a.oldestRelease()
	pinnedBelow := func(key string, limit release.Series) cluster.NodeIDs {
		return a.brokersWhere(key, func(s cluster.Setting) bool {
			series, err := release.ParseSeries(s.Value)
			return err == nil && series.Before(limit)
		})
	}
	describePin := func(key string, ids cluster.NodeIDs, harm string) string {
		return fmt.Sprintf("Kafka %s runs with %s=%s on %s, so %s",
			running, key, a.Brokers[ids[0]][key].Value, nounWithIDs("broker", ids), harm)
	}
	if ids := pinnedBelow(release.ProtocolKey, running); len(ids) > 0 {
		reason := describePin(release.ProtocolKey, ids, "a restart without that setting would raise the protocol for good")
		f := Finding{Nodes: ids, Reason: reason, Advice: cannotBeUndone, Fix: command(upgrade, "bump-protocol")}
		if len(pinnedBelow(release.FormatKey, release.FormatV2)) > 0 && !running.Before(release.FormatIgnored) {
			f.needUpgradedClients("it also raises the message format, so first upgrade every consumer older than 0.11")
		}
		return []Finding{f}
	}
	if ids := pinnedBelow(release.FormatKey, running); len(ids) > 0 && running.Before(release.FormatIgnored) {
		reason := describePin(release.FormatKey, ids, "a restart without that setting would raise the format for good")
		fix := command(upgrade, "bump-format", "--clients-upgraded")
		return []Finding{{Nodes: ids, Reason: reason, Advice: "upgrade the clients first; this cannot be undone", Fix: fix}}
	}
	return nil
}

// featuresBehind checks only the metadata version. Once that is final, any feature that is still off is off on purpose.
func (a *auditor) featuresBehind() []Finding {
	at := slices.IndexFunc(a.knownBrokers, func(id cluster.NodeID) bool { return a.Supported[id] != nil })
	feature, known := a.Finalized.MetadataFeature()
	if at < 0 || !known {
		return nil
	}
	final := a.Finalized[feature]
	supported := a.Supported[a.knownBrokers[at]][feature]
	if final >= supported {
		return nil
	}
	return []Finding{{
		Reason: fmt.Sprintf("%s is finalised at level %d and the brokers support %d, so the release's new features and safeguards are off",
			feature, final, supported),
		Advice: cannotBeUndone,
		Fix:    command(upgrade, "bump-protocol"),
	}}
}
