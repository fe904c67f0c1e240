package release

// ClusterState is where a cluster stands before an upgrade. In every field, zero means that the value is not known.
type ClusterState struct {
	ZooKeeper bool
	// Oldest is the oldest series that a node runs.
	Oldest Series
	// Protocol is the newest inter-broker protocol in use. It is only for ZooKeeper mode.
	Protocol Series
	// Metadata is the finalised level of metadata.version. It is only for KRaft mode.
	Metadata int
	// Unfinalized says that every node supports a newer metadata version than the finalised version.
	Unfinalized bool
}

// CheckPath says whether a cluster can go straight to a release.
func CheckPath(from ClusterState, target Version) []Finding {
	var findings []Finding
	if finding, found := findObstacle(from, target); found {
		findings = append(findings, finding)
	}
	return append(findings, findKnownBugs(from, target)...)
}

// findObstacle returns the most serious thing that stands between a cluster and a release.
func findObstacle(from ClusterState, target Version) (Finding, bool) {
	to := target.Series()
	if !to.Known() && to.Before(Newest()) {
		return blocker(PathCheck, "Kafka %s is not a release that can be upgraded to", to), true
	}
	findInMode := findKRaftObstacle
	if from.ZooKeeper {
		findInMode = findZooKeeperObstacle
	}
	if finding, found := findInMode(from, target); found {
		return finding, true
	}
	if !to.Known() {
		const format = "Kafka %s is newer than %s, the last that this tool knows; its feature levels will be taken from the cluster"
		return warning(UnknownReleaseCheck, format, to, Newest()).withHint("read its upgrade notes"), true
	}
	return Finding{}, false
}

const olderNeedsNewCluster = "an older release needs a new cluster with the data mirrored to it"

func findZooKeeperObstacle(from ClusterState, target Version) (Finding, bool) {
	to := target.Series()
	switch {
	case !to.Before(KRaftOnly):
		return blocker(PathCheck, "Kafka %s has no ZooKeeper mode", to).
			withHint("first migrate to KRaft with kafka-upgrade migrate, and then upgrade; the migration needs Kafka 3.9 (best 3.9.1 or later), with the protocol at 3.9"), true
	case from.Protocol.IsZero() || from.Oldest.IsZero():
		return blocker(PathCheck, "no broker has said which release and protocol it runs").
			withHint("start the brokers that are down"), true
	case to.Before(from.Protocol):
		return blocker(PathCheck, "the protocol is %s already, which cannot be undone, and Kafka %s cannot speak it", from.Protocol, to).
			withHint("stay on %s or later; %s", from.Protocol, olderNeedsNewCluster), true
	case from.Oldest.Before(Series{2, 4}) && !to.Before(Series{3, 6}):
		return blocker(PathCheck, "Kafka %s cannot directly follow %s, because their ZooKeeper versions are too far apart", to, from.Oldest).
			withHint("upgrade to a release from 2.4 to 3.5 first"), true
	default:
		return Finding{}, false
	}
}

func findKRaftObstacle(from ClusterState, target Version) (Finding, bool) {
	const lowestLevelOfKafka4 = 7
	to := target.Series()
	switch {
	case to.Known() && to.row().metadata < from.Metadata:
		const format = "metadata.version is finalised at level %d, which cannot be undone, and Kafka %s reads up to level %d"
		return blocker(PathCheck, format, from.Metadata, to, to.row().metadata).
			withHint("stay on the release that runs, or a later release; %s", olderNeedsNewCluster), true
	case from.Metadata == 0 && from.Unfinalized && to.Before(from.Oldest):
		// Confluent's level cannot be compared with a release that no node runs. This is only a warning, because a
		// refusal would leave the operator nothing but the one-way step.
		return warning(PathCheck, "it cannot be checked whether %s reads the finalised %s", target, ConfluentMetadataVersion).
			withHint("go back only to the release that ran before the swap"), true
	case !from.canCompareLevel(to):
		return blocker(PathCheck, "it is not known whether Kafka %s can read the finalised metadata version", to).
			withHint("finish the upgrade that is under way, or roll it back"), true
	case !to.Before(KRaftOnly) && from.Metadata != 0 && from.Metadata < lowestLevelOfKafka4:
		return blocker(PathCheck, "Kafka %s needs a metadata.version of 3.3 or later", to).
			withHint("upgrade to 3.9 and finalise first"), true
	default:
		return Finding{}, false
	}
}

// canCompareLevel reports whether enough is known to compare the finalised metadata version with a series.
func (from ClusterState) canCompareLevel(to Series) bool {
	if from.Metadata != 0 && (to.Known() || from.Metadata <= Newest().row().metadata) {
		return true
	}
	// The table does not help. But the running release reads the level, so a release that is not older reads it too.
	// Kafka 4 is the exception, because it dropped the oldest levels.
	reachesKafka4 := from.Oldest.Before(KRaftOnly) && !to.Before(KRaftOnly)
	return !from.Oldest.IsZero() && !to.Before(from.Oldest) && !reachesKafka4
}
