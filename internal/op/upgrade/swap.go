package upgrade

import (
	"context"
	"fmt"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/op"
	"kafkaops/internal/op/upgrade/archive"
	"kafkaops/internal/release"
	"kafkaops/internal/words"
)

// Target is the release to go to. A swap takes the release from Archive or installs it with Command. A plan needs neither.
type Target struct {
	Version release.Version
	Archive *archive.Archive
	Command string
}

// planSwap plans to restart each node on the target release, with the protocol as it was.
func (u *upgrader) planSwap(ctx context.Context) (*stagePlan, error) {
	s, err := u.checkSwap(ctx)
	if err != nil {
		return nil, err
	}
	target := u.options.Target
	p := newStagePlan(Swap, s)
	p.Version = target.Version
	p.Command = target.Command
	p.FullOutage = u.options.FullOutage
	p.doneMessage = "every node runs " + target.Version.String()
	p.restarts = s.nodesToSwap(target.Version)
	if len(p.restarts) == 0 {
		return nothingToDo(p.doneMessage), nil
	}
	p.Settings, err = u.requirePins(ctx, s, target.Version)
	if err != nil {
		return nil, err
	}
	if p.FullOutage {
		p.addAction("STOP %s AT ONCE: no client is served until they are back", words.Count(len(p.restarts), "node"))
	}
	if target.Archive == nil {
		return p, u.planSwapByCommand(ctx, p)
	}
	return p, u.planSwapByArchive(ctx, p, target.Archive)
}

func (u *upgrader) planSwapByCommand(ctx context.Context, p *stagePlan) error {
	p.addAction("run on each node's host while it is down: %s", p.Command)
	u.warnOnce(op.Warnf("with --swap-command, the nodes' properties files cannot be checked against %s before the first stop", p.Version))
	return await.EachNamed(p.restarts, hostsAtOnce, func(node *Node) error {
		return u.Hosts.Check(ctx, node.Site.Target, node.Site.Fill(p.Command))
	})
}

func (u *upgrader) planSwapByArchive(ctx context.Context, p *stagePlan, a *archive.Archive) error {
	if !p.FullOutage {
		if err := refuseSharedLinks(p.survey); err != nil {
			return err
		}
	}
	if err := u.planLinks(ctx, p, a); err != nil {
		return err
	}
	p.addAction("unpack %s on every host, and switch each node's link while it is down", a.Folder)
	p.prepare = func(ctx context.Context) error { return u.unpackOnNodes(ctx, p) }
	return nil
}

// planLinks finds where each node's link points now, and where it will point.
func (sv Surveyor) planLinks(ctx context.Context, p *stagePlan, a *archive.Archive) error {
	p.archive = a
	p.Links = map[cluster.NodeID]linkChange{}
	for _, node := range p.restarts {
		change, err := planLinkChange(ctx, sv.hostOf(node.Node), node.Link, a)
		if err != nil {
			return fmt.Errorf("%s: %w", node, err)
		}
		p.Links[node.ID] = change
	}
	return nil
}

// checkSwap refuses a swap that could not go ahead, and warns of the other findings. It does not check the pins.
func (u *upgrader) checkSwap(ctx context.Context) (*Survey, error) {
	s, err := u.surveyForStage(ctx, NeedHosts)
	if err != nil {
		return nil, err
	}
	findings, err := u.preflight(ctx, s, u.options.Target, u.options.ClientsUpgraded)
	if err != nil {
		return nil, err
	}
	if err := findings.Err(); err != nil {
		return nil, err
	}
	if s.cutsOffOldClients(u.options.Target.Version) {
		if err := u.requireClientsUpgraded("the swap", harmOfKafka4); err != nil {
			return nil, err
		}
	}
	for _, finding := range findings {
		u.warnOnce(finding.warning())
	}
	return s, nil
}

func (u *upgrader) warnOnce(warning op.Warning) {
	if !u.warned[warning.Message] {
		u.warned[warning.Message] = true
		u.session.Events.Emit(warning)
	}
}
