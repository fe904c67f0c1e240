package reassign

import (
	"slices"

	"kafkaops/internal/cluster"
)

// Demote puts these brokers last in every list, and returns the number of lists that have any of them.
func (f *File) Demote(ids cluster.NodeIDs) (found int) {
	for i := range f.Assignments {
		a := &f.Assignments[i]
		if slices.ContainsFunc(a.Replicas, ids.Has) {
			found++
			a.reorder(putLast(a.Replicas, ids))
		}
	}
	return found
}

// putLast returns a copy of replicas with these brokers at the end, and otherwise in the same order.
func putLast(replicas, ids cluster.NodeIDs) cluster.NodeIDs {
	list := replicas.Without(ids...)
	for _, id := range replicas {
		if ids.Has(id) {
			list = append(list, id)
		}
	}
	return list
}

// putFirst returns a copy of replicas with this broker at the front.
func putFirst(replicas cluster.NodeIDs, id cluster.NodeID) cluster.NodeIDs {
	return slices.Insert(replicas.Without(id), 0, id)
}

// reorder keeps each log directory with its broker, since Kafka pairs the two lists by position.
func (a *Assignment) reorder(replicas cluster.NodeIDs) {
	if a.LogDirs != nil {
		dirs := make([]string, len(replicas))
		for i, id := range replicas {
			dirs[i] = a.LogDirs[slices.Index(a.Replicas, id)]
		}
		a.LogDirs = dirs
	}
	a.Replicas = replicas
}

// Replace puts each new broker in the place of its old broker, all at once, and returns how many replicas
// it changed. A list that would name a broker twice is a problem.
func (f *File) Replace(newFor map[cluster.NodeID]cluster.NodeID) (changed int, problems Problems) {
	for i := range f.Assignments {
		a := &f.Assignments[i]
		for at, old := range a.Replicas {
			id, replaced := newFor[old]
			if !replaced || id == old {
				continue
			}
			changed++
			a.Replicas[at] = id
			if a.LogDirs != nil {
				a.LogDirs[at] = anyDir // The old broker's path means nothing on the new broker.
			}
		}
		if id, repeated := repeatedBroker(a.Replicas); repeated {
			problems.add(f.problem(*a, "broker %s would be listed twice", id).
				withHint("choose another broker for that partition by hand, or let the plan subcommand choose"))
		}
	}
	return changed, problems
}
