package healthcmd

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"kafkaops/internal/audit"
	"kafkaops/internal/cli/render"
	"kafkaops/internal/cluster"
	"kafkaops/internal/health"
)

// auditOfSingleCopies is about 3,000 topics with one replica each, on brokers that differ in 30 settings.
func auditOfSingleCopies(gaps ...cluster.Gap) auditResult {
	s := &cluster.Snapshot{Mode: cluster.ZooKeeper, Gaps: gaps}
	facts := cluster.Facts{Snapshot: s, Brokers: map[cluster.NodeID]cluster.Settings{}}
	for id := range cluster.NodeID(3) {
		s.Nodes, facts.Brokers[id] = append(s.Nodes, cluster.Node{ID: id, Broker: true, Listed: true, Answers: true}), cluster.Settings{}
		for i := range 30 {
			facts.Brokers[id][fmt.Sprint("key", i)] = cluster.Setting{Value: id.String(), Source: cluster.FromFile}
		}
	}
	for i := range 3000 {
		only := cluster.NodeIDs{cluster.NodeID(i % 3)}
		s.Partitions = append(s.Partitions, cluster.Partition{PartitionID: cluster.PartitionID{Topic: fmt.Sprintf("t%04d", i)}, Leader: only[0], Replicas: only, ISR: only, MinISR: 1})
	}
	return auditResult{Report: audit.Run(facts), snapshot: s, connection: audit.Connection{SuiteCommand: func(program string, args ...string) string {
		return program + " " + strings.Join(args, " ")
	}}}
}

func TestAuditShortensListsButNeverAFix(t *testing.T) {
	r := auditOfSingleCopies()
	text := func() string {
		var text strings.Builder
		out := render.NewOutput(&text, render.Style{})
		r.printText(textStreams{out, out})
		return text.String()
	}
	short := text()
	if strings.Count(short, "\n") > 24 {
		t.Errorf("got\n%s", short)
	}
	wantPhrases(t, short, "27 more findings of settings-differ", "t0004 and 2995 more", "    fix: "+r.Findings[0].Fix.Line(r.connection)+"\n", "t2998|t2999")
	r.verbose = true
	encoded, _ := json.Marshal(r.document(heading{}))
	for name, whole := range map[string]string{"-v": text(), "JSON": string(encoded)} {
		if !strings.Contains(whole, "t2999") || !strings.Contains(whole, "key9") || !strings.Contains(whole, "t2998|t2999") {
			t.Errorf("%s leaves something out", name)
		}
	}
}

func TestAnIncompleteAuditIsUnknownWhateverItFound(t *testing.T) {
	whole, partial := auditOfSingleCopies(), auditOfSingleCopies(cluster.Gap{Reason: "denied"})
	if status, _ := whole.verdict(); status != health.Critical || len(whole.gauges()) != len(audit.Checks()) {
		t.Errorf("a whole audit is %s with %d gauges", status, len(whole.gauges()))
	}
	if status, _ := partial.verdict(); status != health.Unknown || len(partial.gauges()) != 3 {
		t.Errorf("a partial audit is %s with %d gauges, want only those of its findings", status, len(partial.gauges()))
	}
}
