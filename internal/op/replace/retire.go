package replace

import (
	"context"
	"errors"
	"slices"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/host"
	"kafkaops/internal/op/move"
	"kafkaops/internal/op/roll"
	"kafkaops/internal/reassign"
	"kafkaops/internal/words"
)

const withoutRetireHint = "leave out --retire, to empty the broker without retiring it"

// Stopper stops a broker for good, behind the gate.
type Stopper interface {
	CheckHost(context.Context, *cluster.Snapshot, cluster.NodeID) error
	StopForGood(context.Context, cluster.NodeID) error
}

// Retirement is what will be done to one old broker. Host and Stop are empty for a broker that is not running.
type Retirement struct {
	ID   cluster.NodeID `json:"id"`
	Host string         `json:"host"`
	Stop string         `json:"stop"`
}

// planRetirements checks that the old brokers can be retired, and returns what to show of that.
func (o *operation) planRetirements(ctx context.Context, s *cluster.Snapshot, stopper Stopper) ([]Retirement, error) {
	if err := o.replacer.CheckRetirement(ctx, s, stopper); err != nil {
		return nil, err
	}
	return describeRetirements(s, o.Hosts, o.replacer.oldBrokers())
}

func describeRetirements(s *cluster.Snapshot, hosts host.Inventory, old cluster.NodeIDs) ([]Retirement, error) {
	var retirements []Retirement
	for _, id := range old {
		node, _ := s.Node(id)
		if !node.Listed {
			retirements = append(retirements, Retirement{ID: id})
			continue
		}
		site, err := hosts.Resolve(id, node.Host, false)
		if err != nil {
			return nil, err
		}
		where := roll.Node{Node: node, Site: site}.Where()
		if site.Target.Executor == host.Local {
			where = "this host"
		}
		retirements = append(retirements, Retirement{ID: id, Host: where, Stop: site.Service.Stop})
	}
	return retirements, nil
}

// confirmedStopper stops only the brokers whose stop command the operator has seen.
type confirmedStopper struct {
	Stopper
	shown []Retirement
}

func (c confirmedStopper) StopForGood(ctx context.Context, id cluster.NodeID) error {
	for _, shown := range c.shown {
		if shown.ID == id && shown.Stop != "" {
			return c.Stopper.StopForGood(ctx, id)
		}
	}
	return fault.New(fault.Refused, "broker %s has started since the plan was shown, so its stop has not been confirmed", id).
		WithHint("the next run shows the broker's stop command, and asks again")
}

// CheckRetirement finds, before any move, what would keep the old brokers from being retired.
func (r *Replacer) CheckRetirement(ctx context.Context, s *cluster.Snapshot, stopper Stopper) error {
	origin := r.Plan.Origin()
	if len(origin.From) == 0 {
		return fault.New(fault.Usage, "--retire needs a plan that names the brokers to take out").
			WithHint("leave out --retire, or make a plan with --from")
	}
	if len(origin.Topics) > 0 || origin.DemoteOnly || origin.SingleFile {
		return fault.New(fault.Usage, "--retire needs a plan that moves every topic").
			WithHint("leave out --retire, or give the folder of a plan that was made for every topic")
	}
	for _, id := range origin.From {
		node, _ := s.Node(id)
		if node.Voter {
			return fault.New(fault.Refused, "%s is a voter of the controller quorum, and cannot be retired", node).WithHint(withoutRetireHint)
		}
		if err := checkStopCanBeSeen(s, node); err != nil {
			return err
		}
		if node.Listed {
			if err := stopper.CheckHost(ctx, s, id); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkStopCanBeSeen refuses where the broker list cannot show that a broker has gone. During a migration
// from ZooKeeper, a broker is also registered with the KRaft controllers, and the list does not show that.
func checkStopCanBeSeen(s *cluster.Snapshot, node cluster.Node) error {
	switch {
	case s.Migration.HasZooKeeperBrokers():
		return fault.New(fault.Refused, "cannot retire %s: %s", node, s.Migration.Describe()).WithHint(withoutRetireHint)
	case node.LacksListener:
		return fault.New(fault.Refused, "cannot retire %s: it runs, but lacks the listener that this command uses", node).
			WithHint(withoutRetireHint)
	default:
		return nil
	}
}

// Retire stops the old brokers and has the cluster forget them, so that no new topic is placed on them
// and no upgrade waits for them. The snapshot is the one that Move returned.
func (r *Replacer) Retire(ctx context.Context, s *cluster.Snapshot, stopper Stopper) error {
	for _, id := range r.oldBrokers() {
		if err := r.checkEmpty(s, id); err != nil {
			return err
		}
		if node, _ := s.Node(id); node.Listed {
			r.guard.MarkChanged()
			if err := stopper.StopForGood(ctx, id); err != nil {
				return err
			}
		}
		// Kafka could place a new topic on the broker until the broker stopped, and in KRaft mode even afterwards.
		var err error
		s, err = r.Move(ctx)
		if err != nil {
			return err
		}
		if err := r.checkEmpty(s, id); err != nil {
			return err
		}
		if err := r.unregister(ctx, s, id); err != nil {
			return err
		}
		r.events.Emit(Retired{Broker: id})
	}
	return nil
}

// PartitionsOn lists the partitions that have a replica on any of these brokers.
func PartitionsOn(s *cluster.Snapshot, brokers cluster.NodeIDs) []cluster.PartitionID {
	return s.PartitionIDs(func(p *cluster.Partition) bool { return slices.ContainsFunc(p.Replicas, brokers.Has) })
}

func (r *Replacer) checkEmpty(s *cluster.Snapshot, broker cluster.NodeID) error {
	held := PartitionsOn(s, cluster.NodeIDs{broker})
	if len(held) == 0 {
		return nil
	}
	refused := fault.New(fault.Refused, "cannot retire broker %s: it still holds %s", broker, words.Count(len(held), "partition")).
		WithDetails(move.NamePartitions(held))
	leaderless := slices.DeleteFunc(held, func(id cluster.PartitionID) bool { return !reassign.Leaderless(s, s.Partition(id)) })
	if len(leaderless) > 0 {
		return refused.WithHint("%s", reassign.StartReplicasHint(s, leaderless))
	}
	again := command("run", "--from", r.oldBrokers().String())
	if to := r.Plan.Origin().To; len(to) > 0 {
		again = append(again, "--to", to.String())
	}
	return refused.WithCommand("move those partitions too with", again)
}

func (r *Replacer) unregister(ctx context.Context, s *cluster.Snapshot, id cluster.NodeID) error {
	node, _ := s.Node(id)
	if node.Listed || node.Voter {
		return fault.New(fault.Failed, "cannot unregister %s: it is running, or it is a voter", node)
	}
	if err := checkStopCanBeSeen(s, node); err != nil {
		return err
	}
	if s.Mode == cluster.ZooKeeper {
		return nil // A registration in ZooKeeper ends with the broker's process.
	}
	if err := r.guard.Held(ctx); err != nil {
		return err
	}
	r.guard.MarkChanged()
	if err := r.cluster.Unregister(ctx, id); err != nil {
		return err
	}
	err := r.Mover.Poll(ctx, move.StepLimit, "the registration to go", func(s *cluster.Snapshot) (await.Outcome, error) {
		if _, known := s.Node(id); known {
			return await.Stuck, nil
		}
		return await.Reached, nil
	})
	if errors.Is(err, await.ErrStalled) {
		return fault.New(fault.Failed, "broker %s is still known to the cluster after it was unregistered", id)
	}
	return err
}
