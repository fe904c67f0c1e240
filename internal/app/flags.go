package app

import (
	"cmp"
	"slices"

	"kafkaops/internal/cli"
	"kafkaops/internal/config"
	"kafkaops/internal/host"
	"kafkaops/internal/textfile"
)

// Shared is a set of flag groups that several commands have. Their values arrive in the [Invocation].
type Shared uint8

// ClusterFlagsOnly adds no group to the flags that name the cluster, which every command has.
const ClusterFlagsOnly Shared = 0

const (
	// ChangeFlags are --dry-run and --yes. A command that has them reports "changed" in a JSON failure.
	ChangeFlags Shared = 1 << iota
	// StateFlags are --state-dir and --no-lock.
	StateFlags
	// HostFlags say how to reach a node and how to stop and start it.
	HostFlags
)

const (
	flagBootstrap     = "bootstrap-server"
	flagCommandConfig = "command-config"
	flagConfigFile    = "config-file"
	flagCluster       = "cluster"
)

// The groups of flags that several commands have.
const (
	ConfirmationGroup cli.Group = "Dry run and confirmation"
	JournalGroup      cli.Group = "Journal"
	HealthCheckGroup  cli.Group = "Health checks"
	InstallGroup      cli.Group = "Where Kafka is installed"
	clusterGroup      cli.Group = "Choosing the cluster"
	loginGroup        cli.Group = "Reaching the hosts"
	serviceGroup      cli.Group = "Stopping and starting Kafka"
)

func (inv *Invocation) addSharedFlags(command *cli.Command) {
	if inv.shared&ChangeFlags != 0 {
		command.Flags = slices.Concat(command.Flags, inv.changeFlags())
	}
	if inv.shared&StateFlags != 0 {
		command.Flags = slices.Concat(command.Flags, inv.stateFlags())
	}
	command.Flags = slices.Concat(command.Flags, inv.clusterFlags())
	if inv.shared&HostFlags != 0 {
		command.Flags = slices.Concat(command.Flags, inv.hostFlags())
		command.VerboseUsage = "also print each command that runs on a host"
	}
}

func (inv *Invocation) clusterFlags() []cli.Flag {
	s := &inv.selection
	// A flag that names the cluster silences the variable that names it the other way. Mixing the two would
	// send one cluster's stop commands to another cluster's addresses.
	return clusterGroup.Of([]cli.Flag{
		{Name: flagBootstrap, Arg: "LIST", Env: envBootstrap, EnvUnless: flagCluster, Value: cli.Parsed(&s.Bootstrap, config.ParseAddresses),
			Usage: "the brokers to connect to first, as HOST:PORT with commas between"},
		{Name: flagCommandConfig, Arg: "FILE", Env: envCommandConfig, Value: cli.String(&s.CommandConfig),
			Usage: "a file of Java or librdkafka client properties, for TLS and SASL"},
		{Name: flagConfigFile, Arg: "FILE", Env: envConfigFile, Value: cli.String(&s.File),
			Usage: "the config file, which describes your clusters (default: ~/.config/kafkaops/config.toml, else /etc/kafkaops/config.toml)"},
		{Name: flagCluster, Arg: "NAME", Env: envCluster, EnvUnless: flagBootstrap, Value: cli.String(&s.Cluster), Complete: clusterNames,
			Usage: "use this cluster of the config file (default: the file's default_cluster, or its only cluster)"},
	}...)
}

func clusterNames(line cli.Completion) []string {
	file := cmp.Or(line.Typed(flagConfigFile), line.Getenv(envConfigFile))
	selection := config.Selection{File: textfile.ExpandHome(file, line.Getenv("HOME")), Folders: config.UserFolders(line.Getenv)}
	names, _ := selection.ClusterNames() // A mistake in the file is for the command to report.
	return names
}

func (inv *Invocation) changeFlags() []cli.Flag {
	return ConfirmationGroup.Of([]cli.Flag{
		{Name: "dry-run", Value: cli.Bool(&inv.DryRun), Usage: "run every check and print the plan, but change nothing"},
		{Name: "yes", Aliases: []string{"y"}, NeverSuggested: true, Value: cli.Bool(&inv.Yes),
			Usage: "answer yes to every question; whatever is refused stays refused"},
	}...)
}

func (inv *Invocation) stateFlags() []cli.Flag {
	return []cli.Flag{
		{Name: "state-dir", Group: JournalGroup, Arg: "DIR", Env: "KAFKAOPS_STATE_DIR", Value: cli.String(&inv.selection.StateDir),
			Usage: "the folder for journals, which record how far a run got (default: the config file's state_dir, else ~/.local/state/kafkaops)"},
		{Name: "no-lock", Group: cli.SafetyOverrides, Value: cli.Bool(&inv.NoLock),
			Usage: "go on without the lock if the cluster cannot provide it; a lock that another run holds still stops this run"},
	}
}

func (inv *Invocation) hostFlags() []cli.Flag {
	return slices.Concat(inv.loginFlags(), inv.serviceFlags())
}

func (inv *Invocation) loginFlags() []cli.Flag {
	target := &inv.hosts.Target
	return loginGroup.Of([]cli.Flag{
		{Name: "executor", Value: cli.OneOf(&target.Executor, host.SSH, host.Local),
			Usage: "where a node's commands run: on the node's host over SSH, or on this host (default: ssh)"},
		{Name: "ssh-config", Arg: "FILE", Value: cli.String(&target.SSH.ConfigFile), Usage: "read this OpenSSH config file, as ssh -F does"},
		{Name: "ssh-user", Arg: "USER", Value: cli.String(&target.SSH.User), Usage: "log in to the hosts as this user"},
		{Name: "ssh-port", Arg: "PORT", Value: cli.Parsed(&target.SSH.Port, parsePort), Usage: "connect to this SSH port"},
		{Name: "ssh-identity", Arg: "FILE", Value: cli.String(&target.SSH.Identity), Usage: "log in with this private key"},
		{Name: "no-sudo", Value: cli.Bool(&target.NoSudo), Usage: "run commands as the user who logs in, without sudo"},
	}...)
}

func (inv *Invocation) serviceFlags() []cli.Flag {
	service := &inv.hosts.Service
	return serviceGroup.Of([]cli.Flag{
		{Name: "stop-command", Arg: "CMD", Value: cli.String(&service.Stop),
			Usage: "the command that stops a node; {id} and {host} become the node's id and host (default: service kafka stop)"},
		{Name: "start-command", Arg: "CMD", Value: cli.String(&service.Start),
			Usage: "the command that starts a node (default: service kafka start)"},
		{Name: "status-command", Arg: "CMD", Value: cli.String(&service.Status),
			Usage: "a command that exits 0 only while the node runs (default: service kafka status; no default if you change the stop or start command)"},
		{Name: "logs-command", Arg: "CMD", Value: cli.String(&service.Logs),
			Usage: "a command that prints a failed node's last log lines (default: the systemd journal; no default if you change the stop or start command)"},
	}...)
}
