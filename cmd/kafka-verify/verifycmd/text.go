package verifycmd

import (
	"fmt"
	"strconv"
	"strings"

	"kafkaops/internal/cli/render"
	"kafkaops/internal/verify"
	"kafkaops/internal/verify/ledger"
	"kafkaops/internal/words"
)

// shownStalls keeps the text on a screen. JSON and the report have the rest.
const shownStalls = 10

// printDetails prints the measurements and the findings that come before the verdict.
func printDetails(out *render.Output, r *verify.Result, wrapped *wrappedCommand) {
	out.Linef("load: %.1fs at %.0f records a second; second read: %.1fs", r.Seconds, r.Rate(), r.SecondReadSeconds)
	printLatency(out, "ack", r.Ack)
	printLatency(out, "end-to-end", r.EndToEnd)
	for _, outage := range r.Outages {
		out.Linef("broker %s did not answer for %.1fs, from %.1fs on", outage.Broker, outage.To-outage.From, outage.From)
	}
	for _, stall := range r.Stalls[:min(len(r.Stalls), shownStalls)] {
		out.Linef("stall: %s", stall)
	}
	if more := r.StallCount - shownStalls; more > 0 {
		out.Linef("%d more %s, none of them longer; -o json lists every stall", more, words.Plural(more, "stall"))
	}
	if wrapped != nil && wrapped.failed() {
		out.Linef("the command failed with status %d: %s", wrapped.status, wrapped)
	}

	for _, class := range ledger.Classes {
		finding := r.Report.Finding(class)
		if finding.Count == 0 {
			continue
		}
		if class == ledger.Indeterminate {
			out.Linef("%s: %d. %s", class, finding.Count, r.Report.DescribeResolved())
		} else {
			out.Linef("%s: %d", class, finding.Count)
		}
		for _, example := range finding.Examples {
			out.Linef("  %s", describeExample(example))
		}
	}
}

func printLatency(out *render.Output, name string, l verify.Latency) {
	if l.Max > 0 {
		out.Linef("%s latency: p50 %.1fms, p99 %.1fms, max %.1fms", name, l.P50, l.P99, l.Max)
	}
}

func describeExample(e ledger.Example) string {
	var parts []string
	if e.Values != nil {
		parts = append(parts, fmt.Sprintf("values %d to %d", e.Values.First, e.Values.Last))
	}
	if len(e.Offsets) > 0 {
		parts = append(parts, words.Plural(len(e.Offsets), "offset")+" "+joinNumbers(e.Offsets))
	}
	if len(e.Epochs) > 0 {
		parts = append(parts, words.Plural(len(e.Epochs), "leader epoch")+" "+joinNumbers(e.Epochs))
	}
	if e.Note != "" {
		parts = append(parts, e.Note)
	}
	return fmt.Sprintf("%s-%d: %s", e.Topic, e.Partition, strings.Join(parts, ", "))
}

func joinNumbers[N int32 | int64](numbers []N) string {
	texts := make([]string, len(numbers))
	for i, n := range numbers {
		texts[i] = strconv.FormatInt(int64(n), 10)
	}
	return words.And(texts)
}
