package ledger

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"kafkaops/internal/cluster"
)

const (
	fileKind    = "kafka-verify ledger"
	fileVersion = 1
)

// File is a producer's side of a ledger, for a consumer in another process.
type File struct {
	Kind      string  `json:"kind"`
	Version   int     `json:"version"`
	ClusterID string  `json:"cluster_id"`
	Run       RunID   `json:"run,string"`
	Promise   Promise `json:"promise"`
	// Finished is false while the producer runs, and for ever if it was killed.
	Finished bool                       `json:"finished"`
	TopicIDs map[string]cluster.TopicID `json:"topic_ids"`
	Streams  []savedStream              `json:"streams"`
}

type savedStream struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	stream
}

// Save copies what has been written for header.Run into header.
func (l *Ledger) Save(header File) File {
	header.Kind, header.Version, header.Streams = fileKind, fileVersion, nil
	for _, log := range l.logs {
		log.mu.Lock()
		if s := log.streams[header.Run]; s != nil {
			saved := stream{Shape: s.Shape, Sent: s.sent(), Acks: append([]run{}, s.Acks...), Unplaced: slices.Clone(s.Unplaced), Rejected: slices.Clone(s.Rejected)}
			header.Streams = append(header.Streams, savedStream{log.ID.Topic, log.ID.Index, saved})
		}
		log.mu.Unlock()
	}
	return header
}

// ParseFile reads and checks a saved ledger.
func ParseFile(data []byte) (File, error) {
	var head struct {
		Kind    string `json:"kind"`
		Version int    `json:"version"`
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
	var f File
	if err := json.Unmarshal(data, &f); err != nil {
		return File{}, fmt.Errorf("a damaged ledger: %w", err)
	}
	for i := range f.Streams {
		s := &f.Streams[i]
		impossible := func(r run) bool { return r.From < 0 || r.To <= r.From || r.To > s.Sent }
		if s.Shape.PerTransaction < 0 || slices.ContainsFunc(s.Acks, impossible) {
			return File{}, fmt.Errorf("a damaged ledger: the acks of %s-%d are impossible", s.Topic, s.Partition)
		}
		s.Unplaced, s.Rejected = newSet(s.Unplaced...), newSet(s.Rejected...)
	}
	return f, nil
}

// Load takes in a producer's acks. Every partition of the file must be open.
func (l *Ledger) Load(f File) error {
	for _, saved := range f.Streams {
		log := l.Log(cluster.PartitionID{Topic: saved.Topic, Index: saved.Partition})
		if log == nil {
			return fmt.Errorf("the ledger covers %s-%d, which was not read", saved.Topic, saved.Partition)
		}
		log.mu.Lock()
		s := log.stream(f.Run, saved.Shape)
		s.Sent, s.Acks, s.Unplaced, s.Rejected, s.written, s.open = saved.Sent, saved.Acks, saved.Unplaced, saved.Rejected, true, !f.Finished
		if n := len(s.Acks); n > 0 {
			log.ackedEnd = s.Shape.offsets(s.Acks[n-1]).To
		}
		log.mu.Unlock()
	}
	return nil
}
