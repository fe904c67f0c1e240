package lock

import (
	"fmt"
	"slices"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/words"
)

// withoutLock is the last resort, and so the end of a hint.
const withoutLock = "if that is not possible, and you know that nobody else is changing the cluster, give --no-lock"

// refusal words an ErrUnavailable with its cause first.
func refusal(format string, args ...any) *fault.Error {
	return fault.New(fault.Refused, "%s, so %w", fmt.Sprintf(format, args...), ErrUnavailable)
}

// findCause returns the refusal for what keeps the lock's partition from being written, or nil if the snapshot shows nothing.
func findCause(s *cluster.Snapshot) *fault.Error {
	p := s.Partition(Partition(s))
	if p == nil {
		return nil
	}
	// The leader answers for the lock, and waits for every in-sync replica when it stores the lock.
	for _, id := range slices.Concat(cluster.NodeIDs{p.Leader}, p.ISR) {
		if node, _ := s.Node(id); node.Listed && !node.Answers {
			return refusal("%s does not answer", describeNode(node)).
				WithDetails(fmt.Sprintf("the lock is kept in %s, whose leader is %s and whose ISR is %s", p.PartitionID, p.Leader, p.ISR)).
				WithCommand(fmt.Sprintf("the process of %s may be frozen or overloaded; look at its host, and see every broker with", node), fault.Command{"kafka-health", "brokers"})
		}
	}

	needed := max(p.EnforcedMinISR(), 1)
	if len(p.ISR) >= needed && p.Leader != cluster.NoNode {
		return nil
	}
	if p.ReplicationFactor() < needed {
		return refusal("%s has %s and a min ISR of %d", p.PartitionID, words.Count(p.ReplicationFactor(), "replica"), needed).
			WithCommand("add replicas to "+cluster.OffsetsTopic+" with the fix that this prints", fault.Command{"kafka-health", "audit", "-v"})
	}
	state := fmt.Sprintf("the lock is kept in %s, which has %d of the %d in-sync replicas that it needs", p.PartitionID, s.CountInSync(p), needed)
	if down := downNodes(s, p.Replicas); len(down) > 0 {
		return refuseForDown(down).WithDetails(state)
	}
	behind := refusal("the replicas of %s on %s are out of sync", p.PartitionID, p.Replicas.Without(p.ISR...)).WithDetails(state)
	return withNoLockHint(behind.WithCommand("bring them back in sync; see what is wrong with", fault.Command{"kafka-health"}))
}

func downNodes(s *cluster.Snapshot, ids cluster.NodeIDs) []cluster.Node {
	var down []cluster.Node
	for _, id := range ids {
		if node, _ := s.Node(id); !node.Listed && !node.LacksListener {
			down = append(down, node)
		}
	}
	return down
}

func refuseForDown(down []cluster.Node) *fault.Error {
	var names []string
	var ids cluster.NodeIDs
	for _, node := range down {
		names = append(names, describeNode(node))
		ids = append(ids, node.ID)
	}
	verb := "is"
	if len(down) > 1 {
		verb = "are"
	}
	start := cluster.StartCommand(cluster.Refs(ids...)...)
	return withNoLockHint(refusal("%s %s down", words.And(names), verb).WithCommand("start what is down", start))
}

func withNoLockHint(err *fault.Error) *fault.Error {
	return err.WithHint("%s; %s", err.Hint, withoutLock)
}

func describeNode(node cluster.Node) string {
	if node.Host == "" {
		return "broker " + node.ID.String()
	}
	return fmt.Sprintf("broker %s (%s)", node.ID, node.Host)
}
