package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"kafkaops/internal/fault"
)

// Main runs the program as this process and exits with its status.
func (p *Program) Main() {
	os.Exit(int(p.Run(signalContext(), os.Args, SystemStreams())))
}

// Run runs the program on argv, which starts with the name that it was called by.
func (p *Program) Run(ctx context.Context, argv []string, streams Streams) Status {
	inv := &Invocation{Name: p.Name, Streams: streams, program: p, command: &p.Command}
	if typed, asked := completionRequest(argv); asked {
		p.outline().complete(typed, streams)
		return StatusOK
	}
	if len(argv) > 0 {
		inv.Name = displayName(argv[0])
		argv = argv[1:]
	}
	inv.openStreams()
	err := Recovering(func() error { return inv.run(ctx, argv) })
	inv.Log.HideBar()
	return inv.finish(inv.checkOutput(err))
}

// checkOutput turns a success whose result was not printed into an error. Any other ending keeps its status.
func (inv *Invocation) checkOutput(ending error) error {
	lost := inv.Out.Err()
	// A reader that has seen enough, as head does, is no failure.
	if lost == nil || errors.Is(lost, syscall.EPIPE) || errors.Is(ending, lost) {
		return ending
	}
	if ending != nil {
		inv.Log.Warnf("cannot print the result: %v", lost)
		return ending
	}
	const checkStdout = "check the file or the program that stdout goes to"
	if inv.command.Changed != nil && inv.command.Changed() {
		return fault.New(fault.Failed, "the work is done, but its result cannot be printed: %w", lost).WithHint(checkStdout)
	}
	return fault.New(fault.Refused, "cannot print the result: %w", lost).WithHint(checkStdout)
}

func (inv *Invocation) run(ctx context.Context, typed []string) error {
	inv.command, inv.args = inv.program.choose(typed)
	switch {
	case inv.IsSet(flagHelp):
		inv.Out.Printf("%s", inv.program.Page(inv.command, inv.Name).help())
		return nil
	case inv.IsSet(flagVersion):
		inv.Out.Linef("%s %s", inv.program.Name, Version())
		return nil
	}
	if err := inv.parse(inv.command.boundFlags(inv)); err != nil {
		mistake := fault.Of(err)
		if mistake.Hint == "" {
			mistake.Hint = fmt.Sprintf("see '%s --help' for the examples and the flags", inv.program.title(inv.command, inv.Name))
		}
		return mistake
	}
	inv.openStreams()
	return inv.command.Action(ctx, inv)
}

// Recovering turns a panic into an error. Go's own status for one, 2, would read as "critical" or "nothing touched".
func Recovering(do func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			stack := strings.ReplaceAll(strings.TrimSpace(string(debug.Stack())), "\t", "  ")
			err = fault.New(fault.Failed, "internal error: %v", cause).
				WithDetails(strings.Split(stack, "\n")...).
				WithHint("this is a bug in kafkaops %s; please report it with the lines above", Version())
		}
	}()
	return do()
}

// signalContext ends at the first signal. Later ones do not kill the process, which may be starting a broker
// that it stopped.
func signalContext() context.Context {
	// Caught rather than ignored, because child processes inherit an ignored signal.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // It is under nohup.
		signal.Notify(signals, syscall.SIGHUP)
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		<-signals
		cancel()
		for range signals {
			_, _ = fmt.Fprintf(os.Stderr, "still ending safely; 'kill -9 %d' ends it as it stands\n", os.Getpid())
		}
	}()
	return ctx
}
