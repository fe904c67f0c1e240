package reassign

import "kafkaops/internal/cluster"

// Summary is what a file would do to a cluster as it is now.
type Summary struct {
	// Partitions counts the partitions whose list would change. Bytes is what would be copied.
	Partitions int             `json:"partitions"`
	Bytes      int64           `json:"bytes"`
	Brokers    []BrokerSummary `json:"brokers"`
	// LogDirs has the directories of the brokers that have several, and that would gain or lose a replica in any of them.
	LogDirs []LogDirSummary `json:"log_dirs,omitempty"`
}

// BrokerSummary is one broker before and after.
type BrokerSummary struct {
	ID     cluster.NodeID `json:"id"`
	Rack   string         `json:"rack"`
	Before Totals         `json:"before"`
	After  Totals         `json:"after"`
	// Incoming is the number of bytes that the broker would copy.
	Incoming int64 `json:"incoming_bytes"`
	// Free is cluster.UnknownSpace where the broker does not tell.
	Free int64 `json:"free_bytes"`
}

// Totals is what a broker has. Leaders counts the lists in which the broker is first.
type Totals struct {
	Leaders  int   `json:"leaders"`
	Replicas int   `json:"replicas"`
	Bytes    int64 `json:"bytes"`
}

// LacksRoom reports whether the broker is known to lack room.
func (b BrokerSummary) LacksRoom() bool { return b.Free != cluster.UnknownSpace && b.Incoming > b.Free }

// Summarize works out what a file would do.
func Summarize(s *cluster.Snapshot, usage Usage, f *File) Summary {
	forecast := newForecast(s, usage, 1)
	findAssignment := f.finder()
	for i := range s.Partitions {
		p := &s.Partitions[i]
		size := usage.Sizes[p.PartitionID]
		after := p.Replicas
		if a, planned := findAssignment(p.PartitionID); planned && a.changes(s, p) {
			after = a.Replicas
			forecast.add(a, p, size)
		}
		for at, id := range replicasToStartFrom(p) {
			forecast.broker(id).Before.add(at, size)
		}
		for at, id := range after {
			forecast.broker(id).After.add(at, size)
		}
	}
	return forecast.result()
}

// summarizeCopies leaves out the brokers' totals, for which it would have to go through the whole cluster.
// It says that a log directory lacks room if its volume would be fuller than the fraction maxUse.
func summarizeCopies(s *cluster.Snapshot, usage Usage, f *File, maxUse float64) Summary {
	forecast := newForecast(s, usage, maxUse)
	findPartition := partitionFinder(s)
	for _, a := range f.sorted() {
		if p := findPartition(a.PartitionID); a.changes(s, p) {
			forecast.add(a, p, usage.Sizes[a.PartitionID])
		}
	}
	return forecast.result()
}

func (a Assignment) changes(s *cluster.Snapshot, p *cluster.Partition) bool {
	state := a.stateOf(s, p)
	return state != Skipped && state != Done
}

// replicasToStartFrom is ReplicasBeforeMove for a caller that needs no copy.
func replicasToStartFrom(p *cluster.Partition) cluster.NodeIDs {
	if p.Moving() {
		return ReplicasBeforeMove(p)
	}
	return p.Replicas
}

// forecast adds up what some assignments would copy.
type forecast struct {
	usage   Usage
	summary Summary
	brokers map[cluster.NodeID]*BrokerSummary
	dirs    logDirForecast
}

func newForecast(s *cluster.Snapshot, usage Usage, maxUse float64) *forecast {
	brokers := []BrokerSummary{}
	for _, node := range s.Nodes {
		if node.Broker {
			free := cluster.UnknownSpace
			if disk, asked := usage.Disks[node.ID]; asked {
				free = disk.Free
			}
			brokers = append(brokers, BrokerSummary{ID: node.ID, Rack: node.Rack, Free: free})
		}
	}
	byID := map[cluster.NodeID]*BrokerSummary{}
	for i := range brokers {
		byID[brokers[i].ID] = &brokers[i]
	}
	return &forecast{usage: usage, summary: Summary{Brokers: brokers}, brokers: byID, dirs: newLogDirForecast(usage, maxUse)}
}

func (f *forecast) broker(id cluster.NodeID) *BrokerSummary {
	if b := f.brokers[id]; b != nil {
		return b
	}
	return new(BrokerSummary) // The Checker reports an unknown broker, so its numbers can be dropped.
}

func (f *forecast) add(a Assignment, p *cluster.Partition, size int64) {
	f.summary.Partitions++
	before := replicasToStartFrom(p)
	for _, id := range a.Replicas {
		if !before.Has(id) {
			left := max(0, size-f.usage.Disks[id].Sizes[p.PartitionID])
			f.copyTo(id, left)
			f.dirs.add(a, id, size, left)
		}
	}
	for _, id := range before {
		f.copyTo(id, f.dirs.moveOrRemove(a, id))
	}
}

func (f *forecast) copyTo(id cluster.NodeID, bytes int64) {
	if bytes != 0 {
		f.summary.Bytes += bytes
		f.broker(id).Incoming += bytes
	}
}

func (f *forecast) result() Summary {
	f.summary.LogDirs = f.dirs.summaries()
	return f.summary
}

func (t *Totals) add(position int, size int64) {
	t.Replicas++
	t.Bytes += size
	if position == 0 {
		t.Leaders++
	}
}

// MaxIncoming is the most bytes that one broker would copy. Under a throttle, that broker decides how long the move takes.
func (s Summary) MaxIncoming() int64 {
	var most int64
	for _, b := range s.Brokers {
		most = max(most, b.Incoming)
	}
	return most
}
