package manual

import (
	"slices"
	"strings"
	"testing"

	"kafkaops/internal/cli"
)

const (
	maxGroupSize = 12
	helpColumns  = 80
)

// A helpCase is one command of a program: the program's own command, or a subcommand.
type helpCase struct {
	program func() *cli.Program
	command *cli.Command
	page    cli.Page
	// argv calls the command.
	argv []string
}

// checkHelp holds the help of each of a program's commands to the same rules.
func checkHelp(t *testing.T, program func() *cli.Program) {
	p := program()
	commands := []*cli.Command{&p.Command}
	for i := range p.Commands {
		commands = append(commands, &p.Commands[i])
	}
	for _, command := range commands {
		page := p.Page(command, p.Name)
		c := helpCase{program: program, command: command, page: page, argv: strings.Fields(page.Title)}
		t.Run(page.Title, func(t *testing.T) {
			c.checkExamples(t)
			c.checkLayout(t)
			c.checkGroups(t)
			c.checkSuggestions(t)
			c.checkUnusedFlags(t)
		})
	}
}

// output returns what the program prints on both streams.
func (c helpCase) output(t *testing.T, argv ...string) string {
	var output strings.Builder
	WithoutActions(c.program()).Run(t.Context(), argv, cli.Streams{Out: &output, Err: &output, Getenv: func(string) string { return "" }})
	return output.String()
}

func (c helpCase) help(t *testing.T) string { return c.output(t, append(c.argv, "--help")...) }

// checkExamples reads the examples as the help prints them, with their line breaks.
func (c helpCase) checkExamples(t *testing.T) {
	_, afterSummary, _ := strings.Cut(c.help(t), "\n\n")
	examples, opensWithExamples := strings.CutPrefix(afterSummary, "Examples:\n")
	if !opensWithExamples || len(c.page.Examples) == 0 {
		t.Fatal("the help does not open with examples")
	}
	examples, _, _ = strings.Cut(examples, "\nUsage:\n")
	ownCalls := 0
	for _, argv := range calls(t, snippet{"the help", examples}, c.argv[0]) {
		if complaint := parse(t.Context(), c.program(), argv); complaint != "" {
			t.Errorf("the example %q does not parse:\n%s", argv, complaint)
		}
		if len(argv) >= len(c.argv) && slices.Equal(argv[:len(c.argv)], c.argv) {
			ownCalls++
		}
	}
	if ownCalls != len(c.page.Examples) {
		t.Errorf("%d of the %d examples call this command", ownCalls, len(c.page.Examples))
	}
	for _, example := range c.page.Examples {
		if example.Comment == "" {
			t.Errorf("nothing says what %q does", example.Line)
		}
	}
}

func (c helpCase) checkLayout(t *testing.T) {
	for line := range strings.SplitSeq(c.help(t), "\n") {
		if len(line) > helpColumns {
			t.Errorf("this line is wider than %d columns: %s", helpColumns, line)
		}
	}
}

// isOverride is a second opinion on which flags switch a safety check off.
func isOverride(name string) bool {
	byPrefix := slices.ContainsFunc([]string{"accept-", "allow-", "disable-", "force"}, func(prefix string) bool {
		return strings.HasPrefix(name, prefix)
	})
	return byPrefix || slices.Contains([]string{"no-lock", "max-disk-use", "clients-upgraded", "full-outage"}, name)
}

func (c helpCase) checkGroups(t *testing.T) {
	for _, group := range c.page.Groups {
		if group.Title == "" {
			t.Errorf("these flags are in no group: %v", group.Flags)
		}
		if len(group.Flags) > maxGroupSize {
			t.Errorf("the group %q has %d flags, which is more than %d", group.Title, len(group.Flags), maxGroupSize)
		}
	}
	for _, flag := range c.command.AllFlags() {
		// kafka-roll refuses --discard while a node is down. kafka-upgrade does not, so there the flag is an override.
		wanted := isOverride(flag.Name) || flag.Name == "discard" && c.argv[0] == "kafka-upgrade"
		if wanted != (flag.Group == cli.SafetyOverrides) {
			t.Errorf("--%s is in the group %q, but whether it is a safety override is %t", flag.Name, flag.Group, wanted)
		}
		if !flag.Hidden && flag.Usage == "" {
			t.Errorf("--%s has no description", flag.Name)
		}
	}
}

// checkSuggestions mistypes each flag that skips a confirmation or a check.
func (c helpCase) checkSuggestions(t *testing.T) {
	for _, flag := range c.command.AllFlags() {
		if flag.Name != "yes" && flag.Group != cli.SafetyOverrides {
			continue
		}
		mistyped := "--" + flag.Name + "x"
		complaint := c.output(t, append(c.argv, mistyped)...)
		if !strings.Contains(complaint, "unknown flag "+mistyped) || strings.Contains(complaint, "did you mean") {
			t.Errorf("%s gives:\n%s", mistyped, complaint)
		}
	}
}

// checkUnusedFlags leaves the man page out, because it is made from the same page as the help.
func (c helpCase) checkUnusedFlags(t *testing.T) {
	completions := c.output(t, slices.Concat(c.argv[:1], []string{"__complete"}, c.argv[1:], []string{"--"})...)
	for _, name := range c.command.UnusedFlags {
		spelling := "--" + name
		if _, accepted := c.command.AllFlags().Find(name); !accepted {
			t.Errorf("%s is listed as unused, but the command has no such flag", spelling)
		}
		if strings.Contains(completions, spelling+"\t") {
			t.Errorf("completion offers %s, which does nothing", spelling)
		}
		if slices.Contains(strings.Fields(c.help(t)), spelling) {
			t.Errorf("the help names %s, which does nothing", spelling)
		}
	}
}
