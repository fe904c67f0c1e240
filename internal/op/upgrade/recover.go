package upgrade

import (
	"context"
	"errors"
	"fmt"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/host/install"
	"kafkaops/internal/op"
	"kafkaops/internal/op/journal"
	"kafkaops/internal/op/roll"
)

// RecoveryPlan is what happens to the nodes that an earlier run left part-way through their restart.
type RecoveryPlan struct {
	Nodes cluster.NodeIDs
	// Commands run for each of those nodes that is down.
	Commands []string
}

// unfinishedStage is the last stage in a journal.
type unfinishedStage struct {
	spec    stageSpec
	history roll.History
}

// replay reads a journal. It returns nil if no node was left part-way.
func replay(entries []journal.Entry) (*unfinishedStage, error) {
	var spec stageSpec
	keepLatest := journal.On(spec.Name(), func(later stageSpec) { spec = later })
	if err := journal.Replay(entries, keepLatest); err != nil {
		return nil, err
	}
	history, err := roll.ReplayFromLast(entries, spec.Name())
	if err != nil || len(history.Open()) == 0 {
		return nil, err
	}
	return &unfinishedStage{spec: spec, history: history}, nil
}

// recoverUnfinished finishes the restart that an earlier run left part-way, and marks that run's journal as finished.
func (u *upgrader) recoverUnfinished(ctx context.Context) error {
	session := u.session
	if session.Unfinished == nil {
		return nil
	}
	path := session.Unfinished.Path
	if u.options.Discard {
		session.Events.Emit(op.Warnf("--discard forgets the unfinished run in %s; a node that it stopped is not started", path))
		return session.Finish()
	}
	unfinished, err := replay(session.Unfinished.Entries)
	if err != nil {
		return refuse("%s: %w", path, err).WithCommand("go on without the journal with", cluster.TypedUpgradeCommand("--discard"))
	}
	if unfinished == nil {
		return session.Finish()
	}

	plan, err := u.planRecovery(unfinished)
	if err != nil {
		return err
	}
	u.options.Display.ShowRecovery(plan)
	err = session.Confirm(ctx, fmt.Sprintf("An earlier run did not finish the restart of node %s. Start the node if it is down?", plan.Nodes))
	if errors.Is(err, op.ErrDryRun) {
		// The dry run goes on, to show the stage that was asked for.
		session.Events.Emit(op.Warnf("an earlier run did not finish the restart of node %s; without --dry-run, the node is started first if it is down", plan.Nodes))
		return nil
	}
	if err != nil {
		return err
	}
	if err := u.finishRestarts(ctx, unfinished); err != nil {
		return explainFailedRecovery(err)
	}
	return session.Finish()
}

func (u *upgrader) planRecovery(unfinished *unfinishedStage) (RecoveryPlan, error) {
	spec := unfinished.spec
	plan := RecoveryPlan{Nodes: unfinished.history.Open()}
	for _, member := range unfinished.history.Members {
		if !plan.Nodes.Has(member.ID) {
			continue
		}
		site, err := u.Inventory.Resolve(member.ID, member.Host, !member.Broker)
		if err != nil {
			return RecoveryPlan{}, err
		}
		prefix := fmt.Sprintf("%s on %s: ", member.ID, roll.Node{Site: site}.Where())
		if change, switches := spec.Links[member.ID]; switches {
			plan.Commands = append(plan.Commands, prefix+install.SetLinkCommand(change.Link, change.To))
		}
		if spec.Command != "" {
			plan.Commands = append(plan.Commands, prefix+site.Fill(spec.Command))
		}
		plan.Commands = append(plan.Commands, prefix+site.Service.Start)
	}
	return plan, nil
}

// finishRestarts brings back the nodes that were left part-way, and restarts no other node. It does not verify them: the
// survey of the next stage finds what is still to do, and finds a node that came back wrong.
func (u *upgrader) finishRestarts(ctx context.Context, unfinished *unfinishedStage) error {
	restarted, err := roll.FinishRestarts(ctx, u.rollEnv(), u.rollConfig(unfinished.spec), unfinished.history)
	u.result.Restarted = append(u.result.Restarted, restarted...)
	return err
}

func explainFailedRecovery(err error) error {
	failure := fault.Of(err).WithDetailf("if that node is gone for good, forget its restart with: %s", cluster.TypedUpgradeCommand("--discard"))
	if failure.Hint == "" {
		return failure.WithCommand("see what is wrong with", fault.Command{"kafka-health"})
	}
	return failure
}
