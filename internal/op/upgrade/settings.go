package upgrade

import (
	"context"
	"fmt"
	"path"
	"sync"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/op/configure"
	"kafkaops/internal/release"
)

// sameSeries compares two values of the protocol or of the format, which are the only settings that an upgrade writes.
func sameSeries(_, found, wanted string) bool {
	foundSeries, err := release.ParseSeries(found)
	wantedSeries, _ := release.ParseSeries(wanted)
	return err == nil && foundSeries == wantedSeries
}

// fileOf returns a node's properties file, for reading. Only editFile lets the file be written.
func (sv Surveyor) fileOf(ctx context.Context, node *Node) (configure.File, error) {
	if !path.IsAbs(node.Properties) {
		return configure.File{}, sv.explainUnknownFile(ctx, node)
	}
	return configure.File{
		Node:     node.ID,
		Host:     sv.hostOf(node.Node),
		HostName: node.Where(),
		Path:     node.Properties,
		Process:  node.Process,
	}, nil
}

// explainUnknownFile takes a new snapshot, since a survey shows a controller as up for some seconds after its process has gone.
func (sv Surveyor) explainUnknownFile(ctx context.Context, node *Node) error {
	snapshot, err := sv.Cluster.Observe(ctx, cluster.Query{Expect: cluster.NodeIDs{node.ID}, ForStop: true})
	if err != nil {
		return err
	}
	if now, _ := snapshot.Node(node.ID); node.Process == nil && !now.Up() {
		return refuse("it is not up, so its properties file is not known").WithHint("%s", startFirst(node))
	}
	return fault.New(fault.Usage, "its properties file is not known as an absolute path").WithHint("name it with --server-properties")
}

func (sv Surveyor) readNextSettings(ctx context.Context, node *Node) (configure.Settings, error) {
	file, err := sv.fileOf(ctx, node)
	if err != nil {
		return nil, err
	}
	return file.NextSettings(ctx)
}

func (u *upgrader) findMissingSettings(ctx context.Context, node *Node, wanted configure.Settings) (configure.Settings, error) {
	file, err := u.fileOf(ctx, node)
	if err != nil {
		return nil, err
	}
	return u.editor.Missing(ctx, file, wanted)
}

func (u *upgrader) requireInFile(ctx context.Context, node *Node, wanted configure.Settings) error {
	file, err := u.fileOf(ctx, node)
	if err != nil {
		return err
	}
	return u.editor.Require(ctx, file, wanted)
}

// editFile writes the wanted settings into a node's file. With Options.NoEdit it only requires that they are there.
func (u *upgrader) editFile(ctx context.Context, s *Survey, node *Node, wanted configure.Settings) error {
	if u.options.NoEdit {
		return u.requireInFile(ctx, node, wanted)
	}
	file, err := u.fileOf(ctx, node)
	if err != nil {
		return err
	}
	file.CheckOwner = func(ctx context.Context) error {
		if err := u.identifyFile(ctx, node); err != nil {
			return err
		}
		return u.checkFileOwner(ctx, s, node)
	}
	return u.editor.Edit(ctx, file, wanted)
}

// planEdits finds which of the stage's settings the nodes' files lack, and checks that those files can be edited.
func (u *upgrader) planEdits(ctx context.Context, p *stagePlan, nodes []*Node) error {
	var mu sync.Mutex
	p.missingSettings = settingsByNode{}
	err := await.EachNamed(nodes, hostsAtOnce, func(node *Node) error {
		missing, err := u.findMissingSettings(ctx, node, p.Settings[node.ID])
		if err != nil || len(missing) == 0 {
			return err
		}
		mu.Lock()
		p.missingSettings[node.ID] = missing
		mu.Unlock()
		if u.options.NoEdit {
			return nil
		}
		return u.checkEditable(ctx, p.survey, node)
	})
	if err != nil {
		return err
	}

	var edits []string
	for _, node := range nodes {
		for _, line := range p.missingSettings[node.ID].Lines() {
			edits = append(edits, fmt.Sprintf("%s:%s: %s", node.Where(), node.Properties, line))
		}
	}
	if u.options.NoEdit && len(edits) > 0 {
		return refuse("--no-edit changes no file, and these lines are not there yet").WithDetails(edits...).
			WithCommand("add those lines, and then run", cluster.TypedUpgradeCommand())
	}
	p.actions = append(p.actions, edits...)
	return nil
}

func (u *upgrader) checkEditable(ctx context.Context, s *Survey, node *Node) error {
	if err := u.checkFileOwner(ctx, s, node); err != nil {
		return err
	}
	err := u.hostOf(node.Node).CheckWritable(ctx, node.Properties)
	if err != nil && fault.Of(err).Hint == "" {
		return fault.Of(err).WithCommand("to edit the files yourself, run", cluster.TypedUpgradeCommand("--no-edit"))
	}
	return err
}
