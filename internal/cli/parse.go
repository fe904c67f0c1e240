package cli

import (
	"io"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"kafkaops/internal/fault"
	"kafkaops/internal/words"
)

// choose finds the command that the words ask for. Flags may come before its name, and only a command's own flags
// tell their values from that name, so each command reads the line in turn.
func (p *Program) choose(typed []string) (*Command, arguments) {
	everyFlag := p.AllFlags()
	for i := range p.Commands {
		command := &p.Commands[i]
		flags := command.AllFlags()
		everyFlag = append(everyFlag, flags...)
		if args := sortArguments(typed, flags); len(args.operands) > 0 && args.operands[0] == command.Name && args.mistake == nil {
			args.operands = args.operands[1:]
			return command, args
		}
	}
	// What is left is the default action, or a mistake to report against the command that was meant.
	loose := sortArguments(typed, everyFlag)
	names := make([]string, len(p.Commands))
	for i, command := range p.Commands {
		names[i] = command.Name
	}
	if len(loose.operands) > 0 {
		if i := slices.Index(names, loose.operands[0]); i >= 0 {
			args := sortArguments(typed, p.Commands[i].AllFlags())
			args.noteMistake(fault.New(fault.Usage, "cannot tell the command %s from a flag's value", names[i]).
				WithHint("write %s first, and the flags after it", names[i]))
			return &p.Commands[i], args
		}
	}
	args := sortArguments(typed, p.AllFlags())
	switch {
	case loose.mistake != nil:
		args.mistake = loose.mistake
	case len(loose.operands) > 0 && len(names) > 0 && p.Operands.Value.set == nil:
		args.mistake = unknownCommand(loose.operands[0], names)
	case p.Action == nil:
		args.mistake = fault.New(fault.Usage, "no command is given").WithHint("%s", chooseCommandHint(names))
	}
	return &p.Command, args
}

func unknownCommand(word string, names []string) *fault.Error {
	err := fault.New(fault.Usage, "unknown command %q", word)
	if nearest, plausible := words.Nearest(word, names); plausible {
		return err.WithHint("did you mean %s?", nearest)
	}
	return err.WithHint("%s", chooseCommandHint(names))
}

func chooseCommandHint(names []string) string {
	return "choose " + words.Or(names) + "; --help says what each command does"
}

// parse fills the variables of the command's flags and operands.
func (inv *Invocation) parse(flags Flags) error {
	args := inv.args
	if args.mistake != nil {
		return args.mistake
	}
	if inv.command.Wraps {
		inv.Wrapped = args.rest
	} else {
		args.operands = slices.Concat(args.operands, args.rest)
	}
	operands, err := setFlags(flags, args)
	if err != nil {
		return err
	}
	for _, flag := range flags {
		if err := inv.fillIn(flag); err != nil {
			return err
		}
	}
	return inv.setOperands(operands)
}

// setFlags runs urfave/cli on the ordered line and returns the operands. Its help, its printing and its
// exiting are all turned off.
func setFlags(flags Flags, args arguments) (operands []string, err error) {
	var badValue error
	app := &urfave.App{
		HideHelp:       true,
		HideVersion:    true,
		Writer:         io.Discard,
		ErrWriter:      io.Discard,
		ExitErrHandler: func(*urfave.Context, error) {},
		// The library's wording would repeat the value, which may be a secret.
		OnUsageError: func(_ *urfave.Context, err error, _ bool) error {
			if badValue != nil {
				return badValue
			}
			return fault.New(fault.Usage, "%w", err)
		},
		Action: func(c *urfave.Context) error {
			operands = c.Args().Slice()
			return nil
		},
	}
	for _, flag := range flags {
		// The library's time grows with the square of the number of flags, so it sees only those that are given.
		if args.last(flag.Name) == "" {
			continue
		}
		app.Flags = append(app.Flags, &urfave.GenericFlag{Name: flag.Name, Value: setter(func(text string) error {
			badValue = flag.Value.setFrom(dashed(flag.Name), text)
			return badValue
		})})
	}
	line := []string{"kafkaops"}
	for _, s := range args.settings {
		line = append(line, s.String())
	}
	err = app.Run(slices.Concat(line, []string{"--"}, args.operands))
	return operands, err
}

type setter func(text string) error

func (s setter) Set(text string) error { return s(text) }
func (s setter) String() string        { return "" }

// setFrom names the flag, variable or operand in any error.
func (v Value) setFrom(source, text string) error {
	if err := v.set(text); err != nil {
		return fault.New(fault.Usage, "%s: %w", source, err).WithHint("%s", fault.Of(err).Hint)
	}
	return nil
}

// fillIn takes the value of a flag that was not given from its environment variable.
func (inv *Invocation) fillIn(flag Flag) error {
	if inv.IsSet(flag.Name) || inv.IsSet(flag.EnvUnless) {
		return nil
	}
	if flag.Env != "" {
		if text := inv.Streams.Getenv(flag.Env); text != "" {
			return flag.setFromEnv(text)
		}
	}
	if flag.Required {
		return fault.New(fault.Usage, "%s %s is required", dashed(flag.Name), flag.ArgName()).
			WithHint("add %s%s", dashed(flag.Name), inv.exampleWith(dashed(flag.Name)))
	}
	return nil
}

// setFromEnv says in its hint that the value came from the environment, since the command line does not show the value.
func (f Flag) setFromEnv(text string) error {
	if err := f.Value.setFrom(f.Env, text); err != nil {
		return fault.Of(err).WithHint("correct or unset the environment variable %s, or give %s", f.Env, dashed(f.Name))
	}
	return nil
}

// exampleWith returns the end of a hint: the command's first example that holds the text. It is empty if there is none.
func (inv *Invocation) exampleWith(text string) string {
	for _, example := range inv.command.Examples {
		if strings.Contains(example.Line, text) {
			return ", as in '" + inv.program.renamed(example.Line, inv.Name) + "'"
		}
	}
	return ""
}

func (inv *Invocation) setOperands(operands []string) error {
	o := inv.command.Operands
	takesAny := o.Value.set != nil
	if takesAny && !o.Optional && len(operands) == 0 {
		return fault.New(fault.Usage, "%s is missing", o.Name).WithHint("add %s%s", o.Name, inv.exampleWith(inv.command.Name))
	}
	for i, operand := range operands {
		if !takesAny || i > 0 && !o.Repeated {
			return fault.New(fault.Usage, "unexpected argument %q", operand).WithHint("%s", inv.extraOperandHint())
		}
		if strings.TrimSpace(operand) == "" {
			return fault.New(fault.Usage, "%s is empty", o.Name).WithHint("if %s comes from a shell variable, set the variable", o.Name)
		}
		if err := o.Value.setFrom(o.Name, operand); err != nil {
			return err
		}
	}
	return nil
}

func (inv *Invocation) extraOperandHint() string {
	const quote = "put quotes around a value that holds spaces"
	switch {
	case inv.command.Operands.Name != "":
		return "give only one " + inv.command.Operands.Name + ", and " + quote
	case inv.command.Wraps:
		return "write -- before a command to run, and " + quote
	default:
		return "write each value after its flag, and " + quote
	}
}
