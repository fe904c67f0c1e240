package reassign

import (
	"cmp"
	"slices"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
)

// placer puts replicas on brokers and in log directories, for every planner. It knows which brokers
// may receive a replica, and it keeps count of their load and their room as the plan grows.
type placer struct {
	s       *cluster.Snapshot
	request Request
	// sizes holds the size of each partition of the snapshot, at the same index.
	sizes []int64
	// brokers are the brokers that may take a replica, in the order of their ids.
	brokers []*candidate
	byID    map[cluster.NodeID]*candidate
	rackOf  map[cluster.NodeID]string
	// perReplica is added to each size, so that empty partitions are spread by their number.
	perReplica int64
	// copied is the bytes that the plan copies so far.
	copied int64
}

// candidate is a broker that may take a replica.
type candidate struct {
	cluster.Node
	// requested says that the request names this broker, or names no broker.
	requested bool
	demoted   bool
	load      int64
	dirs      logDirs
}

// placement is a partition on its way through a planner.
type placement struct {
	*cluster.Partition
	size int64
	// replicas is the planned list. It is replaced and never changed in place, since it begins as the snapshot's own.
	replicas cluster.NodeIDs
	copies   []plannedCopy
}

// plannedCopy is a replica that would be copied into a log directory, from another broker or another directory.
type plannedCopy struct {
	broker cluster.NodeID
	dir    *logDir
	size   int64
}

func newPlacer(s *cluster.Snapshot, usage Usage, request Request) *placer {
	pl := &placer{s: s, request: request, byID: map[cluster.NodeID]*candidate{}, rackOf: map[cluster.NodeID]string{}}
	demoted := DemotedBrokers(s)
	for _, node := range s.Nodes {
		if !request.IgnoreRacks {
			pl.rackOf[node.ID] = node.Rack
		}
		if !node.Serving() || isCordoned(node) || request.From.Has(node.ID) {
			continue
		}
		broker := &candidate{
			Node:      node,
			requested: len(request.To) == 0 || request.To.Has(node.ID),
			demoted:   demoted.Has(node.ID) && !request.namedBrokers().Has(node.ID),
			dirs:      newLogDirs(usage.Disks[node.ID], request.maxDiskUse(request.MaxDiskUse)),
		}
		pl.byID[node.ID] = broker
		pl.brokers = append(pl.brokers, broker)
	}

	var total int64
	pl.sizes = make([]int64, len(s.Partitions))
	for i := range s.Partitions {
		pl.sizes[i] = usage.Sizes[s.Partitions[i].PartitionID]
		total += roundedSize(pl.sizes[i])
	}
	averageSize := total / int64(max(1, len(s.Partitions)))
	pl.perReplica = 1 + averageSize
	for i := range s.Partitions {
		for _, id := range s.Partitions[i].Replicas {
			pl.addLoad(id, pl.sizes[i], +1)
		}
	}
	return pl
}

// roundedSize is in whole MiB, so that a few writes do not give a different plan each time.
func roundedSize(bytes int64) int64 { return bytes >> 20 }

func (pl *placer) addLoad(id cluster.NodeID, size, replicas int64) {
	if broker := pl.byID[id]; broker != nil {
		broker.load += replicas * (roundedSize(size) + pl.perReplica)
	}
}

// begin returns the partitions as they are now.
func (pl *placer) begin(partitions []*cluster.Partition) []placement {
	placements := make([]placement, len(partitions))
	inSnapshot := snapshotCursor(pl.s)
	for i, p := range partitions {
		at, _ := inSnapshot.find(p.PartitionID)
		placements[i] = placement{Partition: p, size: pl.sizes[at], replicas: p.Replicas}
	}
	return placements
}

// largestFirst returns the indexes of the placements. The small partitions come last, and even out what the large ones leave.
func largestFirst(placements []placement) []int {
	// The sizes are copied, because a sort that read them from the placements would mostly wait for memory.
	type sized struct {
		size  int64
		index int
	}
	order := make([]sized, len(placements))
	for i := range placements {
		order[i] = sized{size: roundedSize(placements[i].size), index: i}
	}
	slices.SortFunc(order, func(a, b sized) int {
		if a.size != b.size {
			return cmp.Compare(b.size, a.size)
		}
		return cmp.Compare(a.index, b.index)
	})
	indexes := make([]int, len(order))
	for i := range order {
		indexes[i] = order[i].index
	}
	return indexes
}

// best returns the broker to add to a partition, or nil. In this order, it prefers a requested broker, a rack
// that the partition lacks, a broker with room, a broker that is not demoted, and the least load.
func (pl *placer) best(p *placement) *candidate {
	racksKept := make([]string, 0, 8)
	for _, id := range p.replicas {
		if !pl.request.From.Has(id) {
			racksKept = append(racksKept, pl.rackOf[id])
		}
	}
	var best *candidate
	bestRank := 0
	for _, broker := range pl.brokers {
		if p.replicas.Has(broker.ID) {
			continue
		}
		rack := pl.rackOf[broker.ID]
		addsRack := rack != "" && !slices.Contains(racksKept, rack)
		rank := rankOf(broker.requested, addsRack, broker.dirs.haveRoom(p.size), !broker.demoted)
		if best == nil || rank > bestRank || rank == bestRank && broker.load < best.load {
			best = broker
			bestRank = rank
		}
	}
	return best
}

// rankOf returns a number that orders choices by their merits. Each merit outweighs all that follow it.
func rankOf(merits ...bool) int {
	rank := 0
	for _, has := range merits {
		rank *= 2
		if has {
			rank++
		}
	}
	return rank
}

// countInRackOf counts those of the replicas that are in a broker's rack.
func (pl *placer) countInRackOf(broker cluster.NodeID, replicas cluster.NodeIDs) int {
	rack := pl.rackOf[broker]
	count := 0
	for _, id := range replicas {
		if pl.rackOf[id] == rack {
			count++
		}
	}
	return count
}

// canReplace reports whether a replica can go to another broker, with room for it and with the racks no worse.
func (pl *placer) canReplace(p *placement, from cluster.NodeID, to *candidate) bool {
	if p.replicas.Has(to.ID) {
		return false
	}
	keepsRacks := pl.rackOf[from] == pl.rackOf[to.ID] || pl.countInRackOf(to.ID, p.replicas) == 0 || pl.countInRackOf(from, p.replicas) > 1
	return keepsRacks && (p.Replicas.Has(to.ID) || to.dirs.haveRoom(p.size))
}

// replace puts a broker in the position of another broker.
func (pl *placer) replace(p *placement, from cluster.NodeID, to *candidate) {
	p.replicas = slices.Clone(p.replicas)
	p.replicas[slices.Index(p.replicas, from)] = to.ID
	pl.release(p, from)
	pl.reserve(p, to)
}

// add changes no preferred leader.
func (pl *placer) add(p *placement, to *candidate) {
	p.replicas = beforeLastFollower(p.replicas, to.ID)
	pl.reserve(p, to)
}

// beforeLastFollower returns a copy of a list with another broker. A new broker that was last in all its lists would look demoted.
func beforeLastFollower(list cluster.NodeIDs, id cluster.NodeID) cluster.NodeIDs {
	return slices.Insert(slices.Clone(list), max(1, len(list)-1), id)
}

func (pl *placer) drop(p *placement, id cluster.NodeID) {
	p.replicas = p.replicas.Without(id)
	pl.release(p, id)
}

func (pl *placer) reserve(p *placement, to *candidate) {
	pl.addLoad(to.ID, p.size, +1)
	if !p.Replicas.Has(to.ID) {
		pl.copyInto(p, to.ID, to.dirs.best(p.size), p.size)
	}
}

func (pl *placer) release(p *placement, id cluster.NodeID) {
	pl.addLoad(id, p.size, -1)
	pl.forgetCopy(p, id)
}

// copyInto plans to copy a replica into one of a broker's log directories.
func (pl *placer) copyInto(p *placement, broker cluster.NodeID, dir *logDir, size int64) {
	p.copies = append(p.copies, plannedCopy{broker: broker, dir: dir, size: size})
	dir.fill(size, +1)
	pl.copied += size
}

// forgetCopy undoes copyInto. A replica that exists gives no room back, because it may be deleted only after the others have arrived.
func (pl *placer) forgetCopy(p *placement, broker cluster.NodeID) {
	at := slices.IndexFunc(p.copies, func(c plannedCopy) bool { return c.broker == broker })
	if at >= 0 {
		planned := p.copies[at]
		planned.dir.fill(planned.size, -1)
		pl.copied -= planned.size
		p.copies = slices.Delete(p.copies, at, at+1)
	}
}

// changes returns the assignments of the partitions that would change.
// They name a log directory only where a broker has several to choose from.
func (pl *placer) changes(placements []placement) []Assignment {
	changed := make([]*placement, 0, len(placements))
	for i := range placements {
		if p := &placements[i]; len(p.copies) > 0 || !slices.Equal(p.replicas, p.Replicas) {
			changed = append(changed, p)
		}
	}
	assignments := make([]Assignment, 0, len(changed))
	for _, p := range changed {
		a := assign(pl.s, p.Partition, slices.Clone(p.replicas))
		for _, planned := range p.copies {
			if len(pl.byID[planned.broker].dirs) > 1 {
				a.setLogDir(planned.broker, planned.dir.Path)
			}
		}
		assignments = append(assignments, a)
	}
	return assignments
}

// moreBrokersHint says how to get another broker for a partition that is on every broker that can take it.
func (pl *placer) moreBrokersHint(p *cluster.Partition) fault.Hint {
	others := pl.s.NodeIDs(isBroker).Without(p.Replicas...).Without(pl.request.From...)
	others = slices.DeleteFunc(others, func(id cluster.NodeID) bool { return pl.byID[id] != nil })
	for _, id := range others {
		if node, _ := pl.s.Node(id); node.Serving() {
			return fault.Hintf("add a broker to the cluster, or change cordoned.log.dirs on broker %s, which is cordoned", id)
		}
	}
	if len(others) > 0 {
		return StartHint(pl.s, others)
	}
	return fault.Hintf("add a broker to the cluster")
}

// racks counts the racks that the brokers are known to be in.
func racks(s *cluster.Snapshot, ids cluster.NodeIDs) int {
	seen := make([]string, 0, 8)
	for _, id := range ids {
		node, _ := s.Node(id)
		if node.Rack != "" && !slices.Contains(seen, node.Rack) {
			seen = append(seen, node.Rack)
		}
	}
	return len(seen)
}
