package roll

import (
	"context"
	"errors"
	"fmt"
	"time"

	"kafkaops/internal/await"
	"kafkaops/internal/fault"
	"kafkaops/internal/host"
	"kafkaops/internal/op"
)

// errStartExited marks a start command that ran and failed. The change may be the cause.
var errStartExited = errors.New("exited")

// starter starts one node at a time.
type starter struct{ *parts }

// start returns once the start command has run. It does not wait for the node to rejoin.
func (s starter) start(ctx context.Context, node Node, before preStopState) error {
	if err := s.migration.checkBeforeStart(ctx, node); err != nil {
		return err
	}
	s.recorder.report(node.step(Starting))
	line := node.Site.Service.Start
	result, err := s.sendStart(ctx, node, before)
	if err != nil {
		return fault.New(fault.Failed, "cannot start %s: %w", node, err).
			WithHint("%s is down; make sure that %q can run on %s, and %s", node, line, node.Where(), startHint(s.Inventory, node))
	}
	if result.Status != 0 && s.service.state(ctx, node) != running {
		s.recorder.recordStartFailed(node.ID)
		return fault.New(fault.Failed, "cannot start %s: %q %w with %d", node, line, errStartExited, result.Status).
			WithDetails(outputOf(result)...).
			WithDetails(s.service.logs(ctx, node)...).
			WithHint("%s", repairHint(s.Inventory, node))
	}
	s.recorder.record(startSent{node.ID, time.Now().UTC()})
	return nil
}

// sendStart tries again on a new connection if the old connection fails, since the host may have rebooted or have a new address.
// It repeats a command that may have run only if the host shows that the node is not running.
func (s starter) sendStart(ctx context.Context, node Node, before preStopState) (host.Result, error) {
	var result host.Result
	var runErr error
	mayHaveRun := false
	err := await.Until(ctx, s.nodeTimeout(), func() (await.Outcome, error) {
		if mayHaveRun {
			switch s.service.stateSince(ctx, node, before) {
			case running:
				return await.Reached, nil
			case unknown:
				s.Hosts.Forget(node.Site.Target)
				s.Events.Emit(op.Waiting{For: node.Where() + " to say whether " + node.String() + " has started"})
				return await.Stuck, nil
			case notRunning:
			}
		}
		result, runErr = s.runStartCommand(ctx, node)
		if runErr == nil {
			return await.Reached, nil
		}
		mayHaveRun = mayHaveRun || errors.Is(runErr, host.ErrEndNotSeen)
		if fault.Of(runErr).Kind == fault.Refused {
			return await.Stuck, runErr
		}
		s.Hosts.Forget(node.Site.Target)
		s.Events.Emit(op.Waiting{For: node.Where() + " to accept the start command", Detail: runErr.Error()})
		return await.Stuck, nil
	})
	if errors.Is(err, await.ErrStalled) {
		return result, runErr
	}
	return result, err
}

// runStartCommand runs the start command once. A command that goes on after the node is up is left
// to run, since it may hold Kafka in the foreground.
func (s starter) runStartCommand(ctx context.Context, node Node) (host.Result, error) {
	line := node.Site.Service.Start
	command := s.service.runInBackground(ctx, node.Site.Target, host.Command{Line: line})
	began := time.Now()
	lastSeenDown := began
	for !command.endsWithin(pollCommandEvery) {
		if presence, _ := s.Cluster.Presence(ctx, node.Node); !presence.Answers {
			lastSeenDown = time.Now()
		}
		if time.Since(lastSeenDown) >= returnGrace || time.Since(began) >= s.nodeTimeout() {
			s.Events.Emit(op.Warnf("%s: %q has not returned, and is left to run; a start command should put Kafka in the background", node, line))
			return host.Result{}, nil
		}
		s.Events.Emit(op.Waiting{For: "the start command of " + node.String() + " to return"})
	}
	return command.result, command.err
}

// undoAndStart is for a node that does not start with the change. It returns cause, with what became of the second start.
func (s starter) undoAndStart(ctx context.Context, node Node, before preStopState, cause *fault.Error) error {
	if !s.Change.undoes(node) {
		return cause
	}
	if err := s.undo(ctx, node); err != nil {
		return alsoFailed(cause, err)
	}
	if err := s.start(ctx, node, before); err != nil {
		return alsoFailed(cause, err)
	}
	return cause.WithHint("the change to %s was undone, and it was started again; see when it is back with: %s", node, healthWaitCommand)
}

func (s starter) undo(ctx context.Context, node Node) error {
	if !s.Change.undoes(node) {
		return nil
	}
	s.recorder.report(node.step(Undoing))
	if err := s.Change.Undo(ctx, node); err != nil {
		return fmt.Errorf("cannot undo the change to %s: %w", node, err)
	}
	s.Events.Emit(op.Warnf("%s: the change is undone", node))
	return nil
}
