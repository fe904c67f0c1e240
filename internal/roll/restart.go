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

	r.Events.Emit(node.step(Stopping))
	r.changed.Store(true)
	if needsStart, err := r.stop(ctx, node, cleared); err != nil {
		if needsStart {
			return alsoFailed(err, r.start(steady, node))
		}
		return err
	}
	r.Events.Emit(node.step(Stopped))

	var changeErr error
	if r.Change.WhileDown != nil && ctx.Err() == nil {
		if changeErr = r.Change.WhileDown(steady, node); changeErr != nil {
			changeErr = alsoFailed(node.wrap(changeErr), r.undo(steady, node))
		}
	}
	if err := r.start(steady, node); err != nil || changeErr != nil {
		return alsoFailed(changeErr, err)
	}
	return ctx.Err()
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
	switch {
	case first == nil:
		return second
	case second == nil:
		return first
	}
	return fault.Of(first).WithDetails("then: " + second.Error()).WithDetails(fault.Of(second).Details...)
}

// start runs the start command, on a new connection if the old one fails: the host may have
// rebooted, or have a new address.
func (r *Roller) start(ctx context.Context, node Node) error {
	r.Events.Emit(node.step(Starting))
	line := node.Site.Service.Start
	var result host.Result
	var runErr error
	err := await.Until(ctx, r.patience(), func() (await.Outcome, error) {
		// The last attempt may have arrived although its answer did not.
		if runErr != nil && r.state(ctx, node) == running {
			return await.Reached, nil
		}
		if result, runErr = r.run(ctx, node, host.Command{Line: line}, r.patience()); runErr == nil {
			return await.Reached, nil
		}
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
		failed := fault.New(fault.Failed, "cannot start %s: %q exited with %d", node, line, result.Status).
			WithDetails(lastLines(result)...).WithDetails(r.logs(ctx, node)...).WithHint("%s", hint)
		return r.startUnchanged(ctx, node, failed)
	}
	return nil
}

// startUnchanged gives a node that will not start with the change its old self back.
func (r *Roller) startUnchanged(ctx context.Context, node Node, cause *fault.Error) error {
	if r.Change.Undo == nil {
		return cause
	}
	if err := r.undo(ctx, node); err != nil {
		return alsoFailed(cause, err)
	}
	r.Events.Emit(node.step(Starting))
	result, err := r.run(ctx, node, host.Command{Line: node.Site.Service.Start}, r.patience())
	if err == nil && result.Status != 0 {
		err = fmt.Errorf("the start command exited with %d", result.Status)
	}
	if err != nil {
		return alsoFailed(cause, err)
	}
	return cause.WithHint("the change to %s was undone, and it was started again; kafka-health wait shows when it is back", node)
}
