package roll

import (
	"context"
	"fmt"
	"slices"
	"time"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/op"
	"kafkaops/internal/op/journal"
)

// readHistory replays the journal of the unfinished roll. Without such a journal, the history is empty.
func readHistory(session *op.Session) (History, error) {
	if session.Unfinished == nil {
		return History{}, nil
	}
	history, err := Replay(session.Unfinished.Entries)
	if err != nil {
		return History{}, fault.New(fault.Refused, "%s: %w", session.Unfinished.Path, err)
	}
	return history, nil
}

func describeJournal(unfinished *journal.Contents, h History) []string {
	began := fmt.Sprintf("it began at %s; its journal is %s", unfinished.Began.Format(time.RFC3339), unfinished.Path)
	notBegun := h.Remaining().Without(h.Open()...)
	return append([]string{began}, describeProgress(h.Finished(), h.Open(), notBegun)...)
}

func (r *run) refuseUnfinished() error {
	return fault.New(fault.Refused, "an earlier roll of this cluster is unfinished").
		WithDetails(describeJournal(r.session.Unfinished, r.history)...).
		WithHint("go on with: %s; or forget it with: %s", resumeCommand, discardCommand)
}

// restoreOptions completes the options that were typed beside --resume with the flags that the roll began with.
// It also returns the typed hooks, if they replace the hooks of the roll.
func restoreOptions(ctx context.Context, typed Options, began []op.Flag, h History) (restored Options, newHooks []op.Flag, err error) {
	for _, name := range []string{"broker-ids", "role", "skip"} {
		values := valuesOf(typed.Flags, name)
		if len(values) > 0 && !slices.Equal(values, valuesOf(began, name)) {
			return Options{}, nil, fault.New(fault.Usage, "--resume goes on with the nodes that the roll began with, so --%s cannot change", name).
				WithHint("leave a node out with --exclude, or begin a new roll after --discard")
		}
	}
	// The hooks of a later run take the place of the hooks that the roll began with.
	saved := filter(began, func(flag op.Flag) bool { return len(valuesOf(h.Hooks, flag.Name)) == 0 })
	saved = slices.Concat(h.Hooks, saved)
	restored, err = typed.RestoreFlags(ctx, saved)
	if err != nil {
		return Options{}, nil, err
	}
	newHooks = typed.Hooks.replacing(saved, h.Failed)
	return restored, newHooks, restored.Hooks.checkAllGivenAgain(newHooks, h.Failed)
}

func valuesOf(flags []op.Flag, name string) []string {
	var values []string
	for _, flag := range flags {
		if flag.Name == name {
			values = append(values, flag.Value)
		}
	}
	return values
}

// resume has an order of its own. It starts what the last run left down before it asks for the lock, which a cluster with
// a node down may be unable to serve. And it takes the lock before it plans, because planning finishes the recovered nodes.
func (r *run) resume(ctx context.Context, newHooks []op.Flag) error {
	if r.session.Unfinished == nil {
		return r.refuseNothingToResume(ctx)
	}
	recovery, confirmed, err := r.recoverOpenNodes(ctx, newHooks)
	if err != nil {
		return err
	}
	plan, err := recovery.Plan(ctx, r.session.MayChange())
	if err != nil {
		return err
	}
	r.showPlan(plan)
	if !confirmed {
		if err := r.session.Confirm(ctx, r.question(plan)); err != nil {
			return err
		}
	}
	return r.restartRounds(ctx, plan)
}

// recoverOpenNodes brings back the nodes that the last run left part-way, and then takes the lock.
// It reports whether it has asked the operator.
func (r *run) recoverOpenNodes(ctx context.Context, newHooks []op.Flag) (recovery *Recovery, confirmed bool, err error) {
	r.View.ShowResuming(describeJournal(r.session.Unfinished, r.history))
	r.result.Remaining = r.history.Remaining()

	open := r.history.Open().Without(r.Select.Exclude...)
	confirmed = len(open) > 0 || len(newHooks) > 0
	if confirmed {
		if err := r.confirmRecovery(ctx, open); err != nil {
			return nil, false, err
		}
	}
	if err := r.replaceHooks(newHooks); err != nil {
		return nil, false, err
	}
	recovery, err = r.roller.Recover(ctx, r.history)
	if err != nil {
		return nil, false, err
	}
	if hooks := r.suspectHooks(); len(hooks) > 0 {
		const format = "node %s did not come back after %s, so that hook is not run on another node unless you give it again"
		return nil, false, fault.New(fault.Refused, format, r.failedNodes(), describeHooks(hooks))
	}

	if err := r.session.CheckUnlocked(ctx); err != nil {
		return nil, false, err
	}
	if r.session.MayChange() {
		err = r.session.Lock(ctx)
	}
	return recovery, confirmed, err
}

// confirmRecovery shows all that the resumed roll will run, and asks. A dry run ends here.
func (r *run) confirmRecovery(ctx context.Context, open cluster.NodeIDs) error {
	plan, err := r.planFromJournal()
	if err != nil {
		return err
	}
	r.View.ShowResumePlan(plan, open)
	if r.session.DryRun() {
		r.result.Unchecked = "the rest of the roll was not checked: a real run first starts the nodes that the earlier run left down"
		r.session.Events.Emit(op.Warnf("%s", r.result.Unchecked))
	}
	question := "Go on with the roll?"
	if len(open) > 0 {
		question = fmt.Sprintf("Start %s if it is down, and go on with the roll?", open)
	}
	return r.session.Confirm(ctx, question)
}

// planFromJournal returns a plan that is only for showing. It asks nothing of the cluster, so the order and the waves may yet change.
func (r *run) planFromJournal() (*Plan, error) {
	h := r.history
	plan := &Plan{Snapshot: h.snapshot(), Nodes: map[cluster.NodeID]Node{}, Actions: r.roller.parts.actions()}
	openFirst := slices.Concat(h.Open(), h.Remaining().Without(h.Open()...))
	nodes, err := resolveAll(r.Inventory, plan.Snapshot, openFirst.Without(r.Select.Exclude...))
	for _, node := range nodes {
		plan.Nodes[node.ID] = node
		plan.Waves = append(plan.Waves, cluster.NodeIDs{node.ID})
	}
	return plan, err
}

// refuseNothingToResume points an operator on another admin host to the commands that need no journal.
func (r *run) refuseNothingToResume(ctx context.Context) error {
	refused := fault.New(fault.Refused, "there is no unfinished roll of this cluster in %s", r.session.Folder).
		WithDetails("a journal stays on the host, and in the --state-dir, where its roll began")
	finish := fault.Hintf("run the command that the roll printed when it began, or choose a time before it began, as in: %s",
		fault.Command{"kafka-roll", "--restarted-before", "1h", "--dry-run"})
	s, err := r.session.Client.Observe(ctx, cluster.Query{Expect: r.roller.parts.configuredNodes()})
	if err == nil && len(droppedNodes(s)) > 0 {
		return refused.WithHint("%s; then, to finish the roll from this host, %s", startAllHint(r.Inventory, s, droppedNodes(s)), finish)
	}
	return refused.WithHint("no node needs --start; to finish a roll from this host, %s", finish)
}
