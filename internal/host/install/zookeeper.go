package install

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"kafkaops/internal/fault"
	"kafkaops/internal/host"
)

// ZooKeeperShell runs Kafka's zookeeper-shell on a broker's host, which can reach ZooKeeper as that broker does.
type ZooKeeperShell struct {
	Host Host
	// Script is the path of the script, and Connect the value of zookeeper.connect.
	Script, Connect string
	// TLSFile, if it is set, is a properties file with the zookeeper.ssl keys.
	TLSFile string
	// LoginFlag is the broker's own JVM flag for its JAAS file, or "".
	LoginFlag string
	ClusterID string
}

// ZooKeeperState is what ZooKeeper records of a migration.
type ZooKeeperState struct {
	// KRaftHasControl says that /controller names a KRaft controller. No broker is elected while it does.
	KRaftHasControl bool
	// HasMigration says that /migration exists, and Copied that it records a copy of the metadata.
	HasMigration, Copied bool
	// KRaftEpoch is the epoch of the KRaft controller that has control, and ControllerEpoch the value of /controller_epoch.
	// Both are zero unless KRaftHasControl.
	KRaftEpoch, ControllerEpoch int
}

// The znodes that a migration writes.
const (
	ControllerZnode      = "/controller"
	ControllerEpochZnode = "/controller_epoch"
	MigrationZnode       = "/migration"
)

const missingZnode = "Node does not exist: "

// Call returns the run of the shell that takes these commands.
func (z ZooKeeperShell) Call(commands ...string) ScriptCall {
	args := []string{z.Connect}
	if z.TLSFile != "" {
		args = append(args, "-zk-tls-config-file", z.TLSFile)
	}
	return ScriptCall{Path: z.Script, Args: args, Stdin: strings.Join(commands, "\n") + "\n", JavaFlags: z.LoginFlag}
}

// run returns all that the shell printed. Its exit status does not say whether a command failed.
func (z ZooKeeperShell) run(ctx context.Context, commands ...string) (string, error) {
	result, err := z.Host.RunScript(ctx, z.Call(commands...))
	return strings.ReplaceAll(result.Stdout+"\n"+result.Stderr+"\n", "\r", ""), err
}

// Read also proves that this ZooKeeper holds this cluster.
func (z ZooKeeperShell) Read(ctx context.Context) (ZooKeeperState, error) { return z.runAndRead(ctx) }

// Delete deletes znodes, and returns the state afterwards. The caller has called Read before.
func (z ZooKeeperShell) Delete(ctx context.Context, znodes ...string) (ZooKeeperState, error) {
	var commands []string
	for _, znode := range znodes {
		commands = append(commands, "delete "+znode)
	}
	return z.runAndRead(ctx, commands...)
}

// SetControllerEpoch returns the state afterwards. No controller may be running, since the write would fence it.
func (z ZooKeeperShell) SetControllerEpoch(ctx context.Context, epoch int) (ZooKeeperState, error) {
	return z.runAndRead(ctx, fmt.Sprintf("set %s %d", ControllerEpochZnode, epoch))
}

func (z ZooKeeperShell) runAndRead(ctx context.Context, commands ...string) (ZooKeeperState, error) {
	output, err := z.run(ctx, append(commands, "get /cluster/id", "get "+ControllerZnode, "get "+MigrationZnode, "get "+ControllerEpochZnode)...)
	if err != nil {
		return ZooKeeperState{}, err
	}
	// The epoch is a bare number. Each other znode holds one line of JSON, with a key that the others lack.
	var znodes struct {
		ClusterID  string `json:"id"`
		Controller *int   `json:"brokerid"`
		KRaftEpoch int    `json:"kraftControllerEpoch"`
		Offset     *int64 `json:"kraft_metadata_offset"`
	}
	controllerEpoch := 0
	for line := range strings.Lines(output) {
		if epoch, err := strconv.Atoi(strings.TrimSpace(line)); err == nil {
			controllerEpoch = epoch
		}
		_ = json.Unmarshal([]byte(line), &znodes) // The other lines are the shell's own.
	}
	controllerIsKnown := znodes.Controller != nil || strings.Contains(output, missingZnode+ControllerZnode+"\n")
	migrationIsKnown := znodes.Offset != nil || strings.Contains(output, missingZnode+MigrationZnode+"\n")
	kraftHasControl := znodes.KRaftEpoch > 0
	switch {
	case znodes.ClusterID != "" && znodes.ClusterID != z.ClusterID:
		return ZooKeeperState{}, fault.New(fault.Refused, "ZooKeeper at %s holds cluster %s, but this cluster is %s", z.Connect, znodes.ClusterID, z.ClusterID).
			WithHint("correct zookeeper.connect in the brokers' files")
	case znodes.ClusterID == "" || !controllerIsKnown || !migrationIsKnown || kraftHasControl && controllerEpoch == 0:
		return ZooKeeperState{}, z.failure("read", output)
	}
	state := ZooKeeperState{
		KRaftHasControl: kraftHasControl,
		HasMigration:    znodes.Offset != nil,
		Copied:          znodes.Offset != nil && *znodes.Offset >= 0,
	}
	if kraftHasControl {
		state.KRaftEpoch = znodes.KRaftEpoch
		state.ControllerEpoch = controllerEpoch
	}
	return state, nil
}

// ProbeZnode is created and deleted by CheckMayDelete.
const ProbeZnode = "/kafkaops-probe"

// CheckMayDelete proves that the shell may delete a znode beside /controller. The probe is ephemeral, so it goes even if that is denied.
func (z ZooKeeperShell) CheckMayDelete(ctx context.Context) error {
	output, err := z.run(ctx, "create -e "+ProbeZnode, "delete "+ProbeZnode, "get "+ProbeZnode)
	if err != nil {
		return err
	}
	if !strings.Contains(output, "Created "+ProbeZnode) || !strings.Contains(output, missingZnode+ProbeZnode) {
		return z.failure("write to", output)
	}
	return nil
}

func (z ZooKeeperShell) failure(verb, output string) error {
	const shownLines = 4
	return fault.New(fault.Refused, "cannot %s ZooKeeper from %s", verb, z.Host.Target.Label()).
		WithDetails(host.LastLines(host.WithoutStackFrames(output), shownLines)...).
		WithHint("see that ZooKeeper runs, and that this works there under sudo: %s", z.Call())
}
