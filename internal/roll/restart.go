package roll

import (
	"context"
	"errors"
	"fmt"
	"time"

	"kafkaops/internal/await"
	"kafkaops/internal/fault"
	"kafkaops/internal/host"
	"kafkaops/internal/operation"
)

// leastPatience keeps a short time limit from abandoning a node that is on its way down or up.
const leastPatience = 10 * time.Minute

func (r *Roller) patience() time.Duration { return max(r.Checks.Limit, leastPatience) }

// restart stops a node and starts it again. Once the stop is sent, no interruption and no
// failure keeps the start from being tried.
func (r *Roller) restart(ctx context.Context, node Node, cleared clearance) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	steady := context.WithoutCancel(ctx)
	defer context.AfterFunc(ctx, func() {
		r.Events.Emit(operation.Warnf("interrupted: %s will be started again first", node))
	})()

	before := cleared.before[node.ID]
	if needsStart, err := r.stop(ctx, node, cleared); err != nil {
		if needsStart {
			return alsoFailed(err, r.start(steady, node, before))
		}
		return err
	}
	r.Events.Emit(node.step(Stopped))

	changing := r.Change.WhileDown != nil && ctx.Err() == nil
	if changing {
		if err := r.Change.WhileDown(steady, node); err != nil {
			failed := alsoFailed(node.wrap(err), r.undo(steady, node))
			return alsoFailed(failed, r.start(steady, node, before))
		}
	}
	switch err := r.start(steady, node, before); {
	case err == nil:
		return ctx.Err()
	case changing && errors.Is(err, errStartExited):
		return r.startUnchanged(steady, node, before, fault.Of(err))
	default:
		return err
	}
}

func (r *Roller) undo(ctx context.Context, node Node) error {
	if r.Change.Undo == nil {
		return nil
	}
	if err := r.Change.Undo(ctx, node); err != nil {
		return fmt.Errorf("cannot undo the change to %s: %w", node, err)
	}
	r.Events.Emit(operation.Warnf("%s: the change is undone", node))
	return nil
}

// alsoFailed reports the first failure, and under it one that came while making amends.
func alsoFailed(first, second error) error {
	if second == nil {
		return first
	}
	return fault.Of(first).WithDetails("then: " + second.Error()).WithDetails(fault.Of(second).Details...)
}

// errStartExited marks a start command that ran and failed, for which the change may be to blame.
var errStartExited = errors.New("exited")

// start runs the start command, on a new connection if the old one fails: the host may have
// rebooted, or have a new address.
func (r *Roller) start(ctx context.Context, node Node, before census) error {
	r.Events.Emit(node.step(Starting))
	line := node.Site.Service.Start
	var result host.Result
	var runErr error
	mayHaveRun := false
	err := await.Until(ctx, r.patience(), func() (await.Outcome, error) {
		if mayHaveRun {
			switch r.launched(ctx, node, before) {
			case running:
				return await.Reached, nil
			case unknown:
				r.Hosts.Forget(node.Site.Target)
				r.Events.Emit(operation.Waiting{For: node.Where() + " to say whether " + node.String() + " has started"})
				return await.Stuck, nil
			case notRunning:
			}
		}
		if result, runErr = r.run(ctx, node, host.Command{Line: line}, r.patience()); runErr == nil {
			return await.Reached, nil
		}
		mayHaveRun = mayHaveRun || errors.Is(runErr, host.ErrEndNotSeen)
		if fault.Of(runErr).Kind == fault.Refused {
			return await.Stuck, runErr
		}
		r.Hosts.Forget(node.Site.Target)
		r.Events.Emit(operation.Waiting{For: node.Where() + " to take the start command", Detail: runErr.Error()})
		return await.Stuck, nil
	})
	if errors.Is(err, await.ErrStalled) {
		err = runErr
	}
	hint := fmt.Sprintf("%s is down; start it on %s with: %s", node, node.Where(), line)
	if err != nil {
		return fault.New(fault.Failed, "cannot start %s: %w", node, err).WithHint("%s", hint)
	}
	if result.Status != 0 && r.state(ctx, node) != running {
		return fault.New(fault.Failed, "cannot start %s: %q %w with %d", node, line, errStartExited, result.Status).
			WithDetails(lastLines(result)...).WithDetails(r.logs(ctx, node)...).WithHint("%s", hint)
	}
	return nil
}

// startUnchanged gives a node that will not start with the change its old self back.
func (r *Roller) startUnchanged(ctx context.Context, node Node, before census, cause *fault.Error) error {
	if r.Change.Undo == nil {
		return cause
	}
	if err := r.undo(ctx, node); err != nil {
		return alsoFailed(cause, err)
	}
	if err := r.start(ctx, node, before); err != nil {
		return alsoFailed(cause, err)
	}
	return cause.WithHint("the change to %s was undone, and it was started again; kafka-health wait shows when it is back", node)
}
