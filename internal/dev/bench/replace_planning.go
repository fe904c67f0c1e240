package main

import (
	"fmt"
	"strconv"
	"time"

	"kafkaops/internal/cluster"
	"kafkaops/internal/reassign"
)

// planMode makes this program plan for a made-up cluster of some size, since no lab holds 200,000
// partitions. That leaves out only the reading of a real cluster's answers.
const planMode = "-plan"

// planMadeUp drains one of six brokers, which holds half of the partitions. It does all that the
// plan and check subcommands do with a snapshot. It prints how long it took to make up the cluster.
func planMadeUp(size string) error {
	partitions, err := strconv.Atoi(size)
	if err != nil {
		return err
	}
	began := time.Now()
	s, usage := madeUpCluster(partitions)
	fmt.Print(time.Since(began))
	plan, _, err := reassign.Make(s, usage, reassign.Request{From: cluster.NodeIDs{oldBroker}})
	if err != nil {
		return err
	}
	return writeAndCheck(s, usage, plan, partitions*49/100)
}

// writeAndCheck fails if the plan has fewer moves than are expected.
func writeAndCheck(s *cluster.Snapshot, usage reassign.Usage, plan reassign.Plan, leastMoves int) error {
	for _, file := range plan.Files() {
		if _, err := reassign.Parse(file.Name, file.Format()); err != nil {
			return err
		}
	}
	if moves := reassign.Summarize(s, usage, plan.Move).Partitions; moves < leastMoves {
		return fmt.Errorf("only %d of %d partitions are to move", moves, len(s.Partitions))
	}
	return reassign.Checker{Snapshot: s, Usage: usage}.Forward(plan).Err()
}

// madeUpCluster must do the same work as in peerCommit, because the time of both programs includes it.
func madeUpCluster(partitions int) (*cluster.Snapshot, reassign.Usage) {
	const brokers, perTopic = 6, 50
	s := &cluster.Snapshot{ClusterID: "made-up", Mode: cluster.KRaft, Topics: map[string]cluster.Topic{}}
	usage := reassign.Usage{Sizes: cluster.Sizes{}, Disks: map[cluster.NodeID]cluster.Disk{}}
	broker := func(i int) cluster.NodeID { return cluster.NodeID(101 + i%brokers) }
	for i := range brokers {
		s.Nodes = append(s.Nodes, cluster.Node{ID: broker(i), Rack: strconv.Itoa(i % 3), Broker: true, Listed: true, Answers: true})
		disk := cluster.NewDisk(nil)
		disk.Sizes = make(cluster.Sizes, partitions*3/brokers)
		disk.LogDirOf = make(map[cluster.PartitionID]string, partitions*3/brokers)
		disk.Free = 1 << 50
		disk.Total = 1 << 50
		usage.Disks[broker(i)] = disk
	}
	for i := range partitions {
		topic := i / perTopic
		id := cluster.PartitionID{Topic: fmt.Sprintf("topic-%06d", topic), Index: int32(i % perTopic)}
		s.Topics[id.Topic] = cluster.Topic{ID: cluster.TopicID{1, byte(topic), byte(topic >> 8)}}
		replicas := cluster.NodeIDs{broker(i), broker(i + 1), broker(i + 2)}
		s.Partitions = append(s.Partitions, cluster.Partition{
			PartitionID: id, Leader: replicas[0], Replicas: replicas, ISR: replicas.Without(), MinISR: 2,
		})
		usage.Sizes[id] = int64(1+i*7919%1000) * megabyte
		for _, holder := range replicas {
			usage.Disks[holder].Sizes[id] = usage.Sizes[id]
			usage.Disks[holder].LogDirOf[id] = "/var/lib/kafka"
		}
	}
	return s, usage
}
