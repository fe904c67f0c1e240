package upgrade_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"kafkaops/internal/dev/sim"
	"kafkaops/internal/op/journal"
	"kafkaops/internal/op/upgrade"
)

// These count the lines of the stored journal, with its header.
const (
	journalBeforeTheStop = 3
	wholeJournal         = 5
)

func (r *rig) journalPath() string {
	return journal.FolderOf(r.stateDir, "sim").Path(upgrade.Operation)
}

func (r *rig) leaveJournal(text string) {
	check(os.MkdirAll(filepath.Dir(r.journalPath()), 0o700))
	check(os.WriteFile(r.journalPath(), []byte(text), 0o600))
}

func storedJournal() string { return string(must(os.ReadFile("testdata/version1.journal"))) }

// leaveStoredJournal leaves the first lines of an earlier release's swap, which stopped broker 102. Its paths are moved into dir.
func (r *rig) leaveStoredJournal(dir string, lines int) {
	kept := slices.Collect(strings.Lines(storedJournal()))[:lines]
	r.leaveJournal(strings.ReplaceAll(strings.Join(kept, ""), "/opt", dir))
}

func (r *rig) hasJournal() bool { return must(journal.Read(r.journalPath())) != nil }

// leaveBroker102Down is what a swap to 2.8.2 leaves if it is killed after its first stop.
func (r *rig) leaveBroker102Down() {
	dir := filepath.Dir(r.machines[102].link)
	makeRelease(dir+"/new", "2.8.2")
	r.startWith(pinned)
	r.Crash(102)
	time.Sleep(time.Minute) // The clock is fake.
	r.leaveStoredJournal(dir, wholeJournal)
}

func TestStoredJournalStillFinishesTheSwapOfANode(t *testing.T) {
	zooKeeper(t, func(r *rig) {
		r.leaveBroker102Down()
		s := r.swap("2.8.2")
		s.restarts(103, 101)
		r.wantRunning("2.8.2")
		if all := (ids{102, 103, 101}); !slices.Equal(r.Sent(sim.Start), all) || !slices.Equal(s.Restarted, all) || r.hasJournal() {
			r.Errorf("the result is %+v after %v", s.Result, r.Actions())
		}
		if len(r.recoveries) != 1 || len(r.recoveries[0].Commands) != 2 || len(r.questions) != 2 {
			r.Errorf("it showed %v, and asked %q", r.recoveries, r.questions)
		}
	})
}

func TestJournalWithoutAStopIsPutAway(t *testing.T) {
	zooKeeper(t, func(r *rig) {
		r.startWith(pinned)
		r.leaveStoredJournal("/opt", journalBeforeTheStop)
		r.pin().skips()
		if len(r.recoveries) > 0 || r.hasJournal() {
			r.Errorf("it showed %v, or kept the journal", r.recoveries)
		}
	})
}

func TestRecoveryThatIsNotConfirmedStartsNothingAndKeepsTheJournal(t *testing.T) {
	zooKeeper(t, func(r *rig) {
		r.leaveBroker102Down()
		r.declines = true
		r.pin().refuses("declined")
		r.dryRun = true
		r.pin().refuses("broker 102 is not up")
		r.wantSaid("the node is started first if it is down")
		if len(r.Actions()) > 0 || !r.hasJournal() {
			r.Errorf("the journal is gone, or it did %v", r.Actions())
		}
	})
}

func TestDiscardForgetsTheJournalAndStartsNothing(t *testing.T) {
	zooKeeper(t, func(r *rig) {
		r.leaveBroker102Down()
		r.Discard = true
		r.pin().refuses("broker 102 is not up")
		if len(r.Actions()) > 0 || r.hasJournal() {
			r.Errorf("the journal is still there, or it did %v", r.Actions())
		}
	})
}

func TestDamagedJournalIsRefusedAndKept(t *testing.T) {
	zooKeeper(t, func(r *rig) {
		r.leaveJournal(strings.Replace(storedJournal(), `"version":"2.8.2"`, `"version":"next"`, 1))
		r.pin().refuses("go on without the journal with: kafka-upgrade --discard")
		if !r.hasJournal() {
			r.Error("the journal is gone")
		}
	})
}
