// Command lab runs a real Kafka cluster on this machine, to try kafkaops on.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"kafkaops/internal/dev/lab"
)

const usage = `usage:
  lab up [-version V] [-mode kraft|combined|zookeeper] [-brokers N] [-controllers N]
         [-log-dirs N] [-dynamic-quorum] [-controller-host] [-upgrade-to V]
                        keep a cluster up until Ctrl-C
  lab demo [-bin DIR]   check a cluster, and roll it under kafka-verify
  lab demo-replace [-bin DIR]
                        replace a slow broker under kafka-verify
  lab demo-upgrade [-bin DIR]
                        take 2.5.1 to 2.8.2 under kafka-verify
  lab demo-migrate [-bin DIR]
                        take 3.9.2 from ZooKeeper to KRaft under kafka-verify
  lab fetch VERSION...  download Kafka releases ahead of time
`

var errUsage = errors.New("bad usage")

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:])
	interrupted := ctx.Err() != nil
	stop()
	switch {
	case err == nil:
	case errors.Is(err, flag.ErrHelp):
		fmt.Print(usage)
	case errors.Is(err, errUsage):
		fmt.Fprintf(os.Stderr, "lab: %v\n%s", err, usage)
		os.Exit(2)
	case interrupted:
		fmt.Fprintln(os.Stderr, "lab: interrupted")
		os.Exit(130)
	default:
		fmt.Fprintln(os.Stderr, "lab:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) == 0 {
		return fmt.Errorf("%w: no command", errUsage)
	}
	switch command, args := args[0], args[1:]; command {
	case "up":
		return up(ctx, args)
	case "demo":
		return demo(ctx, args)
	case "demo-replace":
		return demoReplace(ctx, args)
	case "demo-upgrade":
		return demoUpgrade(ctx, args)
	case "demo-migrate":
		return demoMigrate(ctx, args)
	case "fetch":
		return fetch(ctx, args)
	case "help", "-h", "-help", "--help":
		return flag.ErrHelp
	default:
		return fmt.Errorf("%w: unknown command %q", errUsage, command)
	}
}

// parse leaves all printing to main.
func parse(flags *flag.FlagSet, args []string) error {
	flags.SetOutput(io.Discard)
	if err := flags.Parse(args); err != nil {
		return fmt.Errorf("%w: %w", errUsage, err)
	}
	if flags.NArg() > 0 {
		return fmt.Errorf("%w: unexpected %q", errUsage, flags.Arg(0))
	}
	return nil
}

func fetch(ctx context.Context, versions []string) error {
	if len(versions) == 0 {
		return fmt.Errorf("%w: no version to fetch", errUsage)
	}
	for _, version := range versions {
		release, err := lab.Fetch(ctx, version)
		if err != nil {
			return err
		}
		fmt.Printf("Kafka %s: %d jars\n", version, len(release.Jars))
	}
	return nil
}

const sampleTopic = "orders"

// withCluster boots a cluster with the sample topic, and closes it after use.
func withCluster(ctx context.Context, spec lab.Spec, use func(*lab.Cluster) error) (err error) {
	fmt.Printf("Starting Kafka %s...\n", spec.Version)
	began := time.Now()
	cluster, err := lab.Start(ctx, spec)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Close()) }()

	minISR := "2"
	if len(cluster.Brokers()) < 3 {
		minISR = "1"
	}
	topic := lab.Topic{Name: sampleTopic, Partitions: 6, Configs: map[string]string{"min.insync.replicas": minISR}}
	if err := cluster.CreateTopic(ctx, topic); err != nil {
		return err
	}
	fmt.Printf("Up after %s, with the topic %q:\n", time.Since(began).Round(time.Second), sampleTopic)
	for _, node := range cluster.Nodes() {
		fmt.Printf("  %-15s %s  ssh %s\n", node, node.Address(), node.SSHAddress())
	}
	return use(cluster)
}
