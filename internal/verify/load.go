package verify

import (
	"context"
	"math"
	"math/rand/v2"
	"sync"
	"time"

	"kafkaops/internal/await"
	"kafkaops/internal/verify/ledger"
)

// run writes and reads the prepared topics until the load ends, and then checks every record.
func (l *load) run(ctx context.Context) (*Result, error) {
	// The id must not be zero, which is kafkaToolRun.
	l.runID = ledger.RunID(rand.Uint64() | 1)
	producers, err := l.newProducers()
	if err != nil {
		return nil, err
	}
	if l.Mode.writes() {
		l.Changes.MarkChanged()
		l.ledger.Begin(time.Now())
	}
	l.saveLedgerSoFar()
	l.began = time.Now()
	l.meter = newMeter()
	l.stalls = newStallList(l.began, l.MaxStall)

	// The end of ctx only stops the sending. The flush, the reads and the checks must go on after it.
	uncancelled := context.WithoutCancel(ctx)
	var live *reader
	if l.Mode.readsLive() {
		live, err = l.startReader(uncancelled, ledger.Live)
		if err != nil {
			return nil, err
		}
	}
	ctx, abort := context.WithCancel(ctx)
	defer abort()
	result := l.newResult()
	stopMonitors := l.startMonitors(uncancelled, result, abort)
	sentFor := l.produceUntil(uncancelled, producers, func() { l.waitForEnd(ctx, result) })
	result.Seconds = roundSeconds(sentFor)
	l.finish(uncancelled, live, result, stopMonitors)
	return result, nil
}

// startMonitors watches the brokers, the progress and the topics' settings until stop is called.
// It calls abort if a topic is deleted or recreated.
func (l *load) startMonitors(ctx context.Context, result *Result, abort func()) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var monitors sync.WaitGroup
	monitors.Go(func() { result.Outages = l.watchCluster(ctx, abort) })
	monitors.Go(func() { l.reportProgress(ctx) })
	monitors.Go(func() { l.watchTopicSettings(ctx) })
	return func() {
		cancel()
		monitors.Wait()
	}
}

// produceUntil runs the producers until waitForEnd returns, lets them flush, and returns for how long they sent.
func (l *load) produceUntil(ctx context.Context, producers []*producer, waitForEnd func()) time.Duration {
	sendCtx, stopSending := context.WithCancel(ctx)
	flushCtx, stopFlushing := context.WithCancel(ctx)
	defer stopFlushing()
	var running sync.WaitGroup
	for _, p := range producers {
		running.Go(func() { p.run(sendCtx, flushCtx) })
	}
	waitForEnd()
	stopSending()
	sentFor := time.Since(l.began)

	l.waitForFlush(ctx, &running)
	stopFlushing()
	running.Wait()
	return sentFor
}

// waitForFlush returns when the producers have ended, or when no ack has come for too long. Without
// that limit, an idempotent batch whose outcome is not known would be retried for ever.
func (l *load) waitForFlush(ctx context.Context, producers *sync.WaitGroup) {
	ctx, allFlushed := context.WithCancel(ctx)
	go func() {
		producers.Wait()
		allFlushed()
	}()
	var progress await.LowWater
	_ = await.Until(ctx, l.flushLimit(), func() (await.Outcome, error) {
		// The count is negated, because LowWater takes a falling number as progress.
		return progress.Judge(-l.meter.acks.total()), nil
	})
}

// flushLimit is never shorter than a record's own delivery timeout, if it has one.
func (l *load) flushLimit() time.Duration {
	if l.Settings.numbers[keyDeliveryTimeout] == math.MaxInt32 {
		return l.DrainLimit
	}
	return max(l.DrainLimit, l.Settings.millis(keyDeliveryTimeout))
}

// waitForEnd runs the Operation, if there is one, and returns when the load should stop sending.
func (l *load) waitForEnd(ctx context.Context, result *Result) {
	if l.ExitAfter > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, l.began.Add(l.ExitAfter))
		defer cancel()
	}
	if l.Operation == nil {
		<-ctx.Done()
		return
	}
	// While no records flow, the verdict could say nothing about the operation, so the operation is not run.
	err := await.Until(ctx, l.DrainLimit, func() (await.Outcome, error) {
		if l.recordsFlow() {
			return await.Reached, nil
		}
		return await.Stuck, nil
	})
	if err != nil {
		result.Verdict.Add(ledger.Inconclusive, "the command was not run, because no records were flowing")
		return
	}
	l.steps = l.runOperation(ctx, result.ClusterID)
}

// recordsFlow is always true for a consumer, whose producer may start later.
func (l *load) recordsFlow() bool {
	if !l.Mode.writes() {
		return true
	}
	if l.Mode.readsLive() && l.meter.reads.total() == 0 {
		return false
	}
	return l.meter.acks.total() > 0
}
