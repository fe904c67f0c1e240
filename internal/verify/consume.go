package verify

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafkaops/internal/cluster"
	"kafkaops/internal/verify/ledger"
)

// reader is one pass over the logs, by a client of its own.
type reader struct {
	load    *load
	pass    ledger.ReadPass
	client  *kgo.Client
	sizes   *logSizes
	stopped chan struct{}
	// These buffers are used again for each fetch.
	reads  []ledger.Read
	delays []time.Duration
}

// startReader reads every partition from the load's first offset, until it is closed.
func (l *load) startReader(ctx context.Context, pass ledger.ReadPass) (*reader, error) {
	from := map[cluster.PartitionID]int64{}
	for id, p := range l.partitions {
		from[id] = p.log.Start()
	}
	sizes := newLogSizes()
	client, err := l.newConsumer(from, kgo.WithPools(new(recordPool)), kgo.WithHooks(sizes, new(epochRetrier)))
	if err != nil {
		return nil, err
	}
	r := &reader{load: l, pass: pass, client: client, sizes: sizes, stopped: make(chan struct{})}
	go func() {
		defer close(r.stopped)
		for {
			fetches := client.PollFetches(ctx)
			if fetches.IsClientClosed() || ctx.Err() != nil {
				return
			}
			fetches.EachPartition(r.record)
		}
	}()
	return r, nil
}

func (l *load) newConsumer(from map[cluster.PartitionID]int64, extra ...kgo.Opt) (*kgo.Client, error) {
	offsets := map[string]map[int32]kgo.Offset{}
	for id, offset := range from {
		if offsets[id.Topic] == nil {
			offsets[id.Topic] = map[int32]kgo.Offset{}
		}
		offsets[id.Topic][id.Index] = kgo.NewOffset().At(offset)
	}
	return l.Kafka.NewDataClient(append(l.Settings.consumerOptions(offsets), extra...)...)
}

// recordPool lets franz-go use its slices of records again. They are a third of all that a reader allocates.
type recordPool struct{ spare sync.Pool }

func (p *recordPool) GetRecords(int) []kgo.Record {
	if records, reused := p.spare.Get().(*[]kgo.Record); reused {
		return *records
	}
	return nil
}

func (p *recordPool) PutRecords(records []kgo.Record) { p.spare.Put(&records) }

func (r *reader) close() {
	r.client.Close()
	<-r.stopped
}

// record tells the ledger and the meter what one fetch returned for one partition.
func (r *reader) record(fetched kgo.FetchTopicPartition) {
	l := r.load
	p := l.partitions[cluster.PartitionID{Topic: fetched.Topic, Index: fetched.Partition}]
	if loss, truncated := errors.AsType[*kgo.ErrDataLoss](fetched.Err); truncated && p != nil {
		p.log.Truncated(r.pass, loss.ConsumedTo, loss.ResetTo, loss.ConsumedToEpoch, loss.ResetToEpoch)
	} else if fetched.Err != nil {
		l.warnOnce("a read failed", fetched.Err)
	}
	if p == nil || len(fetched.Records) == 0 {
		return
	}

	now := time.Now()
	firstSent := fetched.Records[0].Timestamp
	r.reads = r.reads[:0]
	r.delays = r.delays[:0]
	for _, record := range fetched.Records {
		read := ledger.Read{Offset: record.Offset, Epoch: record.LeaderEpoch, Timestamp: record.Timestamp.UnixMilli(), Stray: ledger.Marker}
		if !record.Attrs.IsControl() {
			var info recordInfo
			info, read.Stray = r.classify(p, record)
			read.Run = info.run
			read.Layout = info.layout
			read.Sequence = info.sequence
			if read.Stray == "" {
				r.delays = append(r.delays, now.Sub(info.scheduled))
			}
		}
		r.reads = append(r.reads, read)
		record.Recycle()
	}
	// The start is set first, so that records which retention removed never show as lost.
	p.log.SetStart(fetched.LogStartOffset, now)
	p.log.Read(r.pass, r.reads)
	end := r.reads[len(r.reads)-1].Offset + 1
	r.sizes.setPartial(p.PartitionID, end < fetched.HighWatermark)
	if r.pass == ledger.Live {
		l.meter.consumed(r.delays, now.Sub(l.began))
		since := p.read(end, later(firstSent, l.began), now)
		l.stalls.note(Read, p.PartitionID, since, now)
	}
}

// classify returns an empty class for a record that belongs in a stream.
func (r *reader) classify(p *partition, record *kgo.Record) (recordInfo, ledger.Class) {
	info, class := p.decode(record)
	l := r.load
	switch {
	case class != "":
		return info, class
	case l.Mode.writes() && info.run != l.runID:
		return info, ledger.Foreign
	case info.toAbort && l.Settings.readCommitted:
		return info, ledger.AbortedRead
	case info.toAbort:
		return info, ledger.Marker
	default:
		return info, ""
	}
}
