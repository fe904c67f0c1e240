// Package reassign reads, edits, checks and plans partition reassignments, in the file format of
// kafka-reassign-partitions. A [File] is one such file. A [Plan] is the files that carry out a [Request]:
// to replace a broker, to rebalance, to change a replica count, or to empty a log directory.
// The package is pure: it decides from a snapshot, and package move does the moving.
package reassign

import (
	"iter"
	"slices"

	"kafkaops/internal/cluster"
)

// originVersion is the version of the "kafkaops" section, which this suite adds to Kafka's format.
const originVersion = 1

// anyDir leaves the choice of a log directory to the broker.
const anyDir = "any"

// File is a list of wanted replica lists.
type File struct {
	// Name is for messages.
	Name string
	// Origin is nil in a file that another tool made.
	Origin      *Origin
	Assignments []Assignment
	// Note, if it is set, tells the operator how Parse understood a text that was not plain JSON.
	Note string
	// Unreadable is set in an empty File that stands in for a file which could not be read.
	Unreadable error
}

// Origin is what a plan was made for. Kafka ignores the key that holds it.
type Origin struct {
	Version   int             `json:"version"`
	ClusterID string          `json:"cluster_id"`
	From      cluster.NodeIDs `json:"from,omitempty"`
	To        cluster.NodeIDs `json:"to,omitempty"`
	// Topics holds the patterns that the plan was limited to.
	Topics []string `json:"topics,omitempty"`
	// SingleFile is set if one file of a plan is applied alone. New partitions are then not added to the plan.
	SingleFile bool `json:"closed,omitempty"`
	DemoteOnly bool `json:"demote_only,omitempty"`
	Purpose
	MaxDiskUse float64 `json:"max_disk_use,omitempty"`
}

// Demotes reports whether the plan has a phase one. A single file and another tool's plan have only phase two.
func (o Origin) Demotes() bool { return len(o.From) > 0 && !o.SingleFile }

// Assignment is one partition's wanted replicas. The first replica is the preferred leader.
type Assignment struct {
	cluster.PartitionID
	Replicas cluster.NodeIDs
	// LogDirs is nil, or as long as Replicas.
	LogDirs []string
	TopicID cluster.TopicID
	// Line is the assignment's line in its file, or 0.
	Line int
}

// logDirOn returns the log directory that the assignment wants on a broker, or "" if any directory will do.
func (a Assignment) logDirOn(broker cluster.NodeID) string {
	at := slices.Index(a.Replicas, broker)
	if at < 0 || a.LogDirs == nil || a.LogDirs[at] == anyDir {
		return ""
	}
	return a.LogDirs[at]
}

// NamedLogDirs yields each broker on which the assignment wants a certain log directory, with that directory.
func (a Assignment) NamedLogDirs() iter.Seq2[cluster.NodeID, string] {
	return func(yield func(cluster.NodeID, string) bool) {
		for at, dir := range a.LogDirs {
			if dir != anyDir && !yield(a.Replicas[at], dir) {
				return
			}
		}
	}
}

func (a *Assignment) setLogDir(broker cluster.NodeID, dir string) {
	if a.LogDirs == nil {
		a.LogDirs = slices.Repeat([]string{anyDir}, len(a.Replicas))
	}
	a.LogDirs[slices.Index(a.Replicas, broker)] = dir
}

// NamesLogDirs reports whether any assignment wants a certain log directory.
func (f *File) NamesLogDirs() bool {
	for _, a := range f.Assignments {
		for range a.NamedLogDirs() {
			return true
		}
	}
	return false
}

// Index maps each partition to its assignment.
func (f *File) Index() map[cluster.PartitionID]Assignment {
	index := make(map[cluster.PartitionID]Assignment, len(f.Assignments))
	for _, a := range f.Assignments {
		index[a.PartitionID] = a
	}
	return index
}

// Put adds assignments in place of any earlier assignments for the same partitions, and sorts the file.
func (f *File) Put(assignments ...Assignment) { f.adopt(slices.Clone(assignments)) }

// adopt is Put without a copy, for a caller that has no more use for the slice.
func (f *File) adopt(assignments []Assignment) {
	// The sort is stable, so a new assignment comes before an earlier assignment of the same partition, and is kept.
	f.Assignments = append(assignments, f.Assignments...)
	if !slices.IsSortedFunc(f.Assignments, byPartition) {
		slices.SortStableFunc(f.Assignments, byPartition)
	}
	f.Assignments = slices.CompactFunc(f.Assignments, func(a, b Assignment) bool { return a.PartitionID == b.PartitionID })
}
