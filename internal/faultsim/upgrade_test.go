package faultsim

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync/atomic"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/host"
	"kafkaops/internal/propfile"
	"kafkaops/internal/release"
	"kafkaops/internal/sim"
	"kafkaops/internal/upgrade"
)

const swapCommand = "true swap"

// releases are the series that an upgrade goes from and to.
type releases struct{ from, to string }

var (
	releasesOf     = map[cluster.Mode]releases{cluster.ZooKeeper: {"2.5", "2.8"}, cluster.KRaft: {"3.8", "3.9"}}
	metadataLevels = map[string]release.Levels{"3.8": {release.MetadataVersion: 20}, "3.9": {release.MetadataVersion: 21}}
)

func (r releases) install() sim.Install { return sim.Install{Series: r.from} }

// upgradeTask adds releases to the model. Its hosts' files are in memory, as real scripts are too slow.
type upgradeTask struct {
	*world
	finalized atomic.Bool
}

func (t *upgradeTask) run(ctx context.Context) error {
	u := &upgrade.Upgrader{
		Cluster: t, Hosts: t, Events: t, Guard: t, Policy: t.policy, Checks: t.rollChecks(), Parallel: t.parallel, Patient: true,
		Approve: func(context.Context, upgrade.Proposal) (bool, error) { return true, nil },
	}
	if left := must(upgrade.Fold(t.Journal())); left != nil {
		if err := u.Recover(ctx, left, t.Held); err != nil {
			return err
		}
	}
	target := upgrade.Target{Version: must(release.ParseVersion(releasesOf[t.mode()].to + ".0")), Command: swapCommand}
	s, err := u.CheckSwap(ctx, target)
	if err == nil && s.NeedsPin(target.Version) {
		_, err = u.Pin(ctx)
	}
	if err == nil {
		_, err = u.Swap(ctx, target, false)
	}
	if err == nil {
		_, err = u.BumpProtocol(ctx, false)
	}
	return err
}

func (t *upgradeTask) undone() error {
	to := releasesOf[t.mode()].to
	if t.mode() == cluster.KRaft && !t.finalized.Load() {
		return fmt.Errorf("%s is not finalised", to)
	}
	// A broker that holds nothing and is down at the start is not known to the cluster.
	for _, id := range t.nodes.Without(t.victims...) {
		_, loaded := t.Installs(id)
		if protocol := loaded.Properties[release.ProtocolKey]; loaded.Series != to || t.mode() == cluster.ZooKeeper && protocol != to {
			return fmt.Errorf("%s runs %+v", id, loaded)
		}
	}
	return nil
}

// Run adds the commands of an upgrade. They pass through the model as "true", and so meet its faults.
func (t *upgradeTask) Run(ctx context.Context, target host.Target, command host.Command) (host.Result, error) {
	var id cluster.NodeID
	must(fmt.Sscanf(target.Name, "host-%d", &id))
	line := command.Line
	readsJar, isScript := strings.HasPrefix(line, "ls -l /proc/"), strings.HasPrefix(line, "sh -ec ")
	if readsJar || isScript {
		command.Line = "true"
	}
	result, err := t.Cluster.Run(ctx, target, command)
	if err != nil && (fault.Of(err).Kind == fault.Unreachable || ctx.Err() != nil) || !readsJar && !isScript && line != swapCommand {
		return result, err
	}
	switch installed, loaded := t.Installs(id); {
	case readsJar:
		result.Stdout = "kafka_2.13-" + loaded.Series + ".0.jar"
	case line == swapCommand:
		installed.Series = releasesOf[t.mode()].to
		t.SetInstall(id, installed)
	case command.Stdin != nil:
		installed.Properties = propfile.Parse(string(must(io.ReadAll(command.Stdin)))).Values()
		t.SetInstall(id, installed)
	}
	return result, err
}

// BrokerSettings shows the binary's default beneath a pin.
func (t *upgradeTask) BrokerSettings(ctx context.Context, id cluster.NodeID, keys ...string) (cluster.Settings, error) {
	settings, err := t.Cluster.BrokerSettings(ctx, id, keys...)
	if err != nil {
		return nil, err
	}
	_, loaded := t.Installs(id)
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

func (t *upgradeTask) Features(ctx context.Context, node cluster.Node) (supported, finalized release.Levels, err error) {
	// This fails as the real request does: on a node that is down, and on a controller.
	if _, err := t.Cluster.BrokerSettings(ctx, node.ID); err != nil {
		return nil, nil, err
	}
	_, loaded := t.Installs(node.ID)
	series := releasesOf[cluster.KRaft].from
	if t.finalized.Load() {
		series = releasesOf[cluster.KRaft].to
	}
	return metadataLevels[loaded.Series], metadataLevels[series], nil
}

func (t *upgradeTask) RaiseFeatures(_ context.Context, _ release.Levels, validateOnly bool) error {
	if !validateOnly && !t.isDead() {
		t.finalized.Store(true)
	}
	return nil
}

// No step between these releases sets anything for the whole cluster.
func (t *upgradeTask) AlterCluster(context.Context, cluster.Changes) error { panic("not modelled") }
func (t *upgradeTask) MayAlter(context.Context, []string) error            { return nil }
