package manual

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A run is one command of a transcript.
type run struct {
	command string
	// output has the lines of stdout and stderr, in the order in which a terminal shows them.
	output []string
	status string
}

func parseTranscript(text string) (runs []run) {
	for line := range strings.SplitSeq(text, "\n") {
		if command, isCommand := strings.CutPrefix(line, "$ "); isCommand {
			runs = append(runs, run{command: command})
			continue
		}
		if line == "" {
			continue
		}
		last := &runs[len(runs)-1]
		if status, isStatus := strings.CutPrefix(line, "exit status "); isStatus {
			last.status = status
			continue
		}
		_, printed, _ := strings.Cut(line, "|")
		last.output = append(last.output, strings.TrimPrefix(printed, " "))
	}
	return runs
}

// excerpt returns the lines that the choices name, with an ellipsis for each gap. No choice means every line.
func (r run) excerpt(choices []string) ([]string, error) {
	if len(choices) == 0 || slices.Contains(choices, "all") {
		return r.output, nil
	}
	kept := make([]bool, len(r.output))
	for _, choice := range choices {
		first, last, err := r.span(choice)
		if err != nil {
			return nil, err
		}
		for i := first; i <= last; i++ {
			kept[i] = true
		}
	}
	var lines []string
	for i, line := range r.output {
		switch {
		case kept[i]:
			lines = append(lines, line)
		case i == 0 || kept[i-1]:
			lines = append(lines, "…")
		}
	}
	return lines, nil
}

// span returns the indexes of the first and the last line of a choice. A range may reach beyond the output.
func (r run) span(choice string) (first, last int, err error) {
	from, to, isRange := strings.Cut(choice, "..")
	if !isRange {
		to = from
	}
	first, err = r.index(from)
	if err != nil {
		return 0, 0, err
	}
	last, err = r.index(to)
	if err != nil {
		return 0, 0, err
	}
	first = max(first, 0)
	last = min(last, len(r.output)-1)
	if first > last {
		return 0, 0, fmt.Errorf("%s chooses no line", choice)
	}
	return first, last, nil
}

var position = regexp.MustCompile(`^(?:(\d+)|(end)|ask([1-9]?))([+-]\d+)?$`)

func (r run) index(text string) (int, error) {
	if event, isEvent := strings.CutPrefix(text, "event="); isEvent {
		return r.indexOfLineWith(`"event":"`+event+`"`, 1)
	}
	match := position.FindStringSubmatch(text)
	if match == nil {
		return 0, fmt.Errorf("%q is not a line number, end, ask or event=NAME", text)
	}
	number, end, question, offset := match[1], match[2], match[3], numberOr(0, match[4])
	switch {
	case number != "":
		return numberOr(0, number) - 1 + offset, nil
	case end != "":
		return len(r.output) - 1 + offset, nil
	}
	i, err := r.indexOfLineWith("[y/N]", numberOr(1, question))
	return i + offset, err
}

func (r run) indexOfLineWith(text string, nth int) (int, error) {
	found := 0
	for i, line := range r.output {
		if !strings.Contains(line, text) {
			continue
		}
		found++
		if found == nth {
			return i, nil
		}
	}
	return 0, fmt.Errorf("the output has %d lines with %s, and needs %d", found, text, nth)
}

func numberOr(fallback int, text string) int {
	number, err := strconv.Atoi(text)
	if err != nil {
		return fallback
	}
	return number
}
