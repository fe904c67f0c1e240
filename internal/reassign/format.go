package reassign

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"kafkaops/internal/cluster"
)

// Format returns strict JSON with one partition a line, so that an editor and diff can work on it.
func (f *File) Format() []byte {
	text := []byte(`{"version":1,`)
	if f.Origin != nil {
		text = fmt.Appendf(text, "\n \"kafkaops\":%s,\n ", mustJSON(f.Origin))
	}
	text = append(text, `"partitions":[`...)
	text = slices.Grow(text, f.likelyBytes())
	var topic, topicID []byte
	for i, a := range f.Assignments {
		if i > 0 {
			text = append(text, ',')
		}
		// A topic is encoded once for all its partitions.
		if i == 0 || a.Topic != f.Assignments[i-1].Topic || a.TopicID != f.Assignments[i-1].TopicID {
			topic = mustJSON(a.Topic)
			topicID = mustJSON(a.TopicID)
		}
		text = a.appendJSON(text, topic, topicID)
	}
	return append(text, "\n]}\n"...)
}

// likelyBytes estimates the size of the entries, so that a large text is not copied again and again as it grows.
func (f *File) likelyBytes() int {
	const perEntry = len(`,  {"topic":"","partition":1000,"replicas":[],"topic_id":"AAAAAAAAAAAAAAAAAAAAAA"}`)
	total := 0
	for _, a := range f.Assignments {
		total += perEntry + len(a.Topic) + len(a.Replicas)*len("1001,")
		if a.LogDirs != nil {
			total += len(`,"log_dirs":[]`)
		}
		for _, dir := range a.LogDirs {
			total += len(dir) + len(`"",`)
		}
	}
	return total
}

// appendJSON takes the assignment's topic and topic id as JSON.
func (a Assignment) appendJSON(text, topic, topicID []byte) []byte {
	text = append(text, "\n  {\"topic\":"...)
	text = append(text, topic...)
	text = append(text, `,"partition":`...)
	text = strconv.AppendInt(text, int64(a.Index), 10)
	text = append(text, `,"replicas":[`...)
	for i, id := range a.Replicas {
		if i > 0 {
			text = append(text, ',')
		}
		text = strconv.AppendInt(text, int64(id), 10)
	}
	text = append(text, ']')
	if a.LogDirs != nil {
		text = append(text, `,"log_dirs":`...)
		text = append(text, mustJSON(a.LogDirs)...)
	}
	if a.TopicID != (cluster.TopicID{}) {
		text = append(text, `,"topic_id":`...)
		text = append(text, topicID...)
	}
	return append(text, '}')
}

func mustJSON[T *Origin | string | []string | cluster.TopicID](value T) []byte {
	text, _ := json.Marshal(value) // None of these types can fail.
	return text
}
