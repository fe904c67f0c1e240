package reassign

import (
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/words"
)

// Program is the command that hints name.
const Program = "kafka-replace-broker"

const (
	notRunning = "broker %s is not running, and Kafka would wait for it for ever"
	cordoned   = "broker %s is cordoned, so it takes no new replica"
)

// correctHint is for a mistake in a file, when the message says what is wrong.
func correctHint() fault.Hint { return fault.Hintf("correct the file, and run the command again") }

func cordonHint(id cluster.NodeID) fault.Hint {
	return fault.Hintf("choose another broker or log directory, or change cordoned.log.dirs on broker %s with kafka-configs", id)
}

// disksHint leads to the table of log directories.
func disksHint() fault.Hint {
	return fault.Hintf("see the log directories with: %s", fault.Command{"kafka-health", "disks"})
}

// refuseRunningMoves returns nil if ids is empty.
func refuseRunningMoves(what string, ids []cluster.PartitionID) error {
	if len(ids) == 0 {
		return nil
	}
	return fault.New(fault.Refused, "%s of %s is running", what, words.Count(len(ids), "partition")).
		WithDetails(namePartitions(ids)).
		WithHint("%s", othersMoveHint())
}

func namePartitions(ids []cluster.PartitionID) string {
	return words.Some(cluster.PartitionNames(ids), problemsShown)
}

// HealthHint is the hint for a problem whose cause the snapshot does not show.
func HealthHint() fault.Hint {
	return fault.Hintf("see what is wrong with: %s", fault.Command{"kafka-health"})
}

// StartHint says how to start those of the brokers that are down. If none is down, it is HealthHint.
func StartHint(s *cluster.Snapshot, brokers cluster.NodeIDs) fault.Hint {
	var down cluster.NodeIDs
	for _, id := range brokers {
		node, _ := s.Node(id)
		if !node.Listed && !node.LacksListener && !down.Has(id) {
			down = append(down, id)
		}
	}
	if len(down) == 0 {
		return HealthHint()
	}
	return fault.Hintf("start %s %s with: %s", words.Plural(len(down), "broker"), down, cluster.StartCommand(cluster.Refs(down...)...))
}

// StartReplicasHint is StartHint for the brokers that have a replica of any of these partitions.
func StartReplicasHint(s *cluster.Snapshot, partitions []cluster.PartitionID) fault.Hint {
	var brokers cluster.NodeIDs
	for _, id := range partitions {
		if p := s.Partition(id); p != nil {
			brokers = append(brokers, p.Replicas.Without(brokers...)...)
		}
	}
	return StartHint(s, brokers)
}

func othersMoveHint() fault.Hint {
	return fault.Hintf("let that move finish, or cancel it with the plan or the tool that started it; see the cluster with: %s",
		fault.Command{"kafka-health"})
}
