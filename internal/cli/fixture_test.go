package cli_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"kafkaops/internal/app"
	"kafkaops/internal/cli"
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
	scheme   cli.Scheme
	action   app.Action

	options        options
	status         cli.Status
	stdout, stderr string
}

func (s *session) program() *cli.Program {
	o := &s.options
	record := func(name string) app.Action {
		return func(ctx context.Context, inv *app.Invocation) error {
			o.Command = name
			o.DryRun = inv.DryRun
			o.Wrapped = inv.Wrapped
			if s.action != nil {
				return s.action(ctx, inv)
			}
			return nil
		}
	}
	flags := []cli.Flag{
		{Name: "broker-ids", Aliases: []string{"b"}, Value: app.IDs(&o.IDs), Usage: "nodes to take"},
		{Name: "count", Value: cli.Int(&o.Count, 1)},
		{Name: "interval", Value: cli.PositiveDuration(&o.Interval)},
		{Name: "cycle", Value: cli.Milliseconds(&o.Cycle), Hidden: true},
		{Name: "config", Value: cli.Strings(&o.Configs)},
		{Name: "recreate", Value: cli.OptionalBool(&o.Recreate)},
	}
	return &cli.Program{
		Command: app.Command(cli.Command{
			Name: "kafka-try", Summary: "try things", Wraps: true,
			Flags:    append([]cli.Flag{{Name: "topic", Value: app.Topics(&o.Topics)}}, flags...),
			Examples: []cli.Example{{Comment: "Apply a plan", Line: "kafka-try apply plan.json"}},
		}, app.ClusterFlagsOnly, record("default")),
		Commands: []cli.Command{
			app.Command(cli.Command{
				Name: "apply", Summary: "apply a plan", Flags: flags,
				Examples: []cli.Example{{Comment: "Apply a plan", Line: "kafka-try apply plan.json"}},
				Operands: cli.Operands{Name: "FILE", Value: cli.String(&o.File)},
			}, app.ChangeFlags|app.StateFlags|app.HostFlags, record("apply")),
			app.Command(cli.Command{
				Name: "can-stop", Summary: "ask the gate",
				Flags:    []cli.Flag{{Name: "count", Value: cli.Int(&o.Count, 1), Required: true}},
				Operands: cli.Operands{Name: "ID", Value: app.IDs(&o.IDs), Repeated: true},
			}, app.ClusterFlagsOnly, record("can-stop")),
		},
		Scheme:   s.scheme,
		Statuses: []cli.StatusDoc{{Status: cli.StatusOK, Meaning: "done"}},
	}
}

func (s *session) runAs(argv ...string) *session {
	var stdout, stderr strings.Builder
	s.status = s.program().Run(context.Background(), argv, cli.Streams{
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
