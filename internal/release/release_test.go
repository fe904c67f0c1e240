package release_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"kafkaops/internal/release"
)

func version(t *testing.T, text string) release.Version {
	v, err := release.ParseVersion(text)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func series(major, minor int) release.Series { return release.Series{Major: major, Minor: minor} }

// wantFindings takes the findings' checks, with "!" after those that block, and a phrase from the first.
func wantFindings(t *testing.T, findings []release.Finding, want, phrase string) {
	t.Helper()
	var checks []string
	for _, finding := range findings {
		checks = append(checks, string(finding.Check)+map[bool]string{true: "!"}[finding.Blocks])
	}
	if strings.Join(checks, " ") != want || want != "" && !strings.Contains(findings[0].Message+"; "+findings[0].Hint, phrase) {
		t.Errorf("%+v, want %q with %q", findings, want, phrase)
	}
}

func TestPathIsRefusedOrWarnedOfWithTheWayThatWorks(t *testing.T) {
	zooKeeper := func(major, minor int) release.ClusterState {
		return release.ClusterState{ZooKeeper: true, Oldest: series(major, minor), Protocol: series(major, minor)}
	}
	kraft := func(level int) release.ClusterState {
		return release.ClusterState{Oldest: release.SeriesOfLevel(level), Metadata: level}
	}
	for _, c := range []struct {
		from             release.ClusterState
		to, want, phrase string
	}{
		{zooKeeper(2, 5), "2.8.2", "", ""},
		{zooKeeper(2, 5), "confluent-6.2.0", "", ""},
		{release.ClusterState{ZooKeeper: true, Oldest: series(2, 8), Protocol: series(2, 5)}, "2.5.1", "", ""},
		{zooKeeper(2, 8), "2.5.1", "path!", "stay on 2.8"},
		{zooKeeper(3, 9), "confluent-8.0.0", "path!", "migrate to KRaft"},
		{zooKeeper(2, 3), "3.9.1", "path!", "2.4 to 3.5 first"},
		{zooKeeper(2, 5), "2.9.0", "path!", "not a release"},
		{zooKeeper(2, 5), "2.8.0", "known-bug", "upgrade to 2.8.1"},
		{zooKeeper(3, 5), "3.6.2", "known-bug", "upgrade to 3.7.1"},
		{zooKeeper(3, 6), "3.7.0", "", ""},
		{zooKeeper(3, 8), "3.9.0", "", ""},
		{kraft(14), "3.7.0", "known-bug", "KAFKA-16583"},
		{kraft(20), "confluent-7.9.0", "known-bug", "upgrade to confluent-7.9.1"},
		{kraft(21), "4.0.0", "known-bug", "upgrade to 4.0.1"},
		{kraft(7), "4.3.0", "", ""},
		{kraft(6), "4.1.0", "path!", "3.9 and finalise first"},
		{kraft(25), "3.9.1", "path!", "cannot be undone"},
		// What is not known is not the oldest.
		{release.ClusterState{ZooKeeper: true}, "2.5.1", "path!", "no broker has said"},
		{release.ClusterState{Oldest: series(3, 9)}, "3.8.1", "path!", "not known"},
		{release.ClusterState{Oldest: series(3, 9)}, "4.1.1", "path!", "not known"},
		{release.ClusterState{Oldest: series(3, 9)}, "3.9.2", "", ""},
		{release.ClusterState{Oldest: series(4, 0)}, "4.1.1", "", ""},
		{release.ClusterState{Metadata: 14}, "3.6.2", "", ""},
		{release.ClusterState{Oldest: series(5, 1), Metadata: 99}, "5.0.0", "path!", "not known"},
		{release.ClusterState{Oldest: series(5, 1), Metadata: 99}, "5.2.0", "unknown-release", "taken from the cluster"},
		{kraft(27), "5.0.0", "unknown-release", "taken from the cluster"},
	} {
		t.Run(fmt.Sprint(c.from.Oldest, " to ", c.to), func(t *testing.T) {
			wantFindings(t, release.CheckPath(c.from, version(t, c.to)), c.want, c.phrase)
		})
	}
}

func TestSettingsMatterOnlyWhereTheUpgradeCrossesTheirRelease(t *testing.T) {
	type settings = map[string]string
	authorizer := settings{"authorizer.class.name": "kafka.security.authorizer.AclAuthorizer"}
	wantFindings(t, release.CheckSettings(authorizer, series(3, 9), series(4, 1)), "removed-class!", "StandardAuthorizer")
	wantFindings(t, release.CheckSettings(authorizer, series(2, 8), series(3, 9)), "", "")
	wantFindings(t, release.CheckSettings(settings{"log.segment.bytes": "1024"}, series(3, 9), series(4, 0)), "invalid-setting!", "below 1048576")
	wantFindings(t, release.CheckSettings(settings{"port": "9093"}, series(2, 8), series(3, 0)), "removed-setting! removed-setting", "set listeners")
	wantFindings(t, release.CheckSettings(settings{"port": "9093", "listeners": "PLAINTEXT://:9093"}, series(2, 8), series(3, 0)), "removed-setting", "ignores port")
	wantFindings(t, release.CheckSettings(settings{"advertised.host.name": "k1", "listeners": "PLAINTEXT://:9093"}, series(2, 8), series(3, 0)), "removed-setting! removed-setting", "advertised.listeners")
	wantFindings(t, release.CheckSettings(settings{"zookeeper.connect": "z"}, series(3, 9), series(4, 0)), "removed-setting", "zookeeper.connect")

	wantFindings(t, release.CheckTopic(settings{release.TopicFormatKey: "2.3"}, version(t, "2.8.2")), "topic-override", "overrides")
	wantFindings(t, release.CheckTopic(settings{release.TopicFormatKey: "2.3", release.SegmentKey: "14"}, version(t, "4.1.0")), "topic-override! topic-override!", "delete that setting")
}

func TestJavaMustBeKnownAndNewEnoughForKafka4(t *testing.T) {
	wantFindings(t, release.CheckJava(11, series(4, 0)), "java!", "needs Java 17")
	wantFindings(t, release.CheckJava(11, series(5, 0)), "java!", "needs Java 17")
	wantFindings(t, release.CheckJava(0, series(4, 0)), "java!", "is not known")
	wantFindings(t, release.CheckJava(17, series(4, 0)), "", "")
	wantFindings(t, release.CheckJava(0, series(3, 9)), "", "")
}

func TestTablesGiveTheSeries(t *testing.T) {
	for text, want := range map[string]string{"5.5.3": "2.5", "6.0.0": "2.6", "6.2.2": "2.8", "7.0.1": "3.0", "7.9.0": "3.9", "8.1.0": "4.1"} {
		if got := version(t, "confluent-"+text).Series(); got.String() != want {
			t.Errorf("Platform %s gave %s, want %s", text, got, want)
		}
	}
	for level, want := range map[int]string{0: "0.0", 4: "3.3", 7: "3.3", 8: "3.4", 15: "3.7", 21: "3.9", 22: "4.0", 27: "4.1", 33: "4.4", 99: "0.0"} {
		if got := release.SeriesOfLevel(level); got.String() != want {
			t.Errorf("level %d gave %s, want %s", level, got, want)
		}
	}
	for text, want := range map[string]string{"2.8": "2.8", "2.8.1": "2.8", "2.8-IV1": "2.8", "0.10.2-IV0": "0.10", "latest": "0.0"} {
		if got, _ := release.ParseSeries(text); got.String() != want {
			t.Errorf("%s gave %s, want %s", text, got, want)
		}
	}
}

func TestFinalLevelsLeavePreviewsAndTheQuorumAlone(t *testing.T) {
	const metadata, quorum, elr = release.MetadataVersion, release.QuorumVersion, release.EligibleLeaders
	const confluent = release.ConfluentMetadataVersion
	type levels = release.Levels
	for _, c := range []struct {
		supported, finalized levels
		dynamic              bool
		want                 levels
	}{
		{levels{metadata: 25, quorum: 1, elr: 1, "group.version": 1}, levels{metadata: 21}, false, levels{metadata: 25, "group.version": 1}},
		{levels{metadata: 27, quorum: 1, elr: 1, "share.version": 1}, levels{metadata: 25}, true, levels{metadata: 27, quorum: 1, elr: 1}},
		{levels{metadata: 27, quorum: 1, elr: 1}, levels{metadata: 27, quorum: 1, elr: 1}, true, levels{}},
		{levels{metadata: 25, confluent: 131}, levels{confluent: 127}, false, levels{confluent: 131}},
		{levels{metadata: 25, confluent: 131}, levels{metadata: 21}, false, levels{metadata: 25}},
		{levels{metadata: 99, confluent: 199}, levels{confluent: 127}, false, levels{confluent: 199}},
		{levels{metadata: 25, "group.version": 1}, levels{}, true, levels{}},
		// Beyond the table, the cluster's own word counts.
		{levels{metadata: 99, quorum: 1, "new.version": 3}, levels{metadata: 33}, false, levels{metadata: 99, "new.version": 3}},
	} {
		if got := release.FinalLevels(c.supported, c.finalized, c.dynamic); !maps.Equal(got, c.want) {
			t.Errorf("%v gave %v, want %v", c.supported, got, c.want)
		}
	}
}
