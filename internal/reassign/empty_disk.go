package reassign

import (
	"slices"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/words"
)

// BrokerLogDir names one log directory of one broker.
type BrokerLogDir struct {
	Broker cluster.NodeID `json:"broker"`
	Path   string         `json:"path"`
}

func (d BrokerLogDir) String() string { return d.Path + " on broker " + d.Broker.String() }

func (d BrokerLogDir) holds(s *cluster.Snapshot, p *cluster.Partition) bool {
	current, _ := s.LogDirOf(p.PartitionID, d.Broker)
	return current == d.Path && p.Replicas.Has(d.Broker)
}

// planEmptyDisk moves every replica of one log directory to the broker's other directories.
func planEmptyDisk(s *cluster.Snapshot, usage Usage, request Request) ([]Assignment, Remarks, error) {
	source := *request.EmptyDisk
	node, _ := s.Node(source.Broker)
	if err := checkBrokersReadable(s, usage, cluster.NodeIDs{source.Broker}); err != nil {
		return nil, Remarks{}, err
	}
	if paths := logDirPaths(node); !slices.Contains(paths, source.Path) {
		return nil, Remarks{}, fault.New(fault.Usage, "broker %s has no log directory %s", source.Broker, source.Path).
			WithHint("it has %s", words.And(paths))
	}
	if err := refuseRunningMoves("a move between log directories", s.MovingBetweenLogDirs(cluster.NodeIDs{source.Broker})); err != nil {
		return nil, Remarks{}, err
	}
	held := s.PartitionIDs(func(p *cluster.Partition) bool { return source.holds(s, p) })
	assignments, err := emptyLogDir(s, usage, request, held)
	return assignments, Remarks{}, err
}

// emptyLogDir finds another directory for each of these partitions.
func emptyLogDir(s *cluster.Snapshot, usage Usage, request Request, ids []cluster.PartitionID) ([]Assignment, error) {
	source := *request.EmptyDisk
	partitions := make([]*cluster.Partition, len(ids))
	for i, id := range ids {
		partitions[i] = s.Partition(id)
	}
	if err := refuseRunningMoves("a reassignment", idsWhere(partitions, (*cluster.Partition).Moving)); err != nil {
		return nil, err
	}
	pl := newPlacer(s, usage, request)
	var others logDirs
	if broker := pl.byID[source.Broker]; broker != nil {
		others = slices.DeleteFunc(slices.Clone(broker.dirs), func(d *logDir) bool { return d.Path == source.Path || !d.TakesReplicas() })
	}
	drain := fault.Command{Program, "run", "--from", source.Broker.String()}
	if len(ids) > 0 && len(others) == 0 {
		return nil, fault.New(fault.Refused, "broker %s has no other log directory that takes replicas", source.Broker).
			WithHint("add a directory to its log.dirs, or empty the whole broker with: %s", drain)
	}

	placements := pl.begin(partitions)
	for _, i := range largestFirst(placements) {
		p := &placements[i]
		size := usage.Disks[source.Broker].Sizes[p.PartitionID]
		if !others.haveRoom(size) {
			return nil, fault.New(fault.Refused, "the other log directories of broker %s lack room for %s (%s)", source.Broker, p.PartitionID, words.Size(size)).
				WithHint("raise --max-disk-use, free some space, add a directory to its log.dirs, or empty the whole broker with: %s", drain)
		}
		pl.copyInto(p, source.Broker, others.best(size), size)
	}
	return pl.changes(placements), nil
}

// checkBrokersReadable refuses unless each of the brokers has told the size of all that it holds.
func checkBrokersReadable(s *cluster.Snapshot, usage Usage, brokers cluster.NodeIDs) error {
	for _, id := range brokers {
		node, _ := s.Node(id)
		_, hasAnswered := usage.Disks[id]
		switch {
		case !node.Serving():
			return fault.New(fault.Refused, "broker %s is down, so the sizes of its replicas are not known", id).
				WithHint("%s", StartHint(s, cluster.NodeIDs{id}))
		case !hasAnswered:
			return fault.New(fault.Refused, "broker %s has not told the sizes of its replicas", id).WithHint("%s", HealthHint())
		case len(node.OfflineDirs()) > 0:
			return fault.New(fault.Refused, "%s on broker %s is offline, so the sizes of its replicas are not known", words.And(node.OfflineDirs()), id).
				WithHint("repair or replace that disk, and restart the broker; %s", disksHint())
		}
	}
	return nil
}
