package verifycmd

import (
	"context"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"kafkaops/internal/app"
	"kafkaops/internal/cli"
	"kafkaops/internal/config"
	"kafkaops/internal/fault"
	"kafkaops/internal/op"
)

// wrappedCommand is the command after "--", which runs while the load does.
type wrappedCommand struct {
	inv     *app.Invocation
	cluster config.Cluster

	ran bool
	// interrupted says that the load ended first, and sent the command SIGINT.
	interrupted bool
	status      int
}

// findCommand returns nil if no command was given. It refuses a misspelt command before any topic is touched.
func findCommand(inv *app.Invocation, selected config.Cluster) (*wrappedCommand, error) {
	if len(inv.Wrapped) == 0 {
		return nil, nil
	}
	if _, err := exec.LookPath(inv.Wrapped[0]); err != nil {
		return nil, fault.New(fault.Usage, "cannot run the command: %w", err).
			WithHint("put the command after --, with its full path if it is not on the PATH")
	}
	return &wrappedCommand{inv: inv, cluster: selected}, nil
}

// run sends the command SIGINT when ctx ends. It never kills the command, which may be starting a broker.
func (w *wrappedCommand) run(ctx context.Context, clusterID string) []op.Step {
	streams := w.inv.Streams
	w.inv.Log.HideBar()
	w.inv.Log.Printf("running: %s", w)
	cmd := exec.CommandContext(ctx, w.inv.Wrapped[0], w.inv.Wrapped[1:]...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.Env = append(os.Environ(), w.inv.ClusterEnvironment(w.cluster, clusterID)...)
	cmd.Stdin = streams.In
	cmd.Stdout = streams.Out
	cmd.Stderr = streams.Err
	if w.inv.Format == cli.JSON {
		cmd.Stdout = streams.Err
	}
	steps, err := app.NewStepsFile()
	if err != nil {
		w.inv.Log.Warnf("stalls will not name the command's steps: %v", err)
		w.await(ctx, cmd)
		return nil
	}
	cmd.Env = append(cmd.Env, steps.Environment())
	w.await(ctx, cmd)
	return steps.Collect()
}

// await runs the command to its end, and records how it ended.
func (w *wrappedCommand) await(ctx context.Context, cmd *exec.Cmd) {
	err := cmd.Run()
	if cmd.ProcessState == nil {
		w.inv.Log.Warnf("cannot run the command: %v", err)
	}
	w.ran = true
	w.status = cmd.ProcessState.ExitCode()
	w.interrupted = ctx.Err() != nil
}

// failed is false for a command that the load interrupted, if its exit status says no more than that.
func (w *wrappedCommand) failed() bool {
	endedAsAsked := w.interrupted && (w.status == -1 || w.status == int(cli.StatusInterrupted))
	return w.ran && w.status != 0 && !endedAsAsked
}

var secretName = regexp.MustCompile(`(?i)password|passphrase|secret|token|jaas|ssl\.key\.pem|keystore\.key|oauthbearer\.extensions`)

// String returns the command line, with the value of anything that is named like a secret replaced.
func (w *wrappedCommand) String() string {
	args := slices.Clone(w.inv.Wrapped)
	for i, arg := range w.inv.Wrapped {
		name, _, hasValue := strings.Cut(arg, "=")
		switch {
		case !secretName.MatchString(arg):
		case strings.ContainsAny(name, " \t\n"):
			// The argument is a script, in which the secret could be anywhere.
			args[i] = "REDACTED"
		case hasValue:
			args[i] = name + "=REDACTED"
		case strings.HasPrefix(arg, "-") && i+1 < len(args):
			args[i+1] = "REDACTED"
		}
	}
	return shellescape.QuoteCommand(args)
}
