package faultsim

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/operation"
	"kafkaops/internal/sim"
)

var errKilled = errors.New("killed")

// world plays a scenario: the model cluster, the faults, and one process of the tool at a time.
type world struct {
	*sim.Cluster
	scenario
	nodes, voters cluster.NodeIDs
	losesReplies  atomic.Bool

	mu      sync.Mutex
	pending []incident
	timers  []*time.Timer
	cures   []func()
	victims cluster.NodeIDs
	faults  map[cluster.NodeID]sim.Faults
	view    sim.View
	// dead says that the process has been killed, and interrupt cancels its context.
	dead      bool
	interrupt context.CancelFunc

	struck map[kind]int
	notes  []note
}

type note struct {
	at   time.Time
	text string
}

func newWorld(s scenario) *world {
	s.spec.Install = releasesOf[s.mode()].install()
	w := &world{Cluster: sim.New(s.spec), scenario: s, interrupt: func() {}, faults: map[cluster.NodeID]sim.Faults{}, struck: map[kind]int{}}
	healthy := w.look()
	w.nodes, w.voters = healthy.AllNodes(), healthy.Voters()
	w.Before(w.onCall)
	return w
}

func (w *world) look() *cluster.Snapshot {
	return must(w.Observe(context.Background(), cluster.Query{}))
}

// unleash does the scenario's damage, and sets its incidents.
func (w *world) unleash() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, t := range w.damage {
		w.cures = append(w.cures, w.strike(t))
	}
	for _, in := range w.incidents {
		if in.moment == anyTime {
			w.after(in.at, func() { w.begin(in) })
		} else {
			w.pending = append(w.pending, in)
		}
	}
}

func (w *world) after(d time.Duration, do func()) {
	w.timers = append(w.timers, time.AfterFunc(d, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		do()
	}))
}

func (w *world) begin(in incident) {
	for _, t := range in.troubles {
		heal := w.strike(t)
		cure := sync.OnceFunc(func() { w.notef("healed: %s", t); heal() })
		w.cures = append(w.cures, cure)
		w.after(t.lasts, cure)
	}
}

// heal ends every fault. It starts only the nodes that a fault took down: the rest are for the tool.
func (w *world) heal() {
	w.mu.Lock()
	for _, timer := range w.timers {
		timer.Stop()
	}
	for _, cure := range w.cures {
		cure()
	}
	w.pending = nil
	w.notef("every fault has healed")
	victims := w.victims
	w.mu.Unlock()
	// In ZooKeeper mode, a broker that starts before its last session has ended dies.
	for range 2 {
		time.Sleep(time.Minute)
		for _, id := range victims {
			w.Revive(id)
		}
	}
	time.Sleep(time.Minute)
}

func (w *world) onCall(call sim.Call) error {
	time.Sleep(w.beginDue(call))
	if w.isDead() {
		// Every effect goes through a call, so a run whose calls never return is as good as killed.
		runtime.Goexit()
	}
	return nil
}

func (w *world) beginDue(call sim.Call) (stall time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for i := range w.pending {
		if in := &w.pending[i]; !w.dead && in.nth > 0 && in.moment.is(call) {
			if in.nth--; in.nth == 0 {
				w.notef("before %s, which stalls for %s:", in.moment, in.stall.Round(time.Millisecond))
				w.begin(*in)
				stall += in.stall
			}
		}
	}
	return stall
}

func (w *world) isDead() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.dead
}

// launch runs one process of the tool, to its end or its death.
func (w *world) launch(command func(context.Context) error) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	w.mu.Lock()
	w.interrupt, w.dead = cancel, false
	w.mu.Unlock()

	var err error
	var process sync.WaitGroup
	process.Go(func() { err = command(ctx) })
	process.Wait()

	w.mu.Lock()
	defer w.mu.Unlock()
	if w.dead {
		err = errKilled
	}
	w.interrupt, w.dead = func() {}, false
	w.notef("the tool has ended: %v", err)
	return err
}

// Reassign may take effect and still time out.
func (w *world) Reassign(ctx context.Context, lists map[cluster.PartitionID]cluster.NodeIDs) (map[cluster.PartitionID]error, error) {
	rejected, err := w.Cluster.Reassign(ctx, lists)
	if w.losesReplies.Load() {
		return nil, fault.New(fault.Unreachable, "the controller does not answer")
	}
	return rejected, err
}

// Emit believes no event, as the model is the witness. One marks a moment that no call shows.
func (w *world) Emit(event operation.Event) {
	if call := (sim.Call{Op: "emit", Event: event}); lastMove.is(call) {
		time.Sleep(w.beginDue(call))
	}
}

// unaskedGambles describes each restart on a frail cluster that the operator's flags did not allow.
func (w *world) unaskedGambles() (found []string) {
	for _, gamble := range w.Gambles() {
		if w.job.restarts() && (!w.policy.AllowDegraded || gamble.Frailty == sim.LastMargin) {
			found = append(found, fmt.Sprintf("%s was stopped although %s", gamble.Node, gamble.Frailty))
		}
	}
	return found
}

func (w *world) notef(format string, args ...any) {
	w.notes = append(w.notes, note{time.Now(), fmt.Sprintf(format, args...)})
}

// story lists the faults and the tool's actions in order.
func (w *world) story() []string {
	w.mu.Lock()
	notes := slices.Clone(w.notes)
	w.mu.Unlock()
	for _, action := range w.Actions() {
		text := string(action.Op)
		if action.Node != cluster.NoNode {
			text += " " + action.Node.String()
		}
		notes = append(notes, note{action.At, "sent: " + text})
	}
	slices.SortStableFunc(notes, func(a, b note) int { return a.at.Compare(b.at) })
	lines := make([]string, len(notes))
	for i, n := range notes {
		lines[i] = n.at.UTC().Format("15:04:05.000 ") + n.text
	}
	return lines
}
