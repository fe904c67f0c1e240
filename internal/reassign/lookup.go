package reassign

import (
	"slices"
	"sort"

	"kafkaops/internal/cluster"
)

// cursor finds partitions in a sorted list. Files and snapshots are in the same order, so the
// wanted partition is usually just after the last one. Trying there first is much faster than a map.
type cursor struct {
	length int
	idAt   func(int) cluster.PartitionID
	at     int
}

func (c *cursor) find(id cluster.PartitionID) (int, bool) {
	const nearby = 4
	isBefore := func(i int) bool { return i < c.length && c.idAt(i).Compare(id) < 0 }
	for range nearby {
		if !isBefore(c.at) {
			break
		}
		c.at++
	}
	if c.at < c.length && c.idAt(c.at) == id {
		return c.at, true
	}
	if isBefore(c.at) || c.at > 0 && !isBefore(c.at-1) {
		c.at = sort.Search(c.length, func(i int) bool { return !isBefore(i) })
	}
	return c.at, c.at < c.length && c.idAt(c.at) == id
}

// sorted returns the assignments in the order of a snapshot. The caller must not change them.
func (f *File) sorted() []Assignment {
	if slices.IsSortedFunc(f.Assignments, byPartition) {
		return f.Assignments
	}
	return slices.SortedFunc(slices.Values(f.Assignments), byPartition)
}

// finder is a faster Index, for a caller that goes through a whole cluster.
func (f *File) finder() func(cluster.PartitionID) (Assignment, bool) {
	sorted := f.sorted()
	c := cursor{length: len(sorted), idAt: func(i int) cluster.PartitionID { return sorted[i].PartitionID }}
	return func(id cluster.PartitionID) (Assignment, bool) {
		if i, found := c.find(id); found {
			return sorted[i], true
		}
		return Assignment{}, false
	}
}

func snapshotCursor(s *cluster.Snapshot) *cursor {
	return &cursor{length: len(s.Partitions), idAt: func(i int) cluster.PartitionID { return s.Partitions[i].PartitionID }}
}

// partitionFinder is a faster Snapshot.Partition, for a caller that goes through a whole file.
func partitionFinder(s *cluster.Snapshot) func(cluster.PartitionID) *cluster.Partition {
	c := snapshotCursor(s)
	return func(id cluster.PartitionID) *cluster.Partition {
		if i, found := c.find(id); found {
			return &s.Partitions[i]
		}
		return nil
	}
}

func byPartition(a, b Assignment) int { return a.Compare(b.PartitionID) }

// repeats finds the partitions that a file lists twice. It needs no map while the file is in order, as most files are.
type repeats struct {
	lines map[cluster.PartitionID]int
}

// earlierLine returns the line on which an assignment's partition is listed already. It must be called for each assignment in turn.
func (r *repeats) earlierLine(earlier []Assignment, a Assignment) (line int, repeated bool) {
	if r.lines == nil {
		if len(earlier) == 0 || byPartition(earlier[len(earlier)-1], a) < 0 {
			return 0, false
		}
		r.lines = make(map[cluster.PartitionID]int, len(earlier))
		for _, other := range earlier {
			r.lines[other.PartitionID] = other.Line
		}
	}
	line, repeated = r.lines[a.PartitionID]
	if !repeated {
		r.lines[a.PartitionID] = a.Line
	}
	return line, repeated
}
