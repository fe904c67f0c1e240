// Package upgrade takes a cluster to another release in stages. Most stages are a roll.
//
// [Run] carries out a stage. Before each stage, a [Surveyor] asks the nodes what they run, and the stage does only what
// that [Survey] shows to be missing. So any admin host can repeat or continue an upgrade. The journal serves only to
// finish the restart of a node that an earlier run left down.
package upgrade

import (
	"context"
	"errors"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/gate"
	"kafkaops/internal/host"
	"kafkaops/internal/kafka"
	"kafkaops/internal/op"
	"kafkaops/internal/op/configure"
	"kafkaops/internal/op/watch"
)

// Operation names the upgrade's journal.
const Operation op.Name = "upgrade"

// Options says which stage to run, and how.
type Options struct {
	Stage Stage
	// Target is for Swap, Clients and AllStages.
	Target     Target
	Inventory  host.Inventory
	AdminHosts []string
	Display    Display

	Policy   gate.Policy
	Checks   watch.Checks
	Parallel int

	// Finalize makes AllStages go on through the stages that cannot be undone.
	Finalize      bool
	DynamicQuorum bool
	FullOutage    bool
	// NoEdit leaves the properties files to the tool that owns them.
	NoEdit bool
	// ClientsUpgraded is the operator's word that no client is too old.
	ClientsUpgraded bool
	// Discard forgets the restart that an earlier run left unfinished.
	Discard bool
}

// Display shows the operator what is about to be confirmed.
type Display interface {
	ShowRecovery(RecoveryPlan)
	ShowProposal(Proposal)
}

// Result says how far a run got. It is valid beside an error too.
type Result struct {
	Changed   bool
	Stages    []Outcome
	Restarted cluster.NodeIDs
	// Next is the command for the next stage, if the upgrade is still under way.
	Next fault.Command
}

// upgrader is the state of one Run.
type upgrader struct {
	Surveyor
	session *op.Session
	options Options
	editor  configure.Editor

	result Result
	// warned holds the warnings of the preflight that were shown, since AllStages runs the preflight twice.
	warned map[string]bool
}

// Run carries out the stage that the options name. Each stage that has work to do is shown and confirmed on its own, so
// that a one-way step is never a surprise. A dry run ends at the first such stage, because the later stages depend on it.
func Run(ctx context.Context, session *op.Session, options Options) (Result, error) {
	session.Client.Intend(options.intents()...)
	u := &upgrader{
		Surveyor: Surveyor{Cluster: session.Client, Hosts: session.Hosts, Inventory: options.Inventory},
		session:  session,
		options:  options,
		editor:   configure.Editor{Equal: sameSeries, Guard: session, Events: session.Events},
		warned:   map[string]bool{},
	}
	err := u.run(ctx)
	err = session.End(op.WithHealthHint(err))
	u.result.Changed = session.Changed()
	if err != nil && u.result.Changed {
		err = fault.Of(err).ThenHint("continue with: %s; see where the cluster stands with: %s", cluster.TypedUpgradeCommand(), upgradeCommand("status"))
	}
	return u.result, err
}

func (u *upgrader) run(ctx context.Context) error {
	// Recovery comes first, since a cluster with a node down may be unable to serve the lock.
	if err := u.recoverUnfinished(ctx); err != nil {
		return err
	}
	if err := u.session.CheckUnlocked(ctx); err != nil {
		return err
	}
	if err := u.runStage(ctx, u.options.Stage); err != nil {
		return err
	}
	if err := u.session.Finish(); err != nil {
		return err
	}
	if !u.session.DryRun() {
		u.result.Next = u.findNextCommand(ctx)
	}
	return nil
}

// runStage plans a stage, and carries the plan out.
func (u *upgrader) runStage(ctx context.Context, stage Stage) error {
	if stage == AllStages {
		return u.runAllStages(ctx)
	}
	plan, err := u.planStage(ctx, stage)
	if err != nil {
		return err
	}
	if plan.hasWork() {
		if err := u.approveAndApply(ctx, plan); err != nil {
			return err
		}
	}
	outcome := Outcome{Stage: stage, Skipped: !plan.hasWork(), Message: plan.doneMessage}
	u.result.Stages = append(u.result.Stages, outcome)
	u.session.Events.Emit(outcome)
	return nil
}

// planStage surveys the cluster, and makes every check of the stage. It changes nothing.
func (u *upgrader) planStage(ctx context.Context, stage Stage) (*stagePlan, error) {
	switch stage {
	case Pin:
		return u.planPin(ctx)
	case Swap:
		return u.planSwap(ctx)
	case BumpProtocol:
		return u.planBumpProtocol(ctx)
	case Clients:
		return u.planClients(ctx)
	case BumpFormat:
		return u.planBumpFormat(ctx)
	case Rollback:
		return u.planRollback(ctx)
	default:
		return nil, fault.New(fault.Usage, "%q is not a stage", stage)
	}
}

// runAllStages stops without an error at a stage that would hurt old clients.
func (u *upgrader) runAllStages(ctx context.Context) error {
	stages, err := u.chooseStages(ctx)
	if err != nil {
		return err
	}
	for _, stage := range stages {
		err := u.runStage(ctx, stage)
		if errors.Is(err, ErrNeedsClients) {
			u.session.Events.Emit(op.Warnf("stopping here: %v; %s", err, fault.Of(err).Advice()))
			return nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// chooseStages makes the checks of the later stages first, so that no broker is restarted for an upgrade that cannot happen.
func (u *upgrader) chooseStages(ctx context.Context) ([]Stage, error) {
	s, err := u.checkSwap(ctx)
	if err != nil {
		return nil, err
	}
	var stages []Stage
	if s.needsPin(u.options.Target.Version) {
		stages = append(stages, Pin)
	}
	stages = append(stages, Swap)
	if !u.options.Finalize {
		return stages, nil
	}
	if err := u.checkFinalizeAhead(ctx, s); err != nil {
		return nil, err
	}
	stages = append(stages, BumpProtocol)
	if u.options.Target.Archive != nil && len(u.options.AdminHosts) > 0 {
		stages = append(stages, Clients)
	}
	return append(stages, BumpFormat), nil
}

// findNextCommand returns nil if the cluster does not answer, since the run itself has succeeded.
func (u *upgrader) findNextCommand(ctx context.Context) fault.Command {
	s, err := u.Survey(ctx, ProtocolOnly)
	if err != nil || !s.Position().UnderWay() {
		return nil
	}
	return s.Position().NextCommand()
}

// intents lists the kinds of change that the run may make to the cluster.
func (o Options) intents() []kafka.Intent {
	switch {
	case o.Stage == Clients:
		return nil
	case o.Stage == BumpProtocol || o.Finalize:
		return []kafka.Intent{kafka.ToAlterCluster, kafka.ToAlterBrokerSettings}
	default:
		return []kafka.Intent{kafka.ToAlterCluster}
	}
}
