package upgrade

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/gate"
	"kafkaops/internal/host"
	"kafkaops/internal/op/roll"
	"kafkaops/internal/release"
)

// Cluster is what an upgrade asks of Kafka.
type Cluster interface {
	roll.Cluster
	Features(context.Context, cluster.Node) (supported, finalized release.Levels, err error)
	RaiseFeatures(ctx context.Context, levels release.Levels, validateOnly bool) error
	TopicSettings(ctx context.Context, topics []string, keys ...string) (map[string]cluster.Settings, error)
	AlterCluster(context.Context, cluster.Changes) error
	MayAlter(ctx context.Context, topics []string) error
}

// Surveyor finds out what a cluster runs. It changes nothing, so it needs no session.
type Surveyor struct {
	Cluster   Cluster
	Hosts     roll.Hosts
	Inventory host.Inventory
}

// Survey is what a cluster runs.
type Survey struct {
	Snapshot *cluster.Snapshot
	// Nodes leaves out stale registrations.
	Nodes     []*Node
	Finalized release.Levels
	Migration roll.Migration
}

// HostAccess says whether a survey inspects the nodes' hosts.
type HostAccess int

const (
	// ProtocolOnly uses only the Kafka protocol.
	ProtocolOnly HostAccess = iota
	// TryHosts records a host's failure in Node.HostErr.
	TryHosts
	// NeedHosts fails if a host fails.
	NeedHosts
)

// Survey asks every node that is up what it runs.
func (sv Surveyor) Survey(ctx context.Context, access HostAccess) (*Survey, error) {
	query := cluster.Query{Expect: slices.Collect(maps.Keys(sv.Inventory.Nodes)), WaitForControllers: true}
	snapshot, err := sv.Cluster.Observe(ctx, query)
	if err != nil {
		return nil, err
	}
	if risks := gate.Unreliable(snapshot); len(risks) > 0 {
		return nil, refuseRisks(risks, "cannot see the cluster")
	}
	s := &Survey{Snapshot: snapshot, Migration: sv.findMigration(ctx, snapshot, access)}
	for _, node := range snapshot.Nodes {
		if !node.Stale {
			ref := sv.Inventory.RefOf(node)
			s.Nodes = append(s.Nodes, &Node{Node: roll.Node{Node: node}, clusterID: snapshot.ClusterID, ref: ref})
		}
	}
	err = await.EachNamed(s.filter((*Node).Up), hostsAtOnce, func(node *Node) error {
		return sv.surveyNode(ctx, cmp.Or(node.Mode, snapshot.Mode), node, access)
	})
	if err != nil {
		return nil, err
	}
	sv.noteRecordedMigration(ctx, s)
	if at := slices.IndexFunc(snapshot.Nodes, cluster.Node.Serving); at >= 0 && snapshot.Mode == cluster.KRaft {
		_, s.Finalized, err = sv.Cluster.Features(ctx, snapshot.Nodes[at])
	}
	return s, err
}

func (sv Surveyor) surveyNode(ctx context.Context, mode cluster.Mode, node *Node, access HostAccess) error {
	if err := sv.askNode(ctx, mode, node); err != nil {
		return err
	}
	if access == ProtocolOnly {
		return nil
	}
	node.HostErr = sv.inspectHost(ctx, node)
	if access == NeedHosts {
		return node.HostErr
	}
	return nil
}

// askNode fills in what the Kafka protocol can tell about a node.
func (sv Surveyor) askNode(ctx context.Context, mode cluster.Mode, node *Node) error {
	if mode == cluster.KRaft {
		return sv.askKRaftNode(ctx, node)
	}
	return sv.askZooKeeperBroker(ctx, node)
}

func (sv Surveyor) askKRaftNode(ctx context.Context, node *Node) error {
	supported, _, err := sv.Cluster.Features(ctx, node.Node.Node)
	node.Supported = supported
	node.Series = release.SeriesOfKRaftNode(supported)
	if !node.Broker {
		// A controller's own listener is often closed to clients.
		return nil
	}
	return err
}

func (sv Surveyor) askZooKeeperBroker(ctx context.Context, node *Node) error {
	settings, err := sv.Cluster.BrokerSettings(ctx, node.ID, release.ProtocolKey, release.FormatKey)
	if err != nil {
		return err
	}
	node.reported = settings
	node.Protocol, err = parseVersionSetting(settings[release.ProtocolKey])
	if err != nil {
		return err
	}
	node.Format, err = parseVersionSetting(settings[release.FormatKey])
	if err != nil {
		return err
	}
	node.Series, err = cluster.SeriesOfZooKeeperBroker(settings)
	return err
}

func parseVersionSetting(setting cluster.Setting) (VersionSetting, error) {
	series, err := release.ParseSeries(setting.Value)
	return VersionSetting{Series: series, Text: setting.Value, Pinned: setting.Source != cluster.FromDefault}, err
}

// surveyForStage refuses during a migration, and while a node is down. A stage cannot tell what to do without every node's answer.
func (u *upgrader) surveyForStage(ctx context.Context, access HostAccess) (*Survey, error) {
	s, err := u.Survey(ctx, access)
	if err != nil {
		return nil, err
	}
	if err := u.checkNoMigration(ctx, s, access); err != nil {
		return nil, err
	}
	down := s.filter(func(n *Node) bool { return !n.Up() })
	if len(down) == 0 {
		return s, nil
	}
	refusal := refuse("%s is not up, so what it runs is not known", down[0])
	if len(down) > 1 {
		refusal = refusal.WithDetails("also not up: " + idsOf(down[1:]).String())
	}
	return nil, refusal.WithHint("%s", startFirst(down...))
}

// surveyForEdits inspects the hosts only in ZooKeeper mode. In KRaft mode no stage edits a file.
func (u *upgrader) surveyForEdits(ctx context.Context) (*Survey, error) {
	s, err := u.surveyForStage(ctx, ProtocolOnly)
	if err != nil || !s.usesZooKeeper() {
		return s, err
	}
	return s, await.EachNamed(s.Nodes, hostsAtOnce, func(node *Node) error { return u.inspectHost(ctx, node) })
}

func (s *Survey) usesZooKeeper() bool { return s.Snapshot.Mode == cluster.ZooKeeper }

func (s *Survey) filter(keep func(*Node) bool) []*Node {
	return slices.DeleteFunc(slices.Clone(s.Nodes), func(n *Node) bool { return !keep(n) })
}

func (s *Survey) nodesToSwap(target release.Version) []*Node {
	return s.filter(func(n *Node) bool { return n.needsSwap(target) })
}

// seriesRange is the oldest and the newest series among the nodes. Both are zero if no node's series is known.
type seriesRange struct{ oldest, newest release.Series }

func (s *Survey) binaries() seriesRange {
	return s.rangeOf(func(n *Node) release.Series { return n.Series })
}

func (s *Survey) protocols() seriesRange {
	return s.rangeOf(func(n *Node) release.Series { return n.Protocol.Series })
}

func (s *Survey) formats() seriesRange {
	return s.rangeOf(func(n *Node) release.Series { return n.Format.Series })
}

func (s *Survey) rangeOf(seriesOf func(*Node) release.Series) seriesRange {
	var r seriesRange
	for _, node := range s.Nodes {
		series := seriesOf(node)
		if series.IsZero() {
			continue
		}
		if r.oldest.IsZero() || series.Before(r.oldest) {
			r.oldest = series
		}
		if r.newest.Before(series) {
			r.newest = series
		}
	}
	return r
}

// StaleRegistrations lists the brokers that are gone, but are still registered with the controller.
func (s *Survey) StaleRegistrations() cluster.NodeIDs {
	return s.Snapshot.NodeIDs(func(n cluster.Node) bool { return n.Stale })
}
