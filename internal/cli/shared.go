package cli

import (
	"fmt"
	"slices"
	"strconv"

	"kafkaops/internal/config"
	"kafkaops/internal/host"
)

// Shared is a set of flag groups that several commands have. Their values arrive in the [Invocation].
type Shared uint8

const (
	// ChangeFlags are --dry-run and --yes. A command that has them reports "changed" in a JSON failure.
	ChangeFlags Shared = 1 << iota
	// StateFlags are --state-dir and --no-lock.
	StateFlags
	// HostFlags say how to reach a node and how to stop and start it.
	HostFlags
)

// Format is a value of -o.
type Format string

// The formats that every command has.
const (
	Text Format = "text"
	JSON Format = "json"
)

const (
	flagBootstrap     = "bootstrap-server"
	flagCommandConfig = "command-config"
	flagConfigFile    = "config-file"
	flagCluster       = "cluster"
	flagOutput        = "output"
	flagVersion       = "version"
	flagHelp          = "help"

	envConfigFile = "KAFKAOPS_CONFIG_FILE"
)

// bindFlags returns the command's own flags, and the shared ones bound to inv.
func (inv *Invocation) bindFlags(command *Command) []FlagGroup {
	own := slices.Clone(command.Flags)
	if command.Shared&ChangeFlags != 0 {
		own = append(own, inv.changeFlags()...)
	}
	if command.Shared&StateFlags != 0 {
		own = append(own, inv.stateFlags()...)
	}
	groups := []FlagGroup{{"Flags", own}}
	if command.Shared&HostFlags != 0 {
		groups = append(groups, FlagGroup{"Host flags", inv.hostFlags()})
	}
	return append(groups,
		FlagGroup{"Cluster flags", inv.clusterFlags()},
		FlagGroup{"Output flags", inv.outputFlags(command.Formats)})
}

func (inv *Invocation) clusterFlags() []Flag {
	s := &inv.selection
	return []Flag{
		{Name: flagBootstrap, Arg: "LIST", Env: "KAFKAOPS_BOOTSTRAP_SERVER", Value: addresses(&s.Bootstrap),
			Usage: "brokers to ask first, as HOST:PORT with commas between"},
		{Name: flagCommandConfig, Env: "KAFKAOPS_COMMAND_CONFIG", Value: inv.path(&s.CommandConfig),
			Usage: "Java or librdkafka client properties, for TLS and SASL"},
		{Name: flagConfigFile, Env: envConfigFile, Value: inv.path(&s.File),
			Usage: "the file that describes clusters (default ~/.config/kafkaops/config.toml, else /etc/kafkaops/config.toml)"},
		{Name: flagCluster, Arg: "NAME", Env: "KAFKAOPS_CLUSTER", Value: String(&s.Cluster),
			Usage: "a cluster of that file (default: its default_cluster, or its only one)"},
	}
}

func (inv *Invocation) outputFlags(extra []Format) []Flag {
	inv.Format = Text
	return []Flag{
		{Name: flagOutput, Aliases: []string{"o"}, Value: OneOf(&inv.Format, append([]Format{Text, JSON}, extra...)...),
			Usage: "how to print the result"},
		{Name: "verbose", Aliases: []string{"v"}, Value: Bool(&inv.Verbose), Usage: "say more about what is happening"},
		// These two are answered before any value is parsed.
		{Name: flagVersion, Value: Bool(new(bool)), Usage: "print the version"},
		{Name: flagHelp, Aliases: []string{"h"}, Value: Bool(new(bool)), Usage: "print this help"},
	}
}

func (inv *Invocation) changeFlags() []Flag {
	return []Flag{
		{Name: "dry-run", Value: Bool(&inv.DryRun), Usage: "run every check and print the plan, but change nothing"},
		{Name: "yes", Aliases: []string{"y"}, Value: Bool(&inv.Yes),
			Usage: "skip the confirmation; it never overrides a safety check"},
	}
}

func (inv *Invocation) stateFlags() []Flag {
	return []Flag{
		{Name: "state-dir", Arg: "DIR", Env: "KAFKAOPS_STATE_DIR", Value: inv.path(&inv.selection.StateDir),
			Usage: "where journals are kept (default: the file's state_dir, else ~/.local/state/kafkaops)"},
		{Name: "no-lock", Value: Bool(&inv.NoLock),
			Usage: "go on when the cluster cannot serve the lock; it never passes one that is held"},
	}
}

func (inv *Invocation) hostFlags() []Flag {
	target, service := &inv.hosts.Target, &inv.hosts.Service
	return []Flag{
		{Name: "executor", Value: OneOf(&target.Executor, host.SSH, host.Local),
			Usage: "run commands on each node over SSH, or on this host (default ssh)"},
		{Name: "ssh-config", Value: inv.path(&target.SSH.ConfigFile), Usage: "an OpenSSH config file, as for ssh -F"},
		{Name: "ssh-user", Arg: "USER", Value: String(&target.SSH.User), Usage: "the login on the nodes"},
		{Name: "ssh-port", Arg: "PORT", Value: Func(parsed(&target.SSH.Port, parsePort)), Usage: "the nodes' SSH port"},
		{Name: "ssh-identity", Value: inv.path(&target.SSH.Identity), Usage: "a private key to log in with"},
		{Name: "no-sudo", Value: Bool(&target.NoSudo), Usage: "run commands as the login, without sudo -n"},
		{Name: "stop-command", Arg: "CMD", Value: String(&service.Stop),
			Usage: "stops a node; {id} and {host} are filled in (default: service kafka stop)"},
		{Name: "start-command", Arg: "CMD", Value: String(&service.Start),
			Usage: "starts a node (default: service kafka start)"},
		{Name: "status-command", Arg: "CMD", Value: String(&service.Status),
			Usage: "succeeds while a node runs (default: service kafka status, if stop and start are the defaults)"},
		{Name: "logs-command", Arg: "CMD", Value: String(&service.Logs),
			Usage: "prints a node's last log lines (default: the unit's journal, if stop and start are the defaults)"},
	}
}

func (inv *Invocation) path(dst *string) Value {
	return Value{Arg: "FILE", set: func(text string) error {
		*dst = config.ExpandHome(text, inv.Streams.Getenv("HOME"))
		return nil
	}}
}

func addresses(dst *[]string) Value { return Func(parsed(dst, config.ParseAddresses)) }

func parsePort(text string) (int, error) {
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil || port == 0 {
		return 0, fmt.Errorf("%q is not a port between 1 and 65535", text)
	}
	return int(port), nil
}
