// Package app leads from a command's flags and the config file to a cluster, and shows an operation's events to the user.
//
// [Command] gives a command the shared flags, and its action then gets an [Invocation]. Package change adds what only
// the commands that reach hosts need, so that kafka-health and kafka-verify link no SSH.
package app

import (
	"cmp"
	"context"
	"strings"

	"kafkaops/internal/await"
	"kafkaops/internal/cli"
	"kafkaops/internal/config"
	"kafkaops/internal/fault"
	"kafkaops/internal/host"
	"kafkaops/internal/op"
	"kafkaops/internal/textfile"
)

// Action does a command's work, once its flags' variables are filled. The context ends on a signal.
type Action func(ctx context.Context, inv *Invocation) error

// Invocation is one run of a command, with the values of the shared flags.
type Invocation struct {
	*cli.Invocation
	DryRun bool
	Yes    bool
	NoLock bool
	// Changes records whether this run has changed the cluster.
	Changes *op.Changes
	// WriteCommand writes the commands in hints. It is OtherCommandLine, unless an action sets another
	// function because its subcommands take different flags.
	WriteCommand fault.CommandLine

	shared    Shared
	ownFlags  cli.Flags
	selection config.Selection
	hosts     host.Settings
	// printedCluster is set by ForCluster.
	printedCluster string
}

// Command completes a command with the shared flags and its action. The action is nil for a program that needs a subcommand.
func Command(command cli.Command, shared Shared, action Action) cli.Command {
	inv := &Invocation{Changes: new(op.Changes), shared: shared, ownFlags: command.Flags}
	inv.WriteCommand = inv.OtherCommandLine
	inv.addSharedFlags(&command)
	if shared&ChangeFlags != 0 {
		command.Changed = inv.Changes.Changed
	}
	if action == nil {
		return command
	}
	command.Action = func(ctx context.Context, parsed *cli.Invocation) error {
		inv.Invocation = parsed
		err := action(ctx, inv)
		return fault.CompleteCommands(err, inv.WriteCommand)
	}
	return command
}

// Cluster returns the selected cluster, with the host flags in its inventory.
// With an error, it holds the name or the addresses that are known.
func (inv *Invocation) Cluster(ctx context.Context) (config.Cluster, error) {
	selected, err := await.Interruptibly(ctx, inv.fullSelection().Resolve)
	if err != nil {
		selected.Name = cmp.Or(selected.Name, inv.selection.Cluster)
		selected.Kafka.Bootstrap = inv.selection.Bootstrap
	}
	selected.Hosts.Flags = inv.hostSettings()
	selected.Kafka.Warn = func(message string) { inv.Log.Warnf("%s", message) }
	return selected, err
}

// Clusters returns every cluster of the config file.
func (inv *Invocation) Clusters(ctx context.Context) ([]config.Cluster, error) {
	for _, name := range []string{flagCluster, flagBootstrap, flagCommandConfig} {
		if inv.IsSet(name) {
			return nil, fault.New(fault.Usage, "--%s is for one cluster, so it cannot be given with --all", name)
		}
	}
	clusters, err := await.Interruptibly(ctx, inv.fullSelection().ResolveAll)
	for i := range clusters {
		clusters[i].Hosts.Flags = inv.hostSettings()
		name := clusters[i].Name
		clusters[i].Kafka.Warn = func(message string) { inv.Log.Warnf("cluster %s: %s", name, message) }
	}
	return clusters, err
}

func (inv *Invocation) fullSelection() config.Selection {
	selection := inv.selection
	selection.File = inv.expandHome(selection.File)
	selection.CommandConfig = inv.expandHome(selection.CommandConfig)
	selection.StateDir = inv.expandHome(selection.StateDir)
	selection.ClusterID = strings.TrimSpace(inv.Streams.Getenv(envClusterID))
	selection.NeedsState = inv.shared&StateFlags != 0
	selection.Folders = config.UserFolders(inv.Streams.Getenv)
	return selection
}

func (inv *Invocation) hostSettings() host.Settings {
	settings := inv.hosts
	ssh := &settings.Target.SSH
	ssh.ConfigFile = inv.expandHome(ssh.ConfigFile)
	ssh.Identity = inv.expandHome(ssh.Identity)
	return settings
}

func (inv *Invocation) expandHome(path string) string {
	return textfile.ExpandHome(path, inv.Streams.Getenv("HOME"))
}

// CanConfirm implements op.Operator.
func (inv *Invocation) CanConfirm() bool { return inv.Yes || inv.Interactive() }

// Confirm returns nil under --yes, or if the user answers the question with yes. Anything else is a refusal.
func (inv *Invocation) Confirm(ctx context.Context, question string) error {
	if inv.Yes {
		return nil
	}
	if !inv.Interactive() {
		return fault.New(fault.Refused, "this needs a confirmation, and there is no terminal to ask on").
			WithHint("add --yes to go ahead, or --dry-run to see the plan only")
	}
	return inv.AskYes(ctx, question)
}
