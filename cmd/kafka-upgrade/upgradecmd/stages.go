package upgradecmd

import (
	"context"
	"slices"

	"kafkaops/internal/app"
	"kafkaops/internal/cli"
	"kafkaops/internal/config"
	"kafkaops/internal/fault"
	"kafkaops/internal/op"
	"kafkaops/internal/op/upgrade"
)

func stageCommands() []cli.Command {
	return []cli.Command{
		stageCommand(cli.Command{
			Name:    string(upgrade.Pin),
			Summary: "write the current protocol and message format versions into each broker's server.properties",
			Description: `pin is the first stage on a cluster with ZooKeeper. Without it, a broker on the new release would raise
its protocol at once, and you could not go back.`,
			Examples: []cli.Example{
				{Comment: "Pin the versions before a swap", Line: "kafka-upgrade pin"},
				{Comment: "If Ansible owns the files: print the lines to set, and edit nothing", Line: "kafka-upgrade pin --no-edit"},
			},
		}),
		stageCommand(cli.Command{
			Name:        string(upgrade.Swap),
			Summary:     "restart each node on the new release",
			Description: `Give either --archive, or --swap-command with --to. rollback undoes a swap.`,
			Examples: []cli.Example{
				{Comment: "Install a tarball on every host, and restart the nodes one by one", Line: "kafka-upgrade swap --archive kafka_2.13-3.9.2.tgz"},
				{Comment: "Install the release with the package manager", Line: "kafka-upgrade swap --to 3.9.2 --swap-command 'apt-get -y install kafka=3.9.2'"},
			},
		}),
		stageCommand(cli.Command{
			Name:        string(upgrade.BumpProtocol),
			Summary:     "raise the protocol version, or the feature levels in KRaft mode; this cannot be undone",
			Description: `Run it after swap, once you trust the new release. After it, rollback is no longer possible.`,
			Examples: []cli.Example{
				{Comment: "Show what would be raised, and change nothing", Line: "kafka-upgrade bump-protocol --dry-run"},
				{Comment: "Raise the protocol version", Line: "kafka-upgrade bump-protocol"},
			},
		}),
		stageCommand(cli.Command{
			Name:    string(upgrade.Clients),
			Summary: "install the new release on the hosts from which you run Kafka's scripts",
			Description: `Run it after bump-protocol. It does not upgrade your applications. Here --install-link names the link on
the admin hosts.`,
			Examples: []cli.Example{
				{Comment: "Upgrade Kafka's scripts on two admin hosts", Line: "kafka-upgrade clients --archive kafka_2.13-3.9.2.tgz --admin-host admin1 admin2 --install-link /opt/kafka"},
			},
			UnusedFlags: append([]string{"server-properties", "stop-command", "start-command"}, restartFlagNames...),
		}),
		stageCommand(cli.Command{
			Name:        string(upgrade.BumpFormat),
			Summary:     "raise the message format version; this cannot be undone",
			Description: `This is the last stage. In KRaft mode, and from protocol 3.0 on, it has nothing to do.`,
			Examples: []cli.Example{
				{Comment: "Show what would be raised, and change nothing", Line: "kafka-upgrade bump-format --clients-upgraded --dry-run"},
				{Comment: "Raise the format once you have upgraded every client", Line: "kafka-upgrade bump-format --clients-upgraded"},
			},
		}),
		stageCommand(cli.Command{
			Name:        string(upgrade.AllStages),
			Summary:     "run pin and swap; with --finalize, run the later stages too",
			Description: `Give either --archive, or --swap-command with --to. Each stage shows its plan and asks you.`,
			Examples: []cli.Example{
				{Comment: "Run the stages that can be undone", Line: "kafka-upgrade run --archive kafka_2.13-3.9.2.tgz --sha512 kafka_2.13-3.9.2.tgz.sha512"},
				{Comment: "Run every stage; this cannot be undone", Line: "kafka-upgrade run --archive kafka_2.13-3.9.2.tgz --finalize"},
			},
		}),
		stageCommand(cli.Command{
			Name:        string(upgrade.Rollback),
			Summary:     "go back to the release that ran before the swap",
			Description: `A rollback is possible until you run bump-protocol.`,
			Examples: []cli.Example{
				{Comment: "Show what would be restarted, and change nothing", Line: "kafka-upgrade rollback --dry-run"},
				{Comment: "Restart each node on the old release", Line: "kafka-upgrade rollback"},
			},
		}),
	}
}

// stageCommand adds the flags and the action to a command that is named after its stage.
func stageCommand(command cli.Command) cli.Command {
	o := newOptions()
	command.Flags = slices.Concat(o.stageFlags(upgrade.Stage(command.Name)), o.commonFlags(), []cli.Flag{o.discardFlag()})
	return app.Command(command, app.ChangeFlags|app.StateFlags|app.HostFlags, func(ctx context.Context, inv *app.Invocation) error {
		return o.runStage(ctx, inv, command)
	})
}

func (o *options) runStage(ctx context.Context, inv *app.Invocation, command cli.Command) error {
	stage := upgrade.Stage(command.Name)
	if stage == upgrade.Swap || stage == upgrade.AllStages {
		if err := o.checkSwapFlags(); err != nil {
			return err
		}
	}
	target, removeDownload, err := o.openTarget(ctx, inv)
	if err != nil {
		return err
	}
	defer removeDownload()

	return o.withSession(ctx, inv, command, upgrade.Operation, func(selected config.Cluster, session *op.Session, display display) error {
		result, err := upgrade.Run(ctx, session, upgrade.Options{
			Stage:           stage,
			Target:          target,
			Inventory:       o.inventory(selected),
			AdminHosts:      o.adminHostsOf(selected),
			Display:         display,
			Policy:          o.gate.Policy(selected),
			Checks:          o.gate.Checks,
			Parallel:        o.parallel,
			Finalize:        o.finalize,
			DynamicQuorum:   o.dynamicQuorum,
			FullOutage:      o.fullOutage,
			NoEdit:          o.noEdit,
			ClientsUpgraded: o.clientsUpgraded,
			Discard:         o.discard,
		})
		if err != nil && withoutSecrets(o.archive) != o.archive {
			err = fault.Of(err).WithDetails("a command in the hint lacks the password or the query of the archive's URL; give the whole URL again")
		}
		return display.events.Finish(newResultEvent(inv, result), err)
	})
}

func (o *options) adminHostsOf(selected config.Cluster) []string {
	if len(o.adminHosts) > 0 {
		return o.adminHosts
	}
	return selected.AdminHosts
}
