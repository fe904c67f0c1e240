package replace

import (
	"cmp"
	"context"
	"slices"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/op"
	"kafkaops/internal/op/journal"
	"kafkaops/internal/op/move"
	"kafkaops/internal/op/move/planfolder"
	"kafkaops/internal/reassign"
	"kafkaops/internal/words"
)

// Request is what to plan.
type Request struct {
	reassign.Request
	// NamedTopics are topics that the operator listed by name. Each of them must exist.
	NamedTopics []string
}

// Destination says where WritePlan saves a plan.
type Destination struct {
	// Dir is the plan's folder. If it is empty, the plan gets a new folder under StateDir.
	Dir, StateDir string
	// Overwrite allows the plan to replace another plan in Dir.
	Overwrite bool
}

// WritePlan makes a plan and saves it in a folder. It changes nothing in the cluster.
// The overview has no folder if there was nothing to save. The rate is for its estimate.
func WritePlan(ctx context.Context, c move.Cluster, events op.Sink, request Request, to Destination, rate move.Rate) (Overview, error) {
	checker, err := newChecker(ctx, c, request.From, reassign.Allow{})
	if err != nil {
		return Overview{}, op.Classify(err, false)
	}
	plan, balance, err := makePlan(checker, request, events)
	if err != nil {
		return Overview{}, err
	}
	overview := newOverview(checker, *plan, plan.Move, "", rate)
	overview.Balance = balance
	if hasNothingToDo(*plan) {
		return overview, nil
	}

	dir := cmp.Or(to.Dir, newPlanDir(journal.FolderOf(to.StateDir, checker.Snapshot.ClusterID)))
	overview.Dir = dir
	folder := planfolder.Folder(dir)
	if !folder.Holds(*plan) {
		if folder.HasPlan() && !to.Overwrite {
			return Overview{}, fault.New(fault.Usage, "%s holds another plan, and the rollback file of that plan", dir).
				WithHint("name another --dir, or give --overwrite")
		}
		if err := folder.ForgetEarlierThrottles(); err != nil {
			return Overview{}, fault.Of(err).WithKind(fault.Usage)
		}
	}
	if err := folder.Save(*plan); err != nil {
		return Overview{}, fault.Of(err).WithKind(fault.Usage)
	}
	if err := readOnlyMover(c, *plan, folder).NoteEarlierThrottles(ctx, checker.Snapshot); err != nil {
		events.Emit(op.Warnf("the present throttles were not saved with the plan: %v", err))
	}
	return overview, nil
}

// hasNothingToDo is false for a plan that takes brokers out, since an empty broker may still have to be retired.
func hasNothingToDo(plan reassign.Plan) bool {
	return !plan.Origin().TakesBrokersOut() && len(plan.Move.Assignments) == 0
}

// CheckPlan makes the checks with which Run begins, and returns what the plan would do.
func CheckPlan(ctx context.Context, c move.Cluster, plan reassign.Plan, allow reassign.Allow) (Overview, error) {
	checker, err := newChecker(ctx, c, plan.Origin().From, allow)
	if err != nil {
		return Overview{}, op.Classify(err, false)
	}
	if err := checker.Forward(plan).Err(); err != nil {
		return Overview{}, err
	}
	return newOverview(checker, plan, plan.FinalFile(), "", move.DefaultRate), nil
}

// newChecker reads what a plan is made from and checked against.
func newChecker(ctx context.Context, c move.Cluster, old cluster.NodeIDs, allow reassign.Allow) (reassign.Checker, error) {
	s, err := move.Observe(ctx, c, old)
	if err != nil {
		return reassign.Checker{}, err
	}
	usage, err := move.ReadUsage(ctx, c, s)
	return reassign.Checker{Snapshot: s, Usage: usage, Allow: allow}, withHealthHint(err)
}

func makePlan(checker reassign.Checker, request Request, events op.Sink) (*reassign.Plan, *reassign.Balance, error) {
	s := checker.Snapshot
	for _, topic := range request.NamedTopics {
		if _, exists := s.Topics[topic]; !exists {
			return nil, nil, fault.New(fault.Usage, "the cluster has no topic %q", topic)
		}
	}
	matches := func(p cluster.Partition) bool { return request.Topics.Matches(p.Topic) }
	if !request.Topics.Empty() && !slices.ContainsFunc(s.Partitions, matches) {
		return nil, nil, fault.New(fault.Usage, "no topic matches --topic").WithHint("a pattern must match the whole name")
	}
	plan, remarks, err := reassign.Make(s, checker.Usage, request.Request)
	if err != nil {
		return nil, nil, err
	}
	warnOfRemarks(events, remarks)
	return &plan, remarks.Balance, nil
}

// warnOfRemarks tells the operator what a plan could not do as asked.
func warnOfRemarks(events op.Sink, remarks reassign.Remarks) {
	warn := func(ids []cluster.PartitionID, format string) {
		if len(ids) > 0 {
			events.Emit(op.Warnf(format, words.Count(len(ids), "partition"), move.NamePartitions(ids)))
		}
	}
	warn(remarks.Leaderless, "%s cannot be moved, because no in-sync replica is up; no unclean election will be made: %s")
	warn(remarks.Undemotable, "%s cannot be demoted, because the old broker has the only in-sync replica: %s")
	warn(remarks.Running, "the plan takes over the running move of %s; the rollback has their earlier replicas, but not their earlier order: %s")
	warn(remarks.Diverted, "%s will go to another broker, because the new broker already has a replica: %s")
}

// LoadPlan reads a plan's folder. If only the moves can be read, its error says that they can still be cancelled.
func LoadPlan(dir string) (reassign.Plan, error) {
	plan, err := planfolder.Folder(dir).Load()
	if err != nil && plan.Move != nil {
		return plan, WithCancelHint(err, dir)
	}
	return plan, err
}

// WithCancelHint is for a damaged file of a plan whose moves can still be read.
func WithCancelHint(err error, dir string) error {
	return fault.Of(err).WithCommand("repair that file; to stop the moves in flight without it", command("cancel", dir))
}
