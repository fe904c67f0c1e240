package roll

import (
	"context"
	"errors"
	"fmt"

	"kafkaops/internal/await"
	"kafkaops/internal/fault"
	"kafkaops/internal/host"
	"kafkaops/internal/operation"
)

// errStartExited marks a start command that ran and failed, for which the change may be to blame.
var errStartExited = errors.New("exited")

// start runs the start command, on a new connection if the old one fails: the host may have
// rebooted, or have a new address.
func (r *Roller) start(ctx context.Context, node Node, before census) error {
	r.note(node.step(Starting))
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
