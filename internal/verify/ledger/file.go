package ledger

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"kafkaops/internal/cluster"
)

const (
	fileKind    = "kafka-verify ledger"
	fileVersion = 1

	// maxValues is more JSON values than a full ledger has. It is limited because a short value takes
	// many times more memory once it is decoded.
	maxValues = 6 * maxRanges
)

// File is a producer's side of a ledger, for a consumer in another process.
type File struct {
	Kind      string  `json:"kind"`
	Version   int     `json:"version"`
	ClusterID string  `json:"cluster_id"`
	Run       RunID   `json:"run,string"`
	Promise   Promise `json:"promise"`
	// Began is when the load began. It is zero in the files of earlier releases.
	Began time.Time `json:"began,omitzero"`
	// Finished is false while the producer runs, and stays false if the producer was killed.
	Finished bool `json:"finished"`
	// Overflowed says that acks are missing from the file, so that it cannot prove a pass.
	Overflowed bool                       `json:"overflowed,omitempty"`
	TopicIDs   map[string]cluster.TopicID `json:"topic_ids"`
	Streams    []savedStream              `json:"streams"`
}

type savedStream struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	stream
}

func (s savedStream) id() cluster.PartitionID {
	return cluster.PartitionID{Topic: s.Topic, Index: s.Partition}
}

// Save returns header with the sends and acks of header.Run added.
func (l *Ledger) Save(header File) File {
	file := header
	file.Kind = fileKind
	file.Version = fileVersion
	file.Began = l.began.UTC()
	file.Streams = nil
	for _, log := range l.logs {
		log.mu.Lock()
		if s := log.streams[file.Run]; s != nil {
			file.Streams = append(file.Streams, savedStream{log.ID.Topic, log.ID.Index, s.storedFields()})
		}
		log.mu.Unlock()
	}
	file.Overflowed = l.rangesLeft.Load() < 0
	return file
}

// storedFields returns a copy that later acks do not change.
func (s *stream) storedFields() stream {
	return stream{
		Layout:             s.Layout,
		Sent:               s.sent(),
		Acks:               append([]recordRange{}, s.Acks...),
		AckedWithoutOffset: slices.Clone(s.AckedWithoutOffset),
		Rejected:           slices.Clone(s.Rejected),
	}
}

// ParseFile reads and checks a saved ledger.
func ParseFile(data []byte) (File, error) {
	if bytes.Count(data, []byte(",")) > maxValues {
		return File{}, fmt.Errorf("too large for a ledger: it has more than %d values", maxValues)
	}
	var head struct {
		Kind    string `json:"kind"`
		Version int    `json:"version"`
		// These two are only counted here, which takes far less time and memory than decoding them.
		Streams  []struct{}      `json:"streams"`
		TopicIDs json.RawMessage `json:"topic_ids"`
	}
	if err := json.Unmarshal(data, &head); err != nil {
		return File{}, fmt.Errorf("not a ledger: %w", err)
	}
	if head.Kind != fileKind {
		return File{}, errors.New("not a ledger of kafka-verify")
	}
	if head.Version != fileVersion {
		return File{}, fmt.Errorf("a ledger of version %d, and this release reads version %d", head.Version, fileVersion)
	}
	if len(head.Streams) > maxRanges || bytes.Count(head.TopicIDs, []byte(",")) >= maxRanges {
		return File{}, fmt.Errorf("too large for a ledger: it has more than %d partitions", maxRanges)
	}
	var f File
	if err := json.Unmarshal(data, &f); err != nil {
		return File{}, fmt.Errorf("a damaged ledger: %w", err)
	}
	if !slices.Contains([]Acks{AcksNone, AcksLeader, AcksAll}, f.Promise.Acks) {
		return File{}, errors.New("a damaged ledger: it does not say which guarantees to check")
	}
	listed := map[cluster.PartitionID]bool{}
	var sent int64
	for i := range f.Streams {
		s := &f.Streams[i]
		if listed[s.id()] {
			return File{}, fmt.Errorf("a damaged ledger: it lists %s twice", s.id())
		}
		listed[s.id()] = true
		if !s.isPossible() || s.Sent > MaxNumber-sent {
			return File{}, fmt.Errorf("a damaged ledger: the acks of %s-%d are impossible", s.Topic, s.Partition)
		}
		sent += s.Sent
		s.AckedWithoutOffset = newSet(s.AckedWithoutOffset...)
		s.Rejected = newSet(s.Rejected...)
	}
	return f, nil
}

// isPossible reports whether a producer could have written the stream. Later sums rely on these limits.
func (s *stream) isPossible() bool {
	unsent := func(n span) bool { return n.From < 0 || n.To <= n.From || n.To > s.Sent }
	misplaced := func(r recordRange) bool {
		return unsent(r.span) || r.Shift > MaxNumber || r.Shift < -MaxNumber || s.Layout.offsets(r).From < 0
	}
	inRange := func(n int64) bool { return n >= 0 && n <= MaxNumber }
	return inRange(s.Sent) && inRange(s.Layout.PerTransaction) && !slices.ContainsFunc(s.Acks, misplaced) &&
		!slices.ContainsFunc(slices.Concat(s.AckedWithoutOffset, s.Rejected), unsent)
}

// Load adds a producer's acks to the ledger. Every partition of the file must be open.
func (l *Ledger) Load(f File) error {
	for _, saved := range f.Streams {
		if l.Log(saved.id()) == nil {
			return fmt.Errorf("the ledger covers %s, which was not read", saved.id())
		}
	}
	for _, saved := range f.Streams {
		log := l.Log(saved.id())
		log.mu.Lock()
		s := log.stream(f.Run, saved.Layout)
		s.Sent = saved.Sent
		s.Acks = saved.Acks
		s.AckedWithoutOffset = saved.AckedWithoutOffset
		s.Rejected = saved.Rejected
		s.acksKnown = true
		s.unfinished = !f.Finished
		if n := len(s.Acks); n > 0 {
			log.ackedEnd = s.Layout.offsets(s.Acks[n-1]).To
		}
		log.mu.Unlock()
	}
	l.began = f.Began
	if f.Overflowed {
		l.rangesLeft.Store(-1)
	}
	return nil
}
