package verify

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"kafkaops/internal/fault"
	"kafkaops/internal/ledger"
	"kafkaops/internal/operation"
	"kafkaops/internal/textfile"
)

func readLedgerFile(path string) (ledger.File, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return ledger.File{}, err
	}
	file, err := ledger.ParseFile(text)
	if err != nil {
		return file, fault.New(fault.Usage, "%s is %w", path, err)
	}
	return file, nil
}

// checkLedgerFile refuses, before the load, a file that could not be used after it.
func (l *Load) checkLedgerFile() error {
	if l.LedgerFile == "" {
		return nil
	}
	info, statErr := os.Stat(l.LedgerFile)
	if l.Mode.writes() {
		if statErr == nil && info.Size() > 0 {
			if _, err := readLedgerFile(l.LedgerFile); err != nil {
				return fault.Of(err).WithHint("it would be overwritten; name another file")
			}
		}
		return CheckWritable(l.LedgerFile)
	}
	if errors.Is(statErr, fs.ErrNotExist) {
		l.Events.Emit(operation.Warnf("%s does not exist yet; it will be read when the run ends", l.LedgerFile))
		return nil
	}
	file, err := readLedgerFile(l.LedgerFile)
	if err == nil && l.Kafka.ClusterID == "" {
		l.Kafka.ClusterID = file.ClusterID
	}
	l.ledgerTopics = slices.Sorted(maps.Keys(file.TopicIDs))
	return err
}

// CheckWritable refuses a path at which no file could be written.
func CheckWritable(path string) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fault.New(fault.Usage, "cannot write %s: it is not a regular file", path)
	}
	trial, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)))
	if err != nil {
		return fault.New(fault.Usage, "cannot write %s: %w", path, errors.Unwrap(err))
	}
	return trial.Cleanup()
}

// topicNames are those of the ledger file, if a consumer was given one, and otherwise those of the options.
func (l *Load) topicNames() []string {
	if len(l.ledgerTopics) > 0 {
		return l.ledgerTopics
	}
	return l.Topics.Names()
}

func (l *Load) saveLedger(finished bool) {
	if l.LedgerFile == "" || !l.Mode.writes() {
		return
	}
	data, err := json.Marshal(l.ledger.Save(ledger.File{
		ClusterID: l.Kafka.ClusterID, Run: l.run, Promise: l.Settings.Promise(), Finished: finished, TopicIDs: l.topicIDs,
	}))
	if err == nil {
		err = renameio.WriteFile(l.LedgerFile, append(data, '\n'), 0o644, renameio.WithTempDir(filepath.Dir(l.LedgerFile)))
	}
	if err != nil {
		l.complain("cannot write the ledger", err)
	}
}

// loadLedger takes in a producer's acks and its promise. It comes before the logs' ends are
// asked for, so that no ack lies beyond them.
func (l *Load) loadLedger() (ledger.File, error) {
	file, err := readLedgerFile(l.LedgerFile)
	if err != nil {
		return file, err
	}
	if file.ClusterID != l.Kafka.ClusterID {
		return file, fmt.Errorf("it is for cluster %s, not %s", file.ClusterID, l.Kafka.ClusterID)
	}
	if file.Promise.Atomic && !l.Settings.readCommitted {
		return file, errors.New("its transactions can be checked only with isolation.level=read_committed")
	}
	for name, id := range file.TopicIDs {
		if id.Differs(l.topicIDs[name]) {
			return file, fmt.Errorf("topic %s has been recreated since", name)
		}
	}
	return file, l.ledger.Load(file)
}
