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

// firstSignalStatus is the lowest status with which a shell reports that a signal ended a command.
const firstSignalStatus = 128

// rebooter reboots a host whose nodes are down.
type rebooter struct{ *parts }

// reboot returns once the host has a new boot id. It sends no command if an earlier run has rebooted the host.
func (r rebooter) reboot(ctx context.Context, nodes []Node, bootIDBefore string) error {
	for _, node := range nodes {
		r.recorder.report(node.step(Rebooting))
	}
	if err := r.rebootAndWait(ctx, nodes[0], bootIDBefore); err != nil {
		return fmt.Errorf("cannot reboot %s: %w", nodes[0].Where(), err)
	}
	for _, node := range nodes {
		r.recorder.report(node.step(Rebooted))
	}
	return nil
}

func (r rebooter) rebootAndWait(ctx context.Context, node Node, bootIDBefore string) error {
	var readErr error
	sent := false
	err := await.Until(ctx, r.nodeTimeout(), func() (await.Outcome, error) {
		bootID, err := r.service.bootID(ctx, node)
		readErr = err
		if readErr == nil && bootID != bootIDBefore {
			return await.Reached, nil
		}
		if readErr == nil && !sent {
			sent, err = r.sendReboot(ctx, node)
			if err != nil {
				return await.Stuck, err
			}
		}
		r.Hosts.Forget(node.Site.Target)
		r.Events.Emit(op.Waiting{For: node.Where() + " to reboot"})
		return await.Stuck, await.Sleep(ctx, time.Second)
	})
	switch {
	case !errors.Is(err, await.ErrStalled):
		return err
	case readErr != nil:
		return readErr
	default:
		return fmt.Errorf("the host has not rebooted: its boot id is the same after %s", r.nodeTimeout())
	}
}

// sendReboot reports whether the command may have run. The session usually ends with the host, so only a plain refusal is a failure.
func (r rebooter) sendReboot(ctx context.Context, node Node) (sent bool, err error) {
	result, err := r.service.runQuickly(ctx, node, host.Command{Line: node.Site.Fill(r.Reboot)})
	switch {
	case err == nil && result.Status != 0 && result.Status < firstSignalStatus:
		return false, fault.New(fault.Failed, "%q exited with %d", r.Reboot, result.Status).WithDetails(outputOf(result)...)
	case err != nil && fault.Of(err).Kind == fault.Refused:
		return false, err
	default:
		return err == nil || errors.Is(err, host.ErrEndNotSeen), nil
	}
}

// startsByItself gives a host that has just booted a moment to start Kafka, which the host usually does after sshd.
func (sv service) startsByItself(ctx context.Context, node Node, nodesOnHost int) bool {
	err := await.Until(ctx, launchGrace, func() (await.Outcome, error) {
		started := sv.state(ctx, node) == running
		if !node.hasStatusCommand() {
			pids, _ := sv.pids(ctx, node)
			started = len(pids) >= nodesOnHost
		}
		if started {
			return await.Reached, nil
		}
		return await.Stuck, nil
	})
	return err == nil
}
