package reassign

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/tailscale/hujson"

	"kafkaops/internal/cluster"
)

// The headings that kafka-reassign-partitions prints above its JSON.
const (
	currentHeading  = "Current partition replica assignment"
	proposedHeading = "Proposed partition reassignment configuration"
)

// Parse reads a reassignment file. It also takes comments, trailing commas, and the whole output
// of kafka-reassign-partitions --generate.
func Parse(name string, text []byte) (*File, error) {
	f := &File{Name: name}
	if heading := bytes.Index(text, []byte(proposedHeading)); heading >= 0 && bytes.Contains(text[:heading], []byte(currentHeading)) {
		// Its lines are kept, blank, so that line numbers still hold.
		text = append(bytes.Repeat([]byte("\n"), bytes.Count(text[:heading], []byte("\n"))), text[heading+len(proposedHeading):]...)
		f.Note = name + " is the output of --generate; its proposed assignment is taken as the plan"
	} else if bytes.HasPrefix(bytes.TrimSpace(text), []byte(currentHeading)) {
		return nil, Problems{{File: name, Message: "it holds the current assignment and no proposed one", Hint: "to apply that assignment, keep only its JSON"}}.Err()
	}

	var problems Problems
	lines := places{}
	f.Assignments = slices.Grow(f.Assignments, bytes.Count(text, []byte(`"replicas"`)))
	err := readDocument(name, text, "partitions", f.readOrigin, func(d *json.Decoder, line int) error {
		var entry entry
		if err := d.Decode(&entry); err != nil {
			return err
		}
		a, fault := entry.assignment(line)
		if first, repeated := lines[a.Topic][a.Index]; repeated && fault == "" {
			fault = fmt.Sprintf("it is listed twice, first on line %d", first)
		}
		if fault != "" {
			problems = append(problems, f.problem(a, "%s", fault))
		}
		lines.set(a.PartitionID, line)
		f.Assignments = append(f.Assignments, a)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if f.Origin != nil && f.Origin.Version != originVersion {
		problems = append(problems, Problem{File: name, Message: fmt.Sprintf("its kafkaops section has version %d, and this release reads version %d", f.Origin.Version, originVersion)})
	}
	return f, problems.Err()
}

// readOrigin refuses a null among the brokers, which Go would read as broker 0, the one to retire.
func (f *File) readOrigin(d *json.Decoder) error {
	var read struct {
		Origin
		From []*cluster.NodeID `json:"from"`
		To   []*cluster.NodeID `json:"to"`
	}
	if err := d.Decode(&read); err != nil {
		return err
	}
	if slices.Contains(read.From, nil) || slices.Contains(read.To, nil) || read.Version == originVersion && read.ClusterID == "" {
		return errors.New(`its kafkaops section needs a "cluster_id", and broker ids in "from" and "to"`)
	}
	f.Origin = &read.Origin
	for _, id := range read.From {
		f.Origin.From = append(f.Origin.From, *id)
	}
	for _, id := range read.To {
		f.Origin.To = append(f.Origin.To, *id)
	}
	return nil
}

// entry has pointers where Go would read a null or a missing key as zero, which is a valid id.
type entry struct {
	Topic     string            `json:"topic"`
	Partition *int32            `json:"partition"`
	Replicas  []*cluster.NodeID `json:"replicas"`
	LogDirs   []string          `json:"log_dirs"`
	TopicID   cluster.TopicID   `json:"topic_id"`
}

func (e entry) assignment(line int) (a Assignment, fault string) {
	a = Assignment{Line: line, LogDirs: e.LogDirs, TopicID: e.TopicID}
	if e.Topic == "" || e.Partition == nil || *e.Partition < 0 {
		return a, `an entry needs a "topic" and a "partition" number`
	}
	a.PartitionID = cluster.PartitionID{Topic: e.Topic, Index: *e.Partition}
	for _, id := range e.Replicas {
		if id == nil || *id < 0 {
			return a, "a replica is not a broker id"
		}
		if a.Replicas.Has(*id) {
			return a, fmt.Sprintf("broker %s is listed twice", id)
		}
		a.Replicas = append(a.Replicas, *id)
	}
	switch {
	case len(a.Replicas) == 0:
		return a, `it has no "replicas"`
	case a.LogDirs != nil && len(a.LogDirs) != len(a.Replicas):
		return a, fmt.Sprintf("it has %d replicas and %d log_dirs", len(a.Replicas), len(a.LogDirs))
	case slices.ContainsFunc(a.LogDirs, func(dir string) bool { return dir != anyDir && !path.IsAbs(dir) }):
		return a, `each of log_dirs must be "any" or an absolute path`
	}
	return a, ""
}

// ParseTopics reads a file for --topics-to-move-json-file.
func ParseTopics(name string, text []byte) ([]string, error) {
	var topics []string
	err := readDocument(name, text, "topics", skip, func(d *json.Decoder, _ int) error {
		var entry struct {
			Topic string `json:"topic"`
		}
		if err := d.Decode(&entry); err != nil {
			return err
		}
		if topics = append(topics, entry.Topic); entry.Topic == "" {
			return errors.New(`an entry needs a "topic"`)
		}
		return nil
	})
	if err == nil && len(topics) == 0 {
		err = Problems{{File: name, Message: "it lists no topic"}}.Err()
	}
	return topics, err
}

func skip(d *json.Decoder) error { return d.Decode(new(json.RawMessage)) }

// readDocument walks {"version":1,"kafkaops":…,listKey:[…]}, and tells each item of the list its line.
func readDocument(name string, text []byte, listKey string, origin func(*json.Decoder) error, item func(d *json.Decoder, line int) error) error {
	if !json.Valid(text) {
		// hujson wants a line comment to end in a newline.
		standard, err := hujson.Standardize(append(slices.Clone(text), '\n'))
		if err != nil {
			return Problems{{File: name, Message: "it is not JSON: " + string(bytes.TrimPrefix([]byte(err.Error()), []byte("hujson: ")))}}.Err()
		}
		text = standard
	}
	w := walker{Decoder: json.NewDecoder(bytes.NewReader(text)), text: text, line: 1}
	if err := w.document(listKey, origin, item); err != nil {
		if wrong, is := errors.AsType[*json.UnmarshalTypeError](err); is {
			err = fmt.Errorf("a %s does not belong in %q", wrong.Value, wrong.Field)
			if wrong.Field == "" {
				err = fmt.Errorf("a %s does not belong here", wrong.Value)
			}
		}
		return Problems{{File: name, Line: w.line, Message: err.Error()}}.Err()
	}
	return nil
}

type walker struct {
	*json.Decoder
	text []byte
	// line is the line of the byte at counted.
	line, counted int
}

// advance moves line to the next value.
func (w *walker) advance() {
	next := len(w.text) - len(bytes.TrimLeft(w.text[w.InputOffset():], " \t\r\n,:"))
	w.line, w.counted = w.line+bytes.Count(w.text[w.counted:next], []byte("\n")), next
}

func (w *walker) opens(delimiter json.Delim) bool {
	token, err := w.Token()
	return err == nil && token == delimiter
}

func (w *walker) document(listKey string, origin func(*json.Decoder) error, item func(*json.Decoder, int) error) error {
	if !w.opens('{') {
		return fmt.Errorf("it must be an object with a %q list", listKey)
	}
	found := false
	for w.More() {
		key, err := w.Token()
		if w.advance(); err != nil {
			return err
		}
		switch key {
		case "version":
			var version int
			if err = w.Decode(&version); err == nil && version != 1 {
				err = fmt.Errorf("its version is %d, and Kafka knows only version 1", version)
			}
		case "kafkaops":
			err = origin(w.Decoder)
		case listKey:
			if found || !w.opens('[') {
				return fmt.Errorf("%q must be one list", listKey)
			}
			for found = true; err == nil && w.More(); {
				w.advance()
				err = item(w.Decoder, w.line)
			}
			if err == nil {
				_, err = w.Token()
			}
		default:
			err = skip(w.Decoder)
		}
		if err != nil {
			return err
		}
	}
	if !found {
		return fmt.Errorf("it has no %q list", listKey)
	}
	return nil
}
