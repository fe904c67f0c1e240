package cli

// Format is a value of -o.
type Format string

// The formats that every command has.
const (
	Text Format = "text"
	JSON Format = "json"
)

const (
	flagOutput  = "output"
	flagVersion = "version"
	flagHelp    = "help"
)

// outputFlags returns the flags that every command has, bound to inv.
func (inv *Invocation) outputFlags(command *Command) Flags {
	inv.Format = Text
	formats := append([]Format{Text, JSON}, command.Formats...)
	return Output.Of([]Flag{
		{Name: flagOutput, Aliases: []string{"o"}, Value: OneOf(&inv.Format, formats...), Usage: "print the result in this format"},
		{Name: "verbose", Aliases: []string{"v"}, Value: Bool(&inv.Verbose), Usage: command.VerboseUsage, Hidden: command.VerboseUsage == ""},
		// Version and help are answered before any value is parsed, so nothing reads their variables.
		{Name: flagVersion, Value: Bool(new(bool)), Usage: "print the version"},
		{Name: flagHelp, Aliases: []string{"h"}, Value: Bool(new(bool)), Usage: "print this help"},
	}...)
}
