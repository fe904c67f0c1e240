package upgrade

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/gate"
	"kafkaops/internal/op/configure"
	"kafkaops/internal/release"
)

// planPin plans to write the protocol and the format that the brokers run with into their files. That changes nothing
// in a running broker, so one restart is enough to prove that the service reads the file.
func (u *upgrader) planPin(ctx context.Context) (*stagePlan, error) {
	s, err := u.surveyForEdits(ctx)
	if err != nil {
		return nil, err
	}
	if !s.usesZooKeeper() {
		return nothingToDo("nothing to pin: a KRaft cluster keeps its feature levels until they are finalised"), nil
	}
	p := newStagePlan(Pin, s)
	p.doneMessage = fmt.Sprintf("every broker's file pins the protocol at %s", s.protocols().oldest)
	p.Settings, err = u.choosePins(ctx, s.Nodes, allPins)
	if err != nil {
		return nil, err
	}
	if err := u.planEdits(ctx, p, s.Nodes); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(s.Nodes, (*Node).showsPins) {
		first := gate.Order(s.Snapshot, idsOf(s.Nodes))[0]
		p.restarts = s.filter(func(n *Node) bool { return n.ID == first })
		p.addAction("restart broker %s, to see that it reads its file", first)
	}
	p.prepare = func(ctx context.Context) error {
		for _, node := range s.Nodes {
			if err := u.editFile(ctx, s, node, p.Settings[node.ID]); err != nil {
				return fmt.Errorf("%s: %w", node, err)
			}
		}
		return nil
	}
	return p, nil
}

// requirePins returns the pins that keep a restart on the target from raising anything. It refuses unless the files have them.
func (u *upgrader) requirePins(ctx context.Context, s *Survey, target release.Version) (settingsByNode, error) {
	if !s.usesZooKeeper() {
		return nil, nil
	}
	scope := allPins
	if !s.changesSeries(target) {
		scope = patchReleasePins
	}
	pins, err := u.choosePins(ctx, s.Nodes, scope)
	if err != nil {
		return nil, err
	}
	pinFirst := upgradeCommand(string(Pin))
	err = await.EachNamed(s.Nodes, hostsAtOnce, func(node *Node) error {
		missing, err := u.findMissingSettings(ctx, node, pins[node.ID])
		if err != nil || len(missing) == 0 {
			return err
		}
		return refuse("%s is not pinned in %s, so a restart would raise it", missing.Lines()[0], node.Properties).
			WithCommand("pin first", pinFirst)
	})
	if err != nil {
		return nil, err
	}
	if scope == allPins && !slices.ContainsFunc(s.Nodes, (*Node).showsPins) {
		return nil, refuse("no broker has yet shown that it reads the pin in its file").WithCommand("pin first", pinFirst)
	}
	return pins, nil
}

// pinScope says which pins a restart needs.
type pinScope int

const (
	allPins pinScope = iota
	// patchReleasePins is for a restart within one series. Only a value that is pinned below that series could rise.
	patchReleasePins
)

// stageThatRaises holds the stage that raises each pin on purpose.
var stageThatRaises = map[string]Stage{release.ProtocolKey: BumpProtocol, release.FormatKey: BumpFormat}

// choosePins returns the pins that each node's file must have.
func (u *upgrader) choosePins(ctx context.Context, nodes []*Node, scope pinScope) (settingsByNode, error) {
	pins := settingsByNode{}
	for _, node := range nodes {
		pins[node.ID] = node.runningPins()
	}
	err := await.EachNamed(nodes, hostsAtOnce, func(node *Node) error {
		inFile, err := u.readNextSettings(ctx, node)
		if err != nil {
			return err
		}
		return adjustPins(node, pins[node.ID], inFile, scope)
	})
	return pins, err
}

// adjustPins takes over the values that the node's file has already, and drops the pins that are out of scope.
// It refuses a value in the file that is above what the broker runs with.
func adjustPins(node *Node, pins, inFile configure.Settings, scope pinScope) error {
	for _, key := range pins.Keys() {
		running := node.versionSettings()[key]
		value := inFile[key]
		isHeldBack := running.Pinned && running.Before(node.Series)
		// A value that comes from a config provider cannot be read.
		isFromProvider := strings.Contains(value, "${")
		if scope == patchReleasePins && (!isHeldBack || isFromProvider) {
			delete(pins, key)
			continue
		}
		if value == "" {
			continue
		}
		series, err := release.ParseSeries(value)
		if err != nil {
			return refuse("%s in %s: %w", key, node.Properties, err).
				WithCommand("set it to "+running.Text+" in the file, and then run", cluster.TypedUpgradeCommand())
		}
		if running.Before(series) {
			const format = "%s has %s=%s, and the broker runs with %s: the next restart would raise that version for good"
			return refuse(format, node.Properties, key, value, running.Text).
				WithHint("set it back to %s in the file; if you do want the version raised, go on with the stage %s", running.Text, stageThatRaises[key])
		}
		pins[key] = value
	}
	return nil
}

// runningPins returns the settings that keep a broker as it runs now, whichever binary it is started on.
func (n *Node) runningPins() configure.Settings {
	pins := configure.Settings{release.ProtocolKey: n.Protocol.pinValue()}
	if n.ignoresFormat() {
		return pins
	}
	pins[release.FormatKey] = n.Format.pinValue()
	// A format that is not pinned follows the binary, even past a pinned protocol.
	if !n.Format.Pinned && n.Protocol.Before(n.Format.Series) {
		pins[release.FormatKey] = n.Protocol.pinValue()
	}
	return pins
}

// pinValue keeps the spelling of a value that is pinned already.
func (v VersionSetting) pinValue() string {
	if v.Pinned {
		return v.Text
	}
	return v.String()
}

func (n *Node) ignoresFormat() bool { return !n.Protocol.Before(release.FormatIgnored) }

// showsPins reports whether the broker was started with its pins, which proves that its service reads them.
func (n *Node) showsPins() bool { return n.Protocol.Pinned && (n.Format.Pinned || n.ignoresFormat()) }
