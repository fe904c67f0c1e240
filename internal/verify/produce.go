package verify

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"kafkaops/internal/await"
	"kafkaops/internal/ledger"
)

// producer is one client, and the only writer of its partitions.
type producer struct {
	load       *Load
	index      int
	partitions []*partition
	client     *kgo.Client
	schedule   schedule
	filler     []byte
	messages   sync.Pool

	now time.Time
	// sinceClock counts the records sent since now was read.
	sinceClock int
}

// message is a record and its buffers, which are used again once the record is answered.
type message struct {
	kgo.Record
	headers   [1]kgo.RecordHeader
	header    [transactionHeader]byte
	partition *partition
	stamp     stamp
	// answered is made once, as a closure for each record would cost more than the rest.
	answered func(*kgo.Record, error)
}

func (l *Load) newProducer(index int, partitions []*partition) (*producer, error) {
	p := &producer{load: l, index: index, partitions: partitions, schedule: schedule{Pace: l.Pace}, filler: make([]byte, counterSize+l.ExtraBytes)}
	_, _ = rand.Read(p.filler) // it never fails
	for i, partition := range partitions {
		partition.shape = p.shapeOf(i)
		partition.writer = partition.log.NewWriter(l.run, partition.shape)
	}
	return p, p.connect()
}

func (p *producer) connect() (err error) {
	p.client, err = p.load.Kafka.NewDataClient(p.load.Settings.producerOptions(p.index, len(p.filler))...)
	return err
}

// run sends until sending ends, and then waits for the answers until abandon ends.
func (p *producer) run(sending, abandon context.Context) {
	defer func() { p.client.Close() }()
	if p.load.Settings.transactionalID != "" {
		p.runTransactions(sending, abandon)
		return
	}
	for i := 0; ; i++ {
		scheduled, due := p.awaitTurn(sending)
		if !due {
			break
		}
		target := p.partitions[i%len(p.partitions)]
		m := p.newMessage(target, stamp{sequence: target.writer.Next(), scheduled: scheduled})
		p.client.Produce(abandon, &m.Record, m.answered)
	}
	// What stays unanswered is indeterminate, which the ledger needs no telling.
	_ = p.client.Flush(abandon)
}

// awaitTurn returns when the next record was due, once it is.
func (p *producer) awaitTurn(ctx context.Context) (time.Time, bool) {
	const recordsPerClock, shortestSleep = 64, time.Millisecond
	if p.sinceClock++; p.sinceClock >= recordsPerClock || p.now.IsZero() {
		if p.now, p.sinceClock = time.Now(), 0; ctx.Err() != nil {
			return time.Time{}, false
		}
	}
	due := p.load.began.Add(p.schedule.take(p.now.Sub(p.load.began)))
	if due.After(p.now) {
		if wait := time.Until(due); wait > 0 && await.Sleep(ctx, max(wait, shortestSleep)) != nil || ctx.Err() != nil {
			return time.Time{}, false
		}
		p.now, p.sinceClock = time.Now(), 0
	}
	return due, true
}

func (p *producer) newMessage(to *partition, s stamp) *message {
	m, reused := p.messages.Get().(*message)
	if !reused {
		m = &message{Record: kgo.Record{Value: append([]byte{}, p.filler...)}}
		m.answered = func(_ *kgo.Record, err error) {
			p.settle(m, m.stamp.scheduled, err)
			if err == nil { // the client may still be writing a record that it has failed
				p.messages.Put(m)
			}
		}
	}
	s.run, s.shape = p.load.run, to.shape
	m.partition, m.stamp = to, s
	m.headers[0] = kgo.RecordHeader{Key: headerKey, Value: to.encode(m.header[:0], m.Value, s)}
	// The client sets the timestamp. The delivery timeout runs from it, and p.now is old after a blocked send.
	m.Record = kgo.Record{Topic: to.Topic, Partition: to.Index, Key: to.key, Value: m.Value, Headers: m.headers[:]}
	return m
}

// settle records a send's outcome. An error seldom means that the record was not written.
// A stall counts from ready, the earliest that an answer could have come.
func (p *producer) settle(m *message, ready time.Time, err error) {
	to := m.partition
	if err != nil {
		if errors.Is(err, kerr.MessageTooLarge) {
			to.writer.Rejected(m.stamp.sequence)
		}
		to.unacked(ready, true)
		p.load.complain("a send failed", err)
		return
	}
	offset := m.Offset
	if offset < 0 || p.load.Settings.acks == ledger.AcksNone {
		offset = ledger.NoOffset
	}
	to.writer.Acked(m.stamp.sequence, offset)
	now := time.Now()
	p.load.meter.acked(now.Sub(m.stamp.scheduled))
	p.load.stalls.note(Write, to.PartitionID, to.acked(offset, ready, now), now)
}
