package verify

import (
	"sync"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
)

// Latency is measured from when a record was due, in milliseconds.
type Latency struct {
	P50 float64 `json:"p50_ms"`
	P99 float64 `json:"p99_ms"`
	Max float64 `json:"max_ms"`
}

// Sample is one stretch of a load's timeline. Times are in seconds since the load began.
type Sample struct {
	From, To        float64
	Acked, Consumed int64
	Ack, EndToEnd   Latency
}

const (
	sampleEvery = 500 * time.Millisecond
	// maxSamples keeps a run of days as small as one of minutes: past it, neighbours are merged.
	maxSamples = 1200
)

// gauge counts one kind of event and keeps its delays, in microseconds: for the current
// sample, for the current reporting cycle and for the whole run.
type gauge struct {
	mu                 sync.Mutex
	count              int64
	sample, cycle, all *hdrhistogram.Histogram
}

const longestDelay = int64(24 * time.Hour / time.Microsecond)

func newGauge() *gauge {
	histogram := func() *hdrhistogram.Histogram { return hdrhistogram.New(1, longestDelay, 2) }
	return &gauge{sample: histogram(), cycle: histogram(), all: histogram()}
}

func (g *gauge) record(delay time.Duration) {
	// Only a value out of range can fail.
	_ = g.sample.RecordValue(min(max(delay.Microseconds(), 0), longestDelay))
}

func (g *gauge) total() int64 {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.count
}

func (g *gauge) endSample() (total int64, latency Latency) {
	g.mu.Lock()
	defer g.mu.Unlock()
	latency = latencyOf(g.sample)
	g.cycle.Merge(g.sample)
	g.all.Merge(g.sample)
	g.sample.Reset()
	return g.count, latency
}

func (g *gauge) endCycle() Latency {
	g.mu.Lock()
	defer g.mu.Unlock()
	defer g.cycle.Reset()
	return latencyOf(g.cycle)
}

func latencyOf(h *hdrhistogram.Histogram) Latency {
	if h.TotalCount() == 0 {
		return Latency{}
	}
	millis := func(micros int64) float64 { return float64(micros) / 1000 }
	return Latency{millis(h.ValueAtQuantile(50)), millis(h.ValueAtQuantile(99)), millis(h.Max())}
}

// meter measures a load in fixed memory. One goroutine at a time takes its samples.
type meter struct {
	acks, reads *gauge
	timeline    []Sample
	// last holds the totals at the latest sample, and its end.
	last Sample
	// width is the least that a sample of the timeline spans.
	width float64
}

func newMeter() *meter {
	return &meter{acks: newGauge(), reads: newGauge(), width: sampleEvery.Seconds()}
}

func (m *meter) acked(delay time.Duration) {
	m.acks.mu.Lock()
	defer m.acks.mu.Unlock()
	m.acks.count++
	m.acks.record(delay)
}

// consumed leaves out the delays of records that are older than this process's run.
func (m *meter) consumed(delays []time.Duration, running time.Duration) {
	m.reads.mu.Lock()
	defer m.reads.mu.Unlock()
	m.reads.count += int64(len(delays))
	for _, delay := range delays {
		if delay <= running+time.Millisecond {
			m.reads.record(delay)
		}
	}
}

func (m *meter) sample(elapsed time.Duration) {
	now := Sample{To: elapsed.Seconds()}
	s := Sample{From: m.last.To, To: now.To}
	now.Acked, s.Ack = m.acks.endSample()
	now.Consumed, s.EndToEnd = m.reads.endSample()
	s.Acked, s.Consumed, m.last = now.Acked-m.last.Acked, now.Consumed-m.last.Consumed, now

	if n := len(m.timeline); n > 0 && m.timeline[n-1].To-m.timeline[n-1].From < 0.9*m.width {
		m.timeline[n-1] = m.timeline[n-1].join(s)
		return
	}
	if len(m.timeline) == maxSamples {
		for i := range maxSamples / 2 {
			m.timeline[i] = m.timeline[2*i].join(m.timeline[2*i+1])
		}
		m.timeline, m.width = m.timeline[:maxSamples/2], 2*m.width
	}
	m.timeline = append(m.timeline, s)
}

// join keeps the worse of each latency, so that merging never hides a spike.
func (s Sample) join(next Sample) Sample {
	worse := func(a, b Latency) Latency { return Latency{max(a.P50, b.P50), max(a.P99, b.P99), max(a.Max, b.Max)} }
	return Sample{s.From, next.To, s.Acked + next.Acked, s.Consumed + next.Consumed, worse(s.Ack, next.Ack), worse(s.EndToEnd, next.EndToEnd)}
}
