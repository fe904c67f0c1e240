package rollcmd

import (
	"fmt"
	"time"

	"kafkaops/internal/app"
	"kafkaops/internal/cli/render"
	"kafkaops/internal/cluster"
	"kafkaops/internal/op/roll"
	"kafkaops/internal/words"
)

type rollResult struct {
	Changed   bool            `json:"changed"`
	Restarted cluster.NodeIDs `json:"restarted"`
	Remaining cluster.NodeIDs `json:"remaining"`
	DryRun    bool            `json:"dry_run"`
	Seconds   float64         `json:"seconds"`
	// resumeLine is the command that rolls the remaining nodes.
	resumeLine string
	// unchecked says why a dry run could not make its checks.
	unchecked string
	emptyPlan bool
}

func newRollResult(inv *app.Invocation, result roll.Result, began time.Time) rollResult {
	return rollResult{
		Changed:    inv.Changes.Changed(),
		Restarted:  render.List(result.Restarted),
		Remaining:  render.List(result.Remaining),
		DryRun:     inv.DryRun,
		Seconds:    secondsSince(began),
		resumeLine: inv.ResumeLine("--resume"),
		unchecked:  result.Unchecked,
		emptyPlan:  result.EmptyPlan,
	}
}

func secondsSince(began time.Time) float64 {
	return time.Since(began).Round(time.Millisecond).Seconds()
}

func (rollResult) Name() string { return app.ResultEvent }

func (r rollResult) String() string {
	if r.unchecked != "" {
		return "Dry run: nothing was changed; " + r.unchecked + "."
	}
	if r.DryRun && r.emptyPlan {
		return "Dry run: nothing was changed, and no node needs a restart."
	}
	if r.DryRun {
		return app.DryRunPassed
	}
	if len(r.Restarted) == 0 {
		return "No node was left to restart."
	}
	took := time.Duration(r.Seconds * float64(time.Second)).Round(time.Second)
	text := fmt.Sprintf("Restarted %s in %s: %s", words.Count(len(r.Restarted), "node"), took, r.Restarted)
	if len(r.Remaining) > 0 {
		text += fmt.Sprintf("; go on to %s with: %s", r.Remaining, r.resumeLine)
	}
	return text
}

type electResult struct {
	Changed    bool `json:"changed"`
	DryRun     bool `json:"dry_run"`
	Partitions int  `json:"partitions"`
}

func (electResult) Name() string { return app.ResultEvent }

func (e electResult) String() string {
	switch {
	case e.Partitions == 0:
		return "No partition needs a preferred election."
	case e.DryRun:
		return "Dry run: " + words.Count(e.Partitions, "partition") + " would go back to the preferred leader."
	default:
		return "Gave " + words.Count(e.Partitions, "partition") + " back to the preferred leader."
	}
}

type startResult struct {
	Changed bool            `json:"changed"`
	DryRun  bool            `json:"dry_run"`
	Started cluster.NodeIDs `json:"started"`
	Seconds float64         `json:"seconds"`
	// nodes also holds the nodes that were running already.
	nodes cluster.NodeIDs
}

func newStartResult(inv *app.Invocation, result roll.StartResult, began time.Time) startResult {
	return startResult{
		Changed: inv.Changes.Changed(),
		DryRun:  inv.DryRun,
		Started: render.List(result.Started),
		Seconds: secondsSince(began),
		nodes:   result.Nodes,
	}
}

func (startResult) Name() string { return app.ResultEvent }

func (s startResult) String() string {
	switch {
	case s.DryRun:
		return app.DryRunPassed
	case len(s.Started) == 0:
		return fmt.Sprintf("No node needed starting. Up and in sync: %s", s.nodes)
	default:
		return fmt.Sprintf("Started %s. Up and in sync: %s", words.Count(len(s.Started), "node"), s.nodes)
	}
}

type discardResult struct {
	Changed bool `json:"changed"`
	DryRun  bool `json:"dry_run"`
	Found   bool `json:"discarded"`
}

func (discardResult) Name() string { return app.ResultEvent }

func (d discardResult) String() string {
	switch {
	case !d.Found:
		return "There is no unfinished roll to discard."
	case d.DryRun:
		return "Dry run: the unfinished roll could be discarded."
	default:
		return "Discarded the unfinished roll."
	}
}
