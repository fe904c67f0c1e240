package configure

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/properties"
)

const (
	// RecordSuffix ends the name of a file's record.
	RecordSuffix  = ".kafkaops-edits"
	recordVersion = 1
	// keptEntries is enough for a rollout and its revert, under a later rollout that fails and is undone.
	keptEntries = 4
	// MaxFileBytes keeps a record within what a command on a host may print.
	MaxFileBytes = 128 << 10
)

// Record holds a file's latest edits. It lies beside the file, with the file's owner and mode, so that old
// passwords stay on the node's host, and so that any admin host can take an edit back.
type Record struct {
	Version int            `json:"version"`
	Node    cluster.NodeID `json:"node"`
	// Entries has the newest entry last.
	Entries []Entry `json:"edits"`
}

// EditID names one edit of a file.
type EditID struct {
	// Rollout is when the rollout began. It is the same on every node.
	Rollout time.Time `json:"rollout"`
	// Revert says that the edit takes that rollout back.
	Revert bool `json:"revert,omitempty"`
}

func (id EditID) is(other EditID) bool {
	return id.Rollout.Equal(other.Rollout) && id.Revert == other.Revert
}

// Entry is one edit. It is recorded before the file is written, so the file may never have had the edit.
type Entry struct {
	EditID
	// Request is a digest of what the operator asked for.
	Request string   `json:"request"`
	Keys    []string `json:"keys"`
	Before  []byte   `json:"before"`
	// After is a digest of the edited file.
	After string `json:"after"`
	// Process is the id of the process that the node had at the edit, if the host showed it.
	Process string `json:"process,omitempty"`
}

// Digest returns the SHA-256 of a text.
func Digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// Restore returns a file without the edit. If nobody has changed the file since the edit, that is the old file,
// byte for byte. Otherwise only the edit's keys are put back.
func (e Entry) Restore(current *properties.File) *properties.File {
	before := properties.Parse(string(e.Before))
	if Digest(current.String()) == e.After {
		return before
	}
	oldValues := before.Values()
	values := current.Values()
	for _, key := range e.Keys {
		old, wasSet := oldValues[key]
		if value, isSet := values[key]; isSet == wasSet && value == old {
			continue
		}
		if wasSet {
			current = current.Set(key, old)
		} else {
			current = current.Delete(key)
		}
	}
	return current
}

// Find returns the entry of an edit.
func (r Record) Find(id EditID) (entry Entry, found bool) {
	at := slices.IndexFunc(r.Entries, func(e Entry) bool { return e.is(id) })
	if at < 0 {
		return Entry{}, false
	}
	return r.Entries[at], true
}

// IsLatest reports whether no edit has followed this one.
func (r Record) IsLatest(id EditID) bool {
	return len(r.Entries) > 0 && r.Entries[len(r.Entries)-1].is(id)
}

// with adds an entry. If the same edit was recorded before, that entry is dropped, and so is any revert of it.
func (r Record) with(entry Entry) Record {
	isOutdated := func(e Entry) bool { return e.Rollout.Equal(entry.Rollout) && (e.Revert || !entry.Revert) }
	entries := append(slices.DeleteFunc(slices.Clone(r.Entries), isOutdated), entry)
	r.Entries = entries[max(0, len(entries)-keptEntries):]
	return r
}

// ReadRecord returns the file's record. A record that came with the copy of another node's disk counts as empty.
func (f File) ReadRecord(ctx context.Context) (Record, error) {
	empty := Record{Version: recordVersion, Node: f.Node}
	text, err := f.Host.ReadBeside(ctx, f.Path, RecordSuffix)
	if err != nil || text == "" {
		return empty, err
	}
	var record Record
	// The parser's error is not shown, because it could quote a password.
	if json.Unmarshal([]byte(text), &record) != nil || record.Version < 1 {
		return empty, fault.New(fault.Refused, "%s%s on %s is damaged", f.Path, RecordSuffix, f.HostName).
			WithHint("remove that file; the edits that it records can then no longer be reverted")
	}
	if record.Version > recordVersion {
		return empty, fault.New(fault.Refused, "%s%s on %s has version %d, which a later release wrote", f.Path, RecordSuffix, f.HostName, record.Version).
			WithHint("use the newer release of kafkaops that wrote this file")
	}
	if record.Node != f.Node {
		return empty, nil
	}
	return record, nil
}

func (f File) writeRecord(ctx context.Context, record Record) error {
	text, err := json.MarshalIndent(record, "", "  ")
	if err != nil {
		return err
	}
	return f.Host.WriteBeside(ctx, f.Path, RecordSuffix, string(text)+"\n")
}
