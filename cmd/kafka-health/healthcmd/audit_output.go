package healthcmd

import (
	"fmt"
	"slices"

	"kafkaops/internal/audit"
	"kafkaops/internal/cli/render"
	"kafkaops/internal/cluster"
	"kafkaops/internal/words"
)

// These limits keep the lists short, unless -v is given.
const (
	findingsPerCheck = 3
	topicsPerFinding = 5
)

func (r auditResult) printText(streams textStreams) {
	out := streams.main
	for _, gap := range r.Gaps {
		out.Linef("  %s", gap.Reason)
		if gap.Needs != "" {
			printHint(out, "grant this login "+gap.Needs)
		}
	}
	seen := map[audit.Check]int{}
	for _, f := range r.Findings {
		seen[f.Check]++
		switch {
		case r.verbose || seen[f.Check] <= findingsPerCheck:
			r.printFinding(out, f)
		case seen[f.Check] == findingsPerCheck+1:
			out.Linef("  and %s of %s; -v shows them", words.Count(r.count(f.Check)-findingsPerCheck, "more finding"), f.Check)
		}
	}
	for _, note := range r.Notes {
		out.Linef("  note: %s", note)
	}
	if len(r.ignored) > 0 {
		out.Linef("  note: ignored: %s", words.And(checkNames(r.ignored)))
	}
}

func (r auditResult) printFinding(out *render.Output, f audit.Finding) {
	label := out.Paint(statusColors[severityStatus[f.Severity]], fmt.Sprintf("%s (%s):", f.Check, f.Severity))
	out.Printf("  %s %s\n", label, render.Safe(f.Reason))

	topicLimit := topicsPerFinding
	if r.verbose {
		topicLimit = 0
	}
	printField := func(name, value string) {
		if value != "" {
			out.Linef("    %s: %s", name, value)
		}
	}
	printField("topics", words.Some(f.Topics, topicLimit))
	printField("advice", f.Advice)
	// A long command is printed in full, because a part of it would not fix the finding.
	printField("fix", f.Fix.Line(r.connection))
	printField("if it is gone for good", f.FixIfGone.Line(r.connection))
}

func (r auditResult) count(check audit.Check) int {
	return r.Count(func(f audit.Finding) bool { return f.Check == check })
}

type auditDocument struct {
	heading
	ClusterID string             `json:"cluster_id"`
	Findings  []auditFindingJSON `json:"findings"`
	Gaps      []gapJSON          `json:"gaps"`
	Notes     []string           `json:"notes"`
	Ignored   []audit.Check      `json:"ignored"`
}

type auditFindingJSON struct {
	Check      audit.Check     `json:"check"`
	Severity   audit.Severity  `json:"severity"`
	Reason     string          `json:"reason"`
	Topics     []string        `json:"topics"`
	Partitions []string        `json:"partitions"`
	Nodes      cluster.NodeIDs `json:"nodes"`
	Advice     string          `json:"advice"`
	Fix        string          `json:"fix"`
	FixIfGone  string          `json:"fix_if_gone,omitempty"`
}

type gapJSON struct {
	Reason string `json:"reason"`
	Needs  string `json:"needs,omitempty"`
}

func (r auditResult) document(head heading) document {
	d := auditDocument{head, r.snapshot.ClusterID, []auditFindingJSON{}, []gapJSON{}, render.List(r.Notes), render.List(r.ignored)}
	for _, f := range r.Findings {
		d.Findings = append(d.Findings, auditFindingJSON{
			Check:      f.Check,
			Severity:   f.Severity,
			Reason:     f.Reason,
			Topics:     render.List(f.Topics),
			Partitions: cluster.PartitionNames(f.Partitions),
			Nodes:      render.List(f.Nodes),
			Advice:     f.Advice,
			Fix:        f.Fix.Line(r.connection),
			FixIfGone:  f.FixIfGone.Line(r.connection),
		})
	}
	for _, gap := range r.Gaps {
		d.Gaps = append(d.Gaps, gapJSON(gap))
	}
	return d
}

var auditMetric = newMetric("audit_findings", "Findings of one check of the audit.", "finding")

// gauges leaves out the zeros of an incomplete audit, where a zero would look as if the problem had been fixed.
func (r auditResult) gauges() []gauge {
	var gauges []gauge
	for _, check := range audit.Checks() {
		count := r.count(check)
		fullyChecked := len(r.Gaps) == 0 && !slices.Contains(r.ignored, check)
		if count > 0 || fullyChecked {
			gauges = append(gauges, auditMetric.of(float64(count), string(check)))
		}
	}
	return gauges
}

func (r auditResult) perfData() []perfDatum {
	return []perfDatum{perfCount("findings", len(r.Findings)), perfCount("critical", r.Count(audit.Finding.IsCritical))}
}
