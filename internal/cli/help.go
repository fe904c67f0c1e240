package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	helpWidth = 100
	// A longer term gets a line to itself, so that one long flag does not squeeze every description.
	maxTermWidth = 32
)

// help returns the page for one command of a program that the user calls name.
func (p *Program) help(command *Command, name string) string {
	var page helpPage
	rename := strings.NewReplacer(p.Name, name).Replace
	page.linef("%s: %s", p.title(command, name), command.Summary)

	page.heading("Usage")
	for _, line := range p.Synopses(command) {
		page.linef("  %s", rename(line))
	}
	if command.Description != "" {
		page.linef("\n%s", strings.TrimSpace(command.Description))
	}
	if command == &p.Command {
		var commands []definition
		for _, sub := range p.Commands {
			commands = append(commands, definition{sub.Name, sub.Summary})
		}
		page.definitions("Commands", commands)
	}
	for _, group := range command.FlagGroups() {
		var flags []definition
		for _, flag := range group.Flags {
			if !flag.Hidden {
				flags = append(flags, definition{flag.term(), flag.meaning()})
			}
		}
		page.definitions(group.Title, flags)
	}
	for i, example := range p.examples(command) {
		if i == 0 {
			page.heading("Examples")
		} else {
			page.linef("")
		}
		if example.Comment != "" {
			page.linef("  # %s", example.Comment)
		}
		page.linef("  %s", rename(example.Line))
	}
	var statuses []definition
	for _, doc := range p.Statuses {
		statuses = append(statuses, definition{strconv.Itoa(int(doc.Status)), doc.Meaning})
	}
	page.definitions("Exit statuses", statuses)
	return page.String()
}

func (p *Program) title(command *Command, name string) string {
	if command == &p.Command {
		return name
	}
	return name + " " + command.Name
}

// Synopses returns the ways to call a command. The program's own include those of its subcommands.
func (p *Program) Synopses(command *Command) []string {
	lines := slices.Clone(command.Synopsis)
	if len(lines) == 0 && command.Action != nil {
		lines = []string{p.title(command, p.Name) + " [FLAGS]" + command.operandSynopsis()}
	}
	if command == &p.Command {
		for i := range p.Commands {
			lines = append(lines, p.Synopses(&p.Commands[i])...)
		}
	}
	return lines
}

func (c *Command) operandSynopsis() string {
	text := c.Operands.Name
	if c.Operands.Repeated {
		text += "..."
	}
	if c.Operands.Optional {
		text = "[" + text + "]"
	}
	if c.Wraps {
		text += " [-- COMMAND ARG...]"
	}
	if text == "" {
		return ""
	}
	return " " + strings.TrimSpace(text)
}

// examples falls back on those of the program's that use the subcommand.
func (p *Program) examples(command *Command) []Example {
	if len(command.Examples) > 0 {
		return command.Examples
	}
	return slices.DeleteFunc(slices.Clone(p.Examples), func(example Example) bool {
		return !strings.Contains(example.Line, p.title(command, p.Name))
	})
}

func (f Flag) arg() string { return cmp.Or(f.Arg, f.Value.Arg) }

// term is the flag's spellings, the short one first, and its value.
func (f Flag) term() string {
	var short, long []string
	for _, name := range f.Names() {
		if len(name) == 1 {
			short = append(short, dashed(name))
		} else {
			long = append(long, dashed(name))
		}
	}
	return strings.TrimSpace(strings.Join(append(short, long...), ", ") + " " + f.arg())
}

func (f Flag) meaning() string {
	text := f.Usage
	if f.Required {
		text += " (required)"
	}
	if f.Value.Default != "" {
		text += " (default " + f.Value.Default + ")"
	}
	if f.Env != "" {
		text += " [$" + f.Env + "]"
	}
	return text
}

type definition struct{ term, meaning string }

type helpPage struct{ strings.Builder }

func (h *helpPage) linef(format string, args ...any) {
	h.WriteString(strings.TrimRight(fmt.Sprintf(format, args...), " ") + "\n")
}

func (h *helpPage) heading(title string) { h.linef("\n%s:", title) }

func (h *helpPage) definitions(title string, list []definition) {
	if len(list) == 0 {
		return
	}
	h.heading(title)
	width := 0
	for _, d := range list {
		if len(d.term) <= maxTermWidth {
			width = max(width, len(d.term))
		}
	}
	for _, d := range list {
		term := d.term
		if len(term) > width {
			h.linef("  %s", term)
			term = ""
		}
		for _, line := range wrap(d.meaning, helpWidth-width-4) {
			h.linef("  %-*s  %s", width, term, line)
			term = ""
		}
	}
}

// wrap returns at least one line.
func wrap(text string, width int) []string {
	var lines []string
	line := ""
	for word := range strings.FieldsSeq(text) {
		if line != "" && len(line)+1+len(word) > width {
			lines, line = append(lines, line), ""
		}
		line = strings.TrimSpace(line + " " + word)
	}
	return append(lines, line)
}
