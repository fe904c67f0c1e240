package replacecmd

import (
	"context"

	"kafkaops/internal/app"
	"kafkaops/internal/cli"
	"kafkaops/internal/op/replace"
)

func cancelCommand() cli.Command {
	o := newOptions()
	return command(cli.Command{
		Name:        "cancel",
		Summary:     "cancel a plan's running moves, and keep the finished moves",
		Description: `To undo the finished moves too, use rollback.`,
		Examples: []cli.Example{
			{Comment: "Cancel the moves that are still copying", Line: "kafka-replace-broker cancel replace-103"},
			{Comment: "Show what would be cancelled", Line: "kafka-replace-broker cancel replace-103 --dry-run"},
		},
		Operands: o.operand("DIR"),
	}, changeFlags, func(ctx context.Context, inv *app.Invocation) error {
		plan, err := readMoves(o.path)
		if err != nil {
			return err
		}
		o.Plan = &plan
		o.Dir = o.path
		return runChange(ctx, inv, "cancel", replace.Cancel, o.Options)
	})
}
