package faultsim

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"mvdan.cc/sh/v3/shell"

	"kafkaops/internal/cli"
	"kafkaops/internal/cluster"
	"kafkaops/internal/dev/manual"
)

// commandLine is a program of the suite and its arguments.
type commandLine []string

func (l commandLine) String() string       { return shellescape.QuoteCommand(l) }
func (l commandLine) program() string      { return l[0] }
func (l commandLine) has(word string) bool { return slices.Contains(l, word) }

func (l commandLine) with(words ...string) commandLine { return slices.Concat(l, words) }

// starts reports whether the line is kafka-roll --start for this node.
func (l commandLine) starts(id cluster.NodeID) bool {
	return l.has("--start") && slices.ContainsFunc(l, func(word string) bool {
		ids, _, _ := strings.Cut(word, "@")
		return slices.Contains(strings.Split(ids, ","), id.String())
	})
}

// command finds the program's subcommand that the line names, or else the program's own command.
func (l commandLine) command() cli.Command {
	program := programs[l.program()]()
	for _, subcommand := range program.Commands {
		if len(l) > 1 && l[1] == subcommand.Name {
			return subcommand
		}
	}
	return program.Command
}

func (l commandLine) takes(flag string) bool {
	command := l.command()
	_, found := command.AllFlags().Find(strings.TrimPrefix(flag, "--"))
	return found
}

// parsed holds the lines that are known to parse. Most seeds print the same few.
var parsed = map[string]bool{}

// parseError runs the line on a program whose actions do nothing, and returns what the program complains of.
func (l commandLine) parseError() string {
	text := l.String()
	if parsed[text] {
		return ""
	}
	program := manual.WithoutActions(programs[l.program()]())
	var problem strings.Builder
	program.Run(context.Background(), l, cli.Streams{Out: &problem, Err: &problem, Getenv: func(string) string { return "" }})
	parsed[text] = problem.Len() == 0
	return problem.String()
}

// failureIn returns the end of a process's output, from its error on. For kafka-health, that is the whole report.
func failureIn(p *process) string {
	if p.succeeded() {
		return ""
	}
	output := "\n" + p.output.String()
	start := max(0, strings.LastIndex(output, "\n"+p.line.program()+": "))
	return strings.TrimSpace(output[start:])
}

// advice is what an operator can take from a failure.
type advice struct {
	// steps are the commands to run, in order. The alternatives are those after an "or" or an "if".
	steps, alternatives []commandLine
	// prose holds the parts of the hints that are not commands of the suite.
	prose []string
	// mistakes describes what cannot be used as it is printed.
	mistakes []string
}

var (
	hintLine = regexp.MustCompile(`(?m)^ *hint: (.*)$`)
	// printedCommand runs to the end of its clause. Without a colon before it, a program's name is only a mention.
	printedCommand = regexp.MustCompile(`(?:^|: )(kafka-(?:health|roll|replace-broker|upgrade)(?: .*)?)$`)
	mention        = regexp.MustCompile(`kafka-[a-z-]+( [a-z-]+)?`)
	flagMention    = regexp.MustCompile(`(?:^|[ (])(--[a-z][a-z-]*)`)
	hostToFillIn   = regexp.MustCompile(`(\d+)@HOST`)
	alternative    = regexp.MustCompile(`^(or|if|to|otherwise)\b`)
)

// readAdvice reads the hints that a command line has printed.
func readAdvice(line commandLine, failure string) advice {
	var a advice
	for _, hint := range hintLine.FindAllStringSubmatch(failure, -1) {
		for clause := range strings.SplitSeq(hint[1], "; ") {
			prose := clause
			if found := printedCommand.FindStringSubmatch(clause); found != nil {
				prose = strings.TrimSuffix(clause, found[1])
				a.addCommand(found[1], alternative.MatchString(clause))
			}
			a.prose = append(a.prose, prose)
			a.checkFlags(prose, line)
		}
	}
	return a
}

func (a *advice) addCommand(text string, isAlternative bool) {
	// The operator knows where each node runs.
	text = hostToFillIn.ReplaceAllString(text, "$1@host-$1")
	words, err := shell.Fields(text, func(string) string { return "" })
	if err != nil {
		a.mistakes = append(a.mistakes, fmt.Sprintf("a shell cannot read %q: %v", text, err))
		return
	}
	line := commandLine(words)
	switch problem := line.parseError(); {
	case problem != "":
		a.mistakes = append(a.mistakes, fmt.Sprintf("%q does not parse: %s", text, problem))
	case !line.has(bootstrap):
		a.mistakes = append(a.mistakes, fmt.Sprintf("%q does not name the cluster", text))
	case isAlternative:
		a.alternatives = append(a.alternatives, line)
	default:
		a.steps = append(a.steps, line)
	}
}

// checkFlags looks up each flag in prose on the program that was last named before the flag, or else on the line that failed.
func (a *advice) checkFlags(prose string, failed commandLine) {
	for _, at := range flagMention.FindAllStringSubmatchIndex(prose, -1) {
		flag := prose[at[2]:at[3]]
		owner := failed
		if named := mention.FindAllString(prose[:at[2]], -1); len(named) > 0 {
			owner = strings.Fields(named[len(named)-1])
		}
		_, isOurs := programs[owner.program()]
		if isOurs && !owner.takes(flag) && !failed.takes(flag) {
			a.mistakes = append(a.mistakes, fmt.Sprintf("%s %s has no flag %s", owner.program(), owner.command().Name, flag))
		}
	}
}
