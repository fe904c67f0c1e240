package replacecmd

import (
	"context"
	"strconv"

	"kafkaops/internal/app"
	"kafkaops/internal/cli"
	"kafkaops/internal/cli/render"
	"kafkaops/internal/kafka"
	"kafkaops/internal/op/replace"
	"kafkaops/internal/reassign"
	"kafkaops/internal/words"
)

func statusCommand() cli.Command {
	o := newOptions()
	return command(cli.Command{
		Name:        "status",
		Summary:     "show how much of a plan is done",
		Description: `The exit status is 0 if the plan is finished, and 5 if it is not.`,
		Examples: []cli.Example{
			{Comment: "Show which partitions are moving, and how much is left to copy", Line: "kafka-replace-broker status replace-103"},
			{Comment: "Print the same for a script", Line: "kafka-replace-broker status replace-103 -o json"},
		},
		UnusedFlags: []string{"no-lock"},
		Operands:    o.operand("DIR|FILE"),
	}, app.StateFlags, o.status)
}

type statusDocument struct {
	Schema int `json:"schema"`
	replace.Status
}

func (o *options) status(ctx context.Context, inv *app.Invocation) error {
	plan, err := readPlan(ctx, inv, o.path)
	if err != nil {
		return err
	}
	selected, client, err := app.Connect(ctx, inv, kafka.DefaultTimeout)
	if err != nil {
		return err
	}
	defer client.Close()
	status, err := replace.ReadStatus(ctx, client, selected.StateDir, plan, o.path)
	if err != nil {
		return err
	}
	if inv.Format == cli.JSON {
		inv.Out.JSON(statusDocument{Schema: render.Schema, Status: status})
	} else {
		printStatus(inv, status, o.path)
	}
	if !status.Finished {
		return cli.Exit(statusUnfinished)
	}
	return nil
}

func printStatus(inv *app.Invocation, status replace.Status, path string) {
	out := inv.Out
	counts := status.Counts
	verdict := "not finished"
	if status.Finished {
		verdict = "finished"
	}
	out.Linef("%s: %d done, %d moving, %d pending, %s to copy",
		verdict, counts[reassign.Done], counts[reassign.InFlight], counts[reassign.Pending]+counts[reassign.Contested], words.Size(status.BytesLeft))
	if status.Unplanned > 0 {
		out.Linef("  not in the plan: %s that arrived after the plan was made; apply adds new partitions to the plan", words.Count(status.Unplanned, "partition"))
	}
	if counts[reassign.InFlight]+counts[reassign.Contested] > 0 {
		printMovingPartitions(out, status.Partitions)
		return
	}
	if status.Throttled {
		out.Linef("  the plan's throttles are still set")
	}
	if !status.Finished {
		out.Linef("  nothing is in flight; go on with: %s", inv.CommandLine("apply", path))
	}
}

func printMovingPartitions(out *render.Output, partitions []replace.PartitionStatus) {
	table := out.Table("TOPIC", "PARTITION", "STATE", "REPLICAS", "ISR", "TARGET")
	for _, p := range partitions {
		if p.State != reassign.Pending {
			table.Row(p.Topic, strconv.Itoa(int(p.Partition)), string(p.State), p.Replicas.String(), p.ISR.String(), p.Target.String())
		}
	}
	table.Print()
	for _, p := range partitions {
		for _, move := range p.LogDirMoves {
			if p.State != reassign.Pending {
				out.Linef("%s-%d on broker %s: from %s to %s, %s copied", p.Topic, p.Partition, move.Broker, move.From, move.To, words.Size(move.CopiedBytes))
			}
		}
	}
}
