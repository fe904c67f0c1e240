package move

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/op"
	"kafkaops/internal/reassign"
	"kafkaops/internal/words"
)

// checkBlocked ends the wait early if, for a whole trendWindow, every unfinished move only waits for a kept replica.
func (p *progress) checkBlocked(unfinished int) error {
	switch {
	case len(p.describeBlocked()) < unfinished:
		p.blockedSince = time.Time{}
	case p.blockedSince.IsZero():
		p.blockedSince = time.Now()
	case time.Since(p.blockedSince) > trendWindow:
		return await.ErrStalled
	}
	return nil
}

// describeBlocked has a line for each move that only waits for a replica that it keeps.
func (p *progress) describeBlocked() []string {
	var lines []string
	for _, id := range sortedPartitions(p.mover.submitted) {
		if kept := blockingReplica(p.snapshot.Partition(id)); kept != cluster.NoNode {
			lines = append(lines, fmt.Sprintf("%s is copied, and waits for its replica on broker %s, which is out of sync", id, kept))
		}
	}
	return lines
}

// rateIsTooLow reports whether producers write faster than the throttle lets the new replicas copy.
func (p *progress) rateIsTooLow() bool {
	trend := p.trend()
	rate := p.mover.Rate
	if rate == Off || trend.gaining >= 0 || trend.incoming() < float64(rate) {
		return false
	}
	// While partitions finish, the bytes left rise only because the sizes of the next partitions are brought up to date.
	return p.samples[0].partitionsLeft == p.latest().partitionsLeft
}

func (p *progress) warnOfLowRate() {
	trendIsReliable := p.trend().period >= min(trendWindow, p.mover.StallLimit/2)
	if !p.warnedOfRate && trendIsReliable && p.rateIsTooLow() {
		p.warnedOfRate = true
		p.mover.Events.Emit(op.Warnf("%s; %s", p.describeLowRate(), p.raiseRateHint()))
	}
}

func (p *progress) describeLowRate() string {
	incoming := words.Size(int64(p.trend().incoming()))
	return fmt.Sprintf("the move cannot end: producers write %s/s to its partitions, and the throttle is %s", incoming, p.mover.Rate)
}

// raiseRateHint proposes twice the rate at which data comes in.
func (p *progress) raiseRateHint() fault.Hint {
	if p.mover.RateCommand == nil {
		return fault.Hintf("raise the throttle")
	}
	megabytes := int64(2*p.trend().incoming()/humanize.MByte) + 1
	return fault.Hintf("raise the throttle with: %s", p.mover.RateCommand(fmt.Sprintf("%dMB/s", megabytes)))
}

// explainStall returns the error for moves that make no progress.
func (p *progress) explainStall() error {
	if p.snapshot == nil {
		return fault.New(fault.Failed, "the moves have stalled")
	}
	startHint := reassign.StartHint(p.snapshot, p.awaitedBrokers())
	if blocked := firstFew(p.describeBlocked()); len(blocked) > 0 {
		return fault.New(fault.Failed, "the moves have stalled: %s", blocked[0]).WithDetails(blocked[1:]...).WithHint("%s", startHint)
	}
	if p.rateIsTooLow() {
		return fault.New(fault.Failed, "%s", p.describeLowRate()).WithHint("%s", p.raiseRateHint())
	}
	stalled := fault.New(fault.Failed, "the moves have made no progress for %s", p.mover.StallLimit)
	for _, id := range firstFew(sortedPartitions(p.mover.submitted)) {
		if moves := p.mover.submitted[id].LogDirMoves(p.snapshot); len(moves) > 0 {
			stalled = stalled.WithDetailf("%s: waiting for broker %s to copy it to %s", id, moves[0].Broker, moves[0].To)
			continue
		}
		partition := p.snapshot.Partition(id)
		outOfSync := p.mover.submitted[id].Replicas.Without(partition.ISR...)
		stalled = stalled.WithDetailf("%s: leader %s, waiting for %s", id, partition.Leader, outOfSync)
	}
	return stalled.WithHint("%s", startHint)
}

// awaitedBrokers lists the brokers that the submitted moves need: targets that are out of sync, and sources if there is no leader.
func (p *progress) awaitedBrokers() cluster.NodeIDs {
	var awaited cluster.NodeIDs
	for _, id := range sortedPartitions(p.mover.submitted) {
		partition := p.snapshot.Partition(id)
		outOfSync := p.mover.submitted[id].Replicas.Without(partition.ISR...)
		awaited = append(awaited, outOfSync.Without(awaited...)...)
		if reassign.Leaderless(p.snapshot, partition) {
			awaited = append(awaited, partition.Replicas.Without(awaited...)...)
		}
	}
	return awaited
}
