package upgradecmd

import (
	"context"

	"kafkaops/internal/app"
	"kafkaops/internal/app/change"
	"kafkaops/internal/cli"
	"kafkaops/internal/config"
	"kafkaops/internal/op"
)

// withSession opens the session of a subcommand that changes the cluster, and closes the session after do.
func (o *options) withSession(
	ctx context.Context, inv *app.Invocation, command cli.Command, operation op.Name,
	do func(config.Cluster, *op.Session, display) error,
) error {
	events := app.NewEvents(inv)
	selected, session, err := change.Open(ctx, inv, events, change.Options{Operation: operation, Subcommand: command.Name})
	if err != nil {
		return err
	}
	defer session.Close(ctx)
	inv.WriteCommand = commandWriter{inv: inv, selected: selected, subcommand: command}.write
	return do(selected, session, display{events: events, title: app.Title(selected, session.ClusterID), checks: o.gate.Checks})
}
