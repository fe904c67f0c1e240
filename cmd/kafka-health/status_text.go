package main

import (
	"fmt"
	"strconv"
	"strings"

	"kafkaops/internal/cli"
	"kafkaops/internal/cluster"
	"kafkaops/internal/health"
	"kafkaops/internal/render"
	"kafkaops/internal/words"
)

var statusColors = map[health.Status]render.Color{
	health.Healthy: render.Green, health.Warning: render.Yellow, health.Unknown: render.Yellow, health.Critical: render.Red,
}

// printStatus keeps stdout for the list of partitions alone when filters ask for a list.
func printStatus(inv *cli.Invocation, s *cluster.Snapshot, report health.Report, filtered bool) {
	out := inv.Out
	if filtered {
		out = inv.Err
	}
	out.Printf("%s %s\n", out.Paint(statusColors[report.Status], report.Status.String()+":"), render.Safe(summary(s, report, filtered)))
	for _, finding := range report.Findings {
		out.Linef("  %s", finding.Message)
		if finding.Hint != "" {
			out.Linef("    hint: %s", finding.Hint)
		}
	}
	for _, note := range report.Notes {
		out.Linef("  note: %s", note.Message)
	}
	if len(report.Partitions) == 0 {
		return
	}

	table := inv.Out.Table("TOPIC", "PARTITION", "LEADER", "REPLICAS", "ISR", "MIN-ISR", "PROBLEMS")
	for _, sick := range report.Partitions {
		leader, problems := "none", make([]string, len(sick.Problems))
		if sick.Leader != cluster.NoNode {
			leader = sick.Leader.String()
		}
		for i, problem := range sick.Problems {
			problems[i] = string(problem)
		}
		table.Row(sick.Topic, strconv.Itoa(int(sick.Index)), leader, sick.Replicas.String(), sick.ISR.String(), strconv.Itoa(sick.MinISR), strings.Join(problems, ","))
	}
	table.Print()
}

func summary(s *cluster.Snapshot, report health.Report, filtered bool) string {
	checked := words.Count(report.Checked, "partition")
	switch tally := report.Tally(); {
	case tally != "":
		return tally
	case report.Status != health.Healthy:
		return fmt.Sprintf("%s, though no partition shows it (%d checked)", words.Count(len(report.Findings), "problem"), report.Checked)
	case filtered:
		return "no partition matches the filters (" + checked + " checked)"
	}
	brokers := words.Count(len(s.NodeIDs(func(n cluster.Node) bool { return n.Broker })), "broker")
	if s.Mode == cluster.ZooKeeper {
		return fmt.Sprintf("%s up (controller %s), %s in sync", brokers, s.Controller, checked)
	}
	return fmt.Sprintf("%s and %s up (active %s), %s in sync", brokers, words.Count(len(s.Voters()), "controller"), s.Controller, checked)
}
