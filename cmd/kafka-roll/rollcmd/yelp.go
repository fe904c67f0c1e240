package rollcmd

import (
	"slices"
	"strings"

	"kafkaops/internal/app"
	"kafkaops/internal/cli"
	"kafkaops/internal/config"
	"kafkaops/internal/fault"
	"kafkaops/internal/op/roll"
	"kafkaops/internal/op/watch"
)

// yelpOptions are the flags of Yelp's kafka-rolling-restart, so that its command lines keep working.
type yelpOptions struct {
	discovery   config.Discovery
	noConfirm   bool
	sshPassword string
}

var jolokiaFlags = []string{"jolokia-port", "jolokia-prefix", "jolokia-user", "jolokia-password"}

func (y *yelpOptions) flags(selection *roll.Selection) []cli.Flag {
	ignored := cli.Func(func(string) error { return nil })
	flags := yelpGroup.Of([]cli.Flag{
		{Name: "cluster-type", Aliases: []string{"t"}, Arg: "TYPE", NamesCluster: true, Value: cli.String(&y.discovery.Type),
			Usage: "find the cluster in the discovery file TYPE.yaml"},
		{Name: "cluster-name", Aliases: []string{"c"}, Arg: "NAME", NamesCluster: true, Value: cli.String(&y.discovery.Cluster),
			Usage: "use this cluster of the discovery file"},
		{Name: "discovery-base-path", Arg: "DIR", NamesCluster: true, Value: cli.String(&y.discovery.BasePath),
			Usage: "look for the discovery file only in this folder"},
		{Name: "no-confirm", Hidden: true, ThisRunOnly: true, Value: cli.Bool(&y.noConfirm)},
		{Name: "ssh-password", Hidden: true, ThisRunOnly: true, Value: cli.String(&y.sshPassword)},
		{Name: "skip", Hidden: true, Value: cli.Int(&selection.Skip, 0)},
		{Name: "active-controller-for-last", Hidden: true, Value: cli.Bool(&selection.SkipControllerLast)},
		{Name: "task", Hidden: true, Value: ignored},
		{Name: "task-args", Hidden: true, Value: ignored},
	}...)
	for _, name := range jolokiaFlags {
		flags = append(flags, cli.Flag{Name: name, Hidden: true, ThisRunOnly: true, Value: ignored})
	}
	return flags
}

// gateFlags lets --check-count be 0, with which Yelp's tool goes on whatever a check finds.
func gateFlags(gate *app.Gate) []cli.Flag {
	flags := gate.Flags()
	at := slices.IndexFunc(flags, func(f cli.Flag) bool { return f.Name == "check-count" })
	flags[at].Value = cli.Int(&gate.Checks.Count, 0)
	return flags
}

// keepOneCheck takes Yelp's --check-count 0 as 1, which is the nearest safe value.
func keepOneCheck(inv *app.Invocation, checks *watch.Checks) {
	if checks.Count == 0 {
		checks.Count = 1
		inv.Log.Warnf("--check-count 0 is taken as 1: no node stops on an unhealthy cluster")
	}
}

func (y *yelpOptions) apply(inv *app.Invocation) error {
	if inv.IsSet("task") || inv.IsSet("task-args") {
		return fault.New(fault.Usage, "--task runs Python modules, which this tool cannot").
			WithHint("run a command with --pre-stop, --post-stop or --post-start; it gets KAFKAOPS_NODE_ID and KAFKAOPS_NODE_HOST")
	}
	if slices.ContainsFunc(jolokiaFlags, inv.IsSet) {
		inv.Log.Warnf("the Jolokia flags are ignored: health is read through the Kafka protocol")
	}
	if y.sshPassword != "" {
		inv.Log.Warnf("other users of this host can see --ssh-password; set KAFKAOPS_SSH_PASSWORD instead")
	}
	inv.Yes = inv.Yes || y.noConfirm
	if y.discovery.Type == "" {
		if y.discovery != (config.Discovery{}) {
			return fault.New(fault.Usage, "--cluster-name and --discovery-base-path need --cluster-type").
				WithHint("a cluster of the config file is named with --cluster")
		}
		return nil
	}
	addresses, err := y.discovery.Addresses(inv.Streams.Getenv)
	if err != nil {
		return err
	}
	return inv.UseBootstrap("--cluster-type", strings.Join(addresses, ","))
}
