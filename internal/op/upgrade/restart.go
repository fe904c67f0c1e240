package upgrade

import (
	"context"
	"slices"
	"sync/atomic"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/host/install"
	"kafkaops/internal/op"
	"kafkaops/internal/op/roll"
)

// stageRoll is the roll of one stage.
type stageRoll struct {
	roller *roll.Roller
	// plan is nil for a stage that restarts nothing.
	plan  *roll.Plan
	guard *stageGuard
}

// stageGuard tells a change by this stage's roll from the changes of earlier stages.
type stageGuard struct {
	op.Guard
	sentStop atomic.Bool
}

// MarkChanged is called by the roll as it sends a stop.
func (g *stageGuard) MarkChanged() {
	g.sentStop.Store(true)
	g.Guard.MarkChanged()
}

func (u *upgrader) rollEnv() roll.Env { return roll.EnvOf(u.session, u.Inventory) }

// rollConfig describes a roll that changes each node's binaries while the node is down, if the spec asks for that.
func (u *upgrader) rollConfig(spec stageSpec) roll.Config {
	config := roll.Config{
		Policy:           u.options.Policy,
		Checks:           u.options.Checks,
		Parallel:         u.options.Parallel,
		ControllersFirst: spec.Mode == cluster.KRaft,
		FullOutage:       spec.FullOutage,
		// The stages have their own, stricter, checks of the protocol.
		AcceptProtocolBump: true,
	}
	if spec.Command != "" || spec.Links != nil {
		config.Change.WhileDown = func(ctx context.Context, node roll.Node) error { return u.changeBinaries(ctx, spec, node) }
		config.Change.WhileDownName = "the switch of its release"
	}
	if spec.Links != nil {
		config.Change.Undo = func(ctx context.Context, node roll.Node) error {
			_, err := restoreLink(ctx, u.hostOf(node), spec.Links[node.ID])
			return err
		}
	}
	return config
}

func (u *upgrader) changeBinaries(ctx context.Context, spec stageSpec, node roll.Node) error {
	if err := u.checkSameHost(ctx, spec, node); err != nil {
		return err
	}
	if spec.Command != "" {
		return roll.NewHookRunner(u.rollEnv(), u.options.Checks).RunOnNode(ctx, node, "--swap-command", spec.Command)
	}
	return switchLink(ctx, u.hostOf(node), spec.Links[node.ID])
}

// planRoll makes the checks of the stage's roll.
func (u *upgrader) planRoll(ctx context.Context, p *stagePlan) (*stageRoll, error) {
	r := &stageRoll{guard: &stageGuard{Guard: u.session}}
	if len(p.restarts) == 0 {
		return r, nil
	}
	config := u.rollConfig(p.stageSpec)
	config.Select.Only = idsOf(p.restarts)
	if p.Settings != nil {
		config.Change.BeforeStop = func(ctx context.Context, node roll.Node) error { return u.prepareFile(ctx, p, node.ID) }
	}
	config.Change.Verify = func(ctx context.Context, node roll.Node) error { return u.verifyRestarted(ctx, p.stageSpec, node) }
	env := u.rollEnv()
	env.Guard = r.guard
	r.roller = roll.New(env, config)

	// A run that may change the cluster waits for an unhealthy cluster to recover. Any other run refuses at once.
	var err error
	r.plan, err = r.roller.Plan(ctx, u.session.MayChange())
	return r, err
}

func (u *upgrader) runRoll(ctx context.Context, p *stagePlan, r *stageRoll) error {
	result, err := r.roller.Restart(ctx, r.plan)
	u.result.Restarted = append(u.result.Restarted, result.Restarted...)
	// After Ctrl-C the links stay, because the node that was down is just starting from its link.
	if err != nil && r.guard.sentStop.Load() && ctx.Err() == nil {
		details := u.restoreLinks(ctx, p, result.Remaining)
		return fault.Of(err).WithDetails(details...)
	}
	return err
}

// prepareFile sees to it that a node's file has the stage's settings, just before the node's stop.
func (u *upgrader) prepareFile(ctx context.Context, p *stagePlan, id cluster.NodeID) error {
	at := slices.IndexFunc(p.restarts, func(n *Node) bool { return n.ID == id })
	if at < 0 {
		return nil
	}
	if p.editBeforeStop {
		return u.editFile(ctx, p.survey, p.restarts[at], p.Settings[id])
	}
	return u.requireInFile(ctx, p.restarts[at], p.Settings[id])
}

// identifyingFiles returns the properties files that identify their nodes without the help of a command line.
func identifyingFiles(nodes []*Node) map[cluster.NodeID]string {
	files := map[cluster.NodeID]string{}
	for _, node := range nodes {
		hasOverrides := node.Process != nil && len(node.Process.Overrides) > 0
		if node.fileOwnership.Owner == install.ThisNode && !hasOverrides {
			files[node.ID] = node.Properties
		}
	}
	return files
}

// checkSameHost refuses a host on which the node's file now belongs to another node. A run that continues from the
// journal may have other flags, and so reach another host.
func (u *upgrader) checkSameHost(ctx context.Context, spec stageSpec, node roll.Node) error {
	file, recorded := spec.Files[node.ID]
	if !recorded {
		return nil
	}
	identity := install.IdentityOf(spec.ClusterID, node.Node)
	ownership, err := u.hostOf(node).Identify(ctx, identity, &install.Process{Properties: file})
	if ownership.Owner == install.OtherNode {
		return fault.New(fault.Failed, "%w: %s on %s %s", ErrWrongHost, file, node.Where(), ownership.Reason)
	}
	return err
}

// verifyRestarted asks a restarted node what it runs, and compares that with the spec.
func (u *upgrader) verifyRestarted(ctx context.Context, spec stageSpec, restarted roll.Node) error {
	const hint = "make its service use the file and the link that the plan shows, and override no setting on its command line"
	node := &Node{Node: restarted, clusterID: spec.ClusterID}
	if err := u.askNode(ctx, spec.Mode, node); err != nil {
		return err
	}
	if mismatch, found := u.editor.FindMismatch(spec.Settings[node.ID], node.reported); found {
		source := "from its file"
		if mismatch.Reported.Source == cluster.FromDefault {
			source = "unpinned"
		}
		const format = "it came back with %s=%s (%s), where %s was set"
		return fault.New(fault.Failed, format, mismatch.Key, mismatch.Reported.Value, source, mismatch.Wanted).WithHint(hint)
	}
	if spec.Version.IsZero() {
		return nil
	}
	if err := u.inspectHost(ctx, node); err != nil {
		return err
	}
	switch {
	case node.runs(spec.Version):
		return nil
	case !node.Running.IsZero():
		return fault.New(fault.Failed, "it came back on %s, not %s", node.Running, spec.Version).WithHint(hint)
	case node.Series == spec.Version.Series() && node.Installed.IsZero():
		// The host shows no version at all, and the broker itself reports the right series.
		return nil
	default:
		return fault.New(fault.Failed, "it came back without showing that it runs %s", spec.Version).WithHint(hint)
	}
}
