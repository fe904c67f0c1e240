package upgrade

import (
	"context"
	"fmt"
	"slices"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/host/install"
	"kafkaops/internal/op/upgrade/archive"
)

// linkChange takes an install link from one release's folder to another release's folder.
type linkChange struct {
	Link string `json:"link"`
	From string `json:"from"`
	To   string `json:"to"`
}

func planLinkChange(ctx context.Context, machine install.Host, link string, a *archive.Archive) (linkChange, error) {
	to, _, err := machine.UnpackDestination(ctx, link, a.Folder, a.SHA512)
	if err != nil {
		return linkChange{}, err
	}
	from, err := machine.LinkTarget(ctx, link)
	if err == nil && from == to {
		// An earlier run switched the link, and the node did not come back on the new release.
		from, err = machine.PreviousTarget(ctx, link)
	}
	return linkChange{Link: link, From: from, To: to}, err
}

func (n *Node) sharesLinkWith(other *Node) bool {
	return n.Link == other.Link && n.Site.Target.SharesMachine(other.Site.Target)
}

func onePerLink(nodes []*Node) []*Node {
	var distinct []*Node
	for _, node := range nodes {
		if !slices.ContainsFunc(distinct, node.sharesLinkWith) {
			distinct = append(distinct, node)
		}
	}
	return distinct
}

// refuseSharedLinks protects a running JVM, which opens each jar through the link when it first needs that jar.
func refuseSharedLinks(s *Survey) error {
	hint := fault.Hintf("give each service a link of its own, or stop every node at once with: %s", cluster.TypedUpgradeCommand("--full-outage"))
	for i, node := range s.Nodes {
		if at := slices.IndexFunc(s.Nodes[:i], node.sharesLinkWith); at >= 0 {
			return refuse("%s and %s share the link %s, which cannot be switched while either runs", s.Nodes[at], node, node.Link).
				WithHint("%s", hint)
		}
	}
	// One host or one link can have several names. Then only the host's processes show that the link is shared.
	for _, node := range s.Nodes {
		if node.linkIsShared {
			return refuse("%s shares the link %s with another node, so it cannot be switched while either runs", node, node.Link).
				WithHint("%s", hint)
		}
	}
	return nil
}

// switchLink gives a node that is down its new release. The plan may be old, or may come from a journal. So the link
// must still be as the plan found it, and no process may run from the link.
func switchLink(ctx context.Context, machine install.Host, change linkChange) error {
	now, err := machine.LinkTarget(ctx, change.Link)
	if err != nil || now == change.To {
		return err
	}
	if now != change.From {
		return fault.New(fault.Failed, "%s points to %q now, and the plan found %q, so it is left alone", change.Link, now, change.From)
	}
	users, err := usersOfLink(ctx, machine, change.Link)
	if err != nil {
		return err
	}
	if len(users) > 0 {
		return fault.New(fault.Failed, "process %s (%s) runs from %s, so the link is left alone", users[0].PID, users[0].Properties, change.Link)
	}
	return machine.SetLink(ctx, change.Link, change.To)
}

func usersOfLink(ctx context.Context, machine install.Host, link string) ([]*install.Process, error) {
	processes, err := machine.ProcessesAsRoot(ctx)
	if err != nil {
		return nil, err
	}
	return machine.ProcessesRunningFrom(ctx, link, processes)
}

func isSwitched(ctx context.Context, machine install.Host, change linkChange) (bool, error) {
	now, err := machine.LinkTarget(ctx, change.Link)
	if err != nil {
		return false, err
	}
	return now == change.To && change.From != change.To, nil
}

// restoreLink takes back switchLink. It reports whether there was anything to take back.
func restoreLink(ctx context.Context, machine install.Host, change linkChange) (bool, error) {
	switched, err := isSwitched(ctx, machine, change)
	if err != nil || !switched || change.From == "" {
		return false, err
	}
	return true, machine.SetLink(ctx, change.Link, change.From)
}

// restoreLinks follows a roll that failed. It puts back the link of each unfinished node that does not run the new
// release. It returns a line for each link that the roll had switched.
func (u *upgrader) restoreLinks(ctx context.Context, p *stagePlan, unfinished cluster.NodeIDs) []string {
	var report []string
	for _, node := range p.restarts {
		change, planned := p.Links[node.ID]
		if !planned || !unfinished.Has(node.ID) {
			continue
		}
		line, err := u.restoreUnusedLink(ctx, p, node, change)
		if err != nil {
			line = fmt.Sprintf("%s may still point to %s: %v", change.Link, change.To, err)
		}
		if line != "" {
			report = append(report, fmt.Sprintf("%s: %s", node, line))
		}
	}
	return report
}

func (u *upgrader) restoreUnusedLink(ctx context.Context, p *stagePlan, node *Node, change linkChange) (string, error) {
	machine := u.hostOf(node.Node)
	switched, err := isSwitched(ctx, machine, change)
	if err != nil || !switched {
		return "", err
	}
	inUse, err := u.mayRunNewRelease(ctx, p, node, change.Link)
	if err != nil {
		return "", err
	}
	if inUse {
		return fmt.Sprintf("%s still points to %s, since Kafka may be running from there", change.Link, change.To), nil
	}
	restored, err := restoreLink(ctx, machine, change)
	if err != nil || !restored {
		return "", err
	}
	return fmt.Sprintf("%s points to %s again", change.Link, change.From), nil
}

// mayRunNewRelease reports whether the node, or any process that was started from its link, may be running the new release.
func (u *upgrader) mayRunNewRelease(ctx context.Context, p *stagePlan, node *Node, link string) (bool, error) {
	machine := u.hostOf(node.Node)
	processes, err := usersOfLink(ctx, machine, link)
	if err != nil {
		return false, err
	}
	listing, err := machine.ListAsRoot(ctx, node.identity())
	if err != nil {
		return false, err
	}
	for _, own := range listing.OwnedBy(install.ThisNode) {
		processes = append(processes, own.Process)
	}
	// When a wave of several nodes fails, one of those nodes may have been started and have no process yet.
	if len(processes) == 0 && (u.options.Parallel > 1 || p.FullOutage) {
		return true, nil
	}
	for _, process := range processes {
		running, err := machine.RunningVersion(ctx, process)
		if err != nil {
			return false, err
		}
		if running.IsZero() || running == p.Version {
			return true, nil
		}
	}
	return false, nil
}
