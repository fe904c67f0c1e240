package upgrade

import (
	"context"
	"errors"
	"fmt"
	"time"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/gate"
	"kafkaops/internal/op"
	"kafkaops/internal/release"
)

// propagationLimit is how long every broker gets to hear of a change from the controller.
const propagationLimit = time.Minute

// planFinalize is bump-protocol in KRaft mode: it plans to raise the cluster's features.
func (u *upgrader) planFinalize(ctx context.Context, s *Survey) (*stagePlan, error) {
	if err := s.requireKnownLevel(); err != nil {
		return nil, err
	}
	levels := s.levelsToRaise(u.options.DynamicQuorum)
	if len(levels) == 0 {
		return nothingToDo("the features are final: " + s.Finalized.String()), nil
	}
	if err := u.checkControllerVersions(ctx, s); err != nil {
		return nil, err
	}
	policy := u.options.Policy
	if risks := gate.Check(s.Snapshot, policy, gate.Baseline{}); len(risks) > 0 && !policy.AllowDegraded {
		return nil, refuseRisks(risks, "swapped, not finalised: the cluster is not healthy")
	}
	const validateOnly = true
	if err := u.Cluster.RaiseFeatures(ctx, levels, validateOnly); err != nil {
		return nil, s.explainNotFinalized(err)
	}

	p := newStagePlan(BumpProtocol, s)
	minISR, err := u.planMinISR(ctx, p, levels)
	if err != nil {
		return nil, err
	}
	p.addAction("finalise %s", levels)
	p.doneMessage = "finalised " + levels.String()
	p.prepare = func(ctx context.Context) error { return u.finalize(ctx, s, levels, minISR) }
	return p, nil
}

// finalize raises the features. Before that it sets the cluster-wide min ISR, unless minISR is empty.
func (u *upgrader) finalize(ctx context.Context, s *Survey, levels release.Levels, minISR string) error {
	// The operator may have sat at the prompt for long, so each topic's min ISR is read now.
	before, err := u.Cluster.Observe(ctx, cluster.Query{})
	if err != nil {
		return err
	}
	if err := u.session.Held(ctx); err != nil {
		return err
	}
	if minISR != "" {
		if err := u.setClusterMinISR(ctx, s, minISR); err != nil {
			return err
		}
	}
	u.session.MarkChanged()
	const validateOnly = false
	if err := u.Cluster.RaiseFeatures(ctx, levels, validateOnly); err != nil {
		return fault.Of(err).WithCommand("see whether the features were finalised with", upgradeCommand("status"))
	}
	err = u.waitForBrokers(ctx, s, "the new feature levels", func(node *Node) bool {
		_, finalized, _ := u.Cluster.Features(ctx, node.Node.Node)
		return finalized.Reaches(levels)
	})
	if err != nil {
		return err
	}
	if levels[release.QuorumVersion] > 0 {
		const advice = "replace controller.quorum.voters with controller.quorum.bootstrap.servers in every file"
		u.session.Events.Emit(op.Warnf("the quorum is dynamic now: %s", advice))
	}
	return u.verifyMinISRKept(ctx, before)
}

// waitForBrokers waits until every broker shows a change. A broker that does not answer does not show the change.
func (u *upgrader) waitForBrokers(ctx context.Context, s *Survey, change string, shows func(*Node) bool) error {
	var lagging cluster.NodeIDs
	err := await.Until(ctx, propagationLimit, func() (await.Outcome, error) {
		lagging = idsOf(s.filter(func(n *Node) bool { return n.Broker && !shows(n) }))
		if len(lagging) == 0 {
			return await.Reached, nil
		}
		u.session.Events.Emit(op.Waiting{For: "every broker to show " + change, Detail: lagging.String()})
		return await.Stuck, nil
	})
	if errors.Is(err, await.ErrStalled) {
		return fault.New(fault.Failed, "broker %s does not show %s after %s", lagging, change, propagationLimit)
	}
	return err
}

// checkFinalizeAhead runs before the swap. It refuses a quorum that the target cannot make dynamic, and a login that
// could not keep the min ISR.
func (u *upgrader) checkFinalizeAhead(ctx context.Context, s *Survey) error {
	target := u.options.Target.Version.Series()
	if err := u.checkDynamicQuorum(s, target); err != nil {
		return err
	}
	if s.usesZooKeeper() || s.isFinalFor(target) {
		return nil
	}
	enablesEligibleLeaders := !target.Before(release.EligibleByDefault) && s.Finalized[release.EligibleLeaders] == 0
	if !enablesEligibleLeaders {
		return nil
	}
	minISR, err := u.minISRToKeep(ctx, s)
	if err == nil && minISR == "" {
		return nil
	}
	return u.Cluster.MayAlter(ctx, nil)
}

// checkDynamicQuorum refuses Options.DynamicQuorum if the series cannot make the quorum dynamic.
func (u *upgrader) checkDynamicQuorum(s *Survey, series release.Series) error {
	const hint = "leave out --dynamic-quorum"
	switch {
	case !u.options.DynamicQuorum:
		return nil
	case s.usesZooKeeper():
		return refuse("--dynamic-quorum is for KRaft, and this cluster is in ZooKeeper mode").WithHint(hint)
	case !series.IsZero() && series.Before(release.DynamicQuorum):
		return refuse("a static quorum can become dynamic only from Kafka %s on", release.DynamicQuorum).WithHint(hint)
	default:
		return nil
	}
}

// checkControllerVersions reads each controller's release from its host, if the active controller is too old to check them itself.
func (u *upgrader) checkControllerVersions(ctx context.Context, s *Survey) error {
	if level, known := s.metadataLevel(); known && level >= release.ControllersCheckedLevel {
		return nil
	}
	unknown := s.filter(func(n *Node) bool { return n.Series.IsZero() })
	err := await.EachNamed(unknown, hostsAtOnce, func(node *Node) error {
		if err := u.inspectHost(ctx, node); err != nil {
			return err
		}
		if !node.Series.IsZero() {
			return nil
		}
		return refuse("its release is not known, and at this metadata.version Kafka does not check the controllers' releases").
			WithCommand("let the login or sudo read /proc/PID/fd on its host; see what the host shows with", upgradeCommand("status", "--ssh"))
	})
	if err != nil {
		return err
	}
	return s.requireSwapped()
}

// requireKnownLevel refuses a KRaft cluster that does not say which metadata version it has finalised.
func (s *Survey) requireKnownLevel() error {
	if _, known := s.Finalized.MetadataFeature(); known || s.usesZooKeeper() {
		return nil
	}
	return refuse("the cluster does not report its finalised metadata version").
		WithCommand("if a broker has just started, wait until it is back", fault.Command{"kafka-health", "wait"})
}

func (s *Survey) explainNotFinalized(err error) error {
	refusal := fault.Of(fmt.Errorf("swapped, not finalised: %w", err))
	if refusal.Hint != "" {
		return refusal
	}
	if stale := s.StaleRegistrations(); len(stale) > 0 {
		return refusal.WithHint("broker %s is gone but still registered, so unregister it with: %s", stale[0], unregisterCommand(stale[0]))
	}
	const advice = "if the message names a node that is gone for good, unregister that node; see what each node runs with"
	return refusal.WithCommand(advice, upgradeCommand("status"))
}
