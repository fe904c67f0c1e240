package replacecmd

import (
	"context"

	"kafkaops/internal/app"
	"kafkaops/internal/cli"
	"kafkaops/internal/op/replace"
)

func rollbackCommand() cli.Command {
	o := newOptions()
	return command(cli.Command{
		Name:        "rollback",
		Summary:     "put every partition of a plan back where it was",
		Description: `A replica that has already moved is copied back, under a throttle.`,
		Examples: []cli.Example{
			{Comment: "Undo a plan", Line: "kafka-replace-broker rollback replace-103"},
			{Comment: "Show what would move back, and change nothing", Line: "kafka-replace-broker rollback replace-103 --dry-run"},
		},
		Operands: o.operand("DIR"),
		Flags:    o.moveFlags(),
	}, changeFlags, func(ctx context.Context, inv *app.Invocation) error {
		plan, err := readMovesAndRollback(o.path)
		if err != nil {
			return err
		}
		o.Plan = &plan
		o.Dir = o.path
		return runChange(ctx, inv, "rollback", replace.Rollback, o.Options)
	})
}
