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

// Stall is a time in which a partition could not be written or read. From is in seconds since the load began.
type Stall struct {
	Direction Direction `json:"direction"`
	Topic     string    `json:"topic"`
	Partition int32     `json:"partition"`
	From      float64   `json:"from"`
	Seconds   float64   `json:"seconds"`
	// Step is what the wrapped command was doing when the stall began. It is empty if no command ran.
	Step string `json:"step,omitempty"`
}

const (
	// shortestStall is the shortest delay that counts as a stall and not as latency, unless Options.MaxStall is lower.
	shortestStall = time.Second
	maxStalls     = 10_000
)

// stallList collects stalls from any goroutine, and keeps the longest maxStalls of them.
type stallList struct {
	began     time.Time
	threshold time.Duration

	mu     sync.Mutex
	stalls []Stall
	count  int
}

func newStallList(began time.Time, maxStall time.Duration) *stallList {
	s := &stallList{began: began, threshold: shortestStall}
	if maxStall > 0 {
		s.threshold = min(shortestStall, maxStall)
	}
	return s
}

// note adds the wait from since until now, if it was long enough to be a stall. A zero since means that nothing waited.
func (s *stallList) note(direction Direction, id cluster.PartitionID, since, now time.Time) {
	if since.IsZero() || now.Sub(since) < s.threshold {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.count++
	s.stalls = append(s.stalls, Stall{
		Direction: direction,
		Topic:     id.Topic,
		Partition: id.Index,
		From:      roundSeconds(since.Sub(s.began)),
		Seconds:   roundSeconds(now.Sub(since)),
	})
	if len(s.stalls) == 2*maxStalls {
		s.keepLongest()
	}
}

func (s *stallList) keepLongest() {
	slices.SortStableFunc(s.stalls, func(a, b Stall) int { return cmp.Compare(b.Seconds, a.Seconds) })
	s.stalls = s.stalls[:min(len(s.stalls), maxStalls)]
}

// all returns the stalls that were kept, the longest first, and how many stalls there were in all.
func (s *stallList) all() (stalls []Stall, count int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.keepLongest()
	return append([]Stall{}, s.stalls...), s.count
}

func roundSeconds(d time.Duration) float64 { return d.Round(time.Millisecond).Seconds() }

func (s Stall) String() string {
	verb := "written"
	if s.Direction == Read {
		verb = "read"
	}
	text := fmt.Sprintf("%s-%d could not be %s for %.1fs, from %.1fs on", s.Topic, s.Partition, verb, s.Seconds, s.From)
	if s.Step != "" {
		text += " (" + s.Step + ")"
	}
	return text
}
