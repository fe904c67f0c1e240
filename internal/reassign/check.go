package reassign

import (
	"cmp"
	"fmt"
	"slices"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
)

// Allow says which risky changes the operator has allowed a plan to make.
type Allow struct {
	BreakRacks         bool
	ChangeReplicaCount bool
	// MaxDiskUse, unless it is zero, takes the place of the limit that the plan was made with.
	MaxDiskUse float64
}

// Checker checks a plan against a cluster.
type Checker struct {
	Snapshot *cluster.Snapshot
	Usage    Usage
	Allow    Allow
}

// SameCluster refuses a plan that was made for another cluster.
func (c Checker) SameCluster(p Plan) Problems {
	for _, f := range p.Files() {
		if f.Origin != nil && f.Origin.ClusterID != c.Snapshot.ClusterID {
			message := fmt.Sprintf("it is for cluster %s, and this is cluster %s", f.Origin.ClusterID, c.Snapshot.ClusterID)
			return Problems{{File: f.Name, Message: message, Hint: fault.Hintf("connect to the cluster that the plan was made for, or make a new plan")}}
		}
	}
	return nil
}

// Forward returns what stands in the way of a plan's two phases.
func (c Checker) Forward(p Plan) Problems {
	if problems := c.SameCluster(p); len(problems) > 0 {
		return problems
	}
	s := c.Snapshot
	findOriginal := p.Rollback.finder()
	findPartition := partitionFinder(s)
	old := p.Origin().From
	topicExists := map[cluster.TopicID]bool{}
	for _, topic := range s.Topics {
		topicExists[topic.ID] = true
	}

	var problems Problems
	for _, f := range []*File{p.Demote, p.Move} {
		for _, a := range f.Assignments {
			original, inRollback := findOriginal(a.PartitionID)
			partition := findPartition(a.PartitionID)
			// Skip partitions that were deleted since planning. If an entry is not in the rollback
			// and its topic id still exists, the entry is a typo, which is reported below.
			if inRollback && original.stateOf(s, partition) == Skipped {
				continue
			}
			if !inRollback && a.TopicID != (cluster.TopicID{}) && !topicExists[a.TopicID] && a.Gone(s) {
				continue
			}
			if partition == nil {
				problems.add(f.problem(a, "the cluster has no such partition").withHint(`correct its "topic" and "partition", or take it out of that file`))
				continue
			}
			if !inRollback && a.Gone(s) {
				problems.add(f.problem(a, `its "topic_id" is another topic's`).withHint(`correct its "topic", or delete its "topic_id"`))
				continue
			}
			if !inRollback {
				original.Replicas = ReplicasBeforeMove(partition)
			}
			problem := c.checkList(f, a, partition, original.Replicas, f == p.Demote)
			if problem == nil && f == p.Move {
				problem = c.checkReachable(f, a, partition, original.Replicas, old, false)
			}
			problems.add(problem)
		}
	}
	origin := p.Origin()
	return append(problems, c.checkRoom(p.Move, origin.maxDiskUse(cmp.Or(c.Allow.MaxDiskUse, origin.MaxDiskUse)))...)
}

// Backward returns what stands in the way of a plan's rollback, once the plan's moves are cancelled.
func (c Checker) Backward(p Plan) Problems {
	if problems := c.SameCluster(p); len(problems) > 0 {
		return problems
	}
	findMove := p.Move.finder()
	findPartition := partitionFinder(c.Snapshot)
	var problems Problems
	for _, a := range p.Rollback.Assignments {
		partition := findPartition(a.PartitionID)
		if a.stateOf(c.Snapshot, partition) == Skipped {
			continue
		}
		if len(a.Replicas) < min(partition.ReplicationFactor(), partition.MinISR) {
			problem := p.Rollback.belowMinISR(a)
			problems.add(problem.ofCluster(problem.Hint))
			continue
		}
		move, planned := findMove(a.PartitionID)
		cancelsFirst := planned && move.stateOf(c.Snapshot, partition) == InFlight
		problems.add(c.checkReachable(p.Rollback, a, partition, move.Replicas, p.Origin().From, cancelsFirst))
	}
	return append(problems, c.checkRoom(p.Rollback, 1)...)
}

// checkList checks an assignment against the original replicas that it replaces. It returns nil if there is no problem.
func (c Checker) checkList(f *File, a Assignment, p *cluster.Partition, original cluster.NodeIDs, reorderOnly bool) *Problem {
	s := c.Snapshot
	for _, id := range a.Replicas {
		if original.Has(id) {
			continue
		}
		node, known := s.Node(id)
		// A successor existed when the plan was made. The cluster forgets a broker that stops while it holds nothing.
		if !known && f.Origin != nil && f.Origin.To.Has(id) {
			return f.problem(a, notRunning, id).ofCluster(StartHint(s, cluster.NodeIDs{id}))
		}
		if !node.Broker {
			return f.problem(a, "the cluster has no broker %s", id).withHint("its brokers are %s", s.NodeIDs(isBroker))
		}
	}
	isAskedCount := f.Origin != nil && f.Origin.Replicas == len(a.Replicas)
	racksBefore := racks(s, original)
	racksAfter := racks(s, a.Replicas)
	switch {
	case reorderOnly && !SameBrokers(a.Replicas, original):
		return f.problem(a, "%s is not a reordering of %s", a.Replicas, original).withHint("moves belong in %s", MoveFile)
	case len(a.Replicas) != len(original) && !c.Allow.ChangeReplicaCount && !isAskedCount:
		return f.problem(a, "it would go from %d replicas to %d", len(original), len(a.Replicas)).
			withHint("if that is meant, give --allow-replication-factor-change")
	case len(a.Replicas) < min(len(original), p.MinISR):
		return f.belowMinISR(a)
	case racksAfter < min(racksBefore, len(a.Replicas)) && !c.Allow.BreakRacks:
		return f.problem(a, "it would be in %d racks, where it is in %d now", racksAfter, racksBefore).
			withHint("if that is meant, give --disable-rack-aware")
	}
	if reorderOnly && len(a.LogDirMoves(s)) > 0 {
		return f.problem(a, "it names another log directory, and this file may only reorder replicas").withHint("moves belong in %s", MoveFile)
	}
	return nil
}

func (f *File) belowMinISR(a Assignment) *Problem {
	return f.problem(a, "it would have fewer replicas than its min ISR").withHint("give it more replicas, or lower the topic's min.insync.replicas first")
}

// checkReachable checks that the cluster can get from its present state to an assignment. It returns nil if it can.
// otherEnd holds the partition's replicas at the other end of the plan. cancelsFirst says that its running move will be cancelled.
func (c Checker) checkReachable(f *File, a Assignment, p *cluster.Partition, otherEnd, old cluster.NodeIDs, cancelsFirst bool) *Problem {
	s := c.Snapshot
	state := a.stateOf(s, p)
	if state == Done {
		return nil
	}
	for _, id := range a.Replicas {
		isNew := !p.Replicas.Has(id) || p.Adding.Has(id)
		isKeptAfterAll := cancelsFirst && old.Has(id)
		if (isNew || isKeptAfterAll) && !IsRunning(s, id, old) {
			return f.problem(a, notRunning, id).ofCluster(StartHint(s, cluster.NodeIDs{id}))
		}
		if p.Replicas.Has(id) {
			continue
		}
		if node, _ := s.Node(id); isCordoned(node) {
			return f.problem(a, cordoned, id).ofCluster(cordonHint(id))
		}
	}
	if problem := c.checkLogDirs(f, a, p); problem != nil {
		return problem
	}
	isOutsidePlan := func(id cluster.NodeID) bool { return !a.Replicas.Has(id) && !otherEnd.Has(id) }
	switch {
	case state == Contested && !cancelsFirst && !p.Moving():
		return f.problem(a, "it is moving to another log directory than the plan wants").ofCluster(othersMoveHint())
	case state == Contested && !cancelsFirst:
		return f.problem(a, "another reassignment is moving it to %s", ReplicasAfterMove(p)).ofCluster(othersMoveHint())
	case slices.ContainsFunc(p.Replicas, isOutsidePlan):
		return f.problem(a, "it has been moved to %s since the plan was made", p.Replicas).
			ofCluster(fault.Hintf("take it out of that file, or make a new plan"))
	case state == Pending && !SameBrokers(p.Replicas, a.Replicas) && Leaderless(s, p):
		return f.problem(a, "it has no live in-sync copy to move from").
			ofCluster(fault.Hintf("take it out of that file, or %s", StartHint(s, p.Replicas)))
	}
	return nil
}
