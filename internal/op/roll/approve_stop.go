package roll

import (
	"context"
	"errors"
	"fmt"
	"time"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/gate"
	"kafkaops/internal/host/install"
	"kafkaops/internal/op"
	"kafkaops/internal/op/watch"
)

// verdictLifetime is how long, by the wall clock, a snapshot may be acted on.
const verdictLifetime = 5 * time.Second

// maxFreeExpiries bounds how often a verdict that expired is renewed without counting toward the time limit.
const maxFreeExpiries = 3

// approvedStop is permission to stop a wave, now. No stop command is sent without one.
type approvedStop struct {
	wave     []Node
	snapshot *cluster.Snapshot
	before   preStopStates
}

// approver decides when the next wave may stop. It serves one wave.
type approver struct {
	*parts
	monitor *monitor
	waves   *queue

	// candidate and risks are what the last check found. The candidate is approved only if there are no risks.
	candidate approvedStop
	risks     gate.Risks

	fewestRisks await.LowWater
	expiries    int
	// prepared lists the nodes for which Change.BeforeStop has run.
	prepared cluster.NodeIDs
}

func newApprover(monitor *monitor, waves *queue) *approver {
	return &approver{parts: monitor.parts, monitor: monitor, waves: waves}
}

// waitUntilSafeToStop waits for a fresh snapshot on which the gate allows the next wave to stop, and writes the stop to the journal.
func (a *approver) waitUntilSafeToStop(ctx context.Context) (approvedStop, error) {
	var failure error
	err := await.Until(ctx, a.Checks.Limit, func() (outcome await.Outcome, err error) {
		outcome, failure = a.poll(ctx)
		if failure == nil && len(a.risks.Lasting()) > 0 {
			a.risks = a.risks.Lasting()
			return await.Stuck, await.ErrStalled
		}
		return outcome, failure
	})
	what := "cannot stop " + names(a.waves.next())
	switch {
	case err == nil:
		return a.candidate, nil
	case ctx.Err() != nil:
		return approvedStop{}, err
	case failure != nil:
		return approvedStop{}, fmt.Errorf("%s: %w", what, failure)
	default:
		return approvedStop{}, a.monitor.withCause(ctx, a.candidate.snapshot, watch.Refusal(a.risks, what))
	}
}

// poll returns Reached only once the stop is approved and written down.
func (a *approver) poll(ctx context.Context) (await.Outcome, error) {
	if err := a.checkOnceHealthy(ctx); err != nil {
		return await.Stuck, err
	}
	if len(a.risks.Lasting()) > 0 {
		return await.Stuck, nil
	}
	if len(a.risks) > 0 {
		return a.reportRisks(), nil
	}
	if unprepared := a.unprepared(); len(unprepared) > 0 {
		if err := a.prepare(ctx, unprepared); err != nil {
			return await.Stuck, err
		}
		// That took time, so the gate is asked again. There is nothing to wait for, so no pause comes first.
		outcome, err := a.poll(ctx)
		return max(outcome, await.Advancing), err
	}
	if err := a.recordStops(); err != nil {
		return await.Stuck, err
	}
	// Writing can block for any length of time: on a slow disk, a paused terminal or a full pipe.
	a.risks = expired(a.candidate.snapshot)
	if len(a.risks) == 0 {
		return await.Reached, nil
	}
	a.expiries++
	if a.expiries <= maxFreeExpiries {
		return await.Advancing, nil
	}
	return a.reportRisks(), nil
}

func (a *approver) reportRisks() await.Outcome {
	a.Events.Emit(op.Waiting{For: "a safe moment to stop " + names(a.candidate.wave), Detail: a.risks.String()})
	return a.fewestRisks.Judge(a.risks.Size())
}

// checkOnceHealthy is check, but a cluster that it finds unhealthy has to pass the full count of healthy checks again.
func (a *approver) checkOnceHealthy(ctx context.Context) error {
	if err := a.check(ctx); err != nil {
		return err
	}
	if len(a.risks.Lasting()) > 0 || !a.risks.ClusterUnhealthy() {
		return nil
	}
	_, err := a.monitor.waitForHealthy(ctx, a.Checks)
	if err != nil {
		return err
	}
	return a.check(ctx)
}

// check asks the hosts, the lock and the gate once, and sets candidate and risks. Whatever may be slow comes before the snapshot.
func (a *approver) check(ctx context.Context) error {
	wave := a.waves.next()
	a.candidate = approvedStop{wave: wave}
	before, err := a.readPreStopStates(ctx, wave)
	if err == nil {
		err = a.Guard.Held(ctx)
	}
	if err != nil {
		if fault.Of(err).Kind == fault.Refused && !errors.Is(err, op.ErrLockUnavailable) {
			return err
		}
		a.risks = gate.Risks{{Reason: err.Error()}}
		return nil
	}

	s, unreachable, err := a.monitor.watch.ObserveForStop(ctx)
	if s == nil {
		a.risks = unreachable
		return err
	}
	nextWaveChanged := a.waves.rearrange(s)
	if nextWaveChanged {
		return a.check(ctx)
	}
	if err := a.migration.checkStop(s, wave); err != nil {
		return err
	}

	for id, state := range before {
		node, _ := s.Node(id)
		state.wasRunning = state.wasRunning || node.Up()
		before[id] = state
	}
	a.candidate = approvedStop{wave: wave, snapshot: s, before: before}
	a.risks = a.askGate(s, wave)
	return nil
}

func (a *approver) askGate(s *cluster.Snapshot, wave []Node) gate.Risks {
	risks := gate.CanStop(s, a.Policy, a.stopsForGate(idsOf(wave))...)
	if a.Policy.AllowDegraded && !risks.ClusterUnhealthy() {
		// What was broken at the start is allowed, but nothing that has broken since.
		risks = append(a.monitor.watch.Check(s), risks...)
	}
	return append(risks, expired(s)...)
}

// expired goes by the wall clock, which runs on while this host sleeps.
func expired(s *cluster.Snapshot) gate.Risks {
	age := time.Now().Round(0).Sub(s.Taken)
	if age.Abs() <= verdictLifetime {
		return nil
	}
	return gate.Risks{{Rule: gate.IncompleteView, Reason: fmt.Sprintf("the last check of the cluster is %s old, which is too old for a stop", age.Round(time.Second))}}
}

// sendBy is when the approval of a node's stop expires. A stop that waits for other stops to end has no such time:
// it is part of a full outage, or it pauses a small quorum whenever it comes.
func (a approvedStop) sendBy(node Node, fullOutage bool) time.Time {
	waitsForBrokers := node.Voter && gate.QuorumPauses(a.snapshot) && len(a.wave) > 1
	if fullOutage || waitsForBrokers {
		return time.Time{}
	}
	return a.snapshot.Taken.Add(verdictLifetime)
}

// readPreStopStates also opens the connections that the stop will use.
func (a *approver) readPreStopStates(ctx context.Context, wave []Node) (preStopStates, error) {
	states, err := mapEach(wave, func(node Node) (preStopState, error) { return a.readPreStopState(ctx, node) })
	before := preStopStates{}
	for i, node := range wave {
		before[node.ID] = states[i]
	}
	return before, err
}

func (a *approver) readPreStopState(ctx context.Context, node Node) (preStopState, error) {
	planned := a.waves.plan.Snapshot
	pids, err := a.service.pids(ctx, node)
	if err != nil && !errors.Is(err, install.ErrCannotList) {
		return preStopState{}, err
	}
	if err := a.migration.checkRestart(ctx, planned, node); err != nil {
		return preStopState{}, err
	}
	state := preStopState{pids: pids}
	// Only on a degraded cluster may a node stop that is not up. Such a node may be hung rather than dead.
	state.wasRunning = a.Policy.AllowDegraded && a.service.state(ctx, node) == running
	state.ownPID = a.service.ownPID(ctx, node, pids)
	state.protocol, err = a.protocol.checkRestart(ctx, planned, node)
	if err == nil && a.Reboot != "" {
		state.bootID, err = a.service.bootID(ctx, node)
	}
	return state, err
}

// unprepared lists the nodes of the wave for which Change.BeforeStop has still to run.
func (a *approver) unprepared() []Node {
	if a.Change.BeforeStop == nil {
		return nil
	}
	return filter(a.candidate.wave, func(node Node) bool { return !a.prepared.Has(node.ID) })
}

func (a *approver) prepare(ctx context.Context, nodes []Node) error {
	for _, node := range nodes {
		a.prepared = append(a.prepared, node.ID)
		a.recorder.note(node.ID, prepared)
		if err := a.Change.BeforeStop(ctx, node); err != nil {
			return err
		}
	}
	return nil
}

// recordStops writes the wave's stops to the journal. A stop that is not in the journal is never sent.
func (a *approver) recordStops() error {
	for _, node := range a.candidate.wave {
		before := a.candidate.before[node.ID]
		step := node.step(Stopping)
		step.BootID = before.bootID
		step.Protocol = before.protocol
		if before.wasRunning {
			step.Processes = before.pids
			step.Process = before.ownPID
		}
		if err := a.Guard.Record(step); err != nil {
			return err
		}
		a.recorder.note(node.ID, Stopping)
		a.Events.Emit(step)
	}
	return nil
}
