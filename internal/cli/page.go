package cli

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Page is what there is to say about one command, for its help and its man page.
type Page struct {
	Title, Summary string
	Examples       []Example
	Usage          []string
	// Description is paragraphs, each on one line.
	Description []string
	Commands    []Definition
	// Groups hold the flags that are not hidden. No group is empty.
	Groups   []GroupList
	Statuses []Definition
}

// GroupList explains the flags of one group.
type GroupList struct {
	Title Group
	Flags []Definition
}

// Definition explains a subcommand, a flag or a status.
type Definition struct{ Term, Meaning string }

// Page describes one command of a program that the user calls name.
func (p *Program) Page(command *Command, name string) Page {
	page := Page{Title: p.title(command, name), Summary: command.Summary, Groups: groupLists(command.AllFlags().shown())}
	for _, example := range command.Examples {
		page.Examples = append(page.Examples, Example{example.Comment, p.renamed(example.Line, name)})
	}
	for _, line := range p.synopses(command) {
		page.Usage = append(page.Usage, p.renamed(line, name))
	}
	if command.Description != "" {
		for paragraph := range strings.SplitSeq(command.Description, "\n\n") {
			page.Description = append(page.Description, strings.Join(strings.Fields(paragraph), " "))
		}
	}
	if command == &p.Command {
		for _, sub := range p.Commands {
			page.Commands = append(page.Commands, Definition{sub.Name, sub.Summary})
		}
	}
	for _, doc := range p.Statuses {
		page.Statuses = append(page.Statuses, Definition{strconv.Itoa(int(doc.Status)), doc.Meaning})
	}
	return page
}

func groupLists(flags Flags) []GroupList {
	var lists []GroupList
	for _, group := range flags.groups() {
		list := GroupList{Title: group}
		for _, flag := range flags {
			if flag.Group == group {
				list.Flags = append(list.Flags, Definition{flag.term(), flag.meaning()})
			}
		}
		if len(list.Flags) > 0 {
			lists = append(lists, list)
		}
	}
	return lists
}

// renamed writes a command line with the name by which the user calls the program.
func (p *Program) renamed(line, name string) string {
	return asTyped(name, strings.ReplaceAll(line, p.Name, name))
}

func (p *Program) title(command *Command, name string) string {
	if command == &p.Command {
		return name
	}
	return name + " " + command.Name
}

// synopses returns the ways to call a command. The program's own include those of its subcommands.
func (p *Program) synopses(command *Command) []string {
	lines := slices.Clone(command.Synopsis)
	if len(lines) == 0 && command.Action != nil {
		lines = []string{p.title(command, p.Name) + " [FLAGS]" + command.operandSynopsis()}
	}
	if command == &p.Command {
		for i := range p.Commands {
			lines = append(lines, p.synopses(&p.Commands[i])...)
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

// ArgName is the word that stands for the value in the help.
func (f Flag) ArgName() string { return cmp.Or(f.Arg, f.Value.Arg) }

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
	return strings.TrimSpace(strings.Join(append(short, long...), ", ") + " " + f.ArgName())
}

func (f Flag) meaning() string {
	text := f.Usage
	if f.Required {
		text += " (required)"
	}
	if f.Value.Default != "" {
		text += " (default: " + f.Value.Default + ")"
	}
	if f.Env != "" {
		text += "; or set $" + f.Env
	}
	return text
}
