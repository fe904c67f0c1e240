// Command bench compares the kafkaops commands with their peers, such as Kafka's own tools. Both sides run as
// whole processes on the same lab cluster. It prints each ratio beside its target.
//
// Each group of benchmarks has a file of its own and an entry in groups.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"kafkaops/internal/dev/lab"
)

// A group is some benchmarks that share a cluster.
type group struct {
	name string
	spec lab.Spec
	// offline is for a group that needs no cluster.
	offline bool
	run     func(context.Context, *testbed) ([]row, error)
}

var groups = []group{
	healthGroup, scaleGroup, rollGroup, stallGroup, verifyGroup, parallelGroup, wavesGroup,
	replaceGroup, rebalanceGroup, scaleOutGroup, upgradeGroup, planningGroup,
}

func main() {
	if len(os.Args) > 1 && os.Args[1] == meterMode {
		os.Exit(meter(os.Args[2:]))
	}
	if len(os.Args) == 3 && os.Args[1] == planMode {
		exitOn(planMadeUp(os.Args[2]))
		return
	}
	if len(os.Args) == 3 && os.Args[1] == rebalanceMode {
		exitOn(rebalanceMadeUp(os.Args[2]))
		return
	}
	if len(os.Args) == 3 && os.Args[1] == unpackMode {
		exitOn(unpackBeside(context.Background(), os.Args[2]))
		return
	}
	bin := flag.String("bin", "bin", "the folder of the commands")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *bin, flag.Args())
	stop()
	exitOn(err)
}

func exitOn(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, bin string, only []string) error {
	chosen, err := choose(only)
	if err != nil {
		return err
	}
	bin, err = filepath.Abs(bin)
	if err != nil {
		return err
	}
	var rows []row
	for _, g := range chosen {
		measured, err := g.measure(ctx, bin)
		if err != nil {
			return fmt.Errorf("%s: %w", g.name, err)
		}
		// A later group may fail, or be interrupted.
		if err := printTable(os.Stderr, measured); err != nil {
			return err
		}
		rows = append(rows, measured...)
	}
	if err := printTable(os.Stdout, rows); err != nil {
		return err
	}
	if slices.ContainsFunc(rows, row.missed) {
		return errors.New("a target was missed")
	}
	return nil
}

func choose(only []string) ([]group, error) {
	var names []string
	for _, g := range groups {
		names = append(names, g.name)
	}
	for _, name := range only {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("there is no group %q; the groups are %v", name, names)
		}
	}
	return slices.DeleteFunc(slices.Clone(groups), func(g group) bool { return len(only) > 0 && !slices.Contains(only, g.name) }), nil
}

func (g group) measure(ctx context.Context, bin string) (rows []row, err error) {
	if g.offline {
		return g.run(ctx, &testbed{bin: bin})
	}
	fmt.Fprintf(os.Stderr, "%s: starting a cluster\n", g.name)
	cluster, err := lab.Start(ctx, g.spec)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, cluster.Close()) }()
	return g.run(ctx, &testbed{cluster: cluster, bin: bin})
}
