package replacecmd

import (
	"context"
	"slices"

	"kafkaops/internal/app"
	"kafkaops/internal/cli"
	"kafkaops/internal/fault"
	"kafkaops/internal/op/replace"
)

// plannerCommand is a subcommand that makes a plan with only phase two, and carries it out.
// Its complete function checks the subcommand's own flags and operands, and puts them into the request.
func (o *options) plannerCommand(definition cli.Command, complete func() error) cli.Command {
	definition.Flags = slices.Concat(definition.Flags, []cli.Flag{
		o.dirFlag(false),
		{Name: "plan-only", Group: filesGroup, Value: cli.Bool(&o.planOnly), Usage: "write the plan for a later apply, and change nothing"},
		o.overwriteFlag(),
	}, o.moveFlags(), o.allowFlags())
	definition.UnusedFlags = append(definition.UnusedFlags, flagAllowFactorChange)

	return command(definition, changeFlags, func(ctx context.Context, inv *app.Invocation) error {
		if err := complete(); err != nil {
			return err
		}
		if o.overwrite && !o.planOnly {
			return fault.New(fault.Usage, "--overwrite needs --plan-only").WithHint("to plan and apply in one step, give another --dir, or none")
		}
		if o.planOnly && inv.DryRun {
			return fault.New(fault.Usage, "give --plan-only, which saves the plan, or --dry-run, which saves nothing")
		}
		if err := o.completeRequest(ctx, inv); err != nil {
			return err
		}
		if o.planOnly {
			return o.writePlan(ctx, inv)
		}
		o.Dir = o.path
		return runChange(ctx, inv, definition.Name, replace.Run, o.Options)
	})
}
