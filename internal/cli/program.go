// Package cli is the command line that all the commands share.
//
// A command declares a [Program] as data: its flags bound to variables, its subcommands, examples and exit
// statuses. Parsing, help and completion all come from that one definition. An [Action] gets an [Invocation], and
// returns an error that this package alone turns into a message and an exit status. The package knows nothing of Kafka.
package cli

import (
	"context"
	"slices"

	"kafkaops/internal/fault"
)

// Program is one binary.
type Program struct {
	// Command names and describes the program. Its Action, if any, is what happens without a subcommand; its flags
	// are not inherited.
	Command
	Commands []Command
	Scheme   Scheme
	// Statuses are for the help.
	Statuses []StatusDoc
	// FailureLine, if set, gives a line for stdout in a format that is read from there alone. It may be empty.
	FailureLine func(Format, *fault.Error) string
}

// Command is a program's default action or one of its subcommands.
type Command struct {
	Name string
	// Summary is one line, without a full stop.
	Summary string
	// Description is paragraphs with an empty line between them. The help breaks the lines anew.
	Description string
	// Synopsis has whole command lines. Left empty, it is derived.
	Synopsis []string
	// Examples open the help. Put the most common use first.
	Examples []Example

	Flags []Flag
	// UnusedFlags names the flags that do nothing for this command. They are hidden, and still accepted,
	// so that a script can give the same flags to every subcommand.
	UnusedFlags []string
	// Formats are what -o takes besides text and json.
	Formats []Format
	// VerboseUsage says what --verbose adds. If it is empty, --verbose does nothing and is hidden.
	VerboseUsage string
	Operands     Operands
	// Wraps keeps the words after "--" for [Invocation.Wrapped]. Otherwise they are operands.
	Wraps bool

	Action Action
	// Changed reports whether the action has changed anything. It is nil for a command that never does.
	Changed func() bool
}

// Action does a command's work, once its flags' variables are filled. The context ends on a signal.
type Action func(ctx context.Context, inv *Invocation) error

// Flag is one option. The default is what its variable holds when the Value is made.
type Flag struct {
	// Name is written without dashes, as are Aliases. One letter makes a short flag.
	Name    string
	Aliases []string
	Value   Value
	// Arg stands for the value in the help, in place of the Value's own word.
	Arg   string
	Usage string
	// Group is the title under which the help lists the flag.
	Group Group
	// Env is a variable that is read when the flag is not given.
	Env string
	// EnvUnless names another flag. If that flag is given, Env is not read.
	EnvUnless string
	// Complete, if it is set, returns the values that Tab offers.
	Complete func(Completion) []string
	Required bool
	// Hidden keeps the flag out of the help, the man page and completion.
	Hidden bool
	// NeverSuggested keeps the flag out of "did you mean". A flag in [SafetyOverrides] needs no such mark.
	NeverSuggested bool
	// ThisRunOnly keeps the flag out of the journal, so that a resumed run does not inherit it.
	ThisRunOnly bool
	// NamesCluster keeps it in the command that resumes, which has to find the journal first.
	NamesCluster bool
}

// Operands describes a command's words that are not flags. The zero value takes none.
type Operands struct {
	// Name stands for one operand in the help.
	Name string
	// Value is set once for each operand.
	Value    Value
	Optional bool
	Repeated bool
}

// Example is a command line for the help.
type Example struct {
	Comment string
	Line    string
}

// StatusDoc explains an exit status.
type StatusDoc struct {
	Status  Status
	Meaning string
}

// AllFlags returns every flag that the command takes, the hidden flags too.
func (c *Command) AllFlags() Flags { return c.boundFlags(new(Invocation)) }

// boundFlags binds the output flags to inv.
func (c *Command) boundFlags(inv *Invocation) Flags {
	flags := slices.Concat(Flags(c.Flags), inv.outputFlags(c))
	for i := range flags {
		if slices.Contains(c.UnusedFlags, flags[i].Name) {
			flags[i].Hidden = true
		}
	}
	return flags
}

// Names returns the name and then the aliases.
func (f Flag) Names() []string { return append([]string{f.Name}, f.Aliases...) }

// dashed returns a flag's name as it is typed.
func dashed(name string) string {
	if len(name) == 1 {
		return "-" + name
	}
	return "--" + name
}

// Flags is a list of flags.
type Flags []Flag

// Filter returns the flags for which keep is true.
func (flags Flags) Filter(keep func(Flag) bool) Flags {
	return slices.DeleteFunc(slices.Clone(flags), func(flag Flag) bool { return !keep(flag) })
}

// Find looks for a flag by its name or an alias.
func (flags Flags) Find(name string) (Flag, bool) {
	for _, flag := range flags {
		if flag.Name == name || slices.Contains(flag.Aliases, name) {
			return flag, true
		}
	}
	return Flag{}, false
}
