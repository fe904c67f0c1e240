package reassign

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/dustin/go-humanize"

	"kafkaops/internal/cluster"
)

// entryReader reads the partitions of a file. Files go topic by topic, so it keeps the last topic and its id for the next entry.
type entryReader struct {
	topic       string
	topicID     cluster.TopicID
	topicIDText []byte
}

func (r *entryReader) read(w *walker) (Assignment, error) {
	a := Assignment{Line: w.line}
	a.Index = -1 // An entry without a number must not be taken for partition 0.
	err := w.within(MaxEntryBytes, func() error {
		return w.object("partitions", func(key []byte) (err error) {
			switch {
			case isKey(key, "topic"):
				a.Topic, err = r.readTopic(w)
			case isKey(key, "partition"):
				a.Index, err = w.id("partition")
			case isKey(key, "replicas"):
				a.Replicas, err = readReplicas(w)
			case isKey(key, "log_dirs"):
				a.LogDirs, err = readLogDirs(w)
			case isKey(key, "topic_id"):
				a.TopicID, err = r.readTopicID(w)
			default:
				err = w.skip()
			}
			return err
		})
	})
	if errors.Is(err, errValueTooLarge) || max(len(a.Replicas), len(a.LogDirs)) > MaxBrokers {
		return a, fmt.Errorf("an entry is too large: the limit is %d replicas and %s", MaxBrokers, humanize.IBytes(MaxEntryBytes))
	}
	return a, err
}

// isKey ignores case, as package json does for the other objects of a file.
func isKey(key []byte, name string) bool {
	return len(key) == len(name) && bytes.EqualFold(key, []byte(name))
}

func (r *entryReader) readTopic(w *walker) (string, error) {
	topic, err := w.string("topic")
	if string(topic) != r.topic {
		r.topic = string(topic)
	}
	return r.topic, err
}

func (r *entryReader) readTopicID(w *walker) (cluster.TopicID, error) {
	text, err := w.string("topic_id")
	if text == nil {
		return cluster.TopicID{}, err
	}
	if r.topicIDText == nil || !bytes.Equal(text, r.topicIDText) {
		r.topicIDText = text
		err = r.topicID.UnmarshalText(text)
	}
	return r.topicID, err
}

func readReplicas(w *walker) (cluster.NodeIDs, error) {
	const usualCount = 3
	replicas := make(cluster.NodeIDs, 0, usualCount)
	err := w.list("replicas", func() error {
		id, err := w.id("replicas")
		replicas = append(replicas, cluster.NodeID(id))
		return err
	})
	return replicas, err
}

func readLogDirs(w *walker) ([]string, error) {
	var dirs []string
	err := decode(w, "log_dirs", &dirs)
	return dirs, err
}

func (a Assignment) namesPartition() bool { return a.Topic != "" && a.Index >= 0 }

// mistake says what is wrong with an entry that names a partition. It returns "" if nothing is.
func (a Assignment) mistake() string {
	if slices.ContainsFunc(a.Replicas, func(id cluster.NodeID) bool { return id < 0 }) {
		return "a replica is not a broker id"
	}
	if id, repeated := repeatedBroker(a.Replicas); repeated {
		return fmt.Sprintf("broker %s is listed twice", id)
	}
	switch {
	case len(a.Replicas) == 0:
		return `it has no "replicas"`
	case a.LogDirs != nil && len(a.LogDirs) != len(a.Replicas):
		return fmt.Sprintf(`it has %d "replicas" and %d "log_dirs", and needs one log directory for each replica`, len(a.Replicas), len(a.LogDirs))
	case slices.ContainsFunc(a.LogDirs, func(dir string) bool { return dir != anyDir && !path.IsAbs(dir) }):
		return `each of "log_dirs" must be "any" or an absolute path`
	}
	return ""
}

// repeatedBroker returns a broker that the list names twice.
func repeatedBroker(ids cluster.NodeIDs) (cluster.NodeID, bool) {
	// A list of the usual length is copied without an allocation.
	sorted := append(make(cluster.NodeIDs, 0, 8), ids...)
	slices.Sort(sorted)
	for i := 1; i < len(sorted); i++ {
		if sorted[i] == sorted[i-1] {
			return sorted[i], true
		}
	}
	return cluster.NoNode, false
}
