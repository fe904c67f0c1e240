package reassign

import (
	"fmt"
	"slices"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/words"
)

// maxNameForLogDirMove is the longest "topic-partition" that a broker can move between log directories. The
// future replica's folder has a dot, a 32-digit id and "-future" after that name, and may have 255 characters.
const maxNameForLogDirMove = 255 - 1 - 32 - len("-future")

// checkLogDirs checks that each log directory which an assignment names can take its replica. It returns nil if so.
func (c Checker) checkLogDirs(f *File, a Assignment, p *cluster.Partition) *Problem {
	for broker, path := range a.NamedLogDirs() {
		node, _ := c.Snapshot.Node(broker)
		current, future := c.Snapshot.LogDirOf(a.PartitionID, broker)
		hasReplica := p.Replicas.Has(broker)
		// A broker that is down must not hold up the other moves. Its own replica waits for it.
		if hasReplica && (current == path || future.LogDir == path || !node.Listed) {
			continue
		}
		at := slices.IndexFunc(node.LogDirs, func(dir cluster.LogDir) bool { return dir.Path == path })
		switch {
		case node.LogDirs == nil:
			return f.problem(a, "it names a log directory of broker %s, which has not described its directories", broker).
				ofCluster(fault.Hintf(`write "any" for that broker, or %s`, StartHint(c.Snapshot, cluster.NodeIDs{broker})))
		case at < 0:
			return f.problem(a, "broker %s has no log directory %s", broker, path).
				withHint(`write "any", or one of %s`, words.Or(logDirPaths(node)))
		case node.LogDirs[at].Cordon == cluster.Cordoned:
			return f.problem(a, "%s on broker %s is cordoned, so it takes no new replica", path, broker).ofCluster(cordonHint(broker))
		case node.LogDirs[at].Offline() || hasReplica && len(node.OfflineDirs()) > 0:
			return f.problem(a, "broker %s cannot move it while %s is offline", broker, words.And(node.OfflineDirs())).
				ofCluster(disksHint())
		case hasReplica && !canChangeLogDir(a.PartitionID):
			return f.problem(a, "its name is too long for Kafka to move it between log directories").
				withHint("move that replica to another broker instead")
		}
	}
	return nil
}

func canChangeLogDir(id cluster.PartitionID) bool { return len(id.String()) <= maxNameForLogDirMove }

func logDirPaths(node cluster.Node) []string {
	var paths []string
	for _, dir := range node.LogDirs {
		paths = append(paths, dir.Path)
	}
	slices.Sort(paths)
	return paths
}

// checkRoom refuses to fill a volume beyond the fraction maxUse of its size.
func (c Checker) checkRoom(f *File, maxUse float64) Problems {
	summary := summarizeCopies(c.Snapshot, c.Usage, f, maxUse)
	var problems Problems
	add := func(message string, hint fault.Hint) {
		if maxUse < 1 {
			message += fmt.Sprintf(", and may be at most %.4g%% full", 100*maxUse)
			hint = fault.Hintf("raise --max-disk-use, %s", hint)
		}
		problems = append(problems, Problem{File: f.Name, Message: message, Hint: hint, OfCluster: true})
	}
	var full cluster.NodeIDs
	for _, b := range summary.Brokers {
		disk := c.Usage.Disks[b.ID]
		// The directories of a broker that has several are each held to the limit below.
		passesLimit := len(disk.LogDirs) == 1 && b.Incoming > 0 && b.Incoming > *newLogDirs(disk, maxUse)[0].room
		if b.LacksRoom() || passesLimit {
			full = append(full, b.ID)
			add(fmt.Sprintf("broker %s would get %s, and has %s free", b.ID, words.Size(b.Incoming), words.Size(b.Free)),
				fault.Hintf("free some space, or spread the replicas over more brokers"))
		}
	}
	for _, dir := range summary.LogDirs {
		if dir.LacksRoom && !full.Has(dir.Broker) {
			add(fmt.Sprintf("%s on broker %s would get %s, and its volume has %s free", dir.Path, dir.Broker, words.Size(dir.Incoming), words.Size(dir.Free)),
				fault.Hintf(`free some space, or name another directory under "log_dirs"; %s`, disksHint()))
		}
	}
	return problems
}
