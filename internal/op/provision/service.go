package provision

import (
	"context"
	"errors"
	"time"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/host"
	"kafkaops/internal/op"
	"kafkaops/internal/properties/serverconfig"
)

const (
	// commandWait is how long a service command may take to return. After that, only the process counts.
	commandWait = 30 * time.Second
	// launchGrace is how long a started controller may take to show a process.
	launchGrace = 15 * time.Second
	// pollEvery spares a host that is busy starting Kafka.
	pollEvery = 500 * time.Millisecond
)

// Start runs the start command of a controller that does not run. It does not wait for the controller, which may need the other voters.
func (p Provisioner) Start(ctx context.Context, c *Controller) error {
	if c.Process != nil {
		return nil
	}
	if err := p.Guard.Held(ctx); err != nil {
		return err
	}
	if err := p.announce(c, Starting); err != nil {
		return err
	}
	// The caller has checked the file, but a question to the operator may have come in between.
	current, err := c.Machine.ReadProperties(ctx, c.File)
	if err != nil {
		return c.wrap(err)
	}
	if c.Values().HasMigrationFlag() && !serverconfig.Values(current.Values()).HasMigrationFlag() {
		return fault.New(fault.Refused, "%s on %s has just lost %s=true, so a start of %s would finalise the migration", c.File, c.Where(), cluster.MigrationKey, c).
			WithHint("put %s=true back in that file", cluster.MigrationKey)
	}
	result, hasReturned, err := p.runServiceCommand(ctx, c, c.Site.Service.Start)
	if err == nil && hasReturned && result.Status != 0 {
		return p.withLogs(ctx, c, fault.New(fault.Failed, "cannot start %s: %q exited with %d", c, c.Site.Service.Start, result.Status).
			WithDetails(c.lastLines(result)...))
	}
	return c.wrap(err)
}

// runServiceCommand leaves a command to run if it does not return, since a start command may hold Kafka in the foreground.
func (p Provisioner) runServiceCommand(ctx context.Context, c *Controller, line string) (result host.Result, hasReturned bool, err error) {
	type outcome struct {
		result host.Result
		err    error
	}
	done := make(chan outcome, 1)
	go func() {
		result, err := p.Hosts.Run(context.WithoutCancel(ctx), c.Site.Target, host.Command{Line: line})
		done <- outcome{result, err}
	}()
	select {
	case ended := <-done:
		return ended.result, true, ended.err
	case <-time.After(commandWait):
		p.Events.Emit(op.Warnf("%s: %q has not returned, and is left to run", c, line))
		return host.Result{}, false, nil
	}
}

// WaitUntil waits for something that a started controller has to bring about. It fails with the controller's log
// if the controller dies. The function isReached also says what is still missing.
func (p Provisioner) WaitUntil(
	ctx context.Context, c *Controller, goal string, limit time.Duration, isReached func() (outcome await.Outcome, missing string),
) error {
	began := time.Now()
	hasRun := c.Process != nil
	var missing string
	err := await.Until(ctx, limit, func() (outcome await.Outcome, err error) {
		outcome, missing = isReached()
		if err := c.findProcess(ctx); err != nil {
			// A host that does not answer, or a process that is just beginning or ending, shows more at the next look.
			missing = err.Error()
			return await.Stuck, nil
		}
		switch {
		case c.Process != nil && outcome == await.Reached:
			return await.Reached, nil
		case c.Process == nil && (hasRun || time.Since(began) > launchGrace):
			return await.Stuck, p.withLogs(ctx, c, fault.New(fault.Failed, "%s was started, but its process is not running", c))
		}
		hasRun = hasRun || c.Process != nil
		p.Events.Emit(op.Waiting{For: goal, Detail: missing})
		return min(outcome, await.Advancing), await.Sleep(ctx, pollEvery)
	})
	if errors.Is(err, await.ErrStalled) {
		return p.withLogs(ctx, c, fault.New(fault.Failed, "waited %s without progress for %s: %s", limit, goal, missing))
	}
	return err
}

// Stop returns once the controller's process has gone. It asks neither the gate nor the lock: the caller has
// to know that the cluster can spare the controller.
func (p Provisioner) Stop(ctx context.Context, c *Controller, limit time.Duration) error {
	if err := c.findProcess(ctx); err != nil || c.Process == nil {
		return c.wrap(err)
	}
	if err := p.announce(c, Stopping); err != nil {
		return err
	}
	// Whatever the command says, only the process shows whether the controller has stopped.
	_, _, commandErr := p.runServiceCommand(ctx, c, c.Site.Service.Stop)
	err := await.Until(ctx, limit, func() (await.Outcome, error) {
		if err := c.findProcess(ctx); err == nil && c.Process == nil {
			return await.Reached, nil
		}
		p.Events.Emit(op.Waiting{For: c.String() + " to stop"})
		return await.Stuck, nil
	})
	if !errors.Is(err, await.ErrStalled) {
		return err
	}
	stillRuns := fault.New(fault.Failed, "%s still runs on %s after %q", c, c.Where(), c.Site.Service.Stop).
		WithHint("stop the controller there through its supervisor, so that it stays down, and run this again")
	if commandErr != nil {
		return stillRuns.WithDetails(commandErr.Error())
	}
	return stillRuns
}

// Clear makes a stopped controller unformatted, so that it cannot start with the metadata that it has. The files are kept beside their directory.
func (p Provisioner) Clear(ctx context.Context, c *Controller) error {
	if !c.Formatted {
		return nil
	}
	if err := c.findProcess(ctx); err != nil {
		return c.wrap(err)
	}
	if c.Process != nil {
		return fault.New(fault.Failed, "%s runs again on %s", c, c.Where()).WithHint("stop the controller there through its supervisor, so that it stays down, and run this again")
	}
	if err := p.announce(c, Clearing); err != nil {
		return err
	}
	for _, dir := range c.Values().StorageDirs() {
		isFormatted, err := c.isFormatted(ctx, dir)
		if err != nil {
			return c.wrap(err)
		}
		if !isFormatted {
			continue
		}
		aside, err := c.Machine.SetStorageAside(ctx, dir)
		if err != nil {
			return c.wrap(err)
		}
		p.Events.Emit(op.Warnf("%s: its old storage is in %s on %s, which you may delete", c, aside, c.Where()))
	}
	c.Formatted = false
	return nil
}

// lastLines hides the controller's passwords, which Kafka quotes when it rejects a value.
func (c *Controller) lastLines(result host.Result) []string {
	const shown = 30
	output := c.Values().WithoutPasswords(result.Stdout + "\n" + result.Stderr)
	return host.LastLines(host.WithoutStackFrames(output), shown)
}

func (p Provisioner) withLogs(ctx context.Context, c *Controller, failure *fault.Error) error {
	failure = failure.WithHint("correct what its log on %s shows, and run this again", c.Where())
	if c.Site.Service.Logs == "" {
		return failure
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), commandWait)
	defer cancel()
	result, _ := p.Hosts.Run(ctx, c.Site.Target, host.Command{Line: c.Site.Service.Logs}) // Without the log, the failure stands alone.
	return failure.WithDetails(c.lastLines(result)...)
}
