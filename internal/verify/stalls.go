package verify

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"

	"kafkaops/internal/cluster"
)

// Direction is what a partition could not do.
type Direction string

// The directions.
const (
	Write Direction = "write"
	Read  Direction = "read"
)

// Window is a time in which a partition could not be written or read. From is in seconds since the load began.
type Window struct {
	Direction Direction `json:"direction"`
	Topic     string    `json:"topic"`
	Partition int32     `json:"partition"`
	From      float64   `json:"from"`
	Seconds   float64   `json:"seconds"`
}

const (
	// shortestStall is where latency ends and a stall begins, unless the limit on stalls is lower.
	shortestStall = time.Second
	maxWindows    = 10_000
)

type stalls struct {
	began     time.Time
	threshold time.Duration

	mu      sync.Mutex
	windows []Window
	count   int
}

func (s *stalls) note(direction Direction, id cluster.PartitionID, since, now time.Time) {
	if since.IsZero() || now.Sub(since) < s.threshold {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.count++
	s.windows = append(s.windows, Window{direction, id.Topic, id.Index, roundSeconds(since.Sub(s.began)), roundSeconds(now.Sub(since))})
	if len(s.windows) == 2*maxWindows {
		s.keepLongest()
	}
}

func (s *stalls) keepLongest() {
	slices.SortStableFunc(s.windows, func(a, b Window) int { return cmp.Compare(b.Seconds, a.Seconds) })
	s.windows = s.windows[:min(len(s.windows), maxWindows)]
}

// all returns the windows, the longest first, and how many there were if not all were kept.
func (s *stalls) all() (windows []Window, count int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.keepLongest()
	return append([]Window{}, s.windows...), s.count
}

func roundSeconds(d time.Duration) float64 { return d.Round(time.Millisecond).Seconds() }

func (w Window) String() string {
	done := map[Direction]string{Write: "written", Read: "read"}[w.Direction]
	return fmt.Sprintf("%s-%d could not be %s for %.1fs, from %.1fs on", w.Topic, w.Partition, done, w.Seconds, w.From)
}
