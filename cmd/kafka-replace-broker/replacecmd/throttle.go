package replacecmd

import (
	"context"

	"kafkaops/internal/app"
	"kafkaops/internal/app/change"
	"kafkaops/internal/cli"
	"kafkaops/internal/fault"
	"kafkaops/internal/kafka"
	"kafkaops/internal/op"
	"kafkaops/internal/op/replace"
)

func throttleCommand() cli.Command {
	o := newOptions()
	var operands []string
	return command(cli.Command{
		Name:        "throttle",
		Summary:     "change how fast a plan copies, even while apply runs",
		Synopsis:    []string{"kafka-replace-broker throttle DIR RATE|off [FLAGS]"},
		Description: `RATE is the fastest rate at which each broker may copy.`,
		Examples: []cli.Example{
			{Comment: "Slow a move down, because clients suffer", Line: "kafka-replace-broker throttle replace-103 20MB/s"},
			{Comment: "Copy without a limit", Line: "kafka-replace-broker throttle replace-103 off"},
		},
		UnusedFlags: []string{"yes"},
		Operands:    cli.Operands{Name: "DIR RATE|off", Value: cli.Strings(&operands), Repeated: true},
	}, changeFlags, func(ctx context.Context, inv *app.Invocation) error {
		if len(operands) != 2 {
			return fault.New(fault.Usage, "give a plan's DIR and a RATE or off")
		}
		o.Dir = operands[0]
		if err := o.parseRate(operands[1]); err != nil {
			return fault.Of(err).WithKind(fault.Usage)
		}
		plan, err := readMovesAndRollback(o.Dir)
		if err != nil {
			return err
		}
		o.Plan = &plan

		events := app.NewEvents(inv)
		result, err := replace.SetThrottle(ctx, throttleEnv(inv, events), o.Options)
		return events.Finish(newResultEvent(inv, result), err)
	})
}

func throttleEnv(inv *app.Invocation, events op.Sink) replace.ThrottleEnv {
	return replace.ThrottleEnv{
		Open: func(ctx context.Context) (*op.Session, error) {
			_, session, err := change.Open(ctx, inv, events, change.Options{Operation: replace.Operation, Subcommand: "throttle"})
			return session, err
		},
		Connect: func(ctx context.Context) (op.Client, string, error) {
			selected, client, err := app.Connect(ctx, inv, kafka.DefaultTimeout)
			return client, selected.StateDir, err
		},
		Events: warningsOnly{inv},
		DryRun: inv.DryRun,
	}
}
