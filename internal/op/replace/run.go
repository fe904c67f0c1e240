// Package replace takes brokers out of a cluster in two phases. Phase one demotes them, so that they lead
// nothing. Phase two moves their replicas, with package move. The brokers can then be retired.
// A rebalance, a new replica count and the emptying of a log directory are plans with only phase two.
//
// [Run] carries out a plan. [Cancel], [Rollback] and [SetThrottle] act on a plan that has begun. A [Replacer] has the
// phases themselves. Each phase compares the plan with the cluster, so a second run continues the first.
package replace

import (
	"context"
	"fmt"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/host"
	"kafkaops/internal/op"
	"kafkaops/internal/op/move"
	"kafkaops/internal/op/roll"
	"kafkaops/internal/reassign"
	"kafkaops/internal/words"
)

// Operation names the journal of a replacement.
const Operation op.Name = "replace"

// Phase limits a run to one phase. The zero value is both phases.
type Phase string

// The phases.
const (
	PhaseDemote Phase = "demote"
	PhaseMove   Phase = "move"
)

// Options are the options of Run, Cancel, Rollback and SetThrottle.
type Options struct {
	// Plan is the plan to work on. Only Run accepts nil, and then makes a plan for Request.
	Plan    *reassign.Plan
	Request Request
	// Dir is the plan's folder. If it is empty, Run chooses a folder beside the journal.
	Dir string

	move.Limits
	// RateGiven says that the operator chose Rate. Otherwise a rate that is saved with the plan takes its place.
	RateGiven bool
	Allow     reassign.Allow
	Phase     Phase
	// Retire stops and unregisters the old brokers once they are empty. Hosts says how to stop them.
	Retire bool
	Hosts  host.Inventory

	// Show prints the plan before the question is asked.
	Show func(Overview)
	// ContinueFlags are added to the command that continues a run which has failed.
	ContinueFlags []string
}

// Result says what a run did.
type Result struct {
	Changed bool `json:"changed"`
	DryRun  bool `json:"dry_run"`
	// Dir is the plan's folder. It is empty if the run ended before its journal began.
	Dir      string `json:"dir,omitempty"`
	Moved    int    `json:"moved"`
	InFlight int    `json:"in_flight"`
	// Summary is the closing sentence of a run that succeeded.
	Summary fault.Hint `json:"-"`
}

// Run carries out a plan: it demotes the old brokers, moves their replicas and, if asked to, retires them.
func Run(ctx context.Context, session *op.Session, options Options) (Result, error) {
	return perform(ctx, session, options, (*operation).apply)
}

func (o *operation) apply(ctx context.Context) (Result, error) {
	o.declareMoves()
	plan, began, err := o.findPlan()
	if err != nil {
		return Result{}, err
	}
	origin := o.Request.Origin()
	if plan != nil {
		origin = plan.Origin()
	}
	if err := o.checkPhase(origin); err != nil {
		return Result{}, err
	}
	if err := o.checkLockBriefly(ctx); err != nil {
		return Result{}, err
	}
	if err := o.checkNoOtherPlan(origin, began); err != nil {
		return Result{}, err
	}

	checker, err := newChecker(ctx, o.session.Client, origin.From, o.Allow)
	if err != nil {
		return Result{}, err
	}
	s := checker.Snapshot
	isNew := plan == nil
	var balance *reassign.Balance
	if isNew {
		plan, balance, err = makePlan(checker, o.Request, o.session.Events)
		if err != nil {
			return Result{}, err
		}
	}
	// An unfinished journal may hold throttles, which only a run that goes on removes.
	if isNew && hasNothingToDo(*plan) && o.session.Unfinished == nil {
		overview := newOverview(checker, *plan, plan.Move, "", o.Rate)
		overview.Balance = balance
		o.Show(overview)
		return Result{Summary: NothingToDo(o.Request.Purpose, balance)}, nil
	}
	o.usePlan(*plan, began)
	if err := o.decideWhenToLock(ctx, s); err != nil {
		return Result{}, err
	}
	overview, err := o.checkPlan(ctx, checker)
	if err != nil && o.Plan == nil && o.unfinished.Dir == o.began.Dir {
		// The same command would find the same plan again.
		return Result{}, fault.Of(err).ThenHint("to give up the unfinished plan, so that this command makes a new one: %s", command("cancel", o.began.Dir))
	}
	if err != nil {
		return Result{}, err
	}
	overview.Balance = balance

	question := "Go ahead?"
	stopper := roll.NewStopper(roll.EnvOf(o.session, o.Hosts), o.StallLimit)
	if o.Retire {
		question = fmt.Sprintf("Go ahead, and then stop and unregister %s?", nameBrokers(origin.From))
		overview.Retire, err = o.planRetirements(ctx, s, stopper)
		if err != nil {
			return Result{}, err
		}
	}
	o.Show(overview)
	if err := o.approve(ctx, s, question, o.savePlan); err != nil {
		return Result{}, err
	}

	summary, err := o.runPhases(ctx, confirmedStopper{Stopper: stopper, shown: overview.Retire})
	return o.end(ctx, "apply", summary, err)
}

func (o Options) checkPhase(origin reassign.Origin) error {
	switch {
	case o.Phase != PhaseDemote:
		return nil
	case o.Retire:
		return fault.New(fault.Usage, "--retire comes after the move, which --phase demote leaves out").
			WithHint("leave out --retire or --phase demote")
	case !origin.Demotes():
		return fault.New(fault.Usage, "--phase demote needs a whole plan that names the brokers to take out").
			WithHint("give the plan's folder, or leave out --phase to apply one file as it is")
	}
	return nil
}

// checkPlan checks the phases that this run will carry out, and returns what they would do.
func (o *operation) checkPlan(ctx context.Context, checker reassign.Checker) (Overview, error) {
	plan := o.replacer.Plan
	checked := plan
	final := plan.FinalFile()
	if o.Phase == PhaseDemote {
		checked.Move = &reassign.File{}
		final = plan.Demote
	}
	if err := checker.Forward(checked).Err(); err != nil {
		return Overview{}, err
	}
	if err := o.checkACLsToMove(ctx, checker.Snapshot, checked.Move); err != nil {
		return Overview{}, err
	}
	return newOverview(checker, plan, final, o.began.Dir, o.Rate), nil
}

// runPhases returns the run's closing sentence.
func (o *operation) runPhases(ctx context.Context, stopper Stopper) (fault.Hint, error) {
	r := o.replacer
	if o.Phase != PhaseMove {
		undemotable, err := r.Demote(ctx)
		if err != nil {
			return fault.Hint{}, err
		}
		if o.Phase == PhaseDemote || r.Plan.FinalFile() == r.Plan.Demote {
			return o.summarizeDemotion(ctx, undemotable)
		}
	}
	s, err := r.Move(ctx)
	if err != nil {
		return fault.Hint{}, err
	}
	r.warnOfStrayCounts(s)
	if !o.Retire {
		return o.summarize(ctx, s)
	}
	if err := r.Retire(ctx, s, stopper); err != nil {
		return fault.Hint{}, err
	}
	return fault.Hintf("Moved %s, and retired %s.", words.Count(r.Mover.Moved(), "partition"), nameBrokers(r.oldBrokers())), nil
}

// summarizeDemotion fails a run that only demotes, if an old broker has to go on leading.
func (o *operation) summarizeDemotion(ctx context.Context, undemotable []cluster.PartitionID) (fault.Hint, error) {
	old := o.replacer.oldBrokers()
	if len(undemotable) == 0 {
		return fault.Hintf("Demoted %s. To undo it: %s", nameBrokers(old), command("rollback", o.began.Dir)), nil
	}
	hint := reassign.HealthHint()
	if s, err := o.replacer.Mover.Observe(ctx); err == nil {
		hint = reassign.StartReplicasHint(s, undemotable)
	}
	count := words.Count(len(undemotable), "partition")
	return fault.Hint{}, fault.New(fault.Failed, "%s cannot be demoted for %s: no other replica is in sync", nameBrokers(old), count).
		WithDetails(move.NamePartitions(undemotable)).
		WithHint("move those partitions, wait for a follower to catch up, or %s", hint)
}
