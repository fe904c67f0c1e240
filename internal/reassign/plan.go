package reassign

import (
	"slices"

	"kafkaops/internal/cluster"
)

// The names of a plan's files.
const (
	DemoteFile   = "1-demote.json"
	MoveFile     = "2-move.json"
	RollbackFile = "rollback.json"
)

// Plan is what to change, in up to two phases, and the way back.
type Plan struct {
	// Demote only reorders replicas, so that the old brokers lead nothing while their data is copied.
	// It is empty in a plan that takes no broker out.
	Demote *File
	Move   *File
	// Rollback has every partition of the other two files as it was before the plan.
	Rollback *File
}

// NewPlan returns a plan with nothing in it.
func NewPlan(origin Origin) Plan {
	origin.Version = originVersion
	return Plan{
		Demote:   &File{Name: DemoteFile, Origin: &origin},
		Move:     &File{Name: MoveFile, Origin: &origin},
		Rollback: &File{Name: RollbackFile, Origin: &origin},
	}
}

// SingleFilePlan returns a plan whose only phase is to carry out one file. It marks the file's Origin,
// which still names the cluster and the brokers to avoid.
func SingleFilePlan(file *File) Plan {
	if file.Origin != nil {
		file.Origin.SingleFile = true
	}
	return Plan{
		Demote:   &File{Name: file.Name, Origin: file.Origin},
		Move:     file,
		Rollback: &File{Name: file.Name, Origin: file.Origin},
	}
}

// Files lists the plan's files in the order of their use.
func (p Plan) Files() []*File { return []*File{p.Demote, p.Move, p.Rollback} }

// ByName maps the name that each file has in a plan's folder to the file.
func (p Plan) ByName() map[string]*File {
	files := map[string]*File{MoveFile: p.Move, RollbackFile: p.Rollback}
	// Kafka's tool refuses a file that lists no partition.
	if p.Origin().TakesBrokersOut() {
		files[DemoteFile] = p.Demote
	}
	return files
}

// FinalFile returns the file that says where the replicas are once the plan is carried out.
func (p Plan) FinalFile() *File {
	if p.Origin().DemoteOnly && len(p.Move.Assignments) == 0 {
		return p.Demote
	}
	return p.Move
}

// Origin returns what the plan was made for. It is zero if another tool made the files.
func (p Plan) Origin() Origin {
	for _, f := range p.Files() {
		if f.Origin != nil {
			return *f.Origin
		}
	}
	return Origin{}
}

// Usage holds the sizes that a plan is made with.
type Usage struct {
	// Sizes holds each partition's largest copy.
	Sizes cluster.Sizes
	// Disks lacks the brokers that were not asked.
	Disks map[cluster.NodeID]cluster.Disk
}

// NewUsage sums up what some brokers store.
func NewUsage(disks map[cluster.NodeID]cluster.Disk) Usage {
	usage := Usage{Sizes: cluster.Sizes{}, Disks: disks}
	for _, disk := range disks {
		for id, size := range disk.Sizes {
			usage.Sizes[id] = max(usage.Sizes[id], size)
		}
	}
	return usage
}

// Remarks list the partitions that a plan could not handle as asked.
type Remarks struct {
	// Undemotable have an in-sync copy only on an old broker, which therefore leads them while they move.
	Undemotable []cluster.PartitionID
	// Leaderless have no live in-sync copy at all, and are left out of the plan.
	Leaderless []cluster.PartitionID
	// Diverted go to another broker than the named successor, since the successor has a copy already.
	Diverted []cluster.PartitionID
	// Running were already moving to where this plan would have sent them.
	Running []cluster.PartitionID
	// Balance is set by a rebalance.
	Balance *Balance
}

// Make plans a request. The same snapshot and usage give the same plan.
func Make(s *cluster.Snapshot, usage Usage, request Request) (Plan, Remarks, error) {
	origin := request.Origin()
	origin.ClusterID = s.ClusterID
	plan := NewPlan(origin)
	if err := request.check(s); err != nil {
		return plan, Remarks{}, err
	}
	if request.TakesBrokersOut() {
		covered := partitionsWhere(s, func(p *cluster.Partition) bool { return request.Covers(s, p) })
		remarks, err := plan.takeBrokersOut(s, usage, request, covered)
		return plan, remarks, err
	}
	assignments, remarks, err := request.planner()(s, usage, request)
	plan.addMoves(s, assignments)
	return plan, remarks, err
}

// addMoves adds assignments to a plan that has only phase two.
func (p Plan) addMoves(s *cluster.Snapshot, assignments []Assignment) {
	findPartition := partitionFinder(s)
	originals := make([]Assignment, len(assignments))
	for i, a := range assignments {
		originals[i] = wayBack(s, findPartition(a.PartitionID), a)
	}
	p.Move.adopt(assignments)
	p.Rollback.adopt(originals)
}

// wayBack returns the assignment that undoes a move which has not ended. It names the present
// log directory of each replica that the move takes out of that directory.
func wayBack(s *cluster.Snapshot, partition *cluster.Partition, move Assignment) Assignment {
	original := assign(s, partition, ReplicasBeforeMove(partition))
	original.keepLogDirs(s, move, original.Replicas)
	return original
}

// keepLogDirs names the present directory on each of these brokers from which a move takes the replica,
// unless a directory is named already. It reports whether it named any.
func (a *Assignment) keepLogDirs(s *cluster.Snapshot, move Assignment, brokers cluster.NodeIDs) (changed bool) {
	for _, broker := range brokers {
		node, _ := s.Node(broker)
		if node.Stored == nil || a.logDirOn(broker) != "" {
			continue
		}
		current := node.Stored.LogDirOf[a.PartitionID]
		wanted := move.logDirOn(broker)
		leaves := !move.Replicas.Has(broker) || wanted != "" && wanted != current
		if leaves && current != "" {
			a.setLogDir(broker, current)
			changed = true
		}
	}
	return changed
}

// Extend plans these partitions too, in place of whatever the plan had for them.
func (p Plan) Extend(s *cluster.Snapshot, usage Usage, request Request, ids []cluster.PartitionID) (Remarks, error) {
	if request.EmptyDisk != nil {
		assignments, err := emptyLogDir(s, usage, request, ids)
		p.addMoves(s, assignments)
		return Remarks{}, err
	}
	partitions := make([]*cluster.Partition, len(ids))
	for i, id := range ids {
		partitions[i] = s.Partition(id)
	}
	return p.takeBrokersOut(s, usage, request, partitions)
}

func (p Plan) takeBrokersOut(s *cluster.Snapshot, usage Usage, request Request, partitions []*cluster.Partition) (Remarks, error) {
	var remarks Remarks
	toPlan := make([]*cluster.Partition, 0, len(partitions))
	var toTakeOver []*cluster.Partition
	var othersMoves []cluster.PartitionID
	for _, partition := range partitions {
		id := partition.PartitionID
		switch {
		case partition.Moving() && request.couldHaveStarted(partition):
			toTakeOver = append(toTakeOver, partition)
			remarks.Running = append(remarks.Running, id)
		case partition.Moving():
			othersMoves = append(othersMoves, id)
		case Leaderless(s, partition):
			remarks.Leaderless = append(remarks.Leaderless, id)
		default:
			toPlan = append(toPlan, partition)
		}
	}
	if err := refuseRunningMoves("a reassignment", othersMoves); err != nil {
		return remarks, err
	}

	demoted, undemotable := demote(s, request.From, toPlan)
	remarks.Undemotable = undemotable
	if !request.DemoteOnly {
		moved, diverted, err := newPlacer(s, usage, request).drain(toPlan, demoted)
		if err != nil {
			return remarks, err
		}
		remarks.Diverted = diverted
		p.Move.adopt(moved)
	}
	p.Demote.adopt(assignEach(s, toPlan, demoted))
	p.Rollback.adopt(assignAsTheyAre(s, toPlan))
	if len(toTakeOver) > 0 {
		p.takeOver(s, toTakeOver)
	}
	return remarks, nil
}

func assign(s *cluster.Snapshot, p *cluster.Partition, replicas cluster.NodeIDs) Assignment {
	return Assignment{PartitionID: p.PartitionID, Replicas: replicas, TopicID: s.Topics[p.Topic].ID}
}

// assignEach gives each partition the list at the same index.
func assignEach(s *cluster.Snapshot, partitions []*cluster.Partition, lists []cluster.NodeIDs) []Assignment {
	assignments := make([]Assignment, len(partitions))
	for i, p := range partitions {
		assignments[i] = assign(s, p, lists[i])
	}
	return assignments
}

func assignAsTheyAre(s *cluster.Snapshot, partitions []*cluster.Partition) []Assignment {
	assignments := make([]Assignment, len(partitions))
	for i, p := range partitions {
		assignments[i] = assign(s, p, slices.Clone(p.Replicas))
	}
	return assignments
}

// CompleteRollback adds to the rollback, as they are now, the partitions and log directories that an edit
// brought into the plan. It reports whether there were any.
func (p Plan) CompleteRollback(s *cluster.Snapshot) bool {
	known := p.Rollback.Index()
	var added []Assignment
	for _, a := range slices.Concat(p.Move.Assignments, p.Demote.Assignments) {
		if a.Gone(s) {
			continue
		}
		original, isKnown := known[a.PartitionID]
		if isKnown {
			staying := original.Replicas.Without(original.Replicas.Without(a.Replicas...)...)
			if !original.keepLogDirs(s, a, staying) {
				continue
			}
		} else {
			original = wayBack(s, s.Partition(a.PartitionID), a)
		}
		known[a.PartitionID] = original
		added = append(added, original)
	}
	p.Rollback.Put(added...)
	return len(added) > 0
}

// Unplanned lists the partitions that a request covers and the plan has never seen, because their topics were created,
// grown or recreated later. A partition that the operator took out of a phase is still in the rollback, and is not listed.
func (p Plan) Unplanned(s *cluster.Snapshot, request Request) []cluster.PartitionID {
	if p.Origin().SingleFile {
		return nil
	}
	known := p.Rollback.Index()
	remaining := len(s.NodeIDs(cluster.Node.Serving).Without(request.From...))
	return s.PartitionIDs(func(partition *cluster.Partition) bool {
		if !request.Covers(s, partition) {
			return false
		}
		// Such a partition needs fewer replicas first, since every broker that stays has a copy already.
		if isLongerThanItsTopic(s, partition) && len(partition.Replicas) > remaining {
			return false
		}
		a, isKnown := known[partition.PartitionID]
		isNew := !isKnown || a.recreated(s)
		return isNew && !partition.Moving() && !Leaderless(s, partition)
	})
}
