package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"kafkaops/internal/dev/lab"
)

// demoProperties are what the manual advises for short stalls. The demo prints them, since they are not Kafka's defaults.
var demoProperties = lab.Properties{"replica.fetch.backoff.ms": "100"}

func demo(ctx context.Context, args []string) error {
	return withDemoRunner(ctx, args, lab.Spec{Version: lab.DefaultVersion, BrokerProperties: demoProperties}, demoRunner.roll)
}

// withDemoRunner finds the commands, and plays a story with them on a new cluster.
func withDemoRunner(ctx context.Context, args []string, spec lab.Spec, story func(demoRunner, context.Context) error) error {
	flags := flag.NewFlagSet("demo", flag.ContinueOnError)
	bin := flags.String("bin", "bin", "")
	if err := parse(flags, args); err != nil {
		return err
	}
	dir, err := filepath.Abs(*bin)
	if err != nil {
		return err
	}
	for _, name := range []string{"kafka-health", "kafka-replace-broker", "kafka-roll", "kafka-upgrade", "kafka-verify"} {
		if _, err := exec.LookPath(filepath.Join(dir, name)); err != nil {
			return fmt.Errorf("%s is not in %s: run make build first", name, dir)
		}
	}
	return withCluster(ctx, spec, func(cluster *lab.Cluster) error {
		fmt.Printf("\n$ export KAFKAOPS_CONFIG_FILE=%s\n", shellescape.Quote(cluster.ConfigFile()))
		return story(demoRunner{cluster: cluster, bin: dir}, ctx)
	})
}

// A demoRunner runs the commands as a user would.
type demoRunner struct {
	cluster *lab.Cluster
	bin     string
}

func (t demoRunner) roll(ctx context.Context) error {
	if err := t.command(ctx, "kafka-health"); err != nil {
		return err
	}
	fmt.Println("\nkafka-verify now writes and reads numbered records, while kafka-roll restarts every node.")
	fmt.Print("With Kafka's defaults, writes would stall for 1 to 3 seconds. As docs/kafka-roll.md advises, these brokers have ", demoProperties)
	return t.command(ctx, "kafka-verify", "--", "kafka-roll", "--yes", "--check-count", "2", "--check-interval", "1s")
}

// env puts the commands on the PATH, where kafka-verify looks for the one that it wraps.
func (t demoRunner) env() []string {
	env := t.cluster.Env()
	for i, entry := range env {
		if path, found := strings.CutPrefix(entry, "PATH="); found {
			env[i] = "PATH=" + t.bin + string(os.PathListSeparator) + path
		}
	}
	return env
}

func (t demoRunner) command(ctx context.Context, name string, args ...string) error {
	fmt.Printf("\n$ %s\n", shellescape.QuoteCommand(append([]string{name}, args...)))
	cmd := exec.CommandContext(ctx, filepath.Join(t.bin, name), args...)
	cmd.Env = t.env()
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	// The terminal sends Ctrl-C to the command too. The command gets a moment to restore the terminal.
	cmd.Cancel = func() error { return nil }
	cmd.WaitDelay = 3 * time.Second
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}
