package upgrade

import (
	"context"
	"fmt"
	"slices"

	"kafkaops/internal/cluster"
	"kafkaops/internal/gate"
	"kafkaops/internal/release"
)

// pins returns the settings that keep a broker as it runs now, whichever binary it is started on.
func pins(node *Node) map[string]string {
	text := func(p Pinnable) string {
		if p.Pinned {
			return p.Text
		}
		return p.String()
	}
	wanted := map[string]string{release.ProtocolKey: text(node.Protocol)}
	switch {
	case !node.Protocol.Before(release.FormatIgnored):
	case !node.Format.Pinned && node.Protocol.Before(node.Format.Series):
		// An unpinned format follows the binary, even past a pinned protocol.
		wanted[release.FormatKey] = text(node.Protocol)
	default:
		wanted[release.FormatKey] = text(node.Format)
	}
	return wanted
}

func (n *Node) showsPins() bool {
	return n.Protocol.Pinned && (n.Format.Pinned || !n.Protocol.Before(release.FormatIgnored))
}

// filePins is pins, except where the file already has a value that is no higher: a pin is never raised.
func (u *Upgrader) filePins(ctx context.Context, nodes []*Node) (map[cluster.NodeID]map[string]string, error) {
	all := map[cluster.NodeID]map[string]string{}
	for _, node := range nodes {
		all[node.ID] = pins(node)
	}
	return all, forEach(nodes, func(node *Node) error {
		settings, err := u.nextSettings(ctx, node)
		for key, running := range all[node.ID] {
			if err != nil || settings[key] == "" {
				continue
			}
			inFile, parseErr := release.ParseSeries(settings[key])
			now, _ := release.ParseSeries(running)
			switch {
			case parseErr != nil:
				return refuse("%s in %s: %w", key, node.Properties, parseErr)
			case key == release.ProtocolKey && now.Before(inFile):
				return refuse("%s has %s=%s, and the broker runs with %s: its next restart would raise the protocol for good", node.Properties, key, settings[key], now).
					WithHint("set it to %s, or go on with bump-protocol", now)
			default:
				all[node.ID][key] = settings[key]
			}
		}
		return err
	})
}

// Pin writes the protocol and format that the brokers run with into their files. That changes
// nothing in a running broker, so one restart is enough to prove that the service reads the file.
func (u *Upgrader) Pin(ctx context.Context) (Outcome, error) {
	s, err := u.surveyForFiles(ctx)
	if err != nil {
		return Outcome{}, err
	}
	if !s.zooKeeper() {
		return skipped(Pin, "nothing to pin: a KRaft cluster keeps its levels until they are finalised")
	}
	wanted, err := u.filePins(ctx, s.Nodes)
	if err != nil {
		return Outcome{}, err
	}
	edits, err := u.checkEdits(ctx, s.Nodes, func(n *Node) map[string]string { return wanted[n.ID] })
	if err != nil {
		return Outcome{}, err
	}
	protocol, _ := s.span(protocolOf)
	p := stagePlan{order: order{Stage: Pin, Mode: cluster.ZooKeeper, Settings: wanted}, actions: edits, done: fmt.Sprintf("every broker's file pins the protocol at %s", protocol)}
	if !slices.ContainsFunc(s.Nodes, (*Node).showsPins) {
		witness := gate.Order(s.Snapshot, idsOf(s.Nodes))[0]
		p.nodes = s.where(func(n *Node) bool { return n.ID == witness })
		p.actions = append(p.actions, fmt.Sprintf("restart broker %s, to see that it reads its file", witness))
	}
	if len(p.actions) == 0 {
		return skipped(Pin, p.done)
	}
	p.prepare = func(ctx context.Context) error {
		for _, node := range s.Nodes {
			if err := u.ensure(ctx, node, wanted[node.ID], !u.NoEdit); err != nil {
				return fmt.Errorf("%s: %w", node, err)
			}
		}
		return nil
	}
	return u.carryOut(ctx, p)
}

// surveyForFiles goes to the hosts only in ZooKeeper mode, where the stages edit files.
func (u *Upgrader) surveyForFiles(ctx context.Context) (*Survey, error) {
	s, err := u.wholeSurvey(ctx, ProtocolOnly)
	if err != nil || !s.zooKeeper() {
		return s, err
	}
	return s, forEach(s.Nodes, func(node *Node) error { return u.visit(ctx, node) })
}

// requirePins returns the pins that a swap must keep, and refuses unless the pin stage is through.
func (u *Upgrader) requirePins(ctx context.Context, s *Survey) (map[cluster.NodeID]map[string]string, error) {
	const hint = "run kafka-upgrade pin first"
	wanted, err := u.filePins(ctx, s.Nodes)
	if err != nil {
		return nil, err
	}
	if err := forEach(s.Nodes, func(node *Node) error {
		lacking, err := u.lacking(ctx, node, wanted[node.ID])
		if err == nil && len(lacking) > 0 {
			err = refuse("%s is not pinned in %s, so a new binary would raise it", lines(lacking)[0], node.Properties).WithHint(hint)
		}
		return err
	}); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(s.Nodes, (*Node).showsPins) {
		return nil, refuse("no broker has yet shown that it reads the pin in its file").WithHint(hint)
	}
	return wanted, nil
}
