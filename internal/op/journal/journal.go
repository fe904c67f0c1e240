// Package journal keeps an operation's record on disk: a header and then one event a line, each
// synced before the action that it announces. It stores and reads lines; what they mean is the
// operation's business. A Folder holds the journals of one cluster.
package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/google/renameio/v2"

	"kafkaops/internal/fault"
	"kafkaops/internal/textfile"
)

const version = 1

// Operation names the kind of work that a journal is of.
type Operation string

// Header is a journal's first line.
type Header struct {
	Version   int       `json:"journal_version"`
	Operation Operation `json:"operation"`
	Began     time.Time `json:"began"`
	ClusterID string    `json:"cluster_id"`
	// Bootstrap is how the cluster was named, and Brokers where else it could be reached. They
	// let a journal be found and used while the cluster cannot say its id.
	Bootstrap []string `json:"bootstrap"`
	Brokers   []string `json:"brokers"`
	// Flags are those that a resumed run restores.
	Flags []Flag `json:"flags"`
}

// Flag is one flag as it was given.
type Flag struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Entry is one event.
type Entry struct {
	Time  time.Time       `json:"time"`
	Event string          `json:"event"`
	Data  json.RawMessage `json:"data"`
}

// Contents is what a journal held when it was read.
type Contents struct {
	Header
	Path    string
	Entries []Entry
	// intactBytes is the length of the lines that were written to their end.
	intactBytes int64
}

// Read returns nil if there is no journal at path. A torn last line is left out: the action that
// it announced was never taken, since that waits for the sync.
func Read(path string) (*Contents, error) {
	data, err := textfile.Journal.ReadRaw(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil && !errors.Is(err, textfile.ErrTooLarge) {
		return nil, fault.New(fault.Refused, "cannot read the journal: %w", err)
	}
	damaged := func(format string, args ...any) error {
		return fault.New(fault.Refused, "the journal %s %s", path, fmt.Sprintf(format, args...)).
			WithHint("check with kafka-health that every node is up, and then move the journal out of its folder")
	}
	if err != nil {
		return nil, damaged("cannot be read: %v", errors.Unwrap(err))
	}
	if !linesFit(data) {
		return nil, damaged("is too large: the limit is %d lines, of %d MiB each", textfile.MaxJournalLines, textfile.MaxJournalLineBytes>>20)
	}
	first, rest, _ := bytes.Cut(data, []byte("\n"))
	contents := &Contents{Path: path, intactBytes: int64(len(first)) + 1}
	// The version comes first, since a later one's header need not fit this one's fields.
	err = json.Unmarshal(first, &contents.Header)
	if contents.Version > version {
		return nil, fault.New(fault.Refused, "the journal %s has version %d, and this release reads version %d", path, contents.Version, version).
			WithHint("finish the operation with the release of kafkaops that began it")
	}
	if err != nil || contents.Version != version || len(first) == len(data) {
		return nil, damaged("is damaged at line 1")
	}
	for line := range bytes.Lines(rest) {
		var entry Entry
		err := json.Unmarshal(line, &entry)
		isLast := contents.intactBytes+int64(len(line)) == int64(len(data))
		switch {
		case isLast && (err != nil || !bytes.HasSuffix(line, []byte("\n"))):
			// The line is torn.
		case err != nil || entry.Event == "":
			return nil, damaged("is damaged at line %d", len(contents.Entries)+2)
		default:
			contents.Entries = append(contents.Entries, entry)
			contents.intactBytes += int64(len(line))
		}
	}
	return contents, nil
}

// linesFit is needed because short lines, or short items in one line, take far more memory once they are decoded.
func linesFit(data []byte) bool {
	count := 0
	for line := range bytes.Lines(data) {
		count++
		if count > textfile.MaxJournalLines || len(line) > textfile.MaxJournalLineBytes {
			return false
		}
	}
	return true
}

// Journal is a journal that is open for writing. It is safe for concurrent use.
type Journal struct {
	mu          sync.Mutex
	file        *os.File
	intactBytes int64
}

// Create writes a journal's header, whole or not at all.
func Create(path string, header Header) (*Journal, error) {
	header.Version = version
	header.Began = time.Now().UTC()
	line, err := json.Marshal(header)
	if err != nil {
		return nil, err
	}
	if err := renameio.WriteFile(path, append(line, '\n'), 0o600, renameio.WithTempDir(filepath.Dir(path))); err != nil {
		return nil, fmt.Errorf("cannot write the journal: %w", err)
	}
	if err := syncFolder(filepath.Dir(path)); err != nil {
		return nil, fmt.Errorf("cannot write the journal: %w", err)
	}
	return Continue(&Contents{Path: path, intactBytes: int64(len(line)) + 1})
}

// Continue opens a journal to write after the last whole line.
func Continue(contents *Contents) (*Journal, error) {
	file, err := os.OpenFile(contents.Path, os.O_WRONLY, 0)
	if err != nil {
		return nil, fmt.Errorf("cannot write the journal: %w", err)
	}
	return &Journal{file: file, intactBytes: contents.intactBytes}, nil
}

// Append returns once the entry is on disk.
func (j *Journal) Append(event string, data json.RawMessage) error {
	line, err := json.Marshal(Entry{time.Now().UTC(), event, data})
	if err != nil {
		return err
	}
	line = append(line, '\n')
	j.mu.Lock()
	defer j.mu.Unlock()
	// Whatever a crash or a full disk left of a line must not end up in the middle.
	err = j.file.Truncate(j.intactBytes)
	if err == nil {
		_, err = j.file.WriteAt(line, j.intactBytes)
	}
	if err == nil {
		err = j.file.Sync()
	}
	if err != nil {
		return fmt.Errorf("cannot write the journal: %w", err)
	}
	j.intactBytes += int64(len(line))
	return nil
}

// Close leaves the journal unfinished.
func (j *Journal) Close() error { return j.file.Close() }

// Finish marks the journal at path as finished. The last finished journal is kept, for whoever
// wants to know what happened.
func Finish(path string) error {
	if err := os.Rename(path, path+".last"); err != nil {
		return fmt.Errorf("cannot archive the finished journal: %w", err)
	}
	return syncFolder(filepath.Dir(path))
}

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
