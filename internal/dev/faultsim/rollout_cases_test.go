package faultsim

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"kafkaops/internal/cli"
	"kafkaops/internal/cluster"
	"kafkaops/internal/dev/sim"
)

func (r rolloutTest) wantStops(ids ...cluster.NodeID) {
	r.t.Helper()
	if got := r.Sent(sim.Stop); !slices.Equal(got, ids) {
		r.t.Errorf("the stops went to %v, want %v", got, ids)
	}
}

// before runs do once, before the first such call on a node.
func (r rolloutTest) before(op sim.Op, id cluster.NodeID, do func()) {
	done := false
	r.Before(func(call sim.Call) error {
		if call.Op == op && call.Node == id && !done {
			done = true
			do()
		}
		return nil
	})
}

// followHint runs the command that a failure prints after these words.
func (r rolloutTest) followHint(p *process, words string) *process {
	r.t.Helper()
	_, rest, found := strings.Cut(failureIn(p), words)
	text, _, _ := strings.Cut(rest, ";")
	var a advice
	a.addCommand(text, false)
	if !found || len(a.steps) != 1 {
		r.t.Fatalf("no command follows %q: %v\n%s", words, a.mistakes, failureIn(p))
	}
	return r.launch(a.steps[0], 0)
}

func TestALaterNodeThatFailsIsPutBackAndBothWaysOnAreGiven(t *testing.T) {
	for words, file := range map[string]string{"continue with: ": editedFile, "take the rollout back with: ": originalFile} {
		onRolloutCluster(t, zooKeeperMode, func(r rolloutTest) {
			r.before(sim.Start, 103, func() {
				r.SetFaults(103, sim.Faults{StartDies: true})
				r.before(sim.Custom, 103, func() { r.SetFaults(103, sim.Faults{}) })
			})
			failed := r.want(cli.StatusFailed, r.roll(setThreads...), "broker 103 was put back as it was", sim.FatalLog,
				"102: num.io.threads=12 (done)", "101: num.io.threads=8 (as before)", "103: num.io.threads=8 (its file is put back)")
			if err := r.checkRuns(103, originalFile); err != nil {
				t.Error(err)
			}
			r.want(cli.StatusOK, r.followHint(failed, words))
			r.wantEveryNodeRuns(file)
		})
	}
}

func TestAFailedRolloutDoesNotHideTheOneBeforeIt(t *testing.T) {
	onRolloutCluster(t, kraftMode, func(r rolloutTest) {
		r.want(cli.StatusOK, r.roll(setThreads...))
		failed := r.want(cli.StatusFailed, r.roll("--set", sim.FatalKey+"=x"))
		if strings.Contains(failureIn(failed), "--revert") {
			t.Errorf("the hint would take back the earlier rollout:\n%s", failureIn(failed))
		}
		r.wantEveryNodeRuns(editedFile)
		r.want(cli.StatusOK, r.roll("--revert"))
		r.wantEveryNodeRuns(originalFile)
		r.want(cli.StatusOK, r.roll("--revert"), "No node")
	})
}

func TestRevertTakesBackOnlyTheLastRolloutAndKeepsLaterEdits(t *testing.T) {
	onRolloutCluster(t, zooKeeperMode, func(r rolloutTest) {
		r.want(cli.StatusOK, r.roll(setThreads...))
		r.want(cli.StatusOK, r.roll("--unset", "log.retention.hours", "--set", "num.partitions=3", "--broker-ids", "102"))
		r.writeFile(102, "# A colleague was here.\n"+r.fileOf(102))
		r.want(cli.StatusOK, r.roll("--revert"))
		want := "# A colleague was here.\n" + strings.Replace(editedFile, "log.retention.hours: 72\n", "", 1) + "log.retention.hours=72\n"
		if err := r.checkRuns(102, want); err != nil {
			t.Error(err)
		}
		r.wantStops(102, 103, 101, 102, 102)
	})
}

func TestAFileThatSomebodyElseChangesHaltsTheRollout(t *testing.T) {
	for name, c := range map[string]struct {
		before  sim.Op
		node    cluster.NodeID
		changed cluster.NodeID
		stops   cluster.NodeIDs
	}{
		"a file that is still to come":  {sim.Start, 102, 103, cluster.NodeIDs{102}},
		"a file that is done":           {sim.Start, 103, 102, cluster.NodeIDs{102, 103}},
		"the file of the stopping node": {sim.Start, 102, 102, cluster.NodeIDs{102, 102}},
	} {
		t.Run(name, func(t *testing.T) {
			onRolloutCluster(t, zooKeeperMode, func(r rolloutTest) {
				const puppets = "# Managed by Puppet.\n" + originalFile
				r.before(c.before, c.node, func() { r.writeFile(c.changed, puppets) })
				r.want(cli.StatusFailed, r.roll(setThreads...))
				r.wantStops(c.stops...)
				if r.fileOf(c.changed) != puppets {
					t.Errorf("the other tool's file became %q", r.fileOf(c.changed))
				}
			})
		})
	}
}

func TestAnEditIsUndoneIfItsNodeIsNotStoppedAfterAll(t *testing.T) {
	onRolloutCluster(t, zooKeeperMode, func(r rolloutTest) {
		r.before(sim.Custom, 102, func() { r.Crash(103) })
		r.want(cli.StatusFailed, r.roll(setThreads...), "set num.io.threads=12 in", "is put back")
		r.wantStops()
		if r.fileOf(102) != originalFile {
			t.Errorf("the next start would load %q", r.fileOf(102))
		}
	})
}

func TestAPasswordIsInNoOutputAndNoJournal(t *testing.T) {
	onRolloutCluster(t, kraftMode, func(r rolloutTest) {
		const newPassword = "new-sesame"
		file := filepath.Join(t.TempDir(), "secrets.properties")
		check(os.WriteFile(file, []byte(passwordKey+"="+newPassword), 0o600))
		r.Before(func(call sim.Call) error {
			if strings.Contains(call.Command.Line, "sesame") {
				t.Errorf("a host runs %s", call.Command.Line)
			}
			return nil
		})
		runs := []*process{
			r.want(cli.StatusUsage, r.roll("--set", passwordKey+"="+newPassword), "--set-file"),
			r.want(cli.StatusOK, r.roll("--set-file", file, "--max-nodes", "2"), "[hidden]"),
			r.want(cli.StatusOK, r.launch(r.line(kafkaRoll, "--resume", "-o", "json"), 0), "[hidden]"),
		}
		r.wantEveryNodeRuns(strings.Replace(originalFile, oldPassword, newPassword, 1))
		runs = append(runs, r.want(cli.StatusOK, r.roll("--set-file", file), "No node"), r.want(cli.StatusOK, r.roll("--revert")))
		r.wantEveryNodeRuns(originalFile)

		texts := ""
		for _, p := range runs {
			texts += p.output.String()
		}
		check(filepath.WalkDir(r.home, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				texts += string(must(os.ReadFile(path)))
			}
			return err
		}))
		if strings.Contains(texts, "sesame") || !strings.Contains(texts, `"undoable"`) {
			t.Errorf("want the journal's lines, and no password, in\n%s", texts)
		}
	})
}

func TestIfChangedRestartsOnlyWhatDiffers(t *testing.T) {
	onRolloutCluster(t, kraftMode, func(r rolloutTest) {
		time.Sleep(time.Minute)
		r.writeFile(101, strings.Replace(originalFile, "log.retention.hours: 72", "log.retention.ms=259200000\nnum.partitions=1", 1))
		r.writeFile(102, editedFile)
		r.writeFile(2, editedFile)
		r.want(cli.StatusOK, r.roll("--if-changed"), "broker 101 does not report "+passwordKey)
		if got := slices.Sorted(slices.Values(r.Sent(sim.Stop))); !slices.Equal(got, []cluster.NodeID{2, 102}) {
			t.Errorf("the stops went to %v", got)
		}
		r.want(cli.StatusOK, r.roll("--if-changed", "-o", "json"), `"changed":false`)
	})
}

func TestRolloutsThatAreRefusedChangeNothing(t *testing.T) {
	onRolloutCluster(t, kraftMode, func(r rolloutTest) {
		r.want(cli.StatusUsage, r.roll("--set", "num.io.thread=12"), "the nearest known key is num.io.threads")
		r.want(cli.StatusUsage, r.roll("--unset", "num.io.thread"), "the nearest known key is num.io.threads")
		r.want(cli.StatusRefused, r.roll("--set", "node.id=7"), "the node's identity")
		r.want(cli.StatusRefused, r.roll("--set", "log.retention.hours=1", "--set", "log.retention.ms=5"), "which overrides log.retention.hours")
		r.want(cli.StatusOK, r.roll("--set", "num.partitions=3", "--role", "broker", "--dry-run"), "these controllers are not selected: 1,2,3")
		r.want(cli.StatusOK, r.roll("--set", "audit.level=2", "--allow-unknown-key", "audit.level", "--dry-run"))
		check(r.AlterBroker(t.Context(), 102, cluster.Changes{threadsKey: "9"}))
		r.want(cli.StatusRefused, r.roll(setThreads...), "--entity-name 102 --delete-config num.io.threads")
		r.wantEveryNodeRuns(originalFile)

		r.writeFile(101, originalFile+"inter.broker.protocol.version=2.8\n")
		r.want(cli.StatusRefused, r.roll("--if-changed"), "kafka-upgrade bump-protocol")
		r.wantStops()
	})
}

func TestASecondRevertLeavesLaterValuesAlone(t *testing.T) {
	onRolloutCluster(t, zooKeeperMode, func(r rolloutTest) {
		r.want(cli.StatusOK, r.roll("--set", threadsKey+"=9", "--broker-ids", "102"))
		r.want(cli.StatusOK, r.roll("--revert"))
		r.writeFile(102, editedFile)
		r.want(cli.StatusOK, r.roll("--if-changed"))
		r.want(cli.StatusOK, r.roll("--revert"), "No node")
		r.wantStops(102, 102, 102)
	})
}

func (r rolloutTest) passwordFile() string {
	file := filepath.Join(r.t.TempDir(), "secrets.properties")
	check(os.WriteFile(file, []byte(passwordKey+"=new-sesame"), 0o600))
	return file
}

func TestAFileThatWasOnlyTouchedIsNeitherUndoneNorReverted(t *testing.T) {
	onRolloutCluster(t, zooKeeperMode, func(r rolloutTest) {
		set := []string{"--set-file", r.passwordFile(), "--broker-ids", "102"}
		r.want(cli.StatusOK, r.roll(set...))
		withNewPassword := r.fileOf(102)
		time.Sleep(time.Minute)
		r.writeFile(101, originalFile)
		r.writeFile(102, withNewPassword)
		r.want(cli.StatusFailed, r.roll(append(set, "--post-start", "false")...))
		if r.fileOf(102) != withNewPassword {
			t.Errorf("the file became %q", r.fileOf(102))
		}
		r.want(cli.StatusOK, r.roll("--revert"))
		r.wantStops(102, 102, 102)
	})
}

func TestANodeThatRunsWithAStrongerSynonymLacksTheValue(t *testing.T) {
	onRolloutCluster(t, zooKeeperMode, func(r rolloutTest) {
		r.want(cli.StatusOK, r.roll("--set", "log.retention.ms=5000", "--broker-ids", "102"))
		r.writeFile(102, originalFile)
		r.want(cli.StatusOK, r.roll("--set", "log.retention.hours=72"))
		r.wantEveryNodeRuns(originalFile)
	})
}

func TestAValueThatWouldNotBeInForceGetsAWarning(t *testing.T) {
	onRolloutCluster(t, zooKeeperMode, func(r rolloutTest) {
		check(r.AlterBroker(t.Context(), 102, cluster.Changes{threadsKey: "9"}))
		r.writeFile(102, editedFile)
		r.want(cli.StatusOK, r.roll("--if-changed", "--dry-run"), "--delete-config num.io.threads")
		r.writeFile(101, originalFile+"listener.name.internal."+passwordKey+"=x\n")
		r.want(cli.StatusOK, r.roll("--set-file", r.passwordFile(), "--dry-run"), "does not apply to that listener")
	})
}
