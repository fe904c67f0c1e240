package faultsim

import (
	"fmt"
	"math/rand/v2"
	"time"

	"kafkaops/internal/cluster"
	"kafkaops/internal/dev/sim"
)

// job is what the operator wants done.
type job string

const (
	serialRoll   job = "roll"
	parallelRoll job = "roll --parallel"
	replacement  job = "replace"
	retirement   job = "replace --retire"
	cancellation job = "replace, then cancel"
	rollback     job = "replace, then rollback"
	upgrading    job = "upgrade"
)

var jobs = []job{serialRoll, serialRoll, parallelRoll, parallelRoll, replacement, retirement, cancellation, rollback, upgrading, upgrading}

func (j job) rolls() bool    { return j == serialRoll || j == parallelRoll }
func (j job) restarts() bool { return j.rolls() || j == upgrading || j == migrating }

const (
	firstBroker  cluster.NodeID = 101
	mostBrokers  int            = 300
	mostReplicas int            = 3
	// fragile is a topic that no restart can spare.
	fragile string = "fragile"
)

// scenario is all that a seed decides. Nothing is drawn while it runs, so that the order in which
// goroutines wake cannot change the faults.
type scenario struct {
	job     job
	rollout rolloutKind
	// planner is the subcommand, with its operands, that takes the place of a replacement. It may be empty.
	planner   []string
	voterJob  voterJob
	migration migrationJob
	spec      sim.Spec
	parallel  int
	checks    int
	// patchOf holds the last number of the release of each series. That number is 0 for any other series.
	patchOf map[string]int

	allowDegraded bool
	// acceptsDowntime says that the operator accepts the outage of the fragile topic from the start.
	acceptsDowntime bool
	// takesAlternatives says that, while there are faults, the operator prefers a hint's second choice.
	takesAlternatives bool
	// excluded is a damaged node that the operator leaves out of a roll.
	excluded cluster.NodeIDs
	// old is the broker to replace, and abortAfter is how long its moves run before the operator presses Ctrl-C.
	old        cluster.NodeID
	abortAfter time.Duration
	// serviceManager is a fault that every node has until the faults heal, or empty. stopLag is its lag.
	serviceManager faultKind
	stopLag        time.Duration
	// hook is the roll's --while-down, or empty.
	hook string
	// repairsByHand says that the operator repairs a broken node by hand, and not with a corrected hook.
	repairsByHand bool
	// namesStateDir says that the operator gives --state-dir, which hints then have to keep.
	namesStateDir bool
	// staysDown says that nobody but the operator starts a node that has crashed before the job.
	staysDown bool
	// initialFaults are there from the start, and last until every fault heals.
	initialFaults []injectedFault
	incidents     []incident
	// pauses are how long the operator waits after each try that does not finish the job.
	pauses []time.Duration
}

func (s *scenario) mode() cluster.Mode {
	if s.spec.Controllers+s.spec.Combined > 0 {
		return cluster.KRaft
	}
	return cluster.ZooKeeper
}

func (s scenario) String() string {
	if s.job == migrating {
		return fmt.Sprintf("%s %+v on %d brokers; topics %+v", s.job, s.migration, s.spec.Brokers, s.spec.Topics)
	}
	return fmt.Sprintf("%s on %d brokers, %d controllers and %d combined; degraded allowed: %t; excluded: %s; topics %+v",
		s.job, s.spec.Brokers, s.spec.Controllers, s.spec.Combined, s.allowDegraded, s.excluded, s.spec.Topics)
}

type random struct{ *rand.Rand }

func (d random) oneIn(n int) bool                   { return d.IntN(n) == 0 }
func (d random) between(least, most int) int        { return least + d.IntN(most-least+1) }
func (d random) upTo(t time.Duration) time.Duration { return time.Duration(1 + d.Int64N(int64(t))) }

func pick[T any](d random, from ...T) T { return from[d.IntN(len(from))] }

func draw(seed int) scenario {
	d := random{rand.New(rand.NewPCG(uint64(seed), 0))}
	if seed%8 == 5 {
		return drawVoterChange(d, seed)
	}
	if seed%12 == 7 {
		return drawMigration(d, seed)
	}
	s := scenario{job: pick(d, jobs...), checks: d.between(1, 2), takesAlternatives: d.oneIn(4)}
	s.drawCluster(d, seed)
	if s.job == parallelRoll || s.job == upgrading && (d.oneIn(2) || s.spec.Brokers > 20) {
		s.parallel = d.between(2, 2+s.spec.Brokers/3)
	}
	if s.job.restarts() {
		s.drawExceptions(d)
	} else {
		s.spec.Brokers++
		s.spec.Spare = 1
		s.old = firstBroker + cluster.NodeID(d.IntN(s.spec.Brokers-1))
		s.abortAfter = d.upTo(8 * time.Second)
		if s.job == retirement && int(s.old-firstBroker) < s.spec.Combined {
			s.job = replacement
		}
	}
	if (s.allowDegraded || !s.job.restarts()) && !d.oneIn(3) {
		s.initialFaults = append(s.initialFaults, s.drawFault(d, crash, crash, stuckFollower, laggingVoter, failedLogDir))
		if s.job.rolls() && d.oneIn(2) {
			s.excluded = cluster.NodeIDs{s.initialFaults[0].node}
		}
	}
	if (s.job.restarts() || s.job == retirement) && s.spec.Brokers < 20 && d.oneIn(4) {
		s.serviceManager = pick(d, stopHangs, stopFailsLate, supervised)
		s.stopLag = d.upTo(8 * time.Second)
	}
	if s.job.rolls() {
		s.hook = pick(d, "", "", "", "true", sim.BreakCommand)
		s.repairsByHand = d.oneIn(2)
	}
	for range d.between(1, 6) {
		s.incidents = append(s.incidents, s.drawIncident(d))
	}
	for range 4 {
		s.pauses = append(s.pauses, d.upTo(pick(d, 100*time.Millisecond, 5*time.Second, time.Minute)))
	}
	s.namesStateDir = d.oneIn(2)
	s.staysDown = d.oneIn(2)
	s.drawRollout(d)
	s.drawPlanner(d)
	return s
}

func (s *scenario) drawCluster(d random, seed int) {
	// A seed's cost grows with the number of polls, so each step is shorter than on a real broker.
	step := 50*time.Millisecond + d.upTo(150*time.Millisecond)
	timing := sim.Timing{
		Start: 2 * step, Unlist: step, Exit: step, Election: 2 * step, Session: step + d.upTo(2*time.Second),
		Kill: 20 * time.Second, Timeout: 3 * time.Second, Backlog: d.Int64N(1 << 17), CopyRate: 4 << 20,
	}
	brokers := d.between(3, 7)
	if seed%100 == 0 {
		brokers = d.between(20, 80)
		timing.Session = 2 * step
		timing.Backlog = 1
	}
	if seed%500 == 200 {
		brokers = mostBrokers
		if !s.job.restarts() {
			brokers-- // for the spare
		}
	}
	s.spec = sim.Spec{Brokers: brokers, Timing: timing}
	switch d.IntN(5) {
	case 0, 1:
		s.spec.Controllers = pick(d, 1, 2, 3, 3, 3, 5)
	case 2:
		s.spec.Combined = pick(d, 1, 3, 3)
	}
	// With few partitions, some brokers hold none and others share none.
	s.spec.Topics = []sim.Topic{{
		Name: "orders", Partitions: pick(d, brokers, brokers, 2), Replicas: mostReplicas,
		MinISR: pick(d, 2, 2, 1), Bytes: 1 << 20,
	}}
	// The lock needs this topic. It adds no broker to those that the first topic uses.
	s.spec.Topics = append(s.spec.Topics, sim.Topic{
		Name: sim.OffsetsTopic, Partitions: 1, Replicas: mostReplicas, MinISR: s.spec.Topics[0].MinISR,
		Bytes: 1 << 10,
	})
	if d.oneIn(2) {
		s.spec.Topics = append(s.spec.Topics, sim.Topic{Name: "logs", Partitions: d.between(1, brokers), Replicas: 2, MinISR: 1, Bytes: 1 << 19})
	}
}

func (s *scenario) drawExceptions(d random) {
	s.allowDegraded = d.oneIn(2)
	if !d.oneIn(5) {
		return
	}
	topic := sim.Topic{Name: fragile, Partitions: 2, Replicas: d.between(1, 2), Expendable: d.oneIn(3)}
	topic.MinISR = topic.Replicas + pick(d, 0, 0, 0, 1)
	s.acceptsDowntime = topic.Expendable
	s.spec.Topics = append(s.spec.Topics, topic)
}

// drawNode favours the first brokers, which hold the most and are restarted first, and
// the old and the new broker of a replacement.
func (s *scenario) drawNode(d random, voter bool) cluster.NodeID {
	switch {
	case voter && s.spec.Controllers > 0:
		return cluster.NodeID(d.between(1, s.spec.Controllers))
	case voter && s.spec.Combined > 0:
		return firstBroker + cluster.NodeID(d.IntN(s.spec.Combined))
	case s.old != 0 && d.oneIn(2):
		return pick(d, s.old, firstBroker+cluster.NodeID(s.spec.Brokers-1))
	default:
		return firstBroker + cluster.NodeID(d.IntN(pick(d, 3, s.spec.Brokers)))
	}
}

func must[V any](value V, err error) V {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
