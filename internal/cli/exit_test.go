package cli_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"kafkaops/internal/app"
	"kafkaops/internal/cli"
	"kafkaops/internal/fault"
)

func failWith(err error) app.Action {
	return func(context.Context, *app.Invocation) error { return err }
}

func TestStatuses(t *testing.T) {
	for name, c := range map[string]struct {
		action                        app.Action
		standard, monitoring, verdict cli.Status
	}{
		"plain":       {failWith(errors.New("x")), 1, 3, 3},
		"usage":       {failWith(fault.New(fault.Usage, "x")), 2, 3, 2},
		"refused":     {failWith(fault.New(fault.Refused, "x")), 3, 3, 3},
		"unreachable": {failWith(fmt.Errorf("wrapped: %w", fault.New(fault.Unreachable, "x"))), 3, 2, 3},
		"denied":      {failWith(fault.New(fault.Denied, "x")), 3, 3, 3},
		"interrupted": {failWith(context.Canceled), 130, 130, 130},
		"chosen":      {failWith(cli.ExitWith(4, errors.New("x"))), 4, 4, 4},
		"panic":       {func(context.Context, *app.Invocation) error { panic("x") }, 1, 3, 3},
		"refused after a change": {func(_ context.Context, inv *app.Invocation) error {
			inv.Changes.MarkChanged()
			return inv.Changes.Classify(fault.New(fault.Refused, "x"))
		}, 1, 3, 3},
	} {
		for scheme, want := range map[cli.Scheme]cli.Status{cli.Standard: c.standard, cli.Monitoring: c.monitoring, cli.Verdict: c.verdict} {
			s := session{scheme: scheme, action: c.action}
			if s.run(""); s.status != want || !strings.HasPrefix(s.stderr, "kafka-try: ") {
				t.Errorf("%s in scheme %d: status %d, %q", name, scheme, s.status, s.stderr)
			}
		}
	}
}

func TestExitIsSilent(t *testing.T) {
	s := session{action: failWith(cli.Exit(5))}
	if s.run("-o json"); s.status != 5 || s.stdout+s.stderr != "" {
		t.Errorf("status %d, printed %q", s.status, s.stdout+s.stderr)
	}
}

func TestFailureAsTextAndJSON(t *testing.T) {
	s := session{action: failWith(fault.New(fault.Refused, "cannot stop <1>").WithDetails("a\x1b[0m\nb").WithHint("wait"))}
	s.run("apply x -o json")
	if want := "kafka-try: cannot stop <1>\n  a\\x1b[0m\n  b\nhint: wait\n"; s.stderr != want {
		t.Errorf("got %q, want %q", s.stderr, want)
	}
	contains(t, s.stdout, `{"schema":1,"time":"`,
		`"event":"error","kind":"refused","error":"cannot stop <1>","details":["a\u001b[0m\nb"],"hint":"wait","changed":false}`)
}

func TestUsageErrorIsJSONToo(t *testing.T) {
	contains(t, new(session).run("--bogus --output json").stdout,
		`"kind":"usage","error":"unknown flag --bogus","details":[],"hint":"see 'kafka-try --help' for the examples and the flags"}`)
}

func TestNothingFollowsAPrintedResult(t *testing.T) {
	s := session{action: func(_ context.Context, inv *app.Invocation) error {
		inv.MarkResultPrinted()
		return errors.New("broke")
	}}
	if s.run("-o json"); s.stdout != "" || s.status != cli.StatusFailed {
		t.Errorf("status %d, printed %q", s.status, s.stdout)
	}
}

func TestALostResultIsAFailure(t *testing.T) {
	for name, c := range map[string]struct {
		cause, ending error
		changed       bool
		scheme        cli.Scheme
		status        cli.Status
		says          string
	}{
		"a query":       {cause: syscall.ENOSPC, status: 3, says: "cannot print the result"},
		"a change":      {cause: syscall.ENOSPC, changed: true, status: 1, says: "the work is done"},
		"a check":       {cause: syscall.ENOSPC, scheme: cli.Monitoring, status: 3, says: "cannot print the result"},
		"a bad check":   {cause: syscall.ENOSPC, scheme: cli.Monitoring, ending: cli.Exit(2), status: 2, says: "cannot print the result"},
		"a pass":        {cause: syscall.EIO, scheme: cli.Verdict, changed: true, status: 3, says: "cannot be printed"},
		"a fail":        {cause: syscall.EIO, scheme: cli.Verdict, changed: true, ending: cli.Exit(1), status: 1, says: "cannot print the result"},
		"a closed pipe": {cause: syscall.EPIPE, status: 0},
	} {
		reader, stdout := io.Pipe()
		_ = reader.CloseWithError(c.cause)
		program := cli.Program{Scheme: c.scheme, Command: cli.Command{
			Name:    "kafka-try",
			Changed: func() bool { return c.changed },
			Action: func(_ context.Context, inv *cli.Invocation) error {
				inv.Out.Linef("the result")
				return c.ending
			},
		}}
		var stderr strings.Builder
		got := program.Run(t.Context(), []string{"kafka-try"}, cli.Streams{Out: stdout, Err: &stderr, Getenv: func(string) string { return "" }})
		if got != c.status || !strings.Contains(stderr.String(), c.says) {
			t.Errorf("%s: status %d, %q", name, got, &stderr)
		}
	}
}

const childVariable = "KAFKAOPS_TEST_SIGNAL_CHILD"

func TestMain(m *testing.M) {
	if os.Getenv(childVariable) == "" {
		os.Exit(m.Run())
	}
	program := cli.Program{Command: cli.Command{Name: "child", Action: func(ctx context.Context, inv *cli.Invocation) error {
		inv.Out.Linef("into a closed pipe")
		inv.Err.Linef("working")
		<-ctx.Done()
		inv.Err.Linef("cleaning up")
		_, err := io.Copy(io.Discard, inv.Streams.In)
		return errors.Join(ctx.Err(), err)
	}}}
	program.Main()
}

func TestSignalsLetTheCleanUpFinish(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	child := exec.CommandContext(t.Context(), os.Args[0])
	child.Env = append(os.Environ(), childVariable+"=1")
	unread, stdout, err := os.Pipe()
	must(err)
	must(unread.Close())
	child.Stdout = stdout
	stdin, err := child.StdinPipe()
	must(err)
	stderr, err := child.StderrPipe()
	must(err)
	must(child.Start())
	must(stdout.Close())

	lines := bufio.NewScanner(stderr)
	expect := func(want string) {
		t.Helper()
		if !lines.Scan() || !strings.Contains(lines.Text(), want) {
			t.Fatalf("got %q, want %q", lines.Text(), want)
		}
	}
	expect("working")
	must(child.Process.Signal(syscall.SIGTERM))
	expect("cleaning up")
	must(child.Process.Signal(syscall.SIGINT))
	expect("still ending safely")
	must(stdin.Close())
	expect("interrupted")
	if err := child.Wait(); child.ProcessState.ExitCode() != int(cli.StatusInterrupted) {
		t.Errorf("the child ended with %v", err)
	}
}
