package replace

// A cluster has one journal for replacements. So a run first has to close the journal that another plan has left unfinished.

import (
	"context"
	"errors"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/op"
	"kafkaops/internal/op/move"
	"kafkaops/internal/op/move/planfolder"
	"kafkaops/internal/reassign"
	"kafkaops/internal/words"
)

// checkNoOtherPlan keeps a plan that is not urgent from replacing an unfinished plan. That plan may be emptying
// a broker, which a rebalance would fill again.
func (o *operation) checkNoOtherPlan(origin reassign.Origin, began Began) error {
	dir := o.unfinished.Dir
	if origin.TakesBrokersOut() || dir == "" || dir == absolute(began.Dir) || !planfolder.Folder(dir).HasPlan() {
		return nil
	}
	return fault.New(fault.Refused, "the plan in %s is unfinished", dir).
		WithHint("finish it with: %s; or give it up with: %s", command("apply", dir), command("cancel", dir))
}

// findOtherPlan returns the replacer of the unfinished journal's plan, if that is another plan than this run's.
// It refuses while the other plan has moves in flight.
func (o *operation) findOtherPlan(s *cluster.Snapshot) (*Replacer, error) {
	dir := o.unfinished.Dir
	if o.session.Unfinished == nil || dir == o.began.Dir {
		return nil, nil
	}
	plan, err := planfolder.Folder(dir).LoadMoves()
	if err != nil {
		// The folder is gone, so the throttles in the journal are all that is left of that plan.
		plan = reassign.NewPlan(o.replacer.Plan.Origin())
	}
	plan.CompleteForCancel(s)
	other := o.newReplacer(plan, planfolder.Folder(dir))
	if inFlight := other.Mover.InFlight(s); inFlight > 0 {
		return nil, fault.New(fault.Refused, "the plan in %s still has %s in flight", dir, words.Count(inFlight, "move")).
			WithHint("finish it with: %s; or stop it with: %s", command(subcommandToContinue(plan, s), dir), command("cancel", dir))
	}
	return other, nil
}

// closeOtherPlan removes another plan's throttles, and finishes its journal.
func (o *operation) closeOtherPlan(ctx context.Context, other *Replacer) error {
	events := o.session.Events
	if o.unfinished.Dir != "" {
		events.Emit(op.Warnf("the plan in %s was left unfinished, with nothing in flight; its throttles are removed", o.unfinished.Dir))
	}
	_, err := other.Mover.RemoveThrottles(ctx)
	if errors.Is(err, move.ErrRatesLeft) {
		// This is no reason to stop, since the broker that is down may be the one that the new plan replaces.
		events.Emit(op.Warnf("%v; if that broker comes back, reset %s, %s and %s there with kafka-configs",
			err, cluster.LeaderRateKey, cluster.FollowerRateKey, cluster.LogDirRateKey))
	} else if err != nil {
		return err
	}
	if err := o.session.Finish(); err != nil {
		return err
	}
	o.replacer.Mover.Throttles = move.NewThrottles()
	return nil
}
