package main

import (
	"context"
	"flag"
	"fmt"

	"al.essio.dev/pkg/shellescape"

	"kafkaops/internal/dev/lab"
)

const upInstructions = `
In another terminal:
  export KAFKAOPS_CONFIG_FILE=%s
  bin/kafka-health
  bin/kafka-roll --check-count 2 --check-interval 1s
%s
To break something:
  ssh -F %s node%d sudo service kafka stop

Ctrl-C removes the cluster.
`

const upgradeInstructions = `
To rehearse an upgrade:
  bin/kafka-upgrade plan --archive %s
`

func up(ctx context.Context, args []string) error {
	var spec lab.Spec
	flags := flag.NewFlagSet("up", flag.ContinueOnError)
	flags.StringVar(&spec.Version, "version", lab.DefaultVersion, "")
	flags.StringVar((*string)(&spec.Mode), "mode", "", "")
	flags.IntVar(&spec.Brokers, "brokers", 0, "")
	flags.IntVar(&spec.Controllers, "controllers", 0, "")
	flags.IntVar(&spec.LogDirs, "log-dirs", 0, "")
	flags.BoolVar(&spec.DynamicQuorum, "dynamic-quorum", false, "")
	spareHost := flags.Bool("controller-host", false, "")
	target := flags.String("upgrade-to", "", "")
	if err := parse(flags, args); err != nil {
		return err
	}
	var upgrade string
	spec.Upgradable = *target != ""
	if spec.Upgradable {
		archive, err := tarballOf(ctx, *target)
		if err != nil {
			return err
		}
		upgrade = fmt.Sprintf(upgradeInstructions, shellescape.Quote(archive))
	}
	return withCluster(ctx, spec, func(cluster *lab.Cluster) error {
		if *spareHost {
			if err := offerControllerHost(cluster); err != nil {
				return err
			}
		}
		fmt.Printf(upInstructions, shellescape.Quote(cluster.ConfigFile()), upgrade, shellescape.Quote(cluster.SSHConfig()), lab.FirstBroker)
		<-ctx.Done()
		return nil
	})
}

// offerControllerHost prepares the host that a migration to KRaft, or the replacement of a controller, needs.
func offerControllerHost(cluster *lab.Cluster) error {
	host, err := cluster.AddUnlistedControllerHost(lab.FirstController + int32(len(cluster.Controllers())))
	if err != nil {
		return err
	}
	fmt.Printf("\nA spare host has Kafka installed, for a new controller: %s\nIts directory for the metadata log is %s\n", host.Voter(), host.MetadataDir())
	return nil
}
