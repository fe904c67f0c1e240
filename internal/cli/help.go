package cli

import (
	"fmt"
	"regexp"
	"strings"
)

const (
	helpWidth = 80
	// A longer term gets a line to itself, so that one long flag does not squeeze every description.
	maxTermWidth = 26
)

// help lays the page out for a terminal. The examples come first, because most readers need no more.
func (page Page) help() string {
	var text helpText
	text.paragraph("", "  ", page.Title+": "+page.Summary)
	text.heading("Examples")
	for i, example := range page.Examples {
		if i > 0 {
			text.linef("")
		}
		text.paragraph("  # ", "  # ", example.Comment)
		text.commandLine(example.Line)
	}
	text.heading("Usage")
	for _, line := range page.Usage {
		text.paragraph("  ", "      ", line)
	}
	for _, paragraph := range page.Description {
		text.linef("")
		text.paragraph("", "", paragraph)
	}
	if len(page.Commands) > 0 {
		text.definitions("Commands", page.Commands)
		text.linef("")
		text.paragraph("", "", fmt.Sprintf("Each command has its own help: %s COMMAND --help", page.Title))
	}
	for _, group := range page.Groups {
		text.definitions(string(group.Title), group.Flags)
	}
	text.definitions("Exit statuses", page.Statuses)
	return text.String()
}

type helpText struct{ strings.Builder }

func (h *helpText) linef(format string, args ...any) {
	h.WriteString(strings.TrimRight(fmt.Sprintf(format, args...), " ") + "\n")
}

func (h *helpText) heading(title string) { h.linef("\n%s:", title) }

// paragraph starts its first line with first, and each further line with indent.
func (h *helpText) paragraph(first, indent, text string) {
	prefix := first
	for _, line := range wrap(strings.Fields(text), helpWidth-len(indent)) {
		h.linef("%s%s", prefix, line)
		prefix = indent
	}
}

// commandLine breaks a long line as a shell does, so that the line can still be pasted.
func (h *helpText) commandLine(line string) {
	const indent, continued = "      ", ` \`
	lines := []string{line}
	if len("  "+line) > helpWidth {
		lines = wrap(splitBeforeFlags(line), helpWidth-len(indent)-len(continued))
	}
	h.linef("  %s", strings.Join(lines, continued+"\n"+indent))
}

// splitBeforeFlags keeps each flag with its value, and never splits inside quotes.
func splitBeforeFlags(line string) []string {
	// The pattern is compiled here, because only the help needs it.
	shellWord := regexp.MustCompile(`(?:'[^']*'|\S)+`)
	var pieces []string
	for _, word := range shellWord.FindAllString(line, -1) {
		if len(pieces) == 0 || looksLikeFlag(word) {
			pieces = append(pieces, word)
		} else {
			pieces[len(pieces)-1] += " " + word
		}
	}
	return pieces
}

func (h *helpText) definitions(title string, list []Definition) {
	if len(list) == 0 {
		return
	}
	h.heading(title)
	width := 0
	for _, d := range list {
		width = max(width, min(len(d.Term), maxTermWidth))
	}
	for _, d := range list {
		term := d.Term
		if len(term) > width {
			h.linef("  %s", term)
			term = ""
		}
		first := fmt.Sprintf("  %-*s  ", width, term)
		h.paragraph(first, strings.Repeat(" ", len(first)), d.Meaning)
	}
}

// wrap fills lines with the pieces. It returns at least one line.
func wrap(pieces []string, width int) []string {
	var lines []string
	line := ""
	for _, piece := range pieces {
		if line != "" && len(line)+1+len(piece) > width {
			lines = append(lines, line)
			line = ""
		}
		line = strings.TrimSpace(line + " " + piece)
	}
	return append(lines, line)
}
