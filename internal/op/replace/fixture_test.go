package replace_test

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"kafkaops/internal/cluster"
	"kafkaops/internal/dev/sim"
	"kafkaops/internal/fault"
	"kafkaops/internal/op"
	"kafkaops/internal/op/move"
	"kafkaops/internal/op/replace"
	"kafkaops/internal/reassign"
)

type ids = cluster.NodeIDs

const (
	old, successor cluster.NodeID = 103, 104
	megabyte                      = 1_000_000
)

var orders = sim.Topic{Name: "orders", Partitions: 6, Replicas: 3, MinISR: 2, Bytes: 4 * megabyte}

func ordersAt(index int32) cluster.PartitionID {
	return cluster.PartitionID{Topic: orders.Name, Index: index}
}

// world is a cluster whose broker 103 is to be replaced by 104. It is also the plan's Store and the Sink.
type world struct {
	*sim.Cluster
	t        *testing.T
	files    map[string][]byte
	rate     *move.Rate
	warnings []string
	inPlace  []string
	maxMoves int
	earlier  move.EarlierThrottles
	// lost is the number of journal entries that stayed on a host which has died.
	lost int
	// slowLock delays each check of the lock in a session. atLock is the cluster as a session took the lock.
	slowLock bool
	atLock   *cluster.Snapshot
	// withholdsRates makes the brokers answer as Kafka 2.4 does.
	withholdsRates bool
}

func inWorld(t *testing.T, topic sim.Topic, test func(*world)) {
	inCluster(t, sim.Spec{Brokers: 4, Spare: 1, Controllers: 3, Topics: []sim.Topic{topic}}, test)
}

func inCluster(t *testing.T, spec sim.Spec, test func(*world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{Cluster: sim.New(spec), t: t, files: map[string][]byte{}}
		w.plan()
		test(w)
		if violations := w.Violations(); len(violations) > 0 {
			t.Errorf("unsafe: %q", violations)
		}
	})
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatalf("%v %q", err, fault.Of(err).Details)
	}
}

func (w *world) fails(err error, text string) {
	w.t.Helper()
	if err == nil || !strings.Contains(err.Error()+strings.Join(fault.Of(err).Details, "\n"), text) {
		w.t.Fatalf("got %v, want an error with %q", err, text)
	}
}

func (w *world) snapshot() *cluster.Snapshot {
	s, err := move.Observe(context.Background(), w, ids{old})
	w.must(err)
	return s
}

func (w *world) plan() {
	plan, _, err := reassign.Make(w.snapshot(), reassign.Usage{}, reassign.Request{From: ids{old}, To: ids{successor}})
	w.must(errors.Join(err, w.Save(plan)))
}

func (w *world) Save(plan reassign.Plan) error {
	for name, f := range plan.ByName() {
		w.files[name] = f.Format()
	}
	return nil
}

func (w *world) WantedRate() (move.Rate, bool) {
	if w.rate == nil {
		return 0, false
	}
	return *w.rate, true
}

func (w *world) EarlierThrottles() move.EarlierThrottles { return w.earlier }

func (w *world) SaveEarlierThrottles(earlier move.EarlierThrottles) error {
	w.earlier = earlier
	return nil
}

func (w *world) Emit(event op.Event) {
	switch event := event.(type) {
	case op.Warning:
		w.warnings = append(w.warnings, event.Message)
	case move.Moved:
		w.inPlace = append(w.inPlace, event.String())
	}
}

func (w *world) warned(text string) bool {
	return strings.Contains(strings.Join(w.warnings, "\n"), text)
}

// replacer is a new process: it knows only the saved plan and the journal.
func (w *world) replacer() *replace.Replacer {
	_, throttles, err := replace.Replay(w.Journal()[w.lost:])
	w.must(err)
	return w.replacerOf(w.savedPlan(), throttles)
}

func (w *world) savedPlan() reassign.Plan {
	plan := reassign.NewPlan(reassign.Origin{})
	for name, f := range plan.ByName() {
		if w.files[name] == nil {
			*f = reassign.File{}
			continue
		}
		read, err := reassign.Parse(name, w.files[name])
		w.must(err)
		*f = *read
	}
	return plan
}

func (w *world) replacerOf(plan reassign.Plan, throttles *move.Throttles) *replace.Replacer {
	env := replace.Env{Cluster: w, Events: w, Guard: w, Store: w, Throttles: throttles}
	limits := move.Limits{Rate: megabyte, MaxMoves: cmp.Or(w.maxMoves, 2), StallLimit: 2 * time.Minute}
	return replace.NewReplacer(env, plan, limits, reassign.Allow{})
}

// withCleanUp runs steps in a new process, and cleans up as the command does.
func (w *world) withCleanUp(steps func(*replace.Replacer, context.Context) error) error {
	r := w.replacer()
	err := steps(r, w.t.Context())
	_, removalErr := r.Mover.RemoveThrottles(w.t.Context())
	return cmp.Or(err, removalErr)
}

func bothPhases(r *replace.Replacer, ctx context.Context) error { //nolint:revive // it has the shape of a method expression
	_, err := r.Demote(ctx)
	if err == nil {
		_, err = r.Move(ctx)
	}
	return err
}

func cancelMoves(r *replace.Replacer, ctx context.Context) error { //nolint:revive // it has the shape of a method expression
	return r.Mover.Cancel(ctx)
}

func (w *world) apply() error { return w.withCleanUp(bothPhases) }

// at runs do before the n-th call of a kind.
func (w *world) at(op sim.Op, n int, do func()) {
	w.Before(func(call sim.Call) error {
		if call.Op == op {
			n--
			if n == 0 {
				do()
			}
		}
		return nil
	})
}

// interrupted applies the plan with a Ctrl-C after that long, and returns the moves left in flight.
func (w *world) interrupted(after time.Duration) int {
	ctx, cancel := context.WithTimeout(w.t.Context(), after)
	defer cancel()
	r := w.replacer()
	if err := bothPhases(r, ctx); !errors.Is(err, context.DeadlineExceeded) {
		w.t.Fatalf("got %v before the interrupt", err)
	}
	inFlight, err := r.Mover.RemoveThrottles(ctx)
	w.must(err)
	return inFlight
}

// pass lets the model's clock run.
func pass(d time.Duration) { <-time.After(d) }

func (w *world) wantSettings(want map[string]string) {
	w.t.Helper()
	if got := w.DynamicSettings(); !maps.Equal(got, want) {
		w.t.Errorf("the settings are %v, want %v", got, want)
	}
}

// wantPlaced holds the cluster to a file, leaders included.
func (w *world) wantPlaced(f *reassign.File) {
	w.t.Helper()
	s := w.snapshot()
	for _, a := range f.Assignments {
		if p := s.Partition(a.PartitionID); !a.Gone(s) && (!slices.Equal(p.Replicas, a.Replicas) || p.Leader != a.Replicas[0] || len(p.ISR) != len(a.Replicas)) {
			w.t.Fatalf("got %+v, want it on %v", *p, a.Replicas)
		}
	}
}

func (w *world) wantReplaced() {
	w.t.Helper()
	w.wantPlaced(w.replacer().Plan.Move)
	if held := replace.PartitionsOn(w.snapshot(), ids{old}); len(held) > 0 {
		w.t.Errorf("the old broker holds %v", held)
	}
	if bytes := w.Traffic().Unthrottled; bytes > 0 {
		w.t.Errorf("%d bytes were copied without a throttle", bytes)
	}
}

// othersThrottle sets throttles as somebody else would, one of them on a replica that the plan throttles too.
func (w *world) othersThrottle() map[string]string {
	w.must(w.AlterBroker(w.t.Context(), 101, cluster.Changes{cluster.LeaderRateKey: "7000000"}))
	w.must(w.AlterTopics(w.t.Context(), map[string]cluster.Changes{orders.Name: {cluster.LeaderListKey: "9:101,0:102"}}))
	return w.DynamicSettings()
}
