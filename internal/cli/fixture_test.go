package cli

import (
	"context"
	"strings"
	"testing"
	"time"

	"kafkaops/internal/cluster"
)

// options is what the test program's flags fill.
type options struct {
	Command  string
	IDs      cluster.NodeIDs
	Count    int
	Interval time.Duration
	Cycle    time.Duration
	Configs  []string
	Topics   cluster.TopicFilter
	Recreate bool
	File     string
	DryRun   bool
	Wrapped  []string
}

// session is one run of a program with a default action and two subcommands.
type session struct {
	env      map[string]string
	terminal bool
	stdin    string
	scheme   Scheme
	action   Action

	options        options
	status         Status
	stdout, stderr string
}

func (s *session) program() *Program {
	o := &s.options
	record := func(name string) Action {
		return func(ctx context.Context, inv *Invocation) error {
			o.Command, o.DryRun, o.Wrapped = name, inv.DryRun, inv.Wrapped
			if s.action != nil {
				return s.action(ctx, inv)
			}
			return nil
		}
	}
	flags := []Flag{
		{Name: "broker-ids", Aliases: []string{"b"}, Value: IDs(&o.IDs), Usage: "nodes to take"},
		{Name: "count", Value: Int(&o.Count, 1)},
		{Name: "interval", Value: PositiveDuration(&o.Interval)},
		{Name: "cycle", Value: Milliseconds(&o.Cycle), Hidden: true},
		{Name: "config", Value: Strings(&o.Configs)},
		{Name: "recreate", Value: OptionalBool(&o.Recreate)},
	}
	return &Program{
		Command: Command{
			Name: "kafka-try", Summary: "try things", Wraps: true, Action: record("default"),
			Flags:    append([]Flag{{Name: "topic", Value: Topics(&o.Topics)}}, flags...),
			Examples: []Example{{"Apply a plan", "kafka-try apply plan.json"}},
		},
		Commands: []Command{
			{
				Name: "apply", Summary: "apply a plan", Flags: flags, Shared: ChangeFlags | StateFlags | HostFlags,
				Operands: Operands{Name: "FILE", Value: String(&o.File)}, Action: record("apply"),
			},
			{
				Name: "can-stop", Summary: "ask the gate", Action: record("can-stop"),
				Flags:    []Flag{{Name: "count", Value: Int(&o.Count, 1), Required: true}},
				Operands: Operands{Name: "ID", Value: IDs(&o.IDs), Repeated: true},
			},
		},
		Scheme:   s.scheme,
		Statuses: []StatusDoc{{StatusOK, "done"}},
	}
}

func (s *session) runAs(argv ...string) *session {
	var stdout, stderr strings.Builder
	s.status = s.program().Run(context.Background(), argv, Streams{
		In: strings.NewReader(s.stdin), Out: &stdout, Err: &stderr,
		InTerminal: s.terminal, ErrTerminal: s.terminal,
		Getenv: func(name string) string { return s.env[name] },
	})
	s.stdout, s.stderr = stdout.String(), stderr.String()
	return s
}

// run splits line at spaces. Two single quotes stand for an empty word.
func (s *session) run(line string) *session {
	argv := strings.Fields("/bin/kafka-try " + line)
	for i := range argv {
		argv[i] = strings.ReplaceAll(argv[i], "''", "")
	}
	return s.runAs(argv...)
}

func contains(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}
