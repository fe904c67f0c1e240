package upgradecmd

import (
	"kafkaops/internal/app"
	"kafkaops/internal/cli"
	"kafkaops/internal/config"
	"kafkaops/internal/fault"
	"kafkaops/internal/host"
	"kafkaops/internal/op/upgrade"
	"kafkaops/internal/release"
)

// options holds the flags of every subcommand. Each subcommand declares only the flags that it has.
type options struct {
	gate     *app.Gate
	install  host.Install
	noEdit   bool
	parallel int

	archive     string
	sha512      string
	swapCommand string
	to          release.Version
	adminHosts  []string

	fullOutage      bool
	dynamicQuorum   bool
	finalize        bool
	clientsUpgraded bool
	discard         bool
}

const discardFlagName = "discard"

const (
	releaseGroup cli.Group = "The new release"
	stepsGroup   cli.Group = "Steps"
)

// restartFlagNames are the flags that every subcommand accepts, but that only a restart of nodes uses.
var restartFlagNames = []string{
	"no-edit", "parallel", "check-count", "check-interval", "unhealthy-time-limit", "status-command", "logs-command",
	"accept-downtime", "allow-degraded", "accept-last-copy-restart",
}

func newOptions() *options { return &options{gate: app.NewGate(), parallel: 1} }

// commonFlags are the flags that every subcommand has.
func (o *options) commonFlags() []cli.Flag {
	flags := stepsGroup.Of([]cli.Flag{
		{Name: "install-link", Group: app.InstallGroup, Arg: "PATH", Value: cli.String(&o.install.Link),
			Usage: "the symbolic link to Kafka's directory on the hosts (default for a node: the link that its process names)"},
		{Name: "server-properties", Group: app.InstallGroup, Arg: "PATH", Value: cli.String(&o.install.Properties),
			Usage: "the path of server.properties on the hosts (default: the file that the running process names)"},
		{Name: "no-edit", Value: cli.Bool(&o.noEdit),
			Usage: "edit no properties file; print the lines for you to set, and refuse until they are there"},
		app.ParallelFlag(&o.parallel),
	}...)
	return append(flags, o.gate.Flags()...)
}

// stageFlags are the flags that a stage has besides the common flags.
func (o *options) stageFlags(stage upgrade.Stage) []cli.Flag {
	switch stage {
	case upgrade.Swap:
		return append(o.swapFlags(), o.clientsUpgradedFlag())
	case upgrade.BumpProtocol:
		return []cli.Flag{o.dynamicQuorumFlag(), o.clientsUpgradedFlag()}
	case upgrade.Clients:
		archive := o.archiveFlag()
		archive.Required = true
		return []cli.Flag{archive, o.sha512Flag(), o.adminHostFlag()}
	case upgrade.BumpFormat:
		return []cli.Flag{o.clientsUpgradedFlag()}
	case upgrade.AllStages:
		return append(o.swapFlags(), o.finalizeFlag(), o.clientsUpgradedFlag(), o.dynamicQuorumFlag(), o.adminHostFlag())
	default:
		return nil
	}
}

func (o *options) targetFlags() []cli.Flag {
	to := cli.Flag{Name: "to", Group: releaseGroup, Arg: "VERSION", Value: cli.Parsed(&o.to, release.ParseVersion),
		Usage: "the version to upgrade to, such as 3.9.2 or confluent-6.2.2"}
	return []cli.Flag{o.archiveFlag(), o.sha512Flag(), to}
}

func (o *options) swapFlags() []cli.Flag {
	return append(o.targetFlags(),
		cli.Flag{Name: "swap-command", Group: releaseGroup, Arg: "CMD", Value: cli.String(&o.swapCommand),
			Usage: "install the release by running CMD on each host while its node is down; use it with --to, instead of --archive"},
		cli.Flag{Name: "full-outage", Group: cli.SafetyOverrides, Value: cli.Bool(&o.fullOutage),
			Usage: "stop all nodes at once, swap the release, and start them; clients lose service meanwhile"},
	)
}

func (o *options) archiveFlag() cli.Flag {
	return cli.Flag{Name: "archive", Group: releaseGroup, Arg: "FILE|URL", Value: cli.String(&o.archive),
		Usage: "the release's tarball, from Apache or Confluent"}
}

func (o *options) sha512Flag() cli.Flag {
	return cli.Flag{Name: "sha512", Group: releaseGroup, Arg: "SUM|FILE", Value: cli.String(&o.sha512),
		Usage: "refuse the archive unless it has this SHA-512 checksum"}
}

func (o *options) finalizeFlag() cli.Flag {
	return cli.Flag{Name: "finalize", Aliases: []string{"finalise"}, Group: stepsGroup, NeverSuggested: true, Value: cli.Bool(&o.finalize),
		Usage: "also run the stages that cannot be undone"}
}

func (o *options) clientsUpgradedFlag() cli.Flag {
	return cli.Flag{Name: "clients-upgraded", Group: cli.SafetyOverrides, Value: cli.Bool(&o.clientsUpgraded),
		Usage: "confirm that no client is too old for this step; the cluster cannot check that"}
}

func (o *options) dynamicQuorumFlag() cli.Flag {
	return cli.Flag{Name: "dynamic-quorum", Group: stepsGroup, NeverSuggested: true, Value: cli.Bool(&o.dynamicQuorum),
		Usage: "also make a static controller quorum dynamic; this cannot be undone"}
}

func (o *options) adminHostFlag() cli.Flag {
	return cli.Flag{Name: "admin-host", Group: releaseGroup, Arg: "HOST...", Value: cli.Words(&o.adminHosts),
		Usage: "the hosts from which you run Kafka's scripts (default: the config file's admin_hosts)"}
}

func (o *options) discardFlag() cli.Flag {
	return cli.Flag{Name: discardFlagName, Group: cli.SafetyOverrides, Value: cli.Bool(&o.discard),
		Usage: "forget the restart that an earlier run left unfinished; a node that it stopped is not started"}
}

func (o *options) checkSwapFlags() error {
	hasArchive := o.archive != ""
	hasCommand := o.swapCommand != ""
	switch {
	case hasArchive == hasCommand:
		return fault.New(fault.Usage, "give either --archive, or --swap-command with --to")
	case hasCommand && o.to.IsZero():
		return fault.New(fault.Usage, "--swap-command needs --to VERSION, to check each node against")
	case o.dynamicQuorum && !o.finalize:
		return fault.New(fault.Usage, "--dynamic-quorum needs --finalize")
	default:
		return nil
	}
}

// inventory returns the cluster's hosts, with the link and the file that the flags name.
func (o *options) inventory(selected config.Cluster) host.Inventory {
	inventory := selected.Hosts
	inventory.Flags.Install = o.install
	return inventory
}
