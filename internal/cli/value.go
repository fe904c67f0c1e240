package cli

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"kafkaops/internal/words"
)

// Arity says which of the following words belong to a flag.
type Arity int

const (
	// OneWord is a flag that needs a value.
	OneWord Arity = iota
	// NoWord is a switch. It can be turned off only as --flag=false.
	NoWord
	// BoolWord is a switch that also takes a following true or false.
	BoolWord
	// NumberWords is a flag that needs a value and takes the numbers that follow it too.
	NumberWords
	// PlainWords is a flag that needs a value and takes every word up to the next flag.
	PlainWords
)

// Value parses a flag's or an operand's text into a variable. Make one with [Bool], [String] and their like.
type Value struct {
	Arity Arity
	// Arg stands for the value in the help.
	Arg string
	// Default is empty when there is none worth showing.
	Default string
	// Choices are all the values allowed, if they are few.
	Choices []string

	set func(text string) error
}

// Func hands each occurrence's text to parse.
func Func(parse func(text string) error) Value { return Value{Arg: "VALUE", set: parse} }

// Parsed stores what parse makes of the text.
func Parsed[T any](dst *T, parse func(string) (T, error)) Value { return Func(parsed(dst, parse)) }

func parsed[T any](dst *T, parse func(string) (T, error)) func(string) error {
	return func(text string) error {
		value, err := parse(text)
		if err == nil {
			*dst = value
		}
		return err
	}
}

// Bool is a switch.
func Bool(dst *bool) Value { return Value{Arity: NoWord, set: parsed(dst, parseBool)} }

// OptionalBool is a switch that also takes "--flag true" and "--flag false", as some Java tools' do.
func OptionalBool(dst *bool) Value {
	value := Value{Arity: BoolWord, Arg: "[true|false]", set: parsed(dst, parseBool)}
	if *dst {
		value.Default = "true"
	}
	return value
}

func parseBool(text string) (bool, error) {
	value, err := strconv.ParseBool(strings.ToLower(text))
	if err != nil {
		return false, fmt.Errorf("%q is not true or false", text)
	}
	return value, nil
}

// String is any text that is not blank.
func String(dst *string) Value {
	return Value{Arg: "TEXT", Default: *dst, set: parsed(dst, func(text string) (string, error) { return text, nil })}
}

// Words collects names, split at commas and spaces. It is for a command without operands.
func Words(dst *[]string) Value {
	return Value{Arity: PlainWords, Arg: "NAME...", set: func(text string) error {
		*dst = append(*dst, strings.Fields(strings.ReplaceAll(text, ",", " "))...)
		return nil
	}}
}

// Strings collects a repeated flag, in place of the default. Commas are kept.
func Strings(dst *[]string) Value {
	var given []string
	return Value{Arg: "TEXT", Default: strings.Join(*dst, ", "), set: func(text string) error {
		given = append(given, text)
		*dst = given
		return nil
	}}
}

// Int is a decimal number of at least minimum.
func Int(dst *int, minimum int) Value {
	value := Value{Arg: "N", set: parsed(dst, func(text string) (int, error) {
		number, err := strconv.ParseInt(text, 10, 32)
		switch {
		case errors.Is(err, strconv.ErrRange):
			return 0, fmt.Errorf("%s is out of range; give a number from %d to %d", text, minimum, math.MaxInt32)
		case err != nil:
			return 0, fmt.Errorf("%q is not a whole number", text)
		case int(number) < minimum:
			return 0, fmt.Errorf("must be at least %d, not %s", minimum, text)
		}
		return int(number), nil
	})}
	if *dst != 0 {
		value.Default = strconv.Itoa(*dst)
	}
	return value
}

// Duration is "90s", "10m" or a bare number of seconds. It may be zero.
func Duration(dst *time.Duration) Value { return duration(dst, "s", 0) }

// PositiveDuration is a [Duration] above zero, as a timeout or an interval must be.
func PositiveDuration(dst *time.Duration) Value { return duration(dst, "s", time.Nanosecond) }

// Milliseconds is a [Duration] whose bare number is milliseconds.
func Milliseconds(dst *time.Duration) Value { return duration(dst, "ms", 0) }

var (
	bareNumber = regexp.MustCompile(`^-?\d*\.?\d+$`)
	zeroUnits  = strings.NewReplacer("h0m0s", "h", "m0s", "m")
)

func duration(dst *time.Duration, bareUnit string, minimum time.Duration) Value {
	value := Value{Arg: "DURATION", set: parsed(dst, func(text string) (time.Duration, error) {
		withUnit := text
		if bareNumber.MatchString(text) {
			withUnit += bareUnit
		}
		length, err := time.ParseDuration(withUnit)
		switch {
		case err != nil:
			return 0, fmt.Errorf("%q is not a duration, such as 90s or 10m", text)
		case length < 0:
			return 0, fmt.Errorf("%s is negative; give a duration such as 90s or 10m", text)
		case length < minimum:
			return 0, errors.New("must be more than zero; give a duration such as 90s or 10m")
		}
		return length, nil
	})}
	if *dst != 0 {
		value.Default = zeroUnits.Replace(dst.String())
	}
	return value
}

// OneOf is one of a few words.
func OneOf[T ~string](dst *T, choices ...T) Value {
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	parse := func(text string) (T, error) {
		if !slices.Contains(names, text) {
			return "", fmt.Errorf("%q is not %s", text, words.Or(names))
		}
		return T(text), nil
	}
	return Value{Arg: strings.Join(names, "|"), Default: string(*dst), Choices: names, set: parsed(dst, parse)}
}
