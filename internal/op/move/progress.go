package move

import (
	"context"
	"fmt"
	"time"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/op"
	"kafkaops/internal/op/watch"
	"kafkaops/internal/reassign"
	"kafkaops/internal/words"
)

const (
	// trendWindow is long enough to even out a throttle, which lets data through in bursts.
	trendWindow = 30 * time.Second
	// maxSecondsLeft keeps an estimate from overflowing a time.Duration.
	maxSecondsLeft = 1e9
)

// progress follows the bytes of the moves, to show how far they are and to explain a stall.
type progress struct {
	mover *Mover
	// backlog is nil until the first sample.
	backlog *watch.Backlog
	// samples covers the last trendWindow.
	samples []sample

	fewestPartitions await.LowWater
	fewestBytes      await.LowWater

	snapshot *cluster.Snapshot
	// blockedSince is when every unfinished move began to wait for a kept replica. It is zero while any can copy.
	blockedSince time.Time
	warnedOfRate bool
}

type sample struct {
	at             time.Time
	bytesCopied    int64
	bytesLeft      int64
	partitionsLeft int
}

// restart forgets the trend.
func (p *progress) restart() {
	p.samples = nil
	p.fewestBytes = await.LowWater{}
	p.warnedOfRate = false
}

// measure reports whether the moves have advanced. The pending assignments include the batch that has just been submitted.
func (p *progress) measure(ctx context.Context, s *cluster.Snapshot, pending []reassign.Assignment) (await.Outcome, error) {
	p.snapshot = s
	unfinished := (&reassign.File{Assignments: pending}).Index()
	for id, submitted := range p.mover.submitted {
		unfinished[id] = submitted.Assignment
	}
	outcome := p.fewestPartitions.Judge(int64(len(unfinished)))
	if outcome == await.Advancing {
		// The next partitions may have grown since they were measured, so the bytes left may never reach the old low.
		p.fewestBytes = await.LowWater{}
	}
	if err := p.checkBlocked(len(unfinished)); err != nil {
		return await.Stuck, err
	}
	if len(p.samples) > 0 && time.Since(p.latest().at) < watch.MeasureEvery {
		return outcome, nil
	}
	if err := p.readSizes(ctx, s); err != nil {
		return outcome, AsRetryable(err)
	}
	now := p.takeSample(s, unfinished)
	p.addSample(now)
	p.report()

	// A partition whose only source is an avoided broker has no known size. Then any copying is progress.
	previous := p.samples[max(0, len(p.samples)-2)]
	if now.bytesLeft == 0 && now.bytesCopied > previous.bytesCopied {
		return await.Advancing, nil
	}
	return max(outcome, p.fewestBytes.Judge(now.bytesLeft)), nil
}

// readSizes asks the leader and the new replicas of each submitted move for their sizes.
func (p *progress) readSizes(ctx context.Context, s *cluster.Snapshot) error {
	c := p.mover.Cluster
	if p.backlog == nil {
		usage, err := ReadUsage(ctx, c, s)
		if err != nil {
			return err
		}
		p.backlog = watch.NewBacklog()
		p.backlog.Sizes = usage.Sizes
	}
	followers := map[cluster.PartitionID]cluster.NodeIDs{}
	for id := range p.mover.submitted {
		followers[id] = s.Partition(id).Adding
	}
	readBroker := func(ctx context.Context, broker cluster.NodeID, ids []cluster.PartitionID) (cluster.Sizes, error) {
		node, _ := s.Node(broker)
		ctx, cancel := withBrokerTimeout(ctx, node)
		defer cancel()
		return c.Sizes(ctx, broker, ids)
	}
	return p.backlog.Read(ctx, readBroker, s, followers)
}

func (p *progress) takeSample(s *cluster.Snapshot, unfinished map[cluster.PartitionID]reassign.Assignment) sample {
	now := sample{at: time.Now(), partitionsLeft: len(unfinished)}
	for id, a := range unfinished {
		sources := reassign.ReplicasBeforeMove(s.Partition(id))
		for _, broker := range a.Replicas.Without(sources...) {
			added := watch.Replica{PartitionID: id, Broker: broker}
			now.bytesLeft += p.backlog.Left(added)
			// A zero is stored, so that the replica counts as copied if its move ends between two samples.
			if _, known := p.backlog.Copied[added]; !known {
				p.backlog.Copied[added] = 0
			}
		}
		for _, move := range a.LogDirMoves(s) {
			future := watch.Replica{PartitionID: id, Broker: move.Broker}
			p.backlog.Copied[future] = move.Future.Bytes
			now.bytesLeft += p.backlog.Left(future)
		}
	}
	for added, bytes := range p.backlog.Copied {
		if _, isUnfinished := unfinished[added.PartitionID]; !isUnfinished {
			bytes = p.backlog.Sizes[added.PartitionID]
		}
		now.bytesCopied += bytes
	}
	return now
}

func (p *progress) addSample(now sample) {
	p.samples = append(p.samples, now)
	for len(p.samples) > 2 && now.at.Sub(p.samples[1].at) >= trendWindow {
		p.samples = p.samples[1:]
	}
}

func (p *progress) latest() sample { return p.samples[len(p.samples)-1] }

// trend holds rates in bytes a second.
type trend struct {
	copying float64
	// gaining is how fast the bytes left are falling. It is negative while the moves fall behind.
	gaining float64
	period  time.Duration
}

// incoming is the rate at which producers write to the moving partitions.
func (t trend) incoming() float64 { return t.copying - t.gaining }

func (p *progress) trend() trend {
	if len(p.samples) < 2 {
		return trend{}
	}
	first, last := p.samples[0], p.latest()
	period := last.at.Sub(first.at)
	return trend{
		copying: max(0, float64(last.bytesCopied-first.bytesCopied)) / period.Seconds(),
		gaining: float64(first.bytesLeft-last.bytesLeft) / period.Seconds(),
		period:  period,
	}
}

func (p *progress) report() {
	now := p.latest()
	trend := p.trend()
	total := now.bytesCopied + now.bytesLeft
	detail := fmt.Sprintf("%s to go, %s of %s copied, %s/s",
		words.Count(now.partitionsLeft, "partition"), words.Size(now.bytesCopied), words.Size(total), words.Size(int64(trend.copying)))
	if trend.gaining > 0 {
		seconds := min(float64(now.bytesLeft)/trend.gaining, maxSecondsLeft)
		timeLeft := time.Duration(seconds * float64(time.Second))
		detail += ", " + timeLeft.Round(time.Second).String() + " left"
	}
	p.mover.Events.Emit(op.Progress{Done: now.bytesCopied, Total: total, Unit: op.Bytes})
	p.mover.Events.Emit(op.Waiting{For: "the moves", Detail: detail})
	p.warnOfLowRate()
}
