package configure

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"

	"kafkaops/internal/fault"
	"kafkaops/internal/host/install"
)

// Location is what is known of a node before its file is found.
type Location struct {
	Host     install.Host
	HostName string
	Identity install.Identity
	// Configured is the path that a flag or the config file gives, or "".
	Configured string
	// Process is the process that is proved to be the node's, or nil.
	Process *install.Process
}

// Locate finds a node's properties file, and proves that the file is the node's own.
func Locate(ctx context.Context, at Location) (File, error) {
	if at.Process == nil {
		// A host may hide the processes of other users from the login.
		listing, err := at.Host.ListAsRoot(ctx, at.Identity)
		if err != nil && !errors.Is(err, install.ErrCannotList) {
			return File{}, err
		}
		at.Process, _ = listing.Find() // Without a process, the file has to prove itself.
	}
	ofProcess := ""
	if at.Configured == "" && at.Process != nil && !at.Process.InContainer {
		var err error
		ofProcess, err = at.Host.PropertiesPath(ctx, at.Process)
		if err != nil {
			return File{}, err
		}
	}
	file := at.FileAt(cmp.Or(at.Configured, ofProcess))
	if !path.IsAbs(file.Path) {
		return File{}, fault.New(fault.Refused, "cannot find the absolute path of this node's properties file on %s", at.HostName).
			WithHint("name the file with --server-properties, or leave a node that is down out with --exclude")
	}
	if err := file.checkServiceReadsFile(ctx); err != nil {
		return File{}, err
	}
	return file, file.CheckOwner(ctx)
}

// FileAt returns the node's file, if its path is known already. It asks nothing.
func (at Location) FileAt(path string) File {
	return File{
		Node:     at.Identity.ID,
		Host:     at.Host,
		HostName: at.HostName,
		Path:     path,
		Process:  at.Process,
		CheckOwner: func(ctx context.Context) error {
			ownership, err := at.Host.Identify(ctx, at.Identity, at.Process.WithProperties(path))
			if err != nil || ownership.Owner == install.ThisNode {
				return err
			}
			return fault.New(fault.Refused, "%s on %s is not proved to be this node's file: it %s", path, at.HostName, ownership.Reason).
				WithHint("check --server-properties, and let the login or sudo read that file and meta.properties in the node's log directory")
		},
	}
}

// CheckEditable refuses a file that cannot be written, or that another process was started with.
func (f File) CheckEditable(ctx context.Context) error {
	processes, err := f.Host.ProcessesAsRoot(ctx)
	if err != nil && !errors.Is(err, install.ErrCannotList) {
		return err
	}
	readers, err := f.Host.ProcessesReading(ctx, f.Path, processes)
	if err != nil {
		return err
	}
	isOwn := func(p *install.Process) bool { return f.Process != nil && p.PID == f.Process.PID }
	if others := slices.DeleteFunc(readers, isOwn); len(others) > 0 {
		return fault.New(fault.Refused, "process %s on %s reads %s too, and would get the edit at its next start", others[0].PID, f.HostName, f.Path).
			WithHint("give each service a file of its own, or edit the file yourself and use --if-changed")
	}
	return f.Host.CheckWritable(ctx, f.Path)
}
