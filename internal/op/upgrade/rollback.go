package upgrade

import (
	"context"
	"fmt"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/host/install"
	"kafkaops/internal/op"
	"kafkaops/internal/release"
)

// planRollback plans to restart each node on the release that its host had before the swap. The pins stay.
func (u *upgrader) planRollback(ctx context.Context) (*stagePlan, error) {
	s, err := u.surveyForStage(ctx, NeedHosts)
	if err != nil {
		return nil, err
	}
	p := newStagePlan(Rollback, s)
	if err := u.planLinksBack(ctx, p); err != nil {
		return nil, err
	}
	p.doneMessage = "every node runs " + p.Version.String()
	if len(p.restarts) == 0 {
		return nothingToDo(p.doneMessage), nil
	}
	if err := await.EachNamed(p.restarts, hostsAtOnce, func(node *Node) error { return u.checkLinkOwner(ctx, s, node) }); err != nil {
		return nil, err
	}
	if err := u.checkPathBack(s, p.Version); err != nil {
		return nil, err
	}
	// The old binary does not start if its file names a protocol that the old binary does not know.
	p.Settings, err = u.requirePins(ctx, s, p.Version)
	if err != nil {
		return nil, err
	}
	if err := refuseSharedLinks(s); err != nil {
		return nil, fault.Of(err).WithHint("run swap with --full-outage and the archive of %s", p.Version)
	}
	p.addAction("switch each node's link back to %s while it is down", p.Version)
	return p, nil
}

// planLinksBack finds the earlier release, and the nodes that are not on that release.
func (u *upgrader) planLinksBack(ctx context.Context, p *stagePlan) error {
	p.Links = map[cluster.NodeID]linkChange{}
	var withoutRecord []*Node
	for _, node := range p.survey.Nodes {
		earlier, err := u.findEarlierRelease(ctx, node)
		if err != nil {
			return fmt.Errorf("%s: %w", node, err)
		}
		if earlier == nil {
			withoutRecord = append(withoutRecord, node)
			continue
		}
		if !p.Version.IsZero() && earlier.version != p.Version {
			return refuse("the hosts had different releases before the swap: %s and %s", p.Version, earlier.version).
				WithHint("run swap with the archive of the release that you want")
		}
		p.Version = earlier.version
		if earlier.change.From != earlier.change.To || !node.runs(earlier.version) {
			p.restarts = append(p.restarts, node)
			p.Links[node.ID] = earlier.change
		}
	}
	// A swap that halted early may not have reached every host. A node that it did not reach needs no record.
	for _, node := range withoutRecord {
		if p.Version.IsZero() || node.needsSwap(p.Version) {
			return refuse("%s: its host has no record of an earlier release", node).
				WithHint("after --swap-command, go back by running swap again, with a --swap-command and --to for the earlier release")
		}
	}
	return nil
}

// earlierRelease is the release that a host had before its latest swap, and the change that leads back to that release.
type earlierRelease struct {
	version release.Version
	change  linkChange
}

// findEarlierRelease returns nil if the host has no record of an earlier release.
func (u *upgrader) findEarlierRelease(ctx context.Context, node *Node) (*earlierRelease, error) {
	if node.Link == "" {
		return nil, nil
	}
	machine := u.hostOf(node.Node)
	previous, err := machine.PreviousTarget(ctx, node.Link)
	if err != nil || previous == "" {
		return nil, err
	}
	node.linkTarget, err = machine.LinkTarget(ctx, node.Link)
	if err != nil {
		return nil, err
	}
	version, err := machine.InstalledVersion(ctx, install.JarFolders(previous))
	if err != nil {
		return nil, err
	}
	if version.IsZero() {
		return nil, refuse("%s, its earlier release, is gone", previous).WithHint("run swap with the archive of that release")
	}
	return &earlierRelease{version: version, change: linkChange{Link: node.Link, From: node.linkTarget, To: previous}}, nil
}

// checkPathBack refuses a release that cannot run with the cluster's protocol or finalised features.
func (u *upgrader) checkPathBack(s *Survey, earlier release.Version) error {
	for _, finding := range release.CheckPath(s.clusterState(), earlier) {
		if finding.Blocks {
			return refuse("cannot roll back to %s: %s", earlier, finding.Message).WithHint("%s", finding.Hint)
		}
		if finding.Check == release.PathCheck {
			u.session.Events.Emit(op.Warnf("%s", finding.Message))
		}
	}
	return nil
}
