package faultsim

import (
	"context"
	"fmt"
	"time"

	"kafkaops/internal/roll"
	"kafkaops/internal/sim"
)

// patience is the limit on each of the tool's waits. Some faults outlast it.
const patience = 15 * time.Second

// task is a job under way.
type task interface {
	// run is one process: it begins the job or continues it, as the command does.
	run(context.Context) error
	// undone says what the model shows to be missing from a job that is said to be finished.
	undone() error
}

func (w *world) task() task {
	switch {
	case w.job == upgrading:
		return &upgradeTask{world: w}
	case w.job.restarts():
		return rollTask{w}
	default:
		return &replaceTask{world: w}
	}
}

func (s scenario) rollChecks() roll.Checks {
	return roll.Checks{Count: s.checks, Interval: 500 * time.Millisecond, Limit: patience}
}

type rollTask struct{ *world }

func (t rollTask) run(ctx context.Context) error {
	r := &roll.Roller{Cluster: t, Hosts: t, Events: t, Guard: t, Policy: t.policy, Checks: t.rollChecks(), Parallel: t.parallel}
	r.Select.Exclude = t.excluded
	history := must(roll.Fold(t.Journal()))
	if r.Continue(history); len(history.Open()) > 0 {
		if err := r.Recover(ctx); err != nil {
			return err
		}
	}
	plan, err := r.Plan(ctx, true)
	if err == nil {
		_, err = r.Run(ctx, plan)
	}
	return err
}

func (t rollTask) undone() error {
	// A broker that holds nothing and is down at the start is not known to the cluster.
	if missed := t.nodes.Without(t.Sent(sim.Start)...).Without(t.victims...).Without(t.excluded...); len(missed) > 0 {
		return fmt.Errorf("%s was never restarted", missed)
	}
	if down := t.Down(); len(down) > 0 {
		return fmt.Errorf("%s is down", down)
	}
	return nil
}
