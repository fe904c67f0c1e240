package replace

import (
	"context"
	"errors"

	"kafkaops/internal/fault"
	"kafkaops/internal/op"
	"kafkaops/internal/op/move"
	"kafkaops/internal/op/move/planfolder"
)

// ThrottleEnv is how SetThrottle reaches the cluster. SetThrottle closes the session or the client that it gets.
type ThrottleEnv struct {
	// Open opens a session for [Operation].
	Open func(context.Context) (*op.Session, error)
	// Connect returns a client and the state folder, for the case that another process has the session.
	Connect func(context.Context) (client op.Client, stateDir string, err error)
	// Events receives the events in that case.
	Events op.Sink
	// DryRun is for the result, which is also returned if no session opens.
	DryRun bool
}

// SetThrottle changes a plan's rate. It needs neither the cluster's lock nor a confirmation.
// It opens its own session, because it must also work while a process that applies the plan has the session.
func SetThrottle(ctx context.Context, env ThrottleEnv, options Options) (Result, error) {
	result := Result{DryRun: env.DryRun, Dir: absolute(options.Dir), Summary: fault.Hintf("The throttle is now %s.", options.Rate)}
	session, err := env.Open(ctx)
	if errors.Is(err, op.ErrBusy) {
		result.Changed, err = setThrottleWhileBusy(ctx, env, options)
		return result, err
	}
	if err != nil {
		return result, err
	}
	defer session.Close(ctx)

	outcome, err := perform(ctx, session, options, (*operation).setThrottle)
	result.Changed = outcome.Changed
	result.InFlight = outcome.InFlight
	if !result.Changed {
		result.Summary = fault.Hintf("Nothing is in flight; the next apply will use the throttle %s.", options.Rate)
	}
	return result, err
}

func (o *operation) setThrottle(ctx context.Context) (Result, error) {
	o.declareThrottles()
	o.RateGiven = true
	o.usePlan(*o.Plan, Began{Dir: o.Dir})
	s, err := o.replacer.observeOwnCluster(ctx)
	if err != nil {
		return Result{}, err
	}
	hasJournal := o.unfinished.Dir == o.began.Dir
	if hasJournal {
		if err := o.checkACLsToThrottle(ctx, o.Plan.Move); err != nil {
			return Result{}, err
		}
	}
	if o.session.DryRun() {
		return Result{}, op.ErrDryRun
	}
	if err := o.folder().SaveWantedRate(o.Rate); err != nil {
		return Result{}, err
	}

	mover := o.replacer.Mover
	if hasJournal {
		// No process looks after the plan's moves, so this process sets their rate.
		// RemoveThrottles does that: it gives the moves in flight the current rate, and removes only the other throttles.
		inFlight, err := mover.RemoveThrottles(ctx)
		return Result{Changed: o.session.Changed(), InFlight: inFlight}, err
	}
	// A process with another state folder may be applying the plan, and would find the rate in the plan's folder.
	inFlight := mover.InFlight(s)
	err = mover.AwaitRate(ctx)
	if errors.Is(err, move.ErrRateNotTaken) {
		err = fault.Of(err).WithCommand(
			"run this command on the host that is applying the plan, with the plan's folder there; if no host is applying the plan, go on here with",
			command(subcommandToContinue(*o.Plan, s), o.began.Dir, "--throttle", o.Rate.Exact()))
	}
	return Result{Changed: inFlight > 0 && err == nil, InFlight: inFlight}, err
}

// setThrottleWhileBusy leaves the rate for the process that is applying the plan, and waits until that process has set it.
// Setting the rate from here could put a throttle back just after that process has removed it.
func setThrottleWhileBusy(ctx context.Context, env ThrottleEnv, options Options) (changed bool, err error) {
	client, stateDir, err := env.Connect(ctx)
	if err != nil {
		return false, err
	}
	defer client.Close()
	running, err := readJournal(ctx, client, stateDir)
	if err != nil {
		return false, op.Classify(err, false)
	}
	dir := absolute(options.Dir)
	if running.Dir != dir {
		return false, fault.New(fault.Refused, "another operation is running on this cluster, and it is not applying %s", options.Dir).
			WithHint("give the folder that the running command printed, or wait for that command to end")
	}
	if err := planfolder.Folder(dir).SaveWantedRate(options.Rate); err != nil {
		return false, err
	}
	mover := &move.Mover{Cluster: client, Events: env.Events, Plan: movesOf(*options.Plan), Limits: options.Limits, Throttles: running.throttles}
	return true, withHealthHint(mover.AwaitRate(ctx))
}
