package upgradecmd

import (
	"cmp"

	"kafkaops/internal/app"
	"kafkaops/internal/app/change"
	"kafkaops/internal/cli/render"
	"kafkaops/internal/cluster"
	"kafkaops/internal/op/upgrade"
	"kafkaops/internal/op/watch"
)

// display implements upgrade.Display.
type display struct {
	events *app.Events
	title  string
	checks watch.Checks
}

type recoveryEvent struct {
	Nodes    cluster.NodeIDs `json:"nodes"`
	Commands []string        `json:"commands"`
}

func (recoveryEvent) Name() string     { return "recovery-plan" }
func (r recoveryEvent) String() string { return "recovering " + r.Nodes.String() }

func (d display) ShowRecovery(plan upgrade.RecoveryPlan) {
	out := d.events.ShowPlan(recoveryEvent{Nodes: plan.Nodes, Commands: render.List(plan.Commands)})
	if out == nil {
		return
	}
	out.Linef("If node %s is down, the commands below that have not run yet are run first:", plan.Nodes)
	for _, command := range plan.Commands {
		out.Linef("  %s", command)
	}
}

type proposalEvent struct {
	Stage   upgrade.Stage      `json:"stage"`
	OneWay  bool               `json:"one_way"`
	Actions []string           `json:"actions"`
	Nodes   []upgrade.HostPlan `json:"nodes"`
}

func (proposalEvent) Name() string     { return "proposal" }
func (p proposalEvent) String() string { return string(p.Stage) }

func (d display) ShowProposal(p upgrade.Proposal) {
	event := proposalEvent{Stage: p.Stage, OneWay: p.Stage.OneWay(), Actions: render.List(p.Actions), Nodes: p.Hosts}
	out := d.events.ShowPlan(event)
	if out != nil {
		out.Linef("Stage %s (%s) on %s:", p.Stage, reversibility(p.Stage), d.title)
		for _, action := range p.Actions {
			out.Linef("  %s", action)
		}
		printHosts(out, p.Hosts)
	}
	if p.Roll != nil {
		change.ShowRollPlan(d.events, d.title, p.Roll, d.checks)
	}
}

func reversibility(stage upgrade.Stage) string {
	if stage.OneWay() {
		return "ONE-WAY"
	}
	return "reversible"
}

// printHosts shows each node's present version and paths, and the commands that will run on its host.
func printHosts(out *render.Output, hosts []upgrade.HostPlan) {
	for _, h := range hosts {
		version := cmp.Or(textIfKnown(h.Running), textIfKnown(h.Version), "a release that is not known")
		out.Linef("Node %s on %s runs %s", h.Node, h.Host, version)
		if h.LinkTarget != "" {
			out.Linef("  link: %s -> %s", h.Link, h.LinkTarget)
		} else if h.Link != "" {
			out.Linef("  link: %s", h.Link)
		}
		if !h.Installed.IsZero() && h.Installed != h.Running {
			out.Linef("  installed: %s", h.Installed)
		}
		if h.Properties != "" {
			out.Linef("  file: %s", h.Properties)
		}
		for i, command := range h.Commands {
			out.Linef("  %d. %s", i+1, command)
		}
	}
}

// versionOrSeries is a release.Version or a release.Series.
type versionOrSeries interface {
	IsZero() bool
	String() string
}

func textIfKnown(v versionOrSeries) string {
	if v.IsZero() {
		return ""
	}
	return v.String()
}
