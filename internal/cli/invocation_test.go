package cli_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kafkaops/internal/app"
	"kafkaops/internal/cli"
	"kafkaops/internal/fault"
)

func TestAFlagBeatsTheEnvironmentWhichBeatsTheFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config.toml")
	const file = `default_cluster = "a"
clusters.a = { bootstrap_servers = "a:1", service.stop = "stop-a" }
clusters.b = { bootstrap_servers = "b:1", service.stop = "stop-b" }`
	if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ flags, envCluster, envBootstrap, want string }{
		{"", "", "", "[a:1] stop-a"},
		{"", "b", "", "[b:1] stop-b"},
		{"", "", "env:1", "[env:1] "},
		{"", "b", "env:1", "[env:1] stop-b"},
		{"--cluster a", "b", "env:1", "[a:1] stop-a"},
		{"--bootstrap-server flag:1", "b", "env:1", "[flag:1] "},
		{"--bootstrap-server flag:1 --cluster b", "a", "", "[flag:1] stop-b"},
	} {
		s := session{
			env: map[string]string{
				"KAFKAOPS_CONFIG_FILE": path, "KAFKAOPS_STATE_DIR": "~/state", "HOME": "/home/me", "KAFKAOPS_CLUSTER_ID": "id",
				"KAFKAOPS_CLUSTER": c.envCluster, "KAFKAOPS_BOOTSTRAP_SERVER": c.envBootstrap,
			},
			action: func(ctx context.Context, inv *app.Invocation) error {
				got, err := inv.Cluster(ctx)
				inv.Out.Linef("%v %s|%s %s %s", got.Kafka.Bootstrap, got.Hosts.Cluster.Service.Stop,
					got.Kafka.ClusterID, got.StateDir, got.Hosts.Flags.Target.SSH.User)
				return err
			},
		}
		if s.run("--ssh-user ops " + c.flags + " apply x"); s.stdout != c.want+"|id /home/me/state ops\n" {
			t.Errorf("%+v gave %s%s", c, s.stdout, s.stderr)
		}
	}
}

func TestAllClustersRefusesAFlagForOne(t *testing.T) {
	s := session{action: func(ctx context.Context, inv *app.Invocation) error {
		_, err := inv.Clusters(ctx)
		return err
	}}
	contains(t, s.run("--cluster a").stderr, "--cluster is for one cluster")
}

func TestCommandLines(t *testing.T) {
	s := session{action: func(_ context.Context, inv *app.Invocation) error {
		inv.Out.Linef("%s", inv.CommandLine("--resume"))
		inv.Out.Linef("%s", inv.OtherCommandLine("kafka-replace-broker", "status"))
		return nil
	}}
	s.runAs("kubectl-kafka-try", "apply", "x", "-y", "--cluster=-eu 1", "--no-sudo", "--stop-command", "stop {id}")
	want := "kubectl kafka try --resume '--cluster=-eu 1' --no-sudo --stop-command 'stop {id}'\n" +
		"kubectl kafka replace-broker status '--cluster=-eu 1'\n"
	if s.stdout != want {
		t.Errorf("got\n%swant\n%s", s.stdout, want)
	}
}

func TestConfirm(t *testing.T) {
	confirm := func(ctx context.Context, inv *app.Invocation) error { return inv.Confirm(ctx, "Go on?") }
	for answer, want := range map[string]cli.Status{
		"y\n": cli.StatusOK, " YES\r\n": cli.StatusOK, "\n": cli.StatusRefused, "yep\n": cli.StatusRefused, "": cli.StatusRefused, "y": cli.StatusRefused,
	} {
		s := session{action: confirm, terminal: true, stdin: answer}
		if s.run("apply x"); s.status != want || !strings.HasPrefix(s.stderr, "Go on? [y/N] ") {
			t.Errorf("%q gave status %d and %q", answer, s.status, s.stderr)
		}
	}
	for line, want := range map[string]cli.Status{"apply x": cli.StatusRefused, "apply x -y": cli.StatusOK} {
		piped := session{action: confirm, stdin: "y\n"}
		if piped.run(line); piped.status != want || strings.Contains(piped.stderr, "Go on?") {
			t.Errorf("%q in a pipe gave status %d and %q", line, piped.status, piped.stderr)
		}
	}
}

func TestASignalEndsAPrompt(t *testing.T) {
	silent, keyboard := io.Pipe()
	defer func() { _ = keyboard.Close() }()
	s := session{terminal: true, action: func(ctx context.Context, inv *app.Invocation) error {
		ctx, cancel := context.WithCancel(ctx)
		inv.Streams.In = silent
		go func() {
			_, _ = io.WriteString(keyboard, "y") // Returns once the prompt is reading.
			cancel()
		}()
		return inv.Confirm(ctx, "Go on?")
	}}
	if s.run("apply x"); s.status != cli.StatusInterrupted {
		t.Errorf("status %d: %s", s.status, s.stderr)
	}
}

func TestSecretNeedsATerminal(t *testing.T) {
	for terminal, want := range map[bool]string{true: `" pass " false`, false: `"" true`} {
		var got string
		s := session{terminal: terminal, stdin: " pass \n", action: func(ctx context.Context, inv *app.Invocation) error {
			secret, err := inv.Secret(ctx, "Passphrase")
			got = fmt.Sprintf("%q %t", secret, err != nil && fault.Of(err).Kind == fault.Refused)
			return nil
		}}
		if s.run(""); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestColorNeedsATerminalThatWantsIt(t *testing.T) {
	for variable, want := range map[string]bool{"UNRELATED": true, "NO_COLOR": false, "TERM": false} {
		s := session{terminal: true, env: map[string]string{variable: "dumb"}, action: failWith(errors.New("broke"))}
		if got := strings.Contains(s.run("").stderr, "\x1b["); got != want {
			t.Errorf("with %s: %q", variable, s.stderr)
		}
	}
}
