package configure

import (
	"context"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/host/install"
	"kafkaops/internal/properties"
	"kafkaops/internal/properties/serverconfig"
)

// File is the properties file of one node.
type File struct {
	Node cluster.NodeID
	Host install.Host
	// HostName names the host in messages.
	HostName string
	// Path is absolute.
	Path string
	// Process is the node's process. It is nil if the host does not show it.
	Process *install.Process
	// CheckOwner refuses a file that is not the node's own. Edit calls it before each write, because the file may
	// have been replaced since the plan was made. It may be nil only for a file that is never edited.
	CheckOwner func(context.Context) error
}

// Read returns the file as it is now.
func (f File) Read(ctx context.Context) (*properties.File, error) {
	return f.Host.ReadProperties(ctx, f.Path)
}

// NextSettings returns what the node would start with now. It reads the file each time, because another tool may
// own the file. It refuses a file that the node's service does not read.
func (f File) NextSettings(ctx context.Context) (Settings, error) {
	settings, err := f.Host.NextSettings(ctx, f.Process.WithProperties(f.Path))
	if err != nil {
		return nil, err
	}
	if err := f.checkServiceReadsFile(ctx); err != nil {
		return nil, err
	}
	return settings, nil
}

func (f File) checkServiceReadsFile(ctx context.Context) error {
	process := f.Process
	// A container often reads a copy of the file, so only the restarted node can show that the file counts.
	if process == nil || process.InContainer || process.Properties == f.Path {
		return nil
	}
	// Two paths can lead to one file, so the contents are compared.
	named, err := f.Host.ReadProperties(ctx, f.Path)
	if err != nil {
		return err
	}
	// If the service's file cannot be read, the restarted node has to show that the named file counts.
	ofService, err := f.Host.ReadProperties(ctx, process.Resolve(process.Properties))
	if err == nil && ofService.String() != named.String() {
		return fault.New(fault.Refused, "its service reads %s, not %s", process.Properties, f.Path).
			WithHint("name that file with --server-properties, or name no file, so that it is taken from the process")
	}
	return nil
}

// CheckNotOverridden refuses a key that the service sets on its command line, where it would hide an edit.
func (f File) CheckNotOverridden(key string) error {
	if f.Process == nil {
		return nil
	}
	value, isOverridden := f.Process.Overrides[key]
	if !isOverridden {
		return nil
	}
	if serverconfig.LooksLikePassword(key) {
		value = serverconfig.Hidden
	}
	restart := fault.Command{"kafka-roll", "--broker-ids", f.Node.String()}
	return fault.New(fault.Refused, "its service has --override %s=%s, which has priority over the properties file", key, value).
		WithCommand("move that setting from the service into the file, and restart the broker with", restart)
}
