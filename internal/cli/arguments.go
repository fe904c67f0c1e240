package cli

import (
	"regexp"
	"slices"
	"strings"

	"kafkaops/internal/fault"
	"kafkaops/internal/words"
)

// arguments is a command line put in order. urfave/cli stops at the first operand, lets a flag swallow the next
// one, and reads "--dry-run false" as true, so it is never shown a line as typed.
type arguments struct {
	settings []Setting
	operands []string
	// rest is the words after "--".
	rest []string
	// mistake is the first one. The words after it are still read, since they may ask for help or for JSON.
	mistake *fault.Error
}

// Setting is one flag of a command line, under its own name, with one value.
type Setting struct{ Name, Value string }

func (s Setting) String() string { return "--" + s.Name + "=" + s.Value }

var (
	negativeNumber = regexp.MustCompile(`^-\.?\d`)
	numberList     = regexp.MustCompile(`^[\d,\s]*[\d,][\d,\s]*$`)
)

func looksLikeFlag(word string) bool {
	return len(word) > 1 && word[0] == '-' && !negativeNumber.MatchString(word)
}

func isOneOf(word string, choices ...string) bool {
	return slices.Contains(choices, strings.ToLower(word))
}

func (a Arity) alsoTakes(word string) bool {
	return a == NumberWords && numberList.MatchString(word) || a == PlainWords && !looksLikeFlag(word)
}

// sortArguments sorts the typed words into flags, operands and the rest.
func sortArguments(typed []string, flags Flags) arguments {
	var args arguments
	for len(typed) > 0 {
		word := typed[0]
		typed = typed[1:]
		switch {
		case word == "--":
			args.rest = typed
			return args
		case looksLikeFlag(word):
			typed = args.takeFlag(word, typed, flags)
		default:
			args.operands = append(args.operands, word)
		}
	}
	return args
}

// takeFlag reads one flag with its values, and returns the words that are left.
func (a *arguments) takeFlag(word string, following []string, flags Flags) []string {
	spelling, value, attached := splitFlag(word, flags)
	flag, known := flags.Find(strings.TrimPrefix(spelling[1:], "-"))
	if !known {
		a.noteMistake(unknownFlag(spelling, flags))
		return following
	}
	next := ""
	if len(following) > 0 {
		next = following[0]
	}
	switch arity := flag.Value.Arity; {
	case attached:
	case arity == NoWord && isOneOf(next, "true", "false", "yes", "no", "on", "off"):
		a.noteMistake(fault.New(fault.Usage, "%s takes no value, but %q follows it", spelling, next).
			WithHint("give %s alone to turn it on, and leave it out to turn it off", spelling))
		return following[1:]
	case arity == NoWord, arity == BoolWord && !isOneOf(next, "true", "false"):
		value = "true"
	case len(following) == 0:
		a.noteMistake(fault.New(fault.Usage, "%s needs a value", spelling).WithHint("write %s %s", spelling, flag.ArgName()))
		return nil
	case looksLikeFlag(next):
		name, _, _ := strings.Cut(next, "=")
		a.noteMistake(fault.New(fault.Usage, "%s needs a value, but %s follows it", spelling, name).
			WithHint("write %s %s, and check for an empty shell variable; if the value starts with a dash, write %[1]s=VALUE",
				spelling, flag.ArgName()))
		return following
	default:
		value = next
		following = following[1:]
	}
	if strings.TrimSpace(value) == "" {
		a.noteMistake(fault.New(fault.Usage, "%s has an empty value", spelling).
			WithHint("give %s a value or leave the flag out, and check for an empty shell variable", spelling))
		return following
	}
	a.settings = append(a.settings, Setting{flag.Name, value})
	for len(following) > 0 && flag.Value.Arity.alsoTakes(following[0]) {
		if strings.Trim(following[0], ", ") != "" {
			a.settings = append(a.settings, Setting{flag.Name, following[0]})
		}
		following = following[1:]
	}
	return following
}

// splitFlag splits "--name=value", and "-ojson" as kubectl's users type it.
func splitFlag(word string, flags Flags) (spelling, value string, attached bool) {
	if short, known := flags.Find(word[1:2]); known && slices.Contains(short.Value.Choices, word[2:]) {
		return word[:2], word[2:], true
	}
	return strings.Cut(word, "=")
}

func unknownFlag(spelling string, flags Flags) *fault.Error {
	err := fault.New(fault.Usage, "unknown flag %s", spelling)
	var names []string
	for _, flag := range flags.shown() {
		names = append(names, slices.DeleteFunc(flag.Names(), func(name string) bool { return len(name) == 1 })...)
	}
	nearest, plausible := words.Nearest(strings.TrimLeft(spelling, "-"), names)
	// A tired operator takes a suggestion without reading about it. The second nearest flag would only mislead.
	if flag, _ := flags.Find(nearest); !plausible || flag.NeverSuggested || flag.Group == SafetyOverrides {
		return err
	}
	return err.WithHint("did you mean %s?", dashed(nearest))
}

func (a *arguments) noteMistake(mistake *fault.Error) {
	if a.mistake == nil {
		a.mistake = mistake
	}
}

// last returns the value that a flag was given last, or "".
func (a *arguments) last(name string) string {
	for _, s := range slices.Backward(a.settings) {
		if s.Name == name {
			return s.Value
		}
	}
	return ""
}
