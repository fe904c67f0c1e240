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
	"kafkaops/internal/op"
	"kafkaops/internal/textfile"
	"kafkaops/internal/verify/ledger"
)

func readLedgerFile(path string) (ledger.File, error) {
	text, err := textfile.Ledger.Read(path)
	if err != nil {
		return ledger.File{}, fault.Of(err).WithKind(fault.Usage)
	}
	file, err := ledger.ParseFile(text)
	if err != nil {
		return file, fault.New(fault.Usage, "%s is %w", path, err)
	}
	return file, nil
}

// checkLedgerFile refuses, before the load, a file that could not be used after it.
func (l *load) checkLedgerFile() error {
	switch {
	case l.LedgerFile == "":
		return nil
	case l.Mode.writes():
		return checkMayOverwrite(l.LedgerFile)
	default:
		return l.previewLedgerFile()
	}
}

// checkMayOverwrite refuses a path that holds anything but a ledger.
func checkMayOverwrite(path string) error {
	if info, err := os.Stat(path); err == nil && info.Size() > 0 {
		if _, err := readLedgerFile(path); err != nil {
			return fault.Of(err).WithHint("this run would overwrite that file; give --ledger another file")
		}
	}
	return CheckWritable(path)
}

// previewLedgerFile gives a consumer its cluster and topics from the producer's file, if that exists already.
func (l *load) previewLedgerFile() error {
	if _, err := os.Stat(l.LedgerFile); errors.Is(err, fs.ErrNotExist) {
		l.Events.Emit(op.Warnf("the ledger %s does not exist yet; it will be read when the run ends", l.LedgerFile))
		return nil
	}
	file, err := readLedgerFile(l.LedgerFile)
	if err != nil {
		return fault.Of(err).WithHint("give --ledger the file that kafka-verify's producer wrote")
	}
	if l.Kafka.ClusterID == "" {
		l.Kafka.ClusterID = file.ClusterID
	}
	l.ledgerTopics = slices.Sorted(maps.Keys(file.TopicIDs))
	return nil
}

// CheckWritable refuses a path at which no file could be written.
func CheckWritable(path string) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fault.New(fault.Usage, "cannot write %s: it is not a regular file", path).WithHint("name a file")
	}
	trial, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)))
	if err != nil {
		return fault.New(fault.Usage, "cannot write %s: %w", path, errors.Unwrap(err)).
			WithHint("name a file in a folder that exists and can be written")
	}
	return trial.Cleanup()
}

// topicNames returns the topics of the ledger file, if a consumer was given that file, and otherwise the topics of the options.
func (l *load) topicNames() []string {
	if len(l.ledgerTopics) > 0 {
		return l.ledgerTopics
	}
	return l.Topics.Names()
}

// saveLedgerSoFar only warns of a failure, since a later write may succeed.
func (l *load) saveLedgerSoFar() {
	if err := l.saveLedger(false); err != nil {
		l.warnOnce("cannot write the ledger", err)
	}
}

func (l *load) saveLedger(finished bool) error {
	if l.LedgerFile == "" || !l.Mode.writes() {
		return nil
	}
	data, err := json.Marshal(l.ledger.Save(ledger.File{
		ClusterID: l.Kafka.ClusterID, Run: l.runID, Promise: l.Settings.Promise(), Finished: finished, TopicIDs: l.topicIDs,
	}))
	if err != nil {
		return err
	}
	data = append(data, '\n')
	if err := textfile.Ledger.CheckSize(int64(len(data))); err != nil {
		return err
	}
	return renameio.WriteFile(l.LedgerFile, data, 0o644, renameio.WithTempDir(filepath.Dir(l.LedgerFile)))
}

// loadLedger adds a producer's acks to the ledger. It must be called before the logs' ends are
// asked for, so that no ack lies beyond those ends.
func (l *load) loadLedger() (ledger.File, error) {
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
			return file, fmt.Errorf("topic %s has been recreated since the ledger was written", name)
		}
	}
	return file, l.ledger.Load(file)
}
