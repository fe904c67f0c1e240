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
	"kafkaops/internal/host"
	"kafkaops/internal/operation"
)

// stopGrace is how long a node gets to show that it is stopping, after a stop command that
// failed or however short the time limit is.
const stopGrace = 10 * time.Second

// departure is the evidence that a node has stopped. All of it is needed: the port closes
// first, the cluster drops the node next, and the process holds its log folders to the end.
type departure struct {
	cluster.Presence
	state       state
	processLive bool
}

func (d departure) running() bool { return d.processLive || d.state == running }

// lacking names the first sign that is missing, or is empty when the node has gone.
func (d departure) lacking(hasStatus bool) string {
	switch {
	case d.Answers:
		return "it still answers"
	case d.running():
		return "its process is still running"
	case hasStatus && d.state == unknown:
		return "the status command does not answer"
	case d.Listed:
		return "the cluster still lists it"
	default:
		return ""
	}
}

// stop runs the stop command and waits until the node has gone. When it fails, needsStart
// says whether something may have been stopped all the same.
func (r *Roller) stop(ctx context.Context, node Node, cleared clearance) (needsStart bool, err error) {
	steady := context.WithoutCancel(ctx)
	line := node.Site.Service.Stop
	result, runErr := r.run(steady, node, host.Command{Line: line, SendBy: r.sendBy(node, cleared)}, r.patience())
	if runErr != nil && !errors.Is(runErr, host.ErrEndNotSeen) {
		return false, fmt.Errorf("cannot stop %s: %w", node, runErr) // it did not run
	}
	r.changed.Store(true)
	var complaint string
	limit := max(r.Checks.Limit, stopGrace)
	switch {
	case runErr != nil:
		// The command may be running although its session is lost.
		complaint = runErr.Error()
		r.Hosts.Forget(node.Site.Target)
	case result.Status != 0:
		complaint, limit = fmt.Sprintf("%q exited with %d", line, result.Status), stopGrace
	}

	var seen departure
	var lacking string
	awaitSign := func(limit time.Duration, reached func() bool) error {
		return await.Until(steady, limit, func() (await.Outcome, error) {
			seen = r.lookAtDeparture(steady, node, cleared)
			if lacking = seen.lacking(node.Site.Service.Status != ""); reached() {
				return await.Reached, nil
			}
			r.Events.Emit(operation.Waiting{For: node.String() + " to stop", Detail: lacking})
			return await.Stuck, nil
		})
	}
	if awaitSign(limit, func() bool { return !seen.Answers }) != nil {
		failed := fault.New(fault.Failed, "%s was never seen down: %s after the stop command", node, lacking).
			WithHint("check that %q on %s stops this node; if it is only slow, it may yet stop and need starting", line, node.Where())
		if complaint != "" {
			failed = failed.WithDetails(complaint).WithDetails(lastLines(result)...)
		}
		if seen.processLive && seen.state == notRunning {
			failed = failed.WithDetails("the service is now inactive; if it is not this node's, start it again with: " + node.Site.Service.Start)
		}
		// The command may have stopped some other Kafka, which should not stay down.
		return !seen.running() && runErr == nil, failed
	}
	if lacking != "" && awaitSign(r.patience(), func() bool { return lacking == "" }) != nil {
		return !seen.running(), fault.New(fault.Failed, "%s did not finish stopping within %s: %s", node, r.patience(), lacking).
			WithDetails(r.logs(steady, node)...).
			WithHint("it serves no clients; see to it on %s, and start it with: %s", node.Where(), node.Site.Service.Start)
	}
	if complaint != "" {
		r.Events.Emit(operation.Warnf("%s stopped, although %s", node, complaint))
	}
	return true, nil
}

// sendBy is when the verdict on a stop expires. A stop that waits for others to end has no such
// time: it is part of a full outage, or pauses a small quorum whenever it comes.
func (r *Roller) sendBy(node Node, cleared clearance) time.Time {
	if r.FullOutage || node.Voter && gate.QuorumPauses(cleared.snapshot) && len(cleared.wave) > 1 {
		return time.Time{}
	}
	return cleared.snapshot.Taken.Add(verdictLifetime)
}

func (r *Roller) lookAtDeparture(ctx context.Context, node Node, cleared clearance) departure {
	s := cleared.snapshot
	presence, err := r.Cluster.Presence(ctx, node.Node)
	// Without its quorum, or with no other broker, a cluster can drop nobody.
	quorumDown := node.Voter && gate.QuorumPauses(s)
	alone := len(s.NodeIDs(func(n cluster.Node) bool { return n.Serving() && n.ID != node.ID })) == 0
	switch {
	case r.FullOutage && !node.Broker:
		presence = cluster.Presence{} // the brokers, through which it is seen, have gone first
	case quorumDown || alone || r.FullOutage:
		presence.Listed = false
	case err != nil && node.Broker:
		presence.Listed = true
	case err != nil:
		presence.Answers = true
	}
	return departure{Presence: presence, state: r.state(ctx, node), processLive: r.stillLives(ctx, node, cleared.before[node.ID])}
}
