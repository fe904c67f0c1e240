package cli

import "kafkaops/internal/fault"

// The tests are outside the package, so that they can use the shared flags of package app.

type Arguments struct {
	Settings       []Setting
	Operands, Rest []string
	Mistake        *fault.Error
}

func SortArguments(typed []string, flags Flags) Arguments {
	args := sortArguments(typed, flags)
	return Arguments{args.settings, args.operands, args.rest, args.mistake}
}
