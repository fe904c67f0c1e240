package replacecmd

import (
	"context"
	"slices"

	"kafkaops/internal/app"
	"kafkaops/internal/cli"
	"kafkaops/internal/cli/render"
	"kafkaops/internal/kafka"
	"kafkaops/internal/op/replace"
	"kafkaops/internal/reassign"
)

func planCommand() cli.Command {
	o := newOptions()
	return command(cli.Command{
		Name:        "plan",
		Summary:     "write a plan to take brokers out, and change nothing",
		Description: `The plan has a file for each of the two phases, and a file for the rollback. Carry it out with apply.`,
		Examples: []cli.Example{
			{Comment: "Plan to move everything from broker 103 to broker 104", Line: "kafka-replace-broker plan --from 103 --to 104 --dir replace-103"},
			{Comment: "Plan to spread the replicas of broker 103 over all other brokers", Line: "kafka-replace-broker plan --from 103 --dir drain-103"},
		},
		Flags: slices.Concat(o.requestFlags(true), []cli.Flag{o.rackFlag(), o.overwriteFlag()}),
	}, app.ClusterFlagsOnly, o.plan)
}

func (o *options) plan(ctx context.Context, inv *app.Invocation) error {
	if err := o.completeRequest(ctx, inv); err != nil {
		return err
	}
	if o.keepsIDs() {
		printEmptyPlan(inv)
		return nil
	}
	return o.writePlan(ctx, inv)
}

func (o *options) writePlan(ctx context.Context, inv *app.Invocation) error {
	selected, client, err := app.Connect(ctx, inv, kafka.DefaultTimeout)
	if err != nil {
		return err
	}
	defer client.Close()
	to := replace.Destination{Dir: o.path, StateDir: selected.StateDir, Overwrite: o.overwrite}
	overview, err := replace.WritePlan(ctx, client, warningsOnly{inv}, o.Request, to, o.Rate)
	if err != nil {
		return err
	}
	if overview.Dir == "" {
		answerWithOverview(inv, overview, replace.NothingToDo(o.Request.Purpose, overview.Balance).Complete(inv.WriteCommand))
		return nil
	}
	apply := append([]string{"apply", overview.Dir}, inv.Typed("throttle", "max-moves", "stall-timeout", "disable-rack-aware")...)
	answerWithOverview(inv, overview, "Wrote "+overview.Dir+"; carry it out with: "+inv.CommandLine(apply...))
	return nil
}

// keepsIDs reports whether the new machines take over the old brokers' ids, which needs no plan.
func (o *options) keepsIDs() bool { return reassign.SameBrokers(o.Request.From, o.Request.To) }

func noMoveNeeded(inv *app.Invocation) string {
	return "No move is needed: a broker that starts with the same id and an empty disk copies its replicas by itself. " +
		"See it catch up with: " + inv.OtherCommandLine("kafka-health", "wait")
}

type emptyPlanDocument struct {
	Schema     int `json:"schema"`
	Partitions int `json:"partitions"`
}

func printEmptyPlan(inv *app.Invocation) {
	if inv.Format == cli.JSON {
		inv.Log.Printf("%s", noMoveNeeded(inv))
		inv.Out.JSON(emptyPlanDocument{Schema: render.Schema})
		return
	}
	inv.Out.Linef("%s", noMoveNeeded(inv))
}
