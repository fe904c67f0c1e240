package upgrade

import (
	"kafkaops/internal/cluster"
	"kafkaops/internal/host/install"
	"kafkaops/internal/op/roll"
	"kafkaops/internal/release"
)

// Node is what one node runs.
type Node struct {
	roll.Node
	// Series is that of the node's binary. It is zero if the node cannot be asked, or is newer than the table of releases.
	Series release.Series
	// Protocol and Format are zero in KRaft mode.
	Protocol VersionSetting
	Format   VersionSetting
	// Supported is nil for a node that was not asked, or is in ZooKeeper mode.
	Supported release.Levels

	// HostErr says why the node's host could not be inspected. The exported fields below come from the host.
	HostErr error
	// Process is the only process that can be the node's. Nothing is changed because of it unless processIsProven.
	Process    *install.Process
	Link       string
	Properties string
	Running    release.Version
	Installed  release.Version

	clusterID string
	// ref names the node in the command that starts it.
	ref cluster.NodeRef
	// reported holds the protocol and the format as the broker gave them.
	reported cluster.Settings

	hostProcesses   install.Listing
	processIsProven bool
	fileOwnership   install.Ownership
	// linkTarget and linkIsShared are set once the link has been checked.
	linkTarget   string
	linkIsShared bool
}

// VersionSetting is the protocol or the message format of a broker in ZooKeeper mode.
type VersionSetting struct {
	release.Series
	// Text is the value as the broker gives it.
	Text string
	// Pinned says that the value is configured. A value that is not pinned follows the binary.
	Pinned bool
}

// versionSettings returns the protocol and the format by their keys.
func (n *Node) versionSettings() map[string]VersionSetting {
	return map[string]VersionSetting{release.ProtocolKey: n.Protocol, release.FormatKey: n.Format}
}

func (n *Node) identity() install.Identity { return install.IdentityOf(n.clusterID, n.Node.Node) }

func (n *Node) allowedURLs() release.AllowedURLs {
	if n.Process == nil {
		return release.AllowedURLs{}
	}
	return release.AllowedURLs{Known: true, List: n.Process.AllowedURLs}
}

// runs reports whether the node runs a release, as far as can be told.
func (n *Node) runs(version release.Version) bool {
	if !n.Running.IsZero() {
		return n.Running == version
	}
	bothNewerThanTable := n.Series.IsZero() && !version.Series().Known()
	return n.Installed == version && (n.Series == version.Series() || bothNewerThanTable)
}

// needsSwap is also true of a node that runs the release now, but would start another release.
func (n *Node) needsSwap(version release.Version) bool {
	wouldStartAnother := !n.Installed.IsZero() && n.Installed != version
	return !n.runs(version) || wouldStartAnother
}

func idsOf(nodes []*Node) cluster.NodeIDs {
	ids := make(cluster.NodeIDs, len(nodes))
	for i, node := range nodes {
		ids[i] = node.ID
	}
	return ids
}

// hostsAtOnce limits how many hosts are read or changed side by side.
const hostsAtOnce = 8
