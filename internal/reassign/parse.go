package reassign

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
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
	text, err := f.skipCurrentAssignment(text)
	if err != nil {
		return nil, err
	}

	var problems Problems
	var listed repeats
	var entries entryReader
	// Each entry is an object, and a file has few other objects.
	f.Assignments = slices.Grow(f.Assignments, min(bytes.Count(text, []byte("{")), MaxPartitions))
	err = readDocument(name, text, "partitions", f.readOrigin, func(w *walker) error {
		if len(f.Assignments) == MaxPartitions {
			return fault.New(fault.Usage, "it lists too many partitions: the limit is %d", MaxPartitions).
				WithHint("make several smaller plans, each for some of the topics")
		}
		if len(problems) == maxProblems {
			return errors.New("the rest was not read")
		}
		a, err := entries.read(w)
		if err != nil {
			return err
		}
		if !a.namesPartition() {
			problems.add(&Problem{File: name, Line: a.Line, Message: `an entry needs a "topic" and a "partition" number`, Hint: correctHint()})
			return nil
		}
		mistake := a.mistake()
		if first, repeated := listed.earlierLine(f.Assignments, a); repeated && mistake == "" {
			mistake = fmt.Sprintf("it is listed twice, first on line %d", first)
		}
		if mistake != "" {
			problems.add(f.problem(a, "%s", mistake).withHint("%s", correctHint()))
		}
		f.Assignments = append(f.Assignments, a)
		return nil
	})
	if len(problems) == maxProblems {
		return nil, fault.Of(problems.Err()).WithDetails("the rest of the file was not read")
	}
	if err != nil {
		return nil, err
	}
	if f.Origin != nil && f.Origin.Version != originVersion {
		message := fmt.Sprintf("its kafkaops section has version %d, and this release reads version %d", f.Origin.Version, originVersion)
		problems.add(&Problem{File: name, Message: message, Hint: fault.Hintf("use the release of kafkaops that made the plan")})
	}
	return f, problems.Err()
}

// skipCurrentAssignment returns the proposed assignment of the output of --generate. It returns any other text as it is.
func (f *File) skipCurrentAssignment(text []byte) ([]byte, error) {
	before, proposed, hasProposal := bytes.Cut(text, []byte(proposedHeading))
	if hasProposal && bytes.Contains(before, []byte(currentHeading)) {
		f.Note = f.Name + " is the output of --generate; its proposed assignment is taken as the plan"
		// The skipped lines stay as empty lines, so that messages give the right line numbers.
		emptyLines := bytes.Repeat([]byte("\n"), bytes.Count(before, []byte("\n")))
		return append(emptyLines, proposed...), nil
	}
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte(currentHeading)) {
		return nil, Problems{{
			File:    f.Name,
			Message: "it holds the current assignment and no proposed assignment",
			Hint:    fault.Hintf("to apply that assignment, keep only its JSON"),
		}}.Err()
	}
	return text, nil
}

// readOrigin refuses a null among the brokers. Go would read it as broker 0, which could then be retired.
func (f *File) readOrigin(w *walker) error {
	var read struct {
		Origin
		From []*cluster.NodeID `json:"from"`
		To   []*cluster.NodeID `json:"to"`
	}
	err := w.within(MaxOriginBytes, func() error { return decode(w, "kafkaops", &read) })
	if errors.Is(err, errValueTooLarge) || max(len(read.From), len(read.To)) > MaxBrokers || len(read.Topics) > MaxTopics {
		return fmt.Errorf("its kafkaops section is too large: the limits are %d brokers in a list, %d topics and %s",
			MaxBrokers, MaxTopics, humanize.IBytes(MaxOriginBytes))
	}
	if err != nil {
		return err
	}
	hasNull := slices.Contains(read.From, nil) || slices.Contains(read.To, nil)
	lacksClusterID := read.Version == originVersion && read.ClusterID == ""
	if hasNull || lacksClusterID {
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

// ParseTopics reads a file for --topics-to-move-json-file.
func ParseTopics(name string, text []byte) ([]string, error) {
	var topics []string
	total := 0
	err := readDocument(name, text, "topics", (*walker).skip, func(w *walker) error {
		var entry struct {
			Topic string `json:"topic"`
		}
		err := w.within(MaxEntryBytes, func() error { return decode(w, "topics", &entry) })
		topics = append(topics, entry.Topic)
		total += len(entry.Topic)
		switch {
		case errors.Is(err, errValueTooLarge):
			return fmt.Errorf("an entry is too large: the limit is %s", humanize.IBytes(MaxEntryBytes))
		case err != nil:
			return err
		case entry.Topic == "":
			return errors.New(`an entry needs a "topic"`)
		case len(topics) > MaxTopics || total > MaxTopicBytes:
			return fmt.Errorf("it lists too many topics: the limit is %d, with %s of names", MaxTopics, humanize.IBytes(MaxTopicBytes))
		}
		return nil
	})
	if err == nil && len(topics) == 0 {
		err = Problems{{File: name, Message: "it lists no topic", Hint: fault.Hintf(`list the topics like this: {"topics":[{"topic":"orders"}]}`)}}.Err()
	}
	return topics, err
}
