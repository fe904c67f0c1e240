package faultsim

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"kafkaops/internal/cli"
)

// shownHome stands for the operator's home folder in the files of testdata.
const shownHome = "/home/operator"

// transcribers holds the function that prints each transcript, by the transcript's name.
var transcribers = map[string]transcriber{}

type transcriber struct {
	print func(*testing.T) string
	// masks hide what differs from run to run. The file is rewritten only if something else has changed.
	masks []mask
}

func addTranscriber(name string, with transcriber) {
	if _, taken := transcribers[name]; taken {
		panic("two stories are named " + name)
	}
	transcribers[name] = with
}

// TestGoldenTranscripts plays every story, and compares its output with the file in testdata/transcripts.
func TestGoldenTranscripts(t *testing.T) {
	// A story changes the working directory.
	dir := must(filepath.Abs(filepath.Join("testdata", "transcripts")))
	for _, name := range slices.Sorted(maps.Keys(transcribers)) {
		t.Run(name, func(t *testing.T) { transcribers[name].compare(t, filepath.Join(dir, name+".txt")) })
	}
	for _, file := range must(os.ReadDir(dir)) {
		if _, known := transcribers[strings.TrimSuffix(file.Name(), ".txt")]; !known {
			t.Errorf("no story prints %s: delete the file", filepath.Join(dir, file.Name()))
		}
	}
}

func (tr transcriber) compare(t *testing.T, path string) {
	text := tr.print(t)
	kept, err := os.ReadFile(path)
	if err == nil && tr.masked(string(kept)) == tr.masked(text) {
		return
	}
	if changes := diffGoldenFile(path, text); changes != "" {
		t.Errorf("the output has changed. If that is intended, run make generate.\n%s", changes)
	}
}

func (tr transcriber) masked(text string) string {
	for _, m := range tr.masks {
		text = m.pattern.ReplaceAllString(text, m.with)
	}
	return strings.TrimSpace(text)
}

// A transcript holds command lines and what they printed, in order. Each line of output names its stream.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
	// inLine is true while the last line has no newline yet.
	inLine bool
}

// record runs a command at a terminal that answers yes. The status is checked here, so that make generate
// cannot record a story that has gone wrong.
func (s *transcript) record(t *testing.T, typed string, want cli.Status, run func(cli.Streams) cli.Status) {
	t.Helper()
	fmt.Fprintf(&s.text, "$ %s\n", typed)
	stdout := transcriptStream{s, "out|"}
	stderr := transcriptStream{s, "err|"}
	status := run(cli.Streams{In: stderr, Out: stdout, Err: stderr, InTerminal: true, OutTerminal: true, ErrTerminal: true})
	fmt.Fprintf(&s.text, "exit status %d\n\n", status)
	if status != want {
		t.Fatalf("the last command should exit with %d:\n%s", want, &s.text)
	}
}

var longStamp = regexp.MustCompile(`(?m)^(err\| )\d{4}-\d\d-\d\dT([\d:]+)Z `)

// String has the time of day alone before each line of progress, as an ordinary terminal has. The stories run at a
// dumb terminal, which gets no colors and no progress bar, but gets the date too.
func (s *transcript) String() string { return longStamp.ReplaceAllString(s.text.String(), "$1$2 ") }

type transcriptStream struct {
	*transcript
	label string
}

func (s transcriptStream) Write(text []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for line := range strings.Lines(string(text)) {
		switch {
		case s.inLine:
		case line == "\n":
			s.text.WriteString(s.label)
		default:
			s.text.WriteString(s.label + " ")
		}
		s.text.WriteString(line)
		s.inLine = !strings.HasSuffix(line, "\n")
	}
	return len(text), nil
}

// Read answers yes, and shows the answer as a terminal does.
func (s transcriptStream) Read(into []byte) (int, error) {
	must(s.Write([]byte("y\n")))
	return copy(into, "y\n"), nil
}
