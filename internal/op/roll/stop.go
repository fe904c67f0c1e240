package roll

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"kafkaops/internal/await"
	"kafkaops/internal/fault"
	"kafkaops/internal/host"
	"kafkaops/internal/op"
)

const (
	// stopGrace is how long a node gets to show that it is stopping, however short the time limit is.
	stopGrace = 10 * time.Second
	// lateStopGrace takes the place of stopGrace after a stop command that failed. Such a command has often
	// only run out of time, and the node stops afterwards.
	lateStopGrace = time.Minute
	// returnGrace is how long a service command may go on once the node shows that the command's work is done.
	returnGrace = 30 * time.Second
)

// The statuses with which a shell says that it could not run a program at all.
const (
	statusNotExecutable = 126
	statusNotFound      = 127
)

// afterStop is the state in which a stop has left a node.
type afterStop int

const (
	// leftRunning is a node that did not stop, or whose process has not exited.
	leftRunning afterStop = iota
	// needsStart is a node that is down, or a service that the stop command may have stopped in the node's place.
	needsStart
	// restartedBySupervisor is a node that stopped, and has a new process already.
	restartedBySupervisor
)

// nodeStop is the stop of one node. It believes the node, and not the stop command.
type nodeStop struct {
	stopObserver
	// sendBy is when the approval expires.
	sendBy time.Time

	// seen is the latest evidence.
	seen stopEvidence
	// wasDropped says that, at some poll, the node did not answer and the cluster did not list it.
	wasDropped bool
	// commandProblem says what was wrong with the stop command, and commandOutput what the command printed.
	commandProblem string
	commandOutput  []string
	// commandEnded is false for a command whose end was not seen.
	commandEnded bool
}

func newNodeStop(p *parts, node Node, approved approvedStop) *nodeStop {
	return &nodeStop{
		stopObserver: stopObserver{parts: p, node: node, before: approved.before[node.ID], snapshotBefore: approved.snapshot},
		sendBy:       approved.sendBy(node, p.FullOutage),
	}
}

// run sends the stop command and waits until the node has gone. The state is valid beside an error too.
// An interruption shortens the waits for a node that shows no sign of stopping, and no other waits.
func (s *nodeStop) run(ctx context.Context) (afterStop, error) {
	target := s.node.Site.Target
	line := s.node.Site.Service.Stop
	command := s.service.runInBackground(context.WithoutCancel(ctx), target, host.Command{Line: line, SendBy: s.sendBy})
	s.waitForCommand(ctx, command)
	if command.err != nil && !errors.Is(command.err, host.ErrEndNotSeen) {
		return leftRunning, fmt.Errorf("cannot stop %s: %w", s.node, command.err) // The command did not run.
	}
	s.Guard.MarkChanged()
	s.commandOutput = outputOf(command.result)
	s.commandEnded = command.err == nil

	shortestWait := stopGrace
	longestWait := s.Checks.Limit
	status := command.result.Status
	switch {
	case command.err != nil:
		// The command may be running although its session is lost.
		s.Hosts.Forget(target)
		s.commandProblem = cmp.Or(s.commandProblem, command.err.Error())
		shortestWait = lateStopGrace
	case status == statusNotExecutable || status == statusNotFound:
		s.commandProblem = fmt.Sprintf("%q exited with %d", line, status)
		longestWait = stopGrace
	case status != 0:
		s.commandProblem = fmt.Sprintf("%q exited with %d", line, status)
		shortestWait = lateStopGrace
	}
	return s.waitForNode(ctx, shortestWait, max(shortestWait, longestWait))
}

// waitForCommand returns once the command has ended. It ends a command that has nothing left to do.
func (s *nodeStop) waitForCommand(ctx context.Context, command *backgroundCommand) {
	uninterrupted := context.WithoutCancel(ctx)
	sent := time.Now()
	lastSeenRunning := sent
	for !command.endsWithin(pollCommandEvery) {
		s.observe(uninterrupted)
		interrupted := ctx.Err() != nil
		var giveUp bool
		if s.seen.isGone() || s.wasRestarted() {
			giveUp = time.Since(lastSeenRunning) >= s.commandGrace(interrupted)
			s.Events.Emit(op.Waiting{For: "the stop command of " + s.node.String() + " to return", Detail: s.describeExit()})
		} else {
			lastSeenRunning = time.Now()
			giveUp = interrupted && time.Since(sent) >= stopGrace && s.ignoresStop(uninterrupted)
			s.Events.Emit(op.Waiting{For: s.node.String() + " to stop", Detail: s.seen.stillUpReason()})
		}
		if giveUp || time.Since(sent) >= s.nodeTimeout() {
			waited := time.Since(sent).Round(time.Second)
			s.commandProblem = fmt.Sprintf("%q had not returned after %s, and was ended", s.node.Site.Service.Stop, waited)
			command.cancel()
			<-command.done
			return
		}
	}
}

// commandGrace is how long the stop command may go on after the node has gone.
func (s *nodeStop) commandGrace(interrupted bool) time.Duration {
	switch {
	case s.seen.exitSeen() && interrupted:
		return 0
	case s.seen.exitSeen():
		return returnGrace
	case interrupted:
		return 2 * time.Minute
	default:
		return 5 * time.Minute
	}
}

func (s *nodeStop) describeExit() string {
	if s.seen.exitSeen() {
		return "Kafka has stopped"
	}
	return "the node has left the cluster, but its host does not show whether its process has exited"
}

var errIgnoredStop = errors.New("the node shows no sign of stopping")

// waitForNode waits for the node after its stop command has ended. A node that shows no sign of
// stopping gets longestWait, or shortestWait after an interruption.
func (s *nodeStop) waitForNode(ctx context.Context, shortestWait, longestWait time.Duration) (afterStop, error) {
	uninterrupted := context.WithoutCancel(ctx)
	began := time.Now()
	err := await.Until(uninterrupted, longestWait+s.nodeTimeout(), func() (await.Outcome, error) {
		s.observe(uninterrupted)
		// A command that failed may yet stop the new process, if that process is older than the command.
		commandIsOver := s.commandProblem == "" || time.Since(began) >= shortestWait
		if s.seen.isGone() || s.wasRestarted() && commandIsOver {
			return await.Reached, nil
		}
		wait := longestWait
		if ctx.Err() != nil {
			wait = shortestWait
		}
		if time.Since(began) >= wait && s.ignoresStop(uninterrupted) {
			return await.Stuck, errIgnoredStop
		}
		detail := s.seen.stillUpReason()
		if s.commandProblem != "" && s.seen.Answers {
			detail = fmt.Sprintf("%s, but it may yet stop, so it is watched for %s", s.commandProblem, wait)
		}
		s.Events.Emit(op.Waiting{For: s.node.String() + " to stop", Detail: detail})
		return await.Stuck, nil
	})
	switch {
	case errors.Is(err, errIgnoredStop):
		return s.neverSeenDown()
	case err != nil:
		return s.stillStopping(uninterrupted, time.Since(began))
	}
	if s.commandProblem != "" {
		s.Events.Emit(op.Warnf("%s stopped, although %s", s.node, s.commandProblem))
	}
	if s.wasRestarted() {
		return restartedBySupervisor, nil
	}
	return needsStart, nil
}

func (s *nodeStop) observe(ctx context.Context) {
	s.seen = s.readEvidence(ctx)
	if !s.seen.Answers && !s.seen.Listed {
		s.wasDropped = true
	}
}

// wasRestarted reports whether the node has a new process. Where the host does not show whose a process
// is, the proof is that the cluster dropped the node, and that the node answers again.
func (s *nodeStop) wasRestarted() bool {
	if s.seen.process == replaced {
		// In ZooKeeper mode, a new process dies if the cluster still lists the old process.
		return s.wasDropped || s.seen.Answers
	}
	answersAgain := s.wasDropped && s.seen.Answers && !s.seen.answerAssumed
	return answersAgain && s.seen.process != stillThere && s.seen.state != notRunning
}

func (s *nodeStop) ignoresStop(ctx context.Context) bool {
	return s.seen.Answers && !s.mayBeStopping(ctx)
}

func (s *nodeStop) neverSeenDown() (afterStop, error) {
	commands := s.node.Site.Service
	failed := fault.New(fault.Failed, "%s was never seen down: %s after the stop command", s.node, s.seen.stillUpReason()).
		WithHint("check that %q on %s stops this node, and correct it with --stop-command", commands.Stop, s.node.Where())
	if s.commandProblem != "" {
		failed = failed.WithDetails(s.commandProblem).WithDetails(s.commandOutput...)
	}
	if s.seen.process == stillThere && s.seen.state == notRunning {
		failed = failed.WithDetails("the service is now inactive; if it belongs to another node, start it again with: " + commands.Start)
	}
	// The command may have stopped some other Kafka, which should not stay down.
	if s.commandEnded && !s.seen.isRunning() {
		return needsStart, failed
	}
	return leftRunning, failed
}

func (s *nodeStop) stillStopping(ctx context.Context, waited time.Duration) (afterStop, error) {
	failed := fault.New(fault.Failed, "%s did not finish stopping within %s: %s", s.node, waited.Round(time.Minute), s.seen.stillUpReason()).
		WithDetails(s.service.logs(ctx, s.node)...)
	if !s.seen.isRunning() && !s.seen.Answers {
		return needsStart, failed
	}
	return leftRunning, failed.WithHint("let its process on %s exit, or kill it; then %s", s.node.Where(), startHint(s.Inventory, s.node))
}
