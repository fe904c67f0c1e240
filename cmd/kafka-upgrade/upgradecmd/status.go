package upgradecmd

import (
	"context"
	"errors"
	"reflect"

	"kafkaops/internal/app"
	"kafkaops/internal/cli"
	"kafkaops/internal/cli/render"
	"kafkaops/internal/cluster"
	"kafkaops/internal/host"
	"kafkaops/internal/op/upgrade"
	"kafkaops/internal/release"
)

type statusDocument struct {
	Schema    int                    `json:"schema"`
	ClusterID string                 `json:"cluster_id"`
	Mode      cluster.Mode           `json:"mode"`
	Migration cluster.MigrationStage `json:"migration"`
	Stage     upgrade.Position       `json:"stage"`
	Next      string                 `json:"next"`
	Features  release.Levels         `json:"features"`
	Nodes     []nodeStatus           `json:"nodes"`
	Stale     cluster.NodeIDs        `json:"stale_registrations"`
}

type nodeStatus struct {
	ID             cluster.NodeID  `json:"id"`
	Roles          []cluster.Role  `json:"roles"`
	Up             bool            `json:"up"`
	Version        release.Series  `json:"version"`
	Protocol       release.Series  `json:"protocol"`
	ProtocolPinned bool            `json:"protocol_pinned"`
	Format         release.Series  `json:"format"`
	FormatPinned   bool            `json:"format_pinned"`
	Running        release.Version `json:"running"`
	Installed      release.Version `json:"installed"`
	Link           string          `json:"link"`
	Properties     string          `json:"properties"`
	// HostProblem says why the host gave no exact versions.
	HostProblem string `json:"host_problem"`
}

func statusCommand() cli.Command {
	o := newOptions()
	var ssh bool
	sshFlag := cli.Flag{Name: "ssh", Group: "What to show", Value: cli.Bool(&ssh),
		Usage: "log in to the hosts to get exact versions (default: on if a flag or the config file describes the hosts)"}
	command := cli.Command{
		Name:    "status",
		Summary: "show what each node runs, and which command comes next",
		Examples: []cli.Example{
			{Comment: "Show how far the upgrade is", Line: "kafka-upgrade status"},
			{Comment: "Also log in to the hosts, to get each node's exact version", Line: "kafka-upgrade status --ssh"},
		},
		UnusedFlags: append([]string{"stop-command", "start-command", "state-dir", "no-lock"}, restartFlagNames...),
		Flags:       append([]cli.Flag{sshFlag}, o.commonFlags()...),
	}
	return app.Command(command, app.HostFlags|app.StateFlags, func(ctx context.Context, inv *app.Invocation) error {
		return o.withSurveyor(ctx, inv, command, func(surveyor upgrade.Surveyor) error {
			if !inv.IsSet(sshFlag.Name) && hasHostSettings(surveyor.Inventory) {
				ssh = true
			}
			access := upgrade.ProtocolOnly
			if ssh {
				access = upgrade.TryHosts
			}
			s, err := surveyor.Survey(ctx, access)
			if err != nil {
				return err
			}
			warnOfNodes(inv, s)
			printStatus(inv, s)
			return nil
		})
	})
}

// hasHostSettings reports whether a flag or the config file says anything about the hosts.
func hasHostSettings(inventory host.Inventory) bool {
	onlyNodes := host.Inventory{Nodes: inventory.Nodes}
	return len(inventory.Nodes) > 0 || !reflect.DeepEqual(inventory, onlyNodes)
}

func warnOfNodes(inv *app.Invocation, s *upgrade.Survey) {
	isMigrating := s.Position() == upgrade.Migrating
	for _, n := range s.Nodes {
		switch {
		case errors.Is(n.HostErr, upgrade.ErrWrongHost):
			inv.Log.Warnf("%s: %v; no stage will change this host until the flags or the config file are corrected", n, n.HostErr)
		case n.HostErr != nil:
			inv.Log.Warnf("%s: the exact versions cannot be read from its host: %v", n, n.HostErr)
		case !n.Up() && !isMigrating:
			start := commandText(inv, upgrade.StartCommand(n))
			inv.Log.Warnf("%s is not up, so the stage is worked out from the other nodes; start it with: %s", n, start)
		}
	}
	if stale := s.StaleRegistrations(); len(stale) > 0 {
		inv.Log.Warnf("%s is gone but still registered", stale)
	}
}

func newStatusDocument(inv *app.Invocation, s *upgrade.Survey) statusDocument {
	position := s.Position()
	d := statusDocument{
		Schema:    render.Schema,
		ClusterID: s.Snapshot.ClusterID,
		Mode:      s.Snapshot.Mode,
		Migration: s.Migration.Stage,
		Stage:     position,
		Next:      commandText(inv, position.NextCommand()),
		Features:  s.Finalized,
		Stale:     render.List(s.StaleRegistrations()),
	}
	if d.Features == nil {
		d.Features = release.Levels{}
	}
	for _, n := range s.Nodes {
		d.Nodes = append(d.Nodes, newNodeStatus(n))
	}
	return d
}

func newNodeStatus(n *upgrade.Node) nodeStatus {
	status := nodeStatus{
		ID:             n.ID,
		Roles:          n.Roles(),
		Up:             n.Up(),
		Version:        n.Series,
		Protocol:       n.Protocol.Series,
		ProtocolPinned: n.Protocol.Pinned,
		Format:         n.Format.Series,
		FormatPinned:   n.Format.Pinned,
		Running:        n.Running,
		Installed:      n.Installed,
		Link:           n.Link,
		Properties:     n.Properties,
	}
	if n.HostErr != nil {
		status.HostProblem = n.HostErr.Error()
	}
	return status
}

func printStatus(inv *app.Invocation, s *upgrade.Survey) {
	d := newStatusDocument(inv, s)
	if inv.Format == cli.JSON {
		inv.Out.JSON(d)
		return
	}
	table := inv.Out.Table("NODE", "ROLE", "VERSION", "PROTOCOL", "FORMAT", "RUNNING", "INSTALLED")
	for _, n := range s.Nodes {
		table.Row(n.ID.String(), n.RoleText(), textIfKnown(n.Series), settingText(n.Protocol), settingText(n.Format),
			textIfKnown(n.Running), textIfKnown(n.Installed))
	}
	table.Print()
	if len(d.Features) > 0 {
		inv.Out.Linef("features: %s", d.Features)
	}
	inv.Out.Linef("stage: %s (%s)", d.Stage, d.Stage.Describe())
	if d.Migration != cluster.NoMigration {
		inv.Out.Linef("migration: %s", d.Migration.Describe())
	}
	if d.Next != "" {
		inv.Out.Linef("next: %s", d.Next)
	}
}

func settingText(setting upgrade.VersionSetting) string {
	if setting.Pinned {
		return setting.String() + "(pinned)"
	}
	return textIfKnown(setting.Series)
}
