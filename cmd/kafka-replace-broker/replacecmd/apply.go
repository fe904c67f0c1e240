package replacecmd

import (
	"context"

	"kafkaops/internal/app"
	"kafkaops/internal/cli"
	"kafkaops/internal/op/replace"
)

func applyCommand() cli.Command {
	o := newOptions()
	return command(cli.Command{
		Name:    "apply",
		Summary: "carry out a plan",
		Description: `apply checks the plan, shows it and asks you. To continue after an interruption, run the same command
again. The flags for hosts matter only with --retire.`,
		Examples: []cli.Example{
			{Comment: "Carry out a plan", Line: "kafka-replace-broker apply replace-103"},
			{Comment: "Copy faster, and stop the old broker at the end", Line: "kafka-replace-broker apply replace-103 --throttle 200MB/s --retire"},
			{Comment: "Only hand over the leaders, and leave the copying for later", Line: "kafka-replace-broker apply replace-103 --phase demote"},
		},
		Operands: o.operand("DIR|FILE"),
		Flags:    o.applyFlags(),
	}, changeFlags|app.HostFlags, func(ctx context.Context, inv *app.Invocation) error {
		plan, err := readPlan(ctx, inv, o.path)
		if err != nil {
			return err
		}
		o.Plan = &plan
		if isFolder(o.path) {
			o.Dir = o.path
		}
		return runChange(ctx, inv, "apply", replace.Run, o.Options)
	})
}

func runCommand() cli.Command {
	o := newOptions()
	return command(cli.Command{
		Name:    "run",
		Summary: "take brokers out in one step: plan, ask and apply",
		Description: `To continue after an interruption, run the same command again. The flags for hosts matter only with
--retire.`,
		Examples: []cli.Example{
			{Comment: "Show what would move, and change nothing", Line: "kafka-replace-broker run --from 103 --to 104 --dry-run"},
			{Comment: "Move everything from broker 103 to broker 104", Line: "kafka-replace-broker run --from 103 --to 104 --throttle 100MB/s"},
			{Comment: "Spread the replicas of broker 103 over the other brokers, then stop it", Line: "kafka-replace-broker run --from 103 --retire"},
		},
		UnusedFlags: []string{flagAllowFactorChange},
		Flags:       append(o.requestFlags(false), o.applyFlags()...),
	}, changeFlags|app.HostFlags, func(ctx context.Context, inv *app.Invocation) error { return o.planAndApply(ctx, inv, "run") })
}

func demoteCommand() cli.Command {
	o := newOptions()
	o.Request.DemoteOnly = true
	o.Phase = replace.PhaseDemote
	return command(cli.Command{
		Name:    "demote",
		Summary: "hand a broker's leaders to other brokers, and copy no data",
		Description: `This is phase one alone. It is first aid for a slow broker, because clients follow the leaders. The
broker keeps its replicas.`,
		Examples: []cli.Example{
			{Comment: "Take the clients off broker 103", Line: "kafka-replace-broker demote 103"},
			{Comment: "Show what would change, and change nothing", Line: "kafka-replace-broker demote 103 --dry-run"},
		},
		Operands: cli.Operands{Name: "ID", Value: app.IDs(&o.Request.From), Repeated: true},
	}, changeFlags, func(ctx context.Context, inv *app.Invocation) error { return o.planAndApply(ctx, inv, "demote") })
}

func (o *options) planAndApply(ctx context.Context, inv *app.Invocation, subcommand string) error {
	if err := o.completeRequest(ctx, inv); err != nil {
		return err
	}
	if o.keepsIDs() {
		return app.NewEvents(inv).Finish(resultEvent{message: noMoveNeeded(inv)}, nil)
	}
	o.Dir = o.path
	return runChange(ctx, inv, subcommand, replace.Run, o.Options)
}
