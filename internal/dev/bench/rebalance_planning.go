package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"

	"kafkaops/internal/cluster"
	"kafkaops/internal/reassign"
)

// rebalanceMode makes this program plan a scale-out from 250 to 300 brokers, for some number of partitions.
const rebalanceMode = "-rebalance"

// maxOverLowerBound is the target for the bytes that a scale-out copies.
const maxOverLowerBound = 1.15

var rebalanceGroup = group{name: "rebalance", offline: true, run: benchRebalance}

// A scaleOut describes a made-up cluster that has just got some empty brokers.
type scaleOut struct{ before, after, racks, partitions int }

func benchRebalance(_ context.Context, _ *testbed) ([]row, error) {
	var rows []row
	for _, c := range []scaleOut{{3, 4, 1, 300}, {12, 15, 3, 3_000}, {100, 120, 4, 30_000}} {
		r, err := c.worstCopying()
		if err != nil {
			return nil, err
		}
		rows = append(rows, r)
	}
	return rows, nil
}

// worstCopying returns the row of the seed whose plan is furthest above its lower bound.
func (c scaleOut) worstCopying() (row, error) {
	const seeds = 20
	var worst row
	worstRatio := 0.0
	for seed := range uint64(seeds) {
		s, usage := c.madeUp(seed)
		plan, err := planRebalance(s, usage)
		if err != nil {
			return row{}, err
		}
		summary := reassign.Summarize(s, usage, plan.Move)
		var before, after []int64
		for _, broker := range summary.Brokers {
			before = append(before, broker.Before.Bytes)
			after = append(after, broker.After.Bytes)
		}
		if lowerBound(after) > 0 {
			return row{}, fmt.Errorf("%d to %d brokers, seed %d: the plan leaves a broker outside the tolerance", c.before, c.after, seed)
		}
		if ratio := float64(summary.Bytes) / lowerBound(before); ratio > worstRatio {
			worstRatio = ratio
			worst = copyingRow(fmt.Sprintf("bytes copied, %d to %d brokers, worst of %d", c.before, c.after, seeds), summary.Bytes, lowerBound(before))
		}
	}
	return worst, nil
}

func copyingRow(work string, copied int64, bound float64) row {
	ratio := float64(copied) / bound
	return row{
		work: work, ours: fmt.Sprintf("%.0f MB", float64(copied)/megabyte), peer: fmt.Sprintf("lower bound %.0f MB", bound/megabyte),
		ratio: fmt.Sprintf("%.3fx the bound", ratio), target: fmt.Sprintf("at most %gx", maxOverLowerBound), met: ratio <= maxOverLowerBound,
	}
}

// lowerBound is worked out here, and not taken from the planner. Every broker has the same share, since the racks are of one size.
func lowerBound(loads []int64) float64 {
	const tolerance = 0.1
	var total, excess, shortfall float64
	for _, load := range loads {
		total += float64(load)
	}
	share := total / float64(len(loads))
	for _, load := range loads {
		excess += max(0, float64(load)-share*(1+tolerance))
		shortfall += max(0, share*(1-tolerance)-float64(load))
	}
	return max(excess, shortfall)
}

func planRebalance(s *cluster.Snapshot, usage reassign.Usage) (reassign.Plan, error) {
	plan, _, err := reassign.Make(s, usage, reassign.Request{Purpose: reassign.Purpose{Rebalance: reassign.NewRebalance()}})
	return plan, err
}

func rebalanceMadeUp(size string) error {
	partitions, err := strconv.Atoi(size)
	if err != nil {
		return err
	}
	s, usage := scaleOut{before: 250, after: 300, racks: 5, partitions: partitions}.madeUp(1)
	plan, err := planRebalance(s, usage)
	if err != nil {
		return err
	}
	return writeAndCheck(s, usage, plan, partitions/4)
}

func logNormal(random *rand.Rand, median, sigma float64) float64 {
	return median * math.Exp(sigma*random.NormFloat64())
}

// madeUp places each topic as Kafka does: round the brokers from a random start, with three replicas in three racks.
// Topics differ much in size, and the partitions of one topic differ less.
func (c scaleOut) madeUp(seed uint64) (*cluster.Snapshot, reassign.Usage) {
	const perTopic = 25
	random := rand.New(rand.NewPCG(seed, 0))
	s := &cluster.Snapshot{ClusterID: "made-up", Mode: cluster.KRaft, Topics: map[string]cluster.Topic{}}
	s.Partitions = make([]cluster.Partition, 0, c.partitions)
	dirs := make([]cluster.LogDirContents, c.after)
	for i := range c.after {
		dirs[i].LogDir = cluster.LogDir{Path: "/var/lib/kafka", TotalBytes: 1 << 55, UsableBytes: 1 << 54}
		s.Nodes = append(s.Nodes, cluster.Node{ID: cluster.NodeID(101 + i), Rack: strconv.Itoa(i % c.racks), Broker: true, Listed: true, Answers: true})
	}
	for topic := range c.partitions / perTopic {
		name := fmt.Sprintf("topic-%06d", topic)
		s.Topics[name] = cluster.Topic{ID: cluster.TopicID{1, byte(topic), byte(topic >> 8)}}
		median := logNormal(random, 1000*megabyte, 1.2)
		start := random.IntN(c.before)
		// A whole number of racks between the replicas keeps them in neighbouring racks.
		step := 1 + c.racks*random.IntN(max(1, c.before/c.racks/2))
		for index := range perTopic {
			id := cluster.PartitionID{Topic: name, Index: int32(index)}
			size := int64(logNormal(random, median, 0.5))
			var replicas cluster.NodeIDs
			for position := range 3 {
				at := (start + index + position*step) % c.before
				replicas = append(replicas, s.Nodes[at].ID)
				dirs[at].Replicas = append(dirs[at].Replicas, cluster.StoredReplica{PartitionID: id, Bytes: size})
			}
			s.Partitions = append(s.Partitions, cluster.Partition{PartitionID: id, Leader: replicas[0], Replicas: replicas, ISR: replicas.Without(), MinISR: 2})
		}
	}
	disks := map[cluster.NodeID]cluster.Disk{}
	for i, node := range s.Nodes {
		disks[node.ID] = cluster.NewDisk(dirs[i : i+1])
	}
	return s, reassign.NewUsage(disks)
}
