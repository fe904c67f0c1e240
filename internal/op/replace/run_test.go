package replace_test

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/dev/sim"
	"kafkaops/internal/fault"
	"kafkaops/internal/kafka"
	"kafkaops/internal/op"
	"kafkaops/internal/op/lock"
	"kafkaops/internal/op/move"
	"kafkaops/internal/op/move/planfolder"
	"kafkaops/internal/op/replace"
	"kafkaops/internal/reassign"
)

// edges leads a real session, with its journal, to the model. The fault simulation also has the real lock.
type edges struct {
	op.System
	world *world
}

func (e edges) NewClient(kafka.Options, time.Duration) (op.Client, error) {
	return client{Cluster: e.world.Cluster, slowLock: e.world.slowLock}, nil
}

func (e edges) AcquireLock(context.Context, lock.Cluster, lock.Holder) (op.Lock, error) {
	e.world.atLock = e.world.snapshot()
	return modelLock{e.world.Cluster}, nil
}

type modelLock struct{ *sim.Cluster }

func (modelLock) Release(context.Context) {}

// client is the model as an op.Client. The methods that the model lacks come from a nil op.Client, one level further down.
type client struct {
	*sim.Cluster
	unmodelled
	slowLock bool
}

type unmodelled struct{ op.Client }

func (client) Intend(...kafka.Intent) {}
func (client) Close()                 {}

func (client) MayAlter(context.Context, []string) error { return nil }

// HasGroups is the first request of a check of the lock.
func (c client) HasGroups(ctx context.Context) (bool, error) {
	if c.slowLock {
		if err := await.Sleep(ctx, 2*time.Second); err != nil {
			return false, err
		}
	}
	return c.Cluster.HasGroups(ctx)
}

type alwaysYes struct{}

func (alwaysYes) CanConfirm() bool                      { return true }
func (alwaysYes) Confirm(context.Context, string) error { return nil }

type entry func(context.Context, *op.Session, replace.Options) (replace.Result, error)

func (w *world) open(ctx context.Context, stateDir string) (*op.Session, error) {
	return op.Open(ctx, op.Options{
		Operation: replace.Operation,
		StateDir:  stateDir,
		Events:    w,
		Operator:  alwaysYes{},
		Changes:   new(op.Changes),
		Edges:     edges{world: w},
	})
}

// call runs an entry in a session of its own, as one command would.
func (w *world) call(ctx context.Context, stateDir string, run entry, options replace.Options) (replace.Result, error) {
	session, err := w.open(ctx, stateDir)
	w.must(err)
	defer session.Close(ctx)
	options.Limits = move.Limits{Rate: megabyte, MaxMoves: 2, StallLimit: 2 * time.Minute}
	options.Show = func(replace.Overview) {}
	return run(ctx, session, options)
}

var replacement = replace.Request{Request: reassign.Request{From: ids{old}, To: ids{successor}}}

func TestBothCountsAreExplainedIfAPartitionWasInPlaceBefore(t *testing.T) {
	inWorld(t, orders, func(w *world) {
		plan := w.savedPlan()
		first := plan.Move.Assignments[0]
		_, err := w.Reassign(w.t.Context(), map[cluster.PartitionID]ids{first.PartitionID: first.Replicas})
		w.must(err)
		pass(time.Minute)

		result, err := w.call(w.t.Context(), t.TempDir(), replace.Run, replace.Options{Plan: &plan})
		w.must(err)
		got := append(w.inPlace, result.Summary.String())
		want := []string{
			"6 partitions in place: this run moved 5, and did not need to move the other 1",
			"Moved 5 partitions; broker 103 holds nothing now.",
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestRunContinuesInTheSameFolderAfterAnInterrupt(t *testing.T) {
	inWorld(t, orders, func(w *world) {
		stateDir := t.TempDir()
		options := replace.Options{Request: replacement}
		ctx, cancel := context.WithCancel(w.t.Context())
		defer cancel()
		w.at(sim.Sizes, 3, cancel)
		first, err := w.call(ctx, stateDir, replace.Run, options)
		if err == nil || fault.Of(err).Kind != fault.Interrupted || !first.Changed || first.InFlight != 2 {
			w.t.Fatalf("got %+v, %v", first, err)
		}

		second, err := w.call(w.t.Context(), stateDir, replace.Run, options)
		w.must(err)
		if second.Dir != first.Dir || second.Moved != orders.Partitions {
			t.Errorf("got %+v after %+v", second, first)
		}
		w.wantReplaced()
		w.wantSettings(nil)
	})
}

func TestARunThatFailsBeforeItsFirstChangeIsStillFoundAgain(t *testing.T) {
	inWorld(t, orders, func(w *world) {
		stateDir := t.TempDir()
		options := replace.Options{Request: replacement}
		denied := true
		w.Before(func(call sim.Call) error {
			if denied && call.Op == sim.Reassign {
				return fault.New(fault.Denied, "not this login")
			}
			return nil
		})
		first, err := w.call(w.t.Context(), stateDir, replace.Run, options)
		if err == nil || fault.Of(err).Kind != fault.Denied || first.Changed || first.Dir == "" {
			w.t.Fatalf("got %+v, %v", first, err)
		}

		// The operator may have edited the saved plan since, so the next run must not make a new plan.
		denied = false
		pass(time.Second)
		second, err := w.call(w.t.Context(), stateDir, replace.Run, options)
		w.must(err)
		if second.Dir != first.Dir {
			t.Errorf("the second run used %s, and the first %s", second.Dir, first.Dir)
		}
	})
}

func TestTheRateOfARunningPlanIsChangedThroughItsFolder(t *testing.T) {
	inWorld(t, orders, func(w *world) {
		stateDir := t.TempDir()
		dir := t.TempDir()
		moving := make(chan struct{})
		w.at(sim.Sizes, 1, func() { close(moving) })
		ended := make(chan error)
		go func() {
			_, err := w.call(w.t.Context(), stateDir, replace.Run, replace.Options{Request: replacement, Dir: dir})
			ended <- err
		}()
		<-moving

		plan, err := replace.LoadPlan(dir)
		w.must(err)
		env := replace.ThrottleEnv{
			Open:    func(ctx context.Context) (*op.Session, error) { return w.open(ctx, stateDir) },
			Connect: func(context.Context) (op.Client, string, error) { return client{Cluster: w.Cluster}, stateDir, nil },
			Events:  w,
		}
		setRate := func(dir string) error {
			options := replace.Options{Plan: &plan, Dir: dir, Limits: move.Limits{Rate: 2 * megabyte}}
			result, err := replace.SetThrottle(w.t.Context(), env, options)
			if result.Changed != (err == nil) {
				t.Errorf("changed is %t beside the error %v", result.Changed, err)
			}
			return err
		}
		w.fails(setRate(t.TempDir()), "it is not applying")
		w.must(setRate(dir))
		if settings := w.DynamicSettings(); !slices.Contains(slices.Collect(maps.Values(settings)), "2000000") {
			t.Errorf("the settings are %v", settings)
		}
		w.must(<-ended)
		w.wantSettings(nil)
	})
}

func TestASingleFileOfADemotionIsCarriedOut(t *testing.T) {
	inWorld(t, orders, func(w *world) {
		whole, _, err := reassign.Make(w.snapshot(), reassign.Usage{}, reassign.Request{From: ids{old}, DemoteOnly: true})
		w.must(err)
		plan := reassign.SingleFilePlan(whole.Demote)
		_, err = w.call(w.t.Context(), t.TempDir(), replace.Run, replace.Options{Plan: &plan})
		w.must(err)
		if led := w.snapshot().PartitionIDs(func(p *cluster.Partition) bool { return p.Leader == old }); len(led) > 0 {
			t.Errorf("the old broker leads %v", led)
		}
	})
}

func TestPhaseOneIsRefusedForAPlanThatHasNone(t *testing.T) {
	inWorld(t, orders, func(w *world) {
		for _, origin := range []reassign.Origin{{}, {From: ids{old}, SingleFile: true}} {
			plan := reassign.NewPlan(origin)
			_, err := w.call(w.t.Context(), t.TempDir(), replace.Run, replace.Options{Plan: &plan, Phase: replace.PhaseDemote})
			w.fails(err, "--phase demote needs a whole plan")
			if fault.Of(err).Kind != fault.Usage {
				t.Errorf("got %v for %+v", err, origin)
			}
		}
	})
}

func readFiles(w *world, dir string) map[string]string {
	entries, err := os.ReadDir(dir)
	w.must(err)
	files := map[string]string{}
	for _, entry := range entries {
		text, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		w.must(err)
		files[entry.Name()] = string(text)
	}
	return files
}

func TestAnotherPlanIsReplacedOnlyWithOverwrite(t *testing.T) {
	inWorld(t, orders, func(w *world) {
		folder := planfolder.Folder(t.TempDir())
		write := func(request replace.Request, overwrite bool) error {
			_, err := replace.WritePlan(w.t.Context(), w, w, request, replace.Destination{Dir: string(folder), Overwrite: overwrite}, move.DefaultRate)
			return err
		}
		// The same plan may be written again.
		w.must(errors.Join(write(replacement, false), write(replacement, false)))
		before := readFiles(w, string(folder))
		if folder.EarlierThrottles().ClusterID == "" {
			w.t.Fatal("the earlier throttles were not saved")
		}

		other := replace.Request{Request: reassign.Request{From: ids{101}, To: ids{successor}}}
		err := write(other, false)
		w.fails(err, "holds another plan")
		if fault.Of(err).Kind != fault.Usage || !maps.Equal(readFiles(w, string(folder)), before) {
			t.Errorf("%v is no usage error, or the folder has changed", err)
		}

		// With a move running, no earlier throttles are saved. Those of the first plan must not stand in for them.
		w.CreateTopic(sim.Topic{Name: "theirs", Partitions: 1, Replicas: 1, Bytes: megabyte}, 102)
		w.StallMove(cluster.PartitionID{Topic: "theirs"}, old)
		w.must(write(other, true))
		plan, err := folder.Load()
		w.must(err)
		for _, file := range plan.Files() {
			if !slices.Equal(file.Origin.From, other.From) {
				t.Errorf("%s is for %v", file.Name, file.Origin.From)
			}
		}
		if earlier := folder.EarlierThrottles(); earlier.ClusterID != "" {
			t.Errorf("the first plan's earlier throttles are left: %+v", earlier)
		}
	})
}
