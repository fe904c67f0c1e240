package faultsim

import (
	"context"
	"fmt"
	"io"
	"strings"

	"kafkaops/internal/cluster"
	"kafkaops/internal/dev/sim"
	"kafkaops/internal/fault"
	"kafkaops/internal/host"
	"kafkaops/internal/properties"
	"kafkaops/internal/release"
)

// The model knows two swap commands. The stories for the manual use installCommand, which looks like an operator's.
const (
	swapCommand    = "true swap"
	installCommand = "/usr/local/sbin/install-kafka"
)

// releases are the series that an upgrade goes from and to.
type releases struct{ from, to string }

var (
	releasesOf     = map[cluster.Mode]releases{cluster.ZooKeeper: {"2.5", "2.8"}, cluster.KRaft: {"3.8", "3.9"}}
	metadataLevels = map[string]release.Levels{"3.8": {release.MetadataVersion: 20}, "3.9": {release.MetadataVersion: 21}}
)

func (r releases) install() sim.Install { return sim.Install{Series: r.from} }

// Run adds the commands of an upgrade, whose real scripts are too slow. They pass through the model as
// "true", and so meet its faults.
func (c client) Run(ctx context.Context, target host.Target, command host.Command) (host.Result, error) {
	if c.job == changingVoters {
		return c.runForVoters(ctx, target, command)
	}
	if c.job == migrating {
		return c.runForMigration(ctx, target, command)
	}
	if c.rollout != "" {
		return c.runForRollout(ctx, target, command)
	}
	if c.job != upgrading {
		return c.Cluster.Run(ctx, target, command)
	}
	var id cluster.NodeID
	must(fmt.Sscanf(target.Name, "host-%d", &id))
	line := command.Line
	readsJar := strings.HasPrefix(line, "ls -l /proc/")
	listsJars := strings.HasPrefix(line, "ls ") && !readsJar
	isScript := strings.HasPrefix(line, "sh -ec ")
	installs := strings.HasPrefix(line, installCommand)
	swaps := line == swapCommand || installs
	if readsJar || isScript || installs {
		command.Line = "true"
	}
	result, err := c.Cluster.Run(ctx, target, command)
	neverRan := err != nil && (fault.Of(err).Kind == fault.Unreachable || ctx.Err() != nil)
	isUpgradeCommand := readsJar || listsJars || isScript || swaps
	if neverRan || !isUpgradeCommand {
		return result, err
	}
	switch installed, loaded := c.Installs(id); {
	case readsJar:
		result.Stdout = c.jarOf(loaded)
	case listsJars:
		result.Stdout = c.jarOf(installed) + "\n"
	case swaps:
		installed.Series = releasesOf[c.mode()].to
		c.SetInstall(id, installed)
	case command.Stdin != nil:
		installed.Properties = properties.Parse(string(must(io.ReadAll(command.Stdin)))).Values()
		c.SetInstall(id, installed)
	}
	return result, err
}

func (c client) jarOf(install sim.Install) string {
	return fmt.Sprintf("kafka_2.13-%s.%d.jar", install.Series, c.patchOf[install.Series])
}

// BrokerSettings shows the binary's default beneath a pin.
func (c client) BrokerSettings(ctx context.Context, id cluster.NodeID, keys ...string) (cluster.Settings, error) {
	settings, err := c.Cluster.BrokerSettings(ctx, id, keys...)
	if err != nil {
		return nil, err
	}
	_, loaded := c.Installs(id)
	newest := cluster.Layer{Value: loaded.Series + "-IV0", Source: cluster.FromDefault}
	for _, key := range keys {
		setting, set := settings[key]
		if !set {
			setting = cluster.Setting{Value: newest.Value, Source: newest.Source}
		}
		setting.Layers = []cluster.Layer{{Value: setting.Value, Source: setting.Source}, newest}
		settings[key] = setting
	}
	return settings, nil
}

func (c client) Features(ctx context.Context, node cluster.Node) (supported, finalized release.Levels, err error) {
	// This fails as the real request does: on a node that is down, and on a controller.
	if _, err := c.Cluster.BrokerSettings(ctx, node.ID); err != nil {
		return nil, nil, err
	}
	_, loaded := c.Installs(node.ID)
	series := releasesOf[cluster.KRaft].from
	if c.finalized.Load() || c.job == migrating {
		series = releasesOf[cluster.KRaft].to
	}
	return metadataLevels[loaded.Series], metadataLevels[series], nil
}

func (c client) RaiseFeatures(_ context.Context, _ release.Levels, validateOnly bool) error {
	if !validateOnly && !c.isKilled() {
		c.finalized.Store(true)
	}
	return nil
}

// No step between these releases sets anything for the whole cluster.
func (c client) AlterCluster(context.Context, cluster.Changes) error { panic("not modelled") }
func (c client) MayAlter(context.Context, []string) error            { return nil }
