package cli

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"kafkaops/internal/cli/render"
)

// completeWord, as the first argument, asks what may follow the words after it. The last of those is the
// unfinished one. The reply is as kubectl wants it: a candidate a line, then a tab and its meaning, then a directive.
const completeWord = "__complete"

// Completion is what a flag's Complete function may know.
type Completion struct {
	// Typed returns the value that a flag has on the unfinished line, or "".
	Typed  func(flag string) string
	Getenv func(name string) string
}

// A directive tells the shell what else to offer.
type directive int

const (
	offerFiles   directive = 0
	offerNothing directive = 4
	offerFolders directive = 16
)

// completionRequest also knows the name under which kubectl asks, so that a link of that name runs nothing.
func completionRequest(argv []string) (typed []string, asked bool) {
	switch {
	case len(argv) > 0 && strings.HasPrefix(filepath.Base(argv[0]), "kubectl_complete-"):
		return argv[1:], true
	case len(argv) > 1 && argv[1] == completeWord:
		return argv[2:], true
	default:
		return nil, false
	}
}

// An outline is all that completion sees of a command. It holds no action, so Tab cannot run one.
type outline struct {
	Definition
	flags    Flags
	operands string
	commands []outline
}

func (p *Program) outline() outline {
	of := func(c *Command) outline {
		return outline{Definition: Definition{c.Name, c.Summary}, flags: c.AllFlags(), operands: c.Operands.Name}
	}
	top := of(&p.Command)
	for i := range p.Commands {
		top.commands = append(top.commands, of(&p.Commands[i]))
	}
	return top
}

func (o outline) complete(typed []string, streams Streams) {
	if len(typed) == 0 {
		typed = []string{""}
	}
	candidates, also := o.candidates(typed[:len(typed)-1], typed[len(typed)-1], streams)
	for _, candidate := range candidates {
		if candidate.Term == render.Safe(candidate.Term) {
			fmt.Fprintln(streams.Out, strings.TrimSpace(candidate.Term+"\t"+candidate.Meaning))
		}
	}
	fmt.Fprintf(streams.Out, ":%d\n", also)
}

func (o outline) candidates(before []string, current string, streams Streams) ([]Definition, directive) {
	if slices.Contains(before, "--") {
		return nil, offerFiles
	}
	for _, sub := range o.commands {
		if args := sortArguments(before, sub.flags); len(args.operands) > 0 && args.operands[0] == sub.Term {
			return sub.candidates(before, current, streams)
		}
	}
	valueOf := func(spelling, partial string) ([]Definition, directive) {
		flag, _ := o.flags.Find(strings.TrimLeft(spelling, "-"))
		return startingWith(partial, flag.choices(sortArguments(before, o.flags), streams)), pathsFor(flag.ArgName())
	}
	if spelling, partial, attached := strings.Cut(current, "="); attached && looksLikeFlag(spelling) {
		return valueOf(spelling, partial)
	}
	if strings.HasPrefix(current, "-") {
		return startingWith(current, o.flags.spellings()), offerNothing
	}
	if last := len(before) - 1; last >= 0 && looksLikeFlag(before[last]) {
		if flag, known := o.flags.Find(strings.TrimLeft(before[last], "-")); known && flag.Value.Arity != NoWord {
			return valueOf(before[last], current)
		}
	}
	var commands []Definition
	for _, sub := range o.commands {
		commands = append(commands, sub.Definition)
	}
	return startingWith(current, commands), pathsFor(o.operands)
}

func (flags Flags) spellings() (all []Definition) {
	for _, flag := range flags.shown() {
		all = append(all, Definition{dashed(flag.Name), flag.Usage})
	}
	return all
}

func (f Flag) choices(typed arguments, streams Streams) (all []Definition) {
	choices := f.Value.Choices
	if f.Complete != nil {
		choices = f.Complete(Completion{Typed: typed.last, Getenv: streams.Getenv})
	}
	for _, choice := range choices {
		all = append(all, Definition{Term: choice})
	}
	return all
}

// pathsFor goes by the word that stands for a value in the help.
func pathsFor(arg string) directive {
	switch {
	case strings.Contains(arg, "FILE"):
		return offerFiles
	case strings.Contains(arg, "DIR"):
		return offerFolders
	default:
		return offerNothing
	}
}

func startingWith(prefix string, all []Definition) []Definition {
	return slices.DeleteFunc(all, func(d Definition) bool { return !strings.HasPrefix(d.Term, prefix) })
}
