package cli

import "slices"

// Group is the title of flags that the help lists together.
type Group string

const (
	// Output holds the flags that every command has. A command may add flags of its own.
	Output Group = "Output"
	// SafetyOverrides holds the flags that switch a safety check off. No error suggests such a flag for a mistyped one.
	SafetyOverrides Group = "Safety overrides"
)

// Of puts the flags into the group, and returns them. A flag that already has a group stays there.
func (g Group) Of(flags ...Flag) []Flag {
	for i := range flags {
		if flags[i].Group == "" {
			flags[i].Group = g
		}
	}
	return flags
}

// groups returns the flags' groups in the order in which they first appear. Output and SafetyOverrides come last.
func (flags Flags) groups() []Group {
	last := []Group{Output, SafetyOverrides}
	var groups []Group
	for _, flag := range flags {
		if !slices.Contains(groups, flag.Group) && !slices.Contains(last, flag.Group) {
			groups = append(groups, flag.Group)
		}
	}
	return append(groups, last...)
}

// shown returns the flags that are not hidden.
func (flags Flags) shown() Flags { return flags.Filter(func(flag Flag) bool { return !flag.Hidden }) }
