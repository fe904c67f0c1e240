package roll

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/host"
	"kafkaops/internal/kafka"
	"kafkaops/internal/op"
	"kafkaops/internal/words"
)

// Operation names a roll's journal.
const Operation op.Name = "roll"

// Options is what the operator asks of [Run], [Start], [Elect] or [Discard].
type Options struct {
	// Config.Change is not used, because Hooks takes its place.
	Config
	Hooks Hooks
	// Task is nil for a plain roll.
	Task      Task
	Inventory host.Inventory
	// Rounds is how many times Run rolls the nodes. Zero goes on until an interruption.
	Rounds int
	// Resume makes Run go on with the unfinished roll.
	Resume bool

	// Flags are the flags that these options come from, for the journal.
	Flags []op.Flag
	// RestoreFlags gives the flags that have no value yet the values of a journal, and returns the options that result.
	RestoreFlags func(context.Context, []op.Flag) (Options, error)
	View         View
}

func (o Options) newRoller(session *op.Session) *Roller {
	env := EnvOf(session, o.Inventory)
	config := o.Config
	config.Change = o.Hooks.Change(env, o.Checks)
	if o.Task != nil {
		config.Change = config.Change.around(o.Task.Change(session, o.Config))
	}
	config.MayExclude = true
	return New(env, config)
}

// View shows the operator what is not an event.
type View interface {
	ShowPlan(*Plan)
	// ShowResumePlan is also given the nodes that the last run left part-way.
	ShowResumePlan(plan *Plan, open cluster.NodeIDs)
	ShowStartPlan(StartPlan)
	ShowHandover(Handover)
	// ShowResuming is given lines that describe the unfinished roll.
	ShowResuming(lines []string)
}

// Handover says which nodes another admin host has to choose, to finish the roll if this host is lost.
type Handover struct {
	RestartedBefore time.Time
	// Nodes takes the place of RestartedBefore if the hosts do not show the age of every node's process.
	Nodes cluster.NodeIDs
	// SameCommand says that the command finds the remaining nodes by itself.
	SameCommand bool
}

// Result says how far a roll got. It is valid beside an error too.
type Result struct {
	Outcome
	// MoreRounds says that MaxNodes ended the run between two rounds.
	MoreRounds bool
	// Unchecked says why a dry run could not make its checks.
	Unchecked string
	// EmptyPlan says that a new roll found no node to restart.
	EmptyPlan bool
}

// run is one call of Run.
type run struct {
	Options
	session *op.Session
	roller  *Roller
	// history is that of the unfinished roll, if there is an unfinished roll.
	history History
	result  Result
	// askedForLock says that lockEarly has run.
	askedForLock bool
}

// Run restarts the selected nodes, or goes on with the unfinished roll.
func Run(ctx context.Context, session *op.Session, options Options) (Result, error) {
	session.Client.Intend(kafka.ToAlterCluster)
	history, err := readHistory(session)
	if err != nil {
		return Result{}, session.End(err)
	}
	var newHooks []op.Flag
	if options.Resume && session.Unfinished != nil {
		options, newHooks, err = restoreOptions(ctx, options, session.Unfinished.Flags, history)
		if err != nil {
			return Result{}, session.End(err)
		}
	}

	r := &run{Options: options, session: session, roller: options.newRoller(session), history: history}
	switch {
	case options.Task != nil:
		return r.runTask(ctx, newHooks)
	case options.Resume:
		err = r.resume(ctx, newHooks)
	default:
		err = r.begin(ctx)
	}
	return r.result, r.withNextStep(session.End(err))
}

// begin is a new roll.
func (r *run) begin(ctx context.Context) error {
	// The lock's holder is named first, because whatever else is wrong may be the holder's doing.
	if err := r.session.CheckUnlocked(ctx); err != nil {
		return err
	}
	if r.session.Unfinished != nil && !r.replacesJournal() {
		return r.refuseUnfinished()
	}
	plan, err := planner{parts: r.roller.parts, waitForHealthy: r.session.MayChange(), beforeWaiting: r.lockEarly}.plan(ctx)
	if err != nil {
		return r.preferLockRefusal(ctx, err)
	}
	plan.hasTask = r.Task != nil
	r.result.EmptyPlan = len(plan.Nodes) == 0
	if plan.hasTask && r.result.EmptyPlan {
		return r.session.Finish()
	}
	r.showPlan(plan)
	err = r.session.Approve(ctx, op.Proposal{
		Question: r.question(plan),
		Flags:    r.Flags,
		OwnLock:  r.askedForLock, // Under --no-lock, a second attempt would repeat the wait and the warning.
		Prepare: func(ctx context.Context) error {
			if err := r.checkNewOffsetsTopic(ctx, plan); err != nil {
				return err
			}
			return r.session.Finish() // The journal of an earlier Task makes way for this one's.
		},
	})
	if err != nil {
		return err
	}
	r.showHandover(plan)
	return r.restartRounds(ctx, plan)
}

// restartRounds carries out an approved plan, and then plans and carries out each further round.
func (r *run) restartRounds(ctx context.Context, plan *Plan) error {
	for {
		outcome, err := r.roller.Restart(ctx, plan)
		r.result.Restarted = append(r.result.Restarted, outcome.Restarted...)
		r.result.Remaining = outcome.Remaining
		if err != nil || len(outcome.Remaining) > 0 {
			return err
		}
		if r.Rounds != 0 && r.roller.round >= r.Rounds {
			return r.session.Finish()
		}
		if r.roller.nodesAllowed() <= 0 {
			r.result.MoreRounds = true
			return nil
		}
		plan, err = planner{parts: r.roller.parts, waitForHealthy: true}.plan(ctx)
		if err != nil {
			return err
		}
		r.showPlan(plan)
	}
}

// lockEarly takes the lock for a plan that has to wait for the cluster, which can take hours. No other operation
// can then begin meanwhile, and a cluster that cannot serve the lock is refused before the wait.
func (r *run) lockEarly(ctx context.Context) error {
	r.askedForLock = true
	return r.session.Lock(ctx)
}

// preferLockRefusal returns the refusal that names the lock's holder, or else err. A plan is usually made without
// the lock, so another operation may have begun meanwhile, and may have stopped the node that made the plan fail.
func (r *run) preferLockRefusal(ctx context.Context, err error) error {
	if !r.session.MayChange() || ctx.Err() != nil || fault.Of(err).Kind == fault.Usage {
		return err
	}
	return cmp.Or(r.session.CheckUnlocked(ctx), err)
}

// checkNewOffsetsTopic is for a cluster that had no offsets topic when the plan was made. The lock has created
// the topic since. If the gate would never allow a stop with that topic, the roll is refused before its first stop.
func (r *run) checkNewOffsetsTopic(ctx context.Context, plan *Plan) error {
	if _, existed := plan.Snapshot.Topics[cluster.OffsetsTopic]; existed {
		return nil
	}
	s, _, err := plan.monitor.watch.Observe(ctx)
	if s == nil {
		return err // If no broker answers, the gate waits for an answer.
	}
	return r.refuseBlockers(s, slices.Concat(plan.Waves...))
}

func (r *run) showPlan(plan *Plan) {
	if len(plan.Nodes) == 0 {
		return
	}
	r.View.ShowPlan(plan)
	if r.Task != nil {
		r.Task.ShowPlan(plan)
	}
}

func (r *run) question(plan *Plan) string {
	question := "Restart " + words.Count(len(plan.Nodes), "node")
	if r.Reboot != "" {
		question += ", rebooting each host"
	}
	if r.Rounds == 0 {
		question += ", again and again until interrupted"
	} else if r.Rounds > 1 {
		question += fmt.Sprintf(", %d times", r.Rounds)
	}
	return question + "?"
}

func (r *run) showHandover(plan *Plan) {
	if len(plan.Nodes) == 0 {
		return
	}
	if r.Task != nil {
		r.View.ShowHandover(Handover{SameCommand: true})
		return
	}
	for _, node := range plan.Nodes {
		if !node.ageIsKnown() {
			r.View.ShowHandover(Handover{Nodes: slices.Concat(plan.Waves...)})
			return
		}
	}
	began := r.Select.RestartedBefore
	if began.IsZero() {
		began = time.Now()
	}
	r.View.ShowHandover(Handover{RestartedBefore: began})
}

// withNextStep adds to an error how far the roll got, and how to go on.
func (r *run) withNextStep(err error) error {
	if err == nil {
		return nil
	}
	failure := fault.Of(err)
	if r.session.Changed() {
		failure = failure.WithDetails(describeProgress(r.result.Restarted, nil, r.result.Remaining)...)
	}
	// A flag that the hint of a refused resume names belongs on the next resume.
	resumeRefused := r.Resume && r.session.Unfinished != nil && failure.Kind == fault.Refused
	switch {
	case len(r.suspectHooks()) > 0:
		return failure.ThenHint("%s", r.Hooks.replaceHint())
	case r.session.Changed() || resumeRefused:
		return failure.ThenHint("continue with: %s", resumeCommand)
	default:
		return failure
	}
}

func describeProgress(finished, open, remaining cluster.NodeIDs) []string {
	var lines []string
	add := func(label string, ids cluster.NodeIDs) {
		if len(ids) > 0 {
			lines = append(lines, label+": "+ids.String())
		}
	}
	add("finished", finished)
	add("begun, and may be down", open)
	add("not finished", remaining)
	return lines
}
