package verify

import (
	"context"
	"fmt"
	"time"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/op"
	"kafkaops/internal/verify/ledger"
)

// finish lets the live reader reach the end, reads everything again and fills in the verdict. It calls
// stopMonitors between the two reads, so that the timeline does not include the second read.
func (l *load) finish(ctx context.Context, live *reader, result *Result, stopMonitors func()) {
	// Each doubt is a reason that the run cannot pass.
	var doubts []string
	if l.LedgerFile != "" && !l.Mode.writes() {
		if file, err := l.loadLedger(); err != nil {
			doubts = append(doubts, fmt.Sprintf("cannot use the ledger %s: %v", l.LedgerFile, err))
		} else {
			result.Promise = file.Promise
		}
	}
	replaced := l.findReplacedTopic(ctx)
	if replaced == "" {
		doubts = append(doubts, l.setBounds(ctx)...)
	}
	if live != nil {
		if replaced == "" {
			l.drain(ctx, ledger.Live, "the consumer to reach the end")
		}
		live.close()
	}
	result.LoadSeconds = roundSeconds(time.Since(l.began))
	stopMonitors()
	result.LedgerErr = l.saveLedger(true)
	l.measure(result)

	if replaced == "" {
		began := time.Now()
		doubts = append(doubts, l.readAgain(ctx)...)
		result.SecondReadSeconds = roundSeconds(time.Since(began))
		replaced = l.findReplacedTopic(ctx)
	}
	l.decide(result, replaced, doubts)
}

func (l *load) findReplacedTopic(ctx context.Context) string {
	brokers, _ := l.probe.PingBrokers(ctx) // If no broker answers, the reads that follow will report that.
	return l.replacedTopic(ctx, brokers)
}

func (l *load) partitionIDs() []cluster.PartitionID {
	ids := make([]cluster.PartitionID, 0, len(l.partitions))
	for _, log := range l.ledger.Logs() {
		ids = append(ids, log.ID)
	}
	return ids
}

// setBounds sets the offsets that both reads must reach. A log whose end stays unknown never counts as read to its end.
func (l *load) setBounds(ctx context.Context) (doubts []string) {
	for _, log := range l.ledger.Logs() {
		log.MarkEnding()
	}
	expectedEnd := func(id cluster.PartitionID) int64 { return l.ledger.Log(id).ExpectedEnd() }
	bounds, err := l.waitForBounds(ctx, l.partitionIDs(), expectedEnd)
	for id, b := range bounds {
		l.ledger.Log(id).SetBounds(b, time.Now())
	}
	if err != nil {
		return []string{errorWithHint(err)}
	}
	return nil
}

// readAgain makes the final read. It then reads the topics' settings, which decide whether retention explains the missing records.
func (l *load) readAgain(ctx context.Context) (doubts []string) {
	final, err := l.startReader(ctx, ledger.Final)
	if err != nil {
		return []string{"cannot read the logs again: " + err.Error()}
	}
	l.drain(ctx, ledger.Final, "the final read")
	final.close()
	l.readTopicSettings(ctx)
	for _, log := range l.ledger.Logs() {
		log.SetRetention(l.topicSettings.retention[log.ID.Topic], final.sizes.of(log.ID))
	}
	return nil
}

// drain waits until a pass has reached the end of every log whose end is known, or stops advancing.
func (l *load) drain(ctx context.Context, pass ledger.ReadPass, what string) {
	var distance await.LowWater
	// The error is not needed, because the ledger shows how far the pass came.
	_ = await.Until(ctx, l.DrainLimit, func() (await.Outcome, error) {
		var behind int64
		for _, log := range l.ledger.Logs() {
			behind += log.Unread(pass)
		}
		if behind == 0 {
			return await.Reached, nil
		}
		l.Events.Emit(op.Waiting{For: what, Detail: fmt.Sprintf("%d records to go", behind)})
		return distance.Judge(behind), nil
	})
}

// measure fills in the timeline, the latencies and the stalls, including the stalls that never ended.
func (l *load) measure(result *Result) {
	now := time.Now()
	for _, p := range l.partitions {
		write, read := p.stillWaiting(l.began)
		l.stalls.note(Write, p.PartitionID, write, now)
		if l.Mode.readsLive() {
			l.stalls.note(Read, p.PartitionID, read, now)
		}
	}
	result.Stalls, result.StallCount = l.stalls.all()
	nameSteps(result.Stalls, l.began, l.steps)
	result.Timeline = l.meter.timeline
	result.Ack = latencyOf(l.meter.acks.all)
	result.EndToEnd = latencyOf(l.meter.reads.all)
}

func (l *load) decide(result *Result, replaced string, doubts []string) {
	result.SettingChanges = l.topicSettings.changes
	if replaced != "" {
		// The records went with the topic, so their absence says nothing about the cluster.
		result.Report = l.ledger.Match(ledger.Live)
		result.Verdict = ledger.Verdict{}
		result.Verdict.Add(ledger.Inconclusive, "topic %s was deleted or recreated during the run, so the acked records cannot be accounted for", replaced)
		return
	}
	// The verdict may already say that the Operation was not run.
	doubts = append(result.Verdict.Reasons, doubts...)
	result.Report = l.ledger.Match(ledger.Final)
	result.Verdict = result.Promise.Decide(result.Report, l.Mode.readsLive())
	for _, doubt := range doubts {
		result.Verdict.Add(ledger.Inconclusive, "%s", doubt)
	}
	if result.StalledTooLong() {
		result.Verdict.Add(ledger.Fail, "%s, which is over the limit of %s", result.Stalls[0], l.MaxStall)
	}
	l.topicSettings.explain(&result.Verdict, result.Report)
}
