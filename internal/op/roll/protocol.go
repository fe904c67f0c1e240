package roll

import (
	"context"
	"fmt"
	"slices"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/host/install"
	"kafkaops/internal/release"
)

// protocolGuard keeps a restart from raising the protocol of a broker in ZooKeeper mode. An unpinned broker takes
// the newest protocol of its binaries. So after a package update, a plain restart is a step that cannot be undone.
type protocolGuard struct {
	cluster    Cluster
	service    service
	acceptBump bool
}

// checkRestart refuses a broker whose host shows that it would come back with a newer protocol.
// It returns the protocol that the broker has now, or zero if the guard does not apply.
// Where the host shows too little, checkUnchanged finds the change after the restart.
func (g protocolGuard) checkRestart(ctx context.Context, s *cluster.Snapshot, node Node) (release.Series, error) {
	seen, _ := s.Node(node.ID)
	if s.Mode != cluster.ZooKeeper || g.acceptBump || !seen.Serving() {
		return release.Series{}, nil
	}
	current, pinned, err := g.protocolOf(ctx, node)
	if err != nil {
		return current, node.wrap(err)
	}
	machine := hostOf(g.service.hosts, node)
	process := g.likelyProcess(ctx, s, node)
	installed, _ := machine.InstalledVersion(ctx, jarFolders(node, process))
	if !current.Before(installed.Series()) {
		return current, ctx.Err()
	}
	// The file says whether the next start is pinned. If the file cannot be read, the running broker is the best guide.
	if next, err := machine.NextSettings(ctx, process); err == nil {
		pinned = next[release.ProtocolKey] != ""
	}
	if pinned {
		return current, ctx.Err()
	}
	return current, fault.New(fault.Refused, "restarting %s would raise its protocol from %s to %s for good: %s is installed, and %s is not pinned",
		node, current, installed.Series(), installed, release.ProtocolKey).
		WithCommand("give --accept-protocol-bump, or first pin the protocol with", fault.Command{"kafka-upgrade", "pin"})
}

// likelyProcess needs no proof that a process is the node's, because the guard changes nothing.
// If the host shows no process, the result holds only the properties file of the config.
func (g protocolGuard) likelyProcess(ctx context.Context, s *cluster.Snapshot, node Node) *install.Process {
	// The files of a process can be named by its id, so a process that has gone since the preflight is of no use.
	pids, _ := g.service.pids(ctx, node)
	if node.process != nil && slices.Contains(pids, node.process.PID) {
		return node.process
	}
	listing, _ := hostOf(g.service.hosts, node).List(ctx, install.IdentityOf(s.ClusterID, node.Node))
	if likely := listing.Likely(); likely != nil {
		return likely
	}
	return &install.Process{Properties: node.Site.Install.Properties}
}

func jarFolders(node Node, process *install.Process) []string {
	if len(process.JarFolders) > 0 {
		return process.JarFolders
	}
	if link := node.Site.Install.Link; link != "" {
		return install.JarFolders(link)
	}
	return nil
}

func (g protocolGuard) protocolOf(ctx context.Context, node Node) (protocol release.Series, pinned bool, err error) {
	settings, err := g.cluster.BrokerSettings(ctx, node.ID, release.ProtocolKey)
	if err != nil {
		return protocol, false, err
	}
	setting := settings[release.ProtocolKey]
	protocol, err = release.ParseSeries(setting.Value)
	if err != nil {
		return protocol, false, fmt.Errorf("%s: %w", release.ProtocolKey, err)
	}
	return protocol, setting.Source != cluster.FromDefault, nil
}

// checkUnchanged halts the roll at the first broker that has come back with a newer protocol that nobody asked for.
func (g protocolGuard) checkUnchanged(ctx context.Context, node Node, before release.Series) error {
	if before.IsZero() || g.acceptBump {
		return nil
	}
	now, pinned, err := g.protocolOf(ctx, node)
	if err != nil || pinned || !before.Before(now) {
		return err
	}
	return fault.New(fault.Failed, "it came back with protocol %s, where it had %s: its binaries were updated, and %s is not pinned",
		now, before, release.ProtocolKey).
		WithHint("set %s=%s on every broker and restart %s, or give --accept-protocol-bump", release.ProtocolKey, before, node)
}
