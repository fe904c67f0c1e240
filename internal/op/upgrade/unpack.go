package upgrade

import (
	"context"
	"fmt"
	"os"
	"sync"

	"kafkaops/internal/await"
	"kafkaops/internal/host/install"
	"kafkaops/internal/op/upgrade/archive"
	"kafkaops/internal/release"
)

// Unpacked says that a host has the new release beside the old release.
type Unpacked struct {
	Host   string `json:"host"`
	Folder string `json:"folder"`
}

// Name implements op.Event.
func (Unpacked) Name() string     { return "unpacked" }
func (u Unpacked) String() string { return u.Host + ": unpacked " + u.Folder }

// unpackOnNodes puts the release on every host of a swap, has it parse each node's file, and records where each link points now.
func (u *upgrader) unpackOnNodes(ctx context.Context, p *stagePlan) error {
	u.session.MarkChanged()
	// Nodes that share a link would unpack into the same folder at the same time.
	nodes := onePerLink(p.restarts)
	// If a host has several names, it is known only that a link is shared, and not by which nodes. Such nodes take turns.
	var sharedLinks sync.Mutex
	forEachLink := func(do func(*Node) error) error {
		return await.EachNamed(nodes, hostsAtOnce, func(node *Node) error {
			if node.linkIsShared {
				sharedLinks.Lock()
				defer sharedLinks.Unlock()
			}
			return do(node)
		})
	}
	err := forEachLink(func(node *Node) error {
		_, err := u.unpack(ctx, u.hostOf(node.Node), node.Link, p.archive)
		return err
	})
	if err != nil {
		return err
	}
	// A refusal here leaves the records alone, so that a rollback still leads to the release before the running one.
	if err := u.requireTargetTakesFiles(ctx, p); err != nil {
		return err
	}
	// The records are written together, so that no host keeps the record of the upgrade before.
	return forEachLink(func(node *Node) error {
		change := p.Links[node.ID]
		if change.From == "" {
			return nil
		}
		return u.hostOf(node.Node).SetPreviousTarget(ctx, change.Link, change.From)
	})
}

// unpack puts a release beside a link, unless the release is there already. It returns the release's folder.
func (u *upgrader) unpack(ctx context.Context, machine install.Host, link string, a *archive.Archive) (string, error) {
	destination, isUnpacked, err := machine.UnpackDestination(ctx, link, a.Folder, a.SHA512)
	if err != nil {
		return "", err
	}
	if !isUnpacked {
		tarball, err := os.Open(a.Path)
		if err != nil {
			return "", err
		}
		defer tarball.Close()
		if err := machine.Unpack(ctx, tarball, a.Folder, a.SHA512, destination, link); err != nil {
			return "", err
		}
		u.session.Events.Emit(Unpacked{Host: machine.Target.Name, Folder: destination})
	}
	return destination, requireJars(ctx, machine, destination, a.Version)
}

func requireJars(ctx context.Context, machine install.Host, installDir string, version release.Version) error {
	found, err := machine.InstalledVersion(ctx, install.JarFolders(installDir))
	if err == nil && found != version {
		return fmt.Errorf("%s does not hold the jars of %s", installDir, version)
	}
	return err
}
