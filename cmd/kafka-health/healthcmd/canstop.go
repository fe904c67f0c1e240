package healthcmd

import (
	"context"
	"slices"

	"kafkaops/internal/app"
	"kafkaops/internal/cli"
	"kafkaops/internal/cli/render"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/gate"
	"kafkaops/internal/health"
	"kafkaops/internal/kafka"
	"kafkaops/internal/op/watch"
	"kafkaops/internal/words"
)

func canStopCommand() cli.Command {
	var ids cluster.NodeIDs
	flags := app.NewGate()
	timeout := kafka.DefaultTimeout
	return app.Command(cli.Command{
		Name:    "can-stop",
		Summary: "say whether these nodes may stop together now",
		Description: `kafka-roll makes the same check before each stop. The exit status is 0 only for yes. The answer holds
for a few seconds, so stop the nodes at once.`,
		Examples: []cli.Example{
			{Comment: "Stop broker 102 only if that is safe", Line: "kafka-health can-stop 102 && sudo systemctl stop kafka"},
			{Comment: "Ask whether two brokers may be down at the same time", Line: "kafka-health can-stop 101 104"},
		},
		Operands: cli.Operands{Name: "ID", Value: app.IDs(&ids), Repeated: true},
		Flags:    append(flags.PolicyFlags(), timeoutFlag(&timeout)),
	}, app.ClusterFlagsOnly, func(ctx context.Context, inv *app.Invocation) error {
		selected, client, err := app.Connect(ctx, inv, timeout)
		if err != nil {
			return err
		}
		defer client.Close()
		s, err := client.Observe(ctx, cluster.Query{Expect: selected.Expected(), ForStop: true})
		if err != nil {
			return err
		}
		// An unknown id is no mistake if the snapshot is incomplete, since the node may exist. The answer is then no in any case.
		if err := watch.CheckKnown(s, ids); err != nil && s.ControlLost == "" && len(s.Gaps) == 0 {
			return err
		}
		risks := gate.CanStop(s, flags.Policy(selected), ids...)
		target{selected, client, inv}.addStartHintsToRisks(s, risks)
		if gate.QuorumPauses(s) && slices.ContainsFunc(s.Voters(), ids.Has) {
			inv.Log.Warnf("the quorum has only %s, so metadata changes and failover pause while a voter is down", words.Count(len(s.Voters()), "voter"))
		}
		printCanStop(inv, s, ids, risks)
		return exitAfterPrinting(inv, canStopStatus(s, risks))
	})
}

// addStartHintsToRisks gives each risk about a stopped node the same message and hint as the status check gives that node.
func (t target) addStartHintsToRisks(s *cluster.Snapshot, risks gate.Risks) {
	plain := gateFindings(s)
	explained := t.addStartHints(s, plain)
	for i, risk := range risks {
		at := slices.IndexFunc(plain, func(f health.Finding) bool { return f.Message == risk.Reason })
		if at >= 0 {
			risks[i].Reason = explained[at].Message
			risks[i].Hint = explained[at].Hint
		}
	}
}

func canStopStatus(s *cluster.Snapshot, risks gate.Risks) cli.Status {
	switch {
	case len(risks) == 0:
		return cli.StatusOK
	case s.ControlLost != "":
		return cli.StatusCritical
	case len(s.Gaps) > 0:
		return cli.StatusUnknown
	default:
		return cli.StatusWarning
	}
}

type canStopDocument struct {
	Schema    int             `json:"schema"`
	ClusterID string          `json:"cluster_id"`
	Nodes     cluster.NodeIDs `json:"nodes"`
	CanStop   bool            `json:"can_stop"`
	Risks     []riskJSON      `json:"risks"`
}

type riskJSON struct {
	Rule       gate.Rule `json:"rule"`
	Reason     string    `json:"reason"`
	Hint       string    `json:"hint,omitempty"`
	Partitions []string  `json:"partitions"`
}

func printCanStop(inv *app.Invocation, s *cluster.Snapshot, ids cluster.NodeIDs, risks gate.Risks) {
	switch {
	case inv.Format == cli.JSON:
		document := canStopDocument{render.Schema, s.ClusterID, ids, len(risks) == 0, []riskJSON{}}
		for _, risk := range risks {
			document.Risks = append(document.Risks, riskJSON{risk.Rule, risk.Reason, risk.Hint, cluster.PartitionNames(risk.Partitions)})
		}
		inv.Out.JSON(document)
	case len(risks) == 0:
		inv.Out.Printf("%s %s may stop\n", inv.Out.Paint(render.Green, "yes:"), ids)
	default:
		refusal := risks.Explain(fault.Refused, "cannot stop "+ids.String())
		inv.Out.Printf("%s %s\n", inv.Out.Paint(render.Red, "no:"), render.Safe(refusal.Error()))
		for _, detail := range refusal.Details {
			inv.Out.Linef("  %s", detail)
		}
		if refusal.Hint != "" {
			inv.Out.Linef("hint: %s", refusal.Hint)
		}
	}
}
