package replacecmd

import (
	"context"

	"kafkaops/internal/app"
	"kafkaops/internal/cli"
	"kafkaops/internal/kafka"
	"kafkaops/internal/op/replace"
	"kafkaops/internal/reassign"
)

func checkCommand() cli.Command {
	o := newOptions()
	return command(cli.Command{
		Name:        "check",
		Summary:     "check a plan against the cluster, and change nothing",
		Description: `apply makes the same check before it starts.`,
		Examples: []cli.Example{
			{Comment: "Check a plan that you have edited", Line: "kafka-replace-broker check replace-103"},
			{Comment: "Check a file that was written for kafka-reassign-partitions", Line: "kafka-replace-broker check reassignment.json"},
		},
		Operands: o.operand("DIR|FILE"),
		Flags:    o.allowFlags(),
	}, app.ClusterFlagsOnly, func(ctx context.Context, inv *app.Invocation) error {
		plan, err := readPlan(ctx, inv, o.path)
		if err != nil {
			return err
		}
		overview, err := o.check(ctx, inv, plan)
		if err != nil {
			return err
		}
		answerWithOverview(inv, overview, o.path+" can be applied.")
		return nil
	})
}

func (o *options) check(ctx context.Context, inv *app.Invocation, plan reassign.Plan) (replace.Overview, error) {
	_, client, err := app.Connect(ctx, inv, kafka.DefaultTimeout)
	if err != nil {
		return replace.Overview{}, err
	}
	defer client.Close()
	return replace.CheckPlan(ctx, client, plan, o.Allow)
}
