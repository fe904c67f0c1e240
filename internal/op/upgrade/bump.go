package upgrade

import (
	"context"
	"fmt"

	"kafkaops/internal/op/configure"
	"kafkaops/internal/release"
	"kafkaops/internal/words"
)

// planBumpProtocol plans to let the cluster use all that its binaries can do. That cannot be undone.
func (u *upgrader) planBumpProtocol(ctx context.Context) (*stagePlan, error) {
	s, err := u.surveyForEdits(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.requireSwapped(); err != nil {
		return nil, err
	}
	binary := s.binaries().newest
	if err := u.checkDynamicQuorum(s, binary); err != nil {
		return nil, err
	}
	if !s.usesZooKeeper() {
		return u.planFinalize(ctx, s)
	}
	behind := s.filter(func(n *Node) bool { return n.Protocol.Before(binary) })
	raisesOldFormat := s.formats().oldest.Before(release.FormatV2) && !binary.Before(release.FormatIgnored)
	if len(behind) > 0 && raisesOldFormat {
		const harm = "also raises the message format, which consumers older than 0.11 cannot read without conversion"
		if err := u.requireClientsUpgraded("protocol "+binary.String(), harm); err != nil {
			return nil, err
		}
	}
	return u.planRaise(ctx, s, behind, release.ProtocolKey, binary)
}

// planBumpFormat plans to raise the message format to the protocol's series.
func (u *upgrader) planBumpFormat(ctx context.Context) (*stagePlan, error) {
	s, err := u.surveyForEdits(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.requireProtocolBumped(); err != nil {
		return nil, err
	}
	protocol := s.protocols().oldest
	if !s.usesZooKeeper() || !protocol.Before(release.FormatIgnored) {
		return nothingToDo("nothing to do: in KRaft mode, and from protocol 3.0 on, brokers always write the newest format"), nil
	}
	behind := s.filter(func(n *Node) bool { return n.Format.Before(protocol) })
	if len(behind) > 0 {
		if err := u.requireClientsUpgraded("a new message format", "makes brokers convert records for older consumers"); err != nil {
			return nil, err
		}
	}
	return u.planRaise(ctx, s, behind, release.FormatKey, protocol)
}

// planRaise plans a roll of the brokers that are behind. Each broker's file is edited just before that broker's stop.
func (u *upgrader) planRaise(ctx context.Context, s *Survey, behind []*Node, key string, to release.Series) (*stagePlan, error) {
	doneMessage := fmt.Sprintf("every broker has %s=%s", key, to)
	if len(behind) == 0 {
		return nothingToDo(doneMessage), nil
	}
	p := newStagePlan(stageThatRaises[key], s)
	p.doneMessage = doneMessage
	p.restarts = behind
	p.editBeforeStop = true
	p.Settings = settingsByNode{}
	for _, node := range behind {
		// A restart would start whatever is installed, and an older binary does not know the new value.
		if !node.Installed.IsZero() && node.Installed.Series() != node.Series {
			return nil, refuse("%s runs Kafka %s, and has %s installed", node, node.Series, node.Installed).
				WithCommand("finish the swap or the rollback first; see what each node has with", upgradeCommand("status", "--ssh"))
		}
		p.Settings[node.ID] = u.raisedSettings(node, key, to)
	}
	if err := u.planEdits(ctx, p, behind); err != nil {
		return nil, err
	}
	p.addAction("restart %s %s with %s=%s", words.Plural(len(behind), "broker"), idsOf(behind), key, to)
	return p, nil
}

// raisedSettings raises one pin, and keeps the other pin. Without the other pin, the restart would take both one-way steps.
func (u *upgrader) raisedSettings(node *Node, key string, to release.Series) configure.Settings {
	settings := configure.Settings{key: to.String()}
	if !to.Before(release.FormatIgnored) {
		return settings
	}
	// If both bumps were asked for, the tool that owns the files may set both lines at once.
	ownerMayRaiseFormat := u.options.NoEdit && u.options.Finalize && u.options.ClientsUpgraded
	for otherKey, running := range node.versionSettings() {
		mayRise := otherKey == key || (otherKey == release.FormatKey && ownerMayRaiseFormat)
		if running.Pinned && !mayRise {
			settings[otherKey] = running.Text
		}
	}
	return settings
}

// requireSwapped refuses a stage that comes after swap.
func (s *Survey) requireSwapped() error {
	if s.Position() != Swapping {
		return nil
	}
	return refuse("the nodes do not all run the same release").
		WithCommand("finish the swap first; see what each node runs with", upgradeCommand("status"))
}

// requireProtocolBumped refuses a stage that comes after bump-protocol.
func (s *Survey) requireProtocolBumped() error {
	if position := s.Position(); position == Swapped || position == BumpingProtocol {
		return refuse("the protocol has not been raised on every node").
			WithCommand("run bump-protocol first, which cannot be undone", upgradeCommand(string(BumpProtocol)))
	}
	if err := s.requireKnownLevel(); err != nil {
		return err
	}
	return s.requireSwapped()
}
