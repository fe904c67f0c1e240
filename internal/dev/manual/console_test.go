package manual

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/diff"
)

var (
	// sourcedBlock captures the comment's text, the indentation and the body of a console block.
	sourcedBlock = regexp.MustCompile("(?m)^(?: *<!-- transcript: (.*?) *-->\n+)?( *)```console\n((?s:.*?)) *```$")
	continuation = regexp.MustCompile(` *\\\n *`)
)

func TestConsoleBlocks(t *testing.T) {
	top := root(t)
	transcripts := os.DirFS(filepath.Join(top, "internal", "dev", "faultsim", "testdata", "transcripts"))
	for _, page := range manualFiles(t) {
		path := filepath.Join(top, page)
		written, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		filled, err := fillPage(string(written), transcripts)
		if err != nil {
			t.Errorf("%s: %v", page, err)
		}
		if filled == string(written) {
			continue
		}
		if os.Getenv("KAFKAOPS_GENERATE") == "" {
			t.Errorf("%s shows other output than the commands print: run make generate\n%s", page, diff.Diff(page, written, "printed", []byte(filled)))
		} else if err := os.WriteFile(path, []byte(filled), 0o644); err != nil {
			t.Error(err)
		}
	}
}

// This test stands apart from TestConsoleBlocks because make generate cannot mend what it finds.
func TestEveryConsoleBlockNamesATranscript(t *testing.T) {
	project := os.DirFS(root(t))
	for _, page := range manualFiles(t) {
		written, err := fs.ReadFile(project, page)
		if err != nil {
			t.Fatal(err)
		}
		sourced := slices.DeleteFunc(captured(sourcedBlock, string(written)), func(source string) bool { return source == "" })
		if missing := strings.Count(string(written), "```console") - len(sourced); missing > 0 {
			t.Errorf("%s: %d console blocks lack the comment <!-- transcript: NAME -->. See go doc ./internal/dev/manual", page, missing)
		}
	}
}

// fillPage rewrites the output in every block that names a transcript. A block with an error stays as it is.
func fillPage(page string, transcripts fs.FS) (string, error) {
	var problems []error
	filled := sourcedBlock.ReplaceAllStringFunc(page, func(block string) string {
		match := sourcedBlock.FindStringSubmatch(block)
		source, indent, body := match[1], match[2], match[3]
		if source == "" {
			return block
		}
		lines, err := fillBlock(source, captured(prompted, body), transcripts)
		if err != nil {
			problems = append(problems, fmt.Errorf("transcript %s: %w", source, err))
			return block
		}
		text, _, _ := strings.Cut(block, "```console\n")
		text += "```console\n"
		for _, line := range lines {
			text += strings.TrimRight(indent+line, " ") + "\n"
		}
		return text + indent + "```"
	})
	return filled, errors.Join(problems...)
}

// fillBlock returns each command with its output.
func fillBlock(source string, commands []string, transcripts fs.FS) ([]string, error) {
	parts := strings.Split(source, ";")
	text, err := fs.ReadFile(transcripts, strings.TrimSpace(parts[0])+".txt")
	if err != nil {
		return nil, err
	}
	if len(commands) == 0 {
		return nil, errors.New("the block has no line that starts with $")
	}
	runs := parseTranscript(string(text))
	choiceLists := parts[1:]
	current := -1
	var lines []string
	for _, command := range commands {
		lines = append(lines, "$ "+command)
		if command == "echo $?" && current >= 0 {
			lines = append(lines, runs[current].status)
			continue
		}
		var choices []string
		if len(choiceLists) > 0 {
			choices = strings.Fields(choiceLists[0])
			choiceLists = choiceLists[1:]
		}
		nth, choices := cutRunNumber(choices)
		current = findRun(runs, continuation.ReplaceAllString(command, " "), current, nth)
		if current < 0 {
			return nil, fmt.Errorf("the story does not run %q at this point", command)
		}
		output, err := runs[current].excerpt(choices)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", command, err)
		}
		lines = append(lines, output...)
	}
	if len(choiceLists) > 0 {
		return nil, errors.New("the comment chooses lines for more commands than the block has")
	}
	return lines, nil
}

// cutRunNumber takes run=N out of the choices. Without it, the number is 0.
func cutRunNumber(choices []string) (nth int, rest []string) {
	for _, choice := range choices {
		if number := numberOr(0, strings.TrimPrefix(choice, "run=")); strings.HasPrefix(choice, "run=") && number > 0 {
			nth = number
		} else {
			rest = append(rest, choice)
		}
	}
	return nth, rest
}

// findRun returns the index of a run of the command that follows the previous run, or -1.
// It takes the nth run of that command in the transcript, or the next if nth is 0.
func findRun(runs []run, command string, previous, nth int) int {
	seen := 0
	for i, r := range runs {
		if r.command != command {
			continue
		}
		seen++
		if i > previous && (nth == 0 || nth == seen) {
			return i
		}
	}
	return -1
}

var sampleTranscripts = fstest.MapFS{"sample.txt": {Data: []byte(`$ check
out| healthy
exit status 0

$ roll --fast
err| plan
err| Restart? [y/N] y
err| stopping
out| {"event":"stopped"}
err| starting
out| done
exit status 0

$ check
out| warning
out|   a broker is down
exit status 1
`)}}

func sampleBlock(source, body string) string {
	return "<!-- transcript: " + source + " -->\n```console\n" + body + "```\n"
}

func TestFillPage(t *testing.T) {
	for _, c := range []struct{ source, body, want string }{
		{"sample", "$ check\nstale\n", "$ check\nhealthy\n"},
		{"sample", "$ check\n$ check\n$ echo $?\n", "$ check\nhealthy\n$ check\nwarning\n  a broker is down\n$ echo $?\n1\n"},
		{"sample; run=2 1", "$ check\n", "$ check\nwarning\n…\n"},
		{"sample; all; ask..ask+1 end", "$ check\n$ roll --fast\n", "$ check\nhealthy\n$ roll --fast\n…\nRestart? [y/N] y\nstopping\n…\ndone\n"},
		{"sample; event=stopped", "$ roll \\\n  --fast\n", "$ roll \\\n  --fast\n…\n{\"event\":\"stopped\"}\n…\n"},
		{"sample; end-1..99", "$ roll --fast\n", "$ roll --fast\n…\nstarting\ndone\n"},
	} {
		got, err := fillPage(sampleBlock(c.source, c.body), sampleTranscripts)
		if want := sampleBlock(c.source, c.want); got != want || err != nil {
			t.Errorf("got %v and\n%s\nwant\n%s", err, got, want)
		}
	}
}

func TestFillPageKeepsTheIndentOfAList(t *testing.T) {
	const start = "1. Look:\n\n   <!-- transcript: sample -->\n   ```console\n   $ check\n"
	got, err := fillPage(start+"   ```\n", sampleTranscripts)
	if want := start + "   healthy\n   ```\n"; got != want || err != nil {
		t.Errorf("got %v and\n%s\nwant\n%s", err, got, want)
	}
}

func TestFillPageRefuses(t *testing.T) {
	for _, c := range []struct{ source, body, want string }{
		{"missing", "$ check\n", "missing.txt"},
		{"sample", "healthy\n", "no line that starts with $"},
		{"sample", "$ roll\n", "does not run"},
		{"sample", "$ check\n$ check\n$ roll --fast\n", "does not run"},
		{"sample; run=3", "$ check\n", "does not run"},
		{"sample; ask", "$ check\n", "[y/N]"},
		{"sample; 5..9", "$ check\n", "chooses no line"},
		{"sample; first", "$ check\n", "is not a line number"},
		{"sample; all; all", "$ check\n", "more commands"},
	} {
		_, err := fillPage(sampleBlock(c.source, c.body), sampleTranscripts)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %q: got %v, want %q", c.source, c.body, err, c.want)
		}
	}
}
