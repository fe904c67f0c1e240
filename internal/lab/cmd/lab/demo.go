package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"al.essio.dev/pkg/shellescape"

	"kafkaops/internal/lab"
)

func demo(ctx context.Context, args []string) error {
	flags := flag.NewFlagSet("demo", flag.ContinueOnError)
	bin := flags.String("bin", "bin", "")
	if err := parse(flags, args); err != nil {
		return err
	}
	dir, err := filepath.Abs(*bin)
	if err != nil {
		return err
	}
	for _, name := range []string{"kafka-health", "kafka-roll"} {
		if _, err := exec.LookPath(filepath.Join(dir, name)); err != nil {
			return fmt.Errorf("%s is not in %s: run make build first", name, dir)
		}
	}
	return withCluster(ctx, lab.Spec{Version: lab.DefaultVersion}, func(cluster *lab.Cluster) error {
		return tour{cluster: cluster, bin: dir}.run(ctx)
	})
}

// A tour runs the commands as a user would.
type tour struct {
	cluster *lab.Cluster
	bin     string
}

func (t tour) run(ctx context.Context) error {
	fmt.Printf("\n$ export KAFKAOPS_CONFIG_FILE=%s\n", shellescape.Quote(t.cluster.ConfigFile()))
	if err := t.command(ctx, "kafka-health"); err != nil {
		return err
	}
	if err := t.rollUnderLoad(ctx); err != nil {
		return err
	}
	return t.command(ctx, "kafka-health")
}

func (t tour) rollUnderLoad(ctx context.Context) error {
	fmt.Printf("\nA producer now writes to %q with acks=all, while every node restarts.\n", sampleTopic)
	producer, err := startProducer(t.cluster, sampleTopic)
	if err != nil {
		return err
	}
	began := time.Now()
	err = t.command(ctx, "kafka-roll", "--yes", "--check-count", "2", "--check-interval", "1s")
	sent, failed := producer.stop(ctx)
	if err != nil {
		return err
	}
	history := t.cluster.History(began)
	fmt.Printf("\nThe lab saw nodes %v restart, at most %d at a time.\n", history.StopOrder(), history.MostDownAtOnce())
	fmt.Printf("The producer sent %d records, and %d failed.\n", sent, failed)
	if failed > 0 {
		return fmt.Errorf("%d sends failed during the roll", failed)
	}
	return nil
}

func (t tour) command(ctx context.Context, name string, args ...string) error {
	fmt.Printf("\n$ %s\n", shellescape.QuoteCommand(append([]string{name}, args...)))
	cmd := exec.CommandContext(ctx, filepath.Join(t.bin, name), args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = t.cluster.Env(), os.Stdout, os.Stderr
	// Ctrl-C reaches the command by itself; it gets a moment to put the terminal back.
	cmd.Cancel, cmd.WaitDelay = func() error { return nil }, 3*time.Second
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}
