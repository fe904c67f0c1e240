package upgrade

import (
	"context"
	"fmt"

	"kafkaops/internal/fault"
	"kafkaops/internal/release"
)

// Plan is the whole way to a release, as the plan subcommand shows it.
type Plan struct {
	ClusterID string
	Steps     []Step
	Findings  Findings
	// Hosts describes each host that could be checked. Unless a finding blocks the upgrade, it has the commands of the swap.
	Hosts []HostPlan
	// Path lists the commands that lead from ZooKeeper to a release without it. It is empty for any other upgrade.
	Path []fault.Command
}

// Step is one stage of a Plan.
type Step struct {
	Stage  Stage `json:"stage"`
	Needed bool  `json:"needed"`
	OneWay bool  `json:"one_way"`
	// What says what the stage does, or why it is not needed.
	What string `json:"what"`
}

// Plan lists the stages to a release, and runs the preflight.
func (sv Surveyor) Plan(ctx context.Context, target Target, clientsUpgraded bool) (Plan, error) {
	s, err := sv.Survey(ctx, TryHosts)
	if err != nil {
		return Plan{}, err
	}
	if err := s.refuseMigration(); err != nil {
		refused := fault.Of(err)
		for i, command := range s.pathThroughMigration(target.Version) {
			refused = refused.WithDetailf("%d. %s", i+1, command)
		}
		return Plan{}, refused
	}
	findings, err := sv.preflight(ctx, s, target, clientsUpgraded)
	if err != nil {
		return Plan{}, err
	}
	swap := newStagePlan(Swap, s)
	if findings.Err() == nil {
		swap.restarts = s.nodesToSwap(target.Version)
	}
	if target.Archive != nil {
		if err := sv.planLinks(ctx, swap, target.Archive); err != nil {
			return Plan{}, err
		}
	}
	plan := Plan{ClusterID: s.Snapshot.ClusterID, Steps: s.Steps(target.Version), Findings: findings, Path: s.pathThroughMigration(target.Version)}
	for _, node := range s.filter(func(n *Node) bool { return n.Up() && n.HostErr == nil }) {
		plan.Hosts = append(plan.Hosts, swap.hostPlan(node))
	}
	return plan, nil
}

// Steps lists the stages from here to a release.
func (s *Survey) Steps(target release.Version) []Step {
	return []Step{
		s.pinStep(target),
		s.swapStep(target),
		s.protocolStep(target.Series()),
		neededStep(Clients, "put %s on the admin hosts, and upgrade the applications", target),
		s.formatStep(target.Series()),
	}
}

func (s *Survey) pinStep(target release.Version) Step {
	switch {
	case !s.usesZooKeeper():
		return needlessStep(Pin, "KRaft keeps its feature levels until they are finalised")
	case !s.changesSeries(target):
		return needlessStep(Pin, "no broker changes its major or minor version")
	default:
		return neededStep(Pin, "pin the protocol at %s, and restart one broker to check the pin", s.protocols().oldest)
	}
}

func (s *Survey) swapStep(target release.Version) Step {
	if len(s.nodesToSwap(target)) == 0 {
		return needlessStep(Swap, "every node runs %s", target)
	}
	return neededStep(Swap, "restart each node on %s", target)
}

func (s *Survey) protocolStep(to release.Series) Step {
	protocol := s.protocols().oldest
	switch {
	case !s.usesZooKeeper() && s.isFinalFor(to):
		return needlessStep(BumpProtocol, "the features are final")
	case !s.usesZooKeeper():
		return neededStep(BumpProtocol, "finalise the features of %s", to)
	case protocol.Before(to):
		return neededStep(BumpProtocol, "raise the protocol to %s, with a roll", to)
	default:
		return needlessStep(BumpProtocol, "the protocol is %s", protocol)
	}
}

func (s *Survey) formatStep(to release.Series) Step {
	format := s.formats().oldest
	switch {
	case !s.usesZooKeeper():
		return needlessStep(BumpFormat, "KRaft has no message format setting")
	case !to.Before(release.FormatIgnored):
		return needlessStep(BumpFormat, "from protocol 3.0 on, the format setting is ignored")
	case format.Before(to):
		return neededStep(BumpFormat, "raise the message format to %s, with a roll", to)
	default:
		return needlessStep(BumpFormat, "the format is %s", format)
	}
}

func neededStep(stage Stage, format string, args ...any) Step {
	return Step{Stage: stage, Needed: true, OneWay: stage.OneWay(), What: fmt.Sprintf(format, args...)}
}

func needlessStep(stage Stage, format string, args ...any) Step {
	return Step{Stage: stage, OneWay: stage.OneWay(), What: fmt.Sprintf(format, args...)}
}
