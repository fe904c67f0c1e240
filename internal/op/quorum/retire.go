package quorum

import (
	"cmp"
	"context"
	"errors"
	"time"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/host"
	"kafkaops/internal/op"
	"kafkaops/internal/properties/serverconfig"
)

// fadeLimit is how long a controller that has stopped may still seem to follow. Kafka's default fetch timeout is two seconds.
const fadeLimit = 10 * time.Second

// planRetirement finds the old controller's process. It does not insist on the host of a controller that is down.
func (o *operation) planRetirement(ctx context.Context, s *cluster.Snapshot) error {
	old, _ := s.Node(o.From.ID)
	if isBroker(s, old) {
		return fault.New(fault.Refused, "%s is a broker too, so it is not stopped", old).
			WithHint("leave out --retire to take only its vote away. To retire the broker too, replace it afterwards as you would any broker")
	}
	_, observes := s.FollowingObserver(old.ID)
	isLive := observes || old.Following
	o.From = &cluster.NodeRef{ID: old.ID, Host: cmp.Or(o.From.Host, old.Host)}
	err := o.findOldProcess(ctx, s)
	switch {
	case err != nil && !isLive && ctx.Err() == nil:
		o.session.Events.Emit(op.Warnf("controller %s is down, and cannot be checked on its host: %v", old.ID, err))
		o.oldHostUnseen = true
		return nil
	case err != nil:
		return err
	case o.retiring != nil:
		return o.checkStop(s)
	case isLive && old.Voter:
		return refuseUnseenProcess(old.ID)
	case isLive:
		return o.checkHasJustStopped(ctx)
	default:
		return nil
	}
}

func refuseUnseenProcess(id cluster.NodeID) error {
	return fault.New(fault.Refused, "controller %s follows the quorum, but its host shows no process of that controller", id).
		WithCommand("leave out --retire if the host hides its processes; see whether it has just stopped with", healthCommand)
}

// checkHasJustStopped is for a removed controller that seems to follow, but has no process on its host.
// Either an earlier run has just stopped the controller, or the controller runs where it is not seen.
func (o *operation) checkHasJustStopped(ctx context.Context) error {
	err := await.Until(ctx, fadeLimit, func() (await.Outcome, error) {
		s, err := o.session.Client.Observe(ctx, cluster.Query{})
		if err != nil {
			return await.Stuck, err
		}
		if _, observes := s.FollowingObserver(o.From.ID); observes {
			return await.Stuck, nil
		}
		return await.Reached, nil
	})
	if errors.Is(err, await.ErrStalled) {
		return refuseUnseenProcess(o.From.ID)
	}
	return err
}

// checkStop is for an old controller whose process has been found.
func (o *operation) checkStop(s *cluster.Snapshot) error {
	old := o.retiring
	// Such a controller could vote again between its removal and its stop, and the stop could then cost the majority.
	if old.Values().JoinsByItself() && s.Voters().Has(old.ID) {
		return fault.New(fault.Refused, "%s has %s=true, so it could join the voters again before it is stopped", old, serverconfig.AutoJoinKey).
			WithHint("take that key out of %s on %s, and restart the controller: %s; then run this again: %s",
				old.File, old.Where(), fault.Command{"kafka-roll", "--broker-ids", old.ID.String()}, o.command(o.Request))
	}
	return o.checkStopsNoOtherNode(s, old.Site)
}

func (o *operation) findOldProcess(ctx context.Context, s *cluster.Snapshot) error {
	const isDedicated = true
	if _, err := o.Hosts.Resolve(o.From.ID, o.From.Host, isDedicated); err != nil {
		withHost := o.Request
		withHost.From = &cluster.NodeRef{ID: o.From.ID, Host: cluster.UnknownHost}
		return fault.Of(err).WithCommand("name its host", o.command(withHost))
	}
	like, err := o.findTemplate(ctx, s)
	if err != nil {
		return err
	}
	old, _ := s.Node(o.From.ID)
	ref, hasAddress := refAt(old.ID, old.QuorumAddress)
	if !hasAddress {
		ref = cluster.ControllerRef{ID: old.ID}
	}
	ref.Host = o.From.Host
	controller, err := o.provisioner.Inspect(ctx, ref, like.Layout)
	if err != nil || controller.Process == nil {
		return err
	}
	o.retiring = controller
	return nil
}

// checkStopsNoOtherNode refuses a stop command that another node on the same machine has too.
// A node that is down counts, because it may be running by the time of the stop.
func (o *operation) checkStopsNoOtherNode(s *cluster.Snapshot, old host.Node) error {
	var others []host.Node
	for _, node := range s.Nodes {
		if node.Stale || s.OnlyExpected(node) {
			continue
		}
		if site, err := o.Hosts.Resolve(node.ID, node.Host, !node.Broker); err == nil {
			others = append(others, site)
		}
	}
	if o.To != nil {
		const isDedicated = true
		if site, err := o.Hosts.Resolve(o.To.ID, o.To.Host, isDedicated); err == nil {
			others = append(others, site)
		}
	}
	for _, other := range others {
		if err := host.CheckDistinct([]host.Node{old, other}); err != nil {
			return err
		}
	}
	return nil
}

// retire follows a snapshot in which the old controller does not vote, and the other voters have a leader.
func (o *operation) retire(ctx context.Context) error {
	if err := o.session.Held(ctx); err != nil {
		return err
	}
	if err := o.provisioner.Stop(ctx, o.retiring, o.StallLimit); err != nil {
		return err
	}
	o.result.Retired = append(o.result.Retired, o.retiring.ID)
	o.session.Events.Emit(Retired{Node: o.retiring.ID})
	return nil
}
