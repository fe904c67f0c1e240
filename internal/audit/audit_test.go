package audit_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"kafkaops/internal/audit"
	"kafkaops/internal/cluster"
	"kafkaops/internal/release"
)

func (w *world) startMove() {
	p := w.partition("orders")
	p.Replicas, p.Adding, p.Removing = ids{101, 102, 104, 103}, ids{104}, ids{103}
}

// findingCases each lead to one finding of their check. The phrases of says are looked for in the finding's
// severity, reason, advice and two fixes, which are joined as one line each.
var findingCases = []struct {
	name  string
	check audit.Check
	setUp func(*world)
	says  []string
}{
	{"one replica", audit.FewReplicas, func(w *world) { w.add("__consumer_offsets", nil, ids{101}) },
		[]string{"critical", "kafka-replace-broker replicas 3 --topic __consumer_offsets\n"}},
	{"an offsets topic that refuses writes", audit.FewReplicas, func(w *world) { w.onZooKeeper("2.8"); w.add("__consumer_offsets", nil, ids{101}) },
		[]string{"nobody else", "--topic __consumer_offsets --no-lock"}},
	{"no offsets topic, and it would refuse writes", audit.FewReplicas, func(w *world) {
		w.onZooKeeper("2.8")
		w.inEveryFile("offsets.topic.replication.factor", "1")
		w.add("t", nil, ids{101, 102})
	}, []string{"--no-lock"}},
	{"no offsets topic, and too few brokers for it", audit.FewReplicas, func(w *world) {
		w.inEveryFile("offsets.topic.replication.factor", "5")
		w.add("t", nil, ids{101, 102})
	}, []string{"--no-lock"}},
	{"two replicas", audit.FewReplicas, func(w *world) { w.add("t.1", nil, ids{102, 104}); w.add("u", nil, ids{102, 104}) }, []string{"warning", `replicas 3 --topic 't\.1|u'`}},
	{"two replicas beside four", audit.FewReplicas, func(w *world) { w.add("t", nil, ids{101, 102, 103, 104}, ids{101, 102}) }, []string{"differ in their number", "audit again\n\n"}},
	{"too few brokers", audit.FewReplicas, func(w *world) { w.add("t", nil, ids{101}); w.stop(103); w.stop(104) }, []string{"add or start 1 broker"}},
	{"a move down to two", audit.FewReplicas, func(w *world) { w.partition("orders").Removing = ids{103} }, []string{"let the reassignment of orders-0 end"}},

	{"a topic's 1", audit.MinISRLow, func(w *world) { w.topics["orders"][minISR] = "1" },
		[]string{"kafka-configs --bootstrap-server k:1 --alter --add-config min.insync.replicas=2 --entity-type topics --entity-name orders"}},
	{"the default 1", audit.MinISRLow, func(w *world) { w.inEveryFile(minISR, "1") }, []string{"by default", "replicas=2 --entity-type brokers --entity-default"}},
	{"the default 1, with ELR on 4.1", audit.MinISRLow, func(w *world) { w.inEveryFile(minISR, "1"); w.finalized[release.EligibleLeaders] = 1 }, []string{"--entity-name orders"}},
	{"1 of two replicas", audit.MinISRLow, func(w *world) { w.add("t", values{minISR: "1"}, ids{101, 102}) }, []string{"replicas 3 --topic t && kafka-configs"}},
	{"3 of three", audit.MinISRHigh, func(w *world) { w.topics["orders"][minISR] = "3" }, []string{"warning", "any restart blocks", "replicas=2"}},
	{"2 of two", audit.MinISRHigh, func(w *world) { w.add("t", nil, ids{101, 102}) }, []string{"replicas 3 --topic t\n"}},
	{"4 of three, capped", audit.MinISRHigh, func(w *world) { w.topics["orders"][minISR] = "4" }, []string{"warning"}},
	{"4 of three before 3.7", audit.MinISRHigh, func(w *world) { w.onZooKeeper("3.6"); w.topics["orders"][minISR] = "4" }, []string{"critical", "every write"}},

	{"4 of three, under a leader that did not say", audit.MinISRHigh, func(w *world) { w.topics["orders"][minISR], w.minISRCap = "4", cluster.CapNotKnown }, []string{"warning"}},

	{"lowered on a release that is not known", audit.MinISROverridden, func(w *world) {
		w.runEverywhere(33)
		w.shared[minISR], w.finalized[release.EligibleLeaders], w.supported[102] = "1", 1, release.Levels{}
	}, []string{"restart no node"}},
	{"lowered", audit.MinISROverridden, func(w *world) { w.shared[minISR] = "1" },
		[]string{"warning", "of 1 overrides the 2 in the file of brokers 101,102,103,104", "--add-config min.insync.replicas=2 --entity-type brokers --entity-default"}},
	{"lowered on 4.1", audit.MinISROverridden, func(w *world) { w.shared[minISR], w.finalized[release.EligibleLeaders] = "1", 1 }, []string{"restart no node", "--entity-default"}},
	{"lowered, with a fragile topic", audit.MinISROverridden, func(w *world) { w.shared[minISR] = "1"; w.add("t", nil, ids{101}) },
		[]string{"replicas=1 --entity-type topics --entity-name t && kafka-configs"}},
	{"lowered, in a partial view", audit.MinISROverridden, func(w *world) { w.shared[minISR], w.gaps = "1", []cluster.Gap{{Reason: "hidden"}} }, []string{"audit again"}},
	{"one odd file, in a migration", audit.MinISROverridden, func(w *world) {
		w.shared[minISR], w.files[103][minISR], w.snapshot.Migration = "2", "3", cluster.AllBrokersOnKRaft
	}, []string{"finish the migration", "audit again\n\n"}},
	{"one odd file", audit.MinISROverridden, func(w *world) { w.shared[minISR], w.files[103][minISR] = "2", "3" }, []string{"files disagree", "--broker-ids 103"}},

	{"on a topic", audit.UncleanElection, func(w *world) { w.topics["orders"][unclean] = "true" }, []string{"enable=false --entity-type topics"}},
	{"on a broker", audit.UncleanElection, func(w *world) { w.dynamic[102][unclean] = "true" }, []string{"--entity-default && ", "--entity-name 102"}},

	{"one rack", audit.OneRack, func(w *world) { w.add("t", nil, ids{104, 101}) }, []string{"kafka-replace-broker rebalance --topic t\n"}},
	{"one rack, and a broker without", audit.OneRack, func(w *world) { w.add("t", nil, ids{104, 101}); w.node(103).Rack = "" }, []string{"have no rack: 103", "audit again\n\n"}},
	{"replicas on it", audit.RemovedBroker, func(w *world) { w.stop(104) }, []string{"1 partition has", "kafka-roll --start 104\nkafka-replace-broker run --from 104\n"}},
	{"a host that nothing knows", audit.RemovedBroker, func(w *world) { w.stop(104); w.needHost = ids{104} }, []string{"in place of HOST", "kafka-roll --start 104@HOST\n"}},
	{"too few to take its replicas", audit.RemovedBroker, func(w *world) {
		w.add("t", nil, ids{101, 102, 103, 104})
		w.stop(104)
	}, []string{"add a broker", "kafka-roll --start 104\n\n"}},
	{"the lock on it", audit.RemovedBroker, func(w *world) { w.add("__consumer_offsets", nil, ids{104, 101}); w.stop(104) },
		[]string{"kafka-roll --start 104\nkafka-replace-broker run --from 104 --no-lock\n"}},
	{"a registration", audit.RemovedBroker, func(w *world) {
		w.snapshot.Nodes = append(w.snapshot.Nodes, cluster.Node{ID: 105, Broker: true, Stale: true})
	}, []string{"kafka-roll --start 105\nkafka-cluster unregister --id 105 --bootstrap-server k:1"}},

	{"a list", audit.ThrottleLeft, func(w *world) { w.topics["orders"][cluster.LeaderListKey] = "*" }, []string{"--delete-config " + cluster.LeaderListKey + " --entity-type topics"}},
	{"a rate", audit.ThrottleLeft, func(w *world) { w.dynamic[103][cluster.FollowerRateKey] = "5" }, []string{"--entity-name 103"}},
	{"a shared rate", audit.ThrottleLeft, func(w *world) { w.shared[cluster.FollowerRateKey] = "5" }, []string{"--entity-default"}},
	{"a list beside a move", audit.ThrottleLeft, func(w *world) {
		w.startMove()
		w.add("t", values{cluster.FollowerListKey: "0:101"}, ids{101, 102, 103})
	}, []string{"--entity-name t"}},

	{"not elected", audit.LeaderImbalance, func(w *world) { w.partition("orders").Leader = 102 },
		[]string{"\nbroker 101 is the preferred leader of 1 partition that it does not lead\n", "kafka-roll --elect-only"}},
	{"two not elected", audit.LeaderImbalance, func(w *world) {
		w.add("t", nil, ids{102, 103, 101})
		w.partition("orders").Leader, w.partition("t").Leader = 103, 103
	}, []string{"brokers 101,102 are the preferred leaders of 2 partitions that they do not lead"}},
	{"always first", audit.LeaderImbalance, func(w *world) { w.add("t", nil, slices.Repeat([]ids{{101, 102, 103}}, 30)...) }, []string{"prefer broker 101", "rebalance --leaders-only --brokers 101,102,103,104\n"}},

	{"a new broker", audit.UnevenBrokers, func(w *world) {
		w.add("t", nil, slices.Repeat([]ids{{101, 102, 103}, {102, 103, 101}, {103, 101, 102}}, 3)...)
		w.snapshot.Nodes = append(w.snapshot.Nodes, cluster.Node{ID: 105, Rack: "b", Broker: true, Listed: true, Answers: true})
	}, []string{"no replica on broker 105", "kafka-replace-broker rebalance\n"}},
	{"as many replicas, but larger ones", audit.UnevenBrokers, func(w *world) {
		w.add("large", nil, ids{101, 102, 103}, ids{102, 103, 101})
		w.add("small", nil, ids{104, 102, 103}, ids{103, 104, 102})
		w.sizes = map[string]int64{"large": 1 << 30}
	}, []string{"brokers 101,104 are more than 25% off", "kafka-replace-broker rebalance\n"}},

	{"in a file", audit.SettingsDiffer, func(w *world) { w.files[102]["num.io.threads"] = "16" },
		[]string{"8 on 101,103,104, 16 on 102", "kafka-roll --broker-ids 102 --expect-config num.io.threads=8"}},
	{"in a migration", audit.SettingsDiffer, func(w *world) {
		w.inEveryFile(cluster.MigrationKey, "false")
		w.files[102][cluster.MigrationKey], w.snapshot.Migration = "true", cluster.SomeBrokersFlagged
	}, []string{"finish the migration", "audit again\n\n"}},
	{"in one file only", audit.SettingsDiffer, func(w *world) { w.files[102]["log.retention.ms"] = "1" }, []string{"take log.retention.ms out"}},
	{"by hand, on half", audit.SettingsDiffer, func(w *world) { w.dynamic[101]["num.io.threads"], w.dynamic[102]["num.io.threads"] = "9", "9" },
		[]string{`printf '%s\0' 101 102 | xargs -0 -n1 kafka-configs`, "--delete-config num.io.threads"}},
	{"a list's value", audit.SettingsDiffer, func(w *world) {
		w.inEveryFile("log.cleanup.policy", "delete")
		for _, id := range (ids{101, 102, 103}) {
			w.dynamic[id]["log.cleanup.policy"] = "compact,delete"
		}
	}, []string{"'log.cleanup.policy=[compact,delete]'", "--entity-name 104"}},

	{"a controller ahead", audit.VersionsDiffer, func(w *world) { w.supported[2] = level(33) }, []string{"4.4 on 2", "kafka-upgrade swap --archive FILE\n"}},
	{"across Kafka 4", audit.VersionsDiffer, func(w *world) { w.supported[2] = level(21) }, []string{"older than 2.1", "swap --archive FILE --clients-upgraded"}},
	{"in a migration", audit.VersionsDiffer, func(w *world) { w.supported[2], w.snapshot.Migration = level(21), cluster.AllBrokersOnKRaft }, []string{"finish the migration", "audit again\n\n"}},
	{"beyond the table", audit.VersionsDiffer, func(w *world) { w.supported[101] = level(99) }, []string{"metadata.version 99 on 101"}},
	{"beneath a pin", audit.VersionsDiffer, func(w *world) {
		w.onZooKeeper("2.5")
		w.inEveryFile(release.ProtocolKey, "2.5")
		w.defaults[103][release.ProtocolKey] = "2.8-IV1"
	}, []string{"2.5 on 101,102,104; 2.8 on 103"}},
	{"features", audit.UpgradeUnfinished, func(w *world) { w.finalized = level(21) }, []string{"level 21", "cannot be undone", "kafka-upgrade bump-protocol"}},
	{"Confluent's feature", audit.UpgradeUnfinished, func(w *world) {
		w.finalized = release.Levels{release.ConfluentMetadataVersion: 127}
		for _, supported := range w.supported {
			supported[release.ConfluentMetadataVersion] = 131
		}
	}, []string{"confluent.metadata.version is finalised at level 127 and the brokers support 131"}},
	{"protocol", audit.UpgradeUnfinished, func(w *world) { w.onZooKeeper("2.8"); w.files[102][release.ProtocolKey] = "2.5" }, []string{"broker 102", "bump-protocol"}},
	{"a protocol that raises the format", audit.UpgradeUnfinished, func(w *world) {
		w.onZooKeeper("3.9")
		w.inEveryFile(release.ProtocolKey, "2.8")
		w.inEveryFile(release.FormatKey, "0.10.2")
	}, []string{"older than 0.11", "bump-protocol --clients-upgraded"}},
	{"format", audit.UpgradeUnfinished, func(w *world) { w.onZooKeeper("2.8"); w.inEveryFile(release.FormatKey, "2.5") }, []string{"bump-format --clients-upgraded"}},

	{"static", audit.FewVoters, func(w *world) { w.snapshot.Nodes = w.snapshot.Nodes[1:] }, []string{"2 voters", "bump-protocol --dynamic-quorum"}},
	{"dynamic", audit.FewVoters, func(w *world) { w.snapshot.Nodes, w.finalized[release.QuorumVersion] = w.snapshot.Nodes[2:], 1 }, []string{"2 more controllers", "controller --to ID@HOST:PORT"}},
	{"dynamic, in a migration", audit.FewVoters, func(w *world) {
		w.snapshot.Nodes, w.finalized[release.QuorumVersion], w.snapshot.Migration = w.snapshot.Nodes[2:], 1, cluster.AllBrokersOnKRaft
	}, []string{"finish the migration", "audit again\n\n"}},
	{"static for good", audit.FewVoters, func(w *world) { w.snapshot.Nodes, w.supported[101] = w.snapshot.Nodes[2:], level(21) }, []string{"4.1 or later", "older than 2.1", "run --archive FILE --clients-upgraded"}},
	{"static on 4.0", audit.FewVoters, func(w *world) { w.snapshot.Nodes = w.snapshot.Nodes[2:]; w.runEverywhere(25) }, []string{"run --archive FILE\n"}},
	{"features that are not known", audit.FewVoters, func(w *world) { w.snapshot.Nodes, w.finalized = w.snapshot.Nodes[2:], nil }, []string{"not known", "answers\n\n"}},
}

func TestEachCheckFindsItsProblem(t *testing.T) {
	uncovered := audit.Checks()
	for _, c := range findingCases {
		uncovered = slices.DeleteFunc(uncovered, func(check audit.Check) bool { return check == c.check })
		t.Run(string(c.check)+"/"+c.name, func(t *testing.T) {
			w := newWorld()
			c.setUp(w)
			findings := w.audit(only(c.check)...).Findings
			if len(findings) != 1 || findings[0].Check != c.check {
				t.Fatalf("got %+v, want one finding", findings)
			}
			f := findings[0]
			said := strings.Join([]string{string(f.Severity), f.Reason, f.Advice, f.Fix.Line(connection), f.FixIfGone.Line(connection), ""}, "\n")
			for _, phrase := range c.says {
				if !strings.Contains(said, phrase) {
					t.Errorf("%q is not in\n%s", phrase, said)
				}
			}
		})
	}
	if len(uncovered) > 0 {
		t.Errorf("no case covers %v", uncovered)
	}
}

func TestWellBuiltClustersHaveNoFinding(t *testing.T) {
	for name, build := range map[string]func(*world){
		"as it is":  func(*world) {},
		"ZooKeeper": func(w *world) { w.onZooKeeper("2.8") },
		"pinned at its release, in two spellings": func(w *world) {
			w.onZooKeeper("2.8")
			w.files[101][release.ProtocolKey] = "2.8"
		},
		"a format pin that is ignored":    func(w *world) { w.onZooKeeper("3.9"); w.inEveryFile(release.FormatKey, "2.8") },
		"a shared value that agrees":      func(w *world) { w.shared[minISR] = "2" },
		"a shared value that raises 1":    func(w *world) { w.shared[minISR] = "2"; w.inEveryFile(minISR, "1") },
		"a default spelt out in one file": func(w *world) { w.files[101]["num.io.threads"] = "8" },
		"an empty throttle list":          func(w *world) { w.topics["orders"][cluster.FollowerListKey] = "" },
		"a controller that is closed":     func(w *world) { delete(w.supported, 2) },
		"voters in another order": func(w *world) {
			w.inEveryFile("controller.quorum.voters", "1@a:1,2@b:1")
			w.files[101]["controller.quorum.voters"] = "2@b:1,1@a:1"
		},
		"a throttled move": func(w *world) {
			w.startMove()
			w.topics["orders"][cluster.FollowerListKey], w.dynamic[104][cluster.FollowerRateKey], w.shared[cluster.LeaderRateKey] = "0:104", "5", "5"
		},
		"a single rack": func(w *world) { w.node(102).Rack, w.node(103).Rack = "a", "a" },
		"one leader in twenty away": func(w *world) {
			w.add("t", nil, slices.Repeat([]ids{{101, 102, 103}, {102, 103, 101}, {103, 104, 102}, {104, 102, 103}}, 19)...)
			w.partition("t").Leader = 102
		},
	} {
		w := newWorld()
		build(w)
		if report := w.audit(); len(report.Findings)+len(report.Gaps) > 0 {
			t.Errorf("%s: got %+v", name, report)
		}
	}
}

func TestNotKnowingIsAGapThatCannotBeIgnored(t *testing.T) {
	denied := cluster.Gap{Reason: "denied", Needs: "an ACL"}
	for says, blind := range map[string]func(*world){
		"broker 104 does not answer": func(w *world) { w.node(104).Answers = false },
		"broker 104 is down":         func(w *world) { w.stop(104) },
		"no quorum":                  func(w *world) { w.snapshot.ControlLost = "no quorum" },
		"the config file lists it": func(w *world) {
			w.snapshot.Nodes = append(w.snapshot.Nodes, cluster.Node{ID: 105, Broker: true})
		},
		"denied": func(w *world) {
			w.snapshot.Gaps, w.gaps = []cluster.Gap{denied}, []cluster.Gap{{Reason: "again", Needs: denied.Needs}}
		},
	} {
		w := newWorld()
		blind(w)
		if gaps := w.audit(audit.Checks()...).Gaps; len(gaps) != 1 || !strings.Contains(gaps[0].Reason, says) {
			t.Errorf("got %v, want one gap that says %q", gaps, says)
		}
	}
}

func TestThrottlesAreNotCheckedWithoutTheListOfMoves(t *testing.T) {
	w := newWorld()
	w.dynamic[101][cluster.LeaderRateKey], w.snapshot.Gaps = "5", []cluster.Gap{{Reason: "this login may not list reassignments"}}
	if findings := w.audit().Findings; len(findings) > 0 {
		t.Errorf("got %+v", findings)
	}
}

func TestABrokerThatMayHoldHiddenTopicsIsNotUnregistered(t *testing.T) {
	w := newWorld()
	w.snapshot.Nodes = append(w.snapshot.Nodes, cluster.Node{ID: 105, Broker: true, Stale: true})
	w.snapshot.Gaps = []cluster.Gap{{Reason: "topics are hidden"}}
	if findings := w.audit().Findings; len(findings) > 0 {
		t.Errorf("got %+v", findings)
	}
}

func TestABrokerWithoutOurListenerIsNotStartedOrDrained(t *testing.T) {
	w := newWorld()
	w.stop(104)
	w.node(104).LacksListener = true
	if report := w.audit(); len(report.Findings) > 0 || len(report.Gaps) != 1 || !strings.Contains(report.Gaps[0].Reason, "listener") {
		t.Errorf("got %+v", report)
	}
}

func TestAMetadataVersionThatIsNotKnownIsNoted(t *testing.T) {
	w := newWorld()
	w.finalized = release.Levels{}
	if report := w.audit(); len(report.Findings) > 0 || len(report.Notes) != 1 || !strings.Contains(report.Notes[0], "not known") {
		t.Errorf("got %+v", report)
	}
}

func TestThousandsOfTopicsShareAFewFindings(t *testing.T) {
	w := newWorld()
	for i := range 3000 {
		w.add(fmt.Sprintf("t%04d", i), values{minISR: "1", unclean: "true"}, ids{cluster.NodeID(101 + i%4)})
	}
	findings := w.audit().Findings
	if len(findings) != 3 || findings[0].Severity != audit.Critical {
		t.Fatalf("got %d findings, want 3 with the critical one first", len(findings))
	}
	for _, f := range findings {
		if len(f.Topics) != 3000 {
			t.Errorf("%s names %d topics", f.Check, len(f.Topics))
		}
	}
}
