package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kafkaops/internal/dev/lab"
)

// A testbed is the cluster that a group runs on, and the folder of the commands.
type testbed struct {
	cluster *lab.Cluster
	bin     string
}

// command returns one of our commands, pointed at the cluster.
func (t *testbed) command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(t.bin, name), args...)
	cmd.Env = t.cluster.Env()
	return cmd
}

// A runner does the work once. It fails unless the work was really done.
type runner func() (sample, error)

// compare is alternate for our side and one peer.
func compare(work string, rounds int, ours, peer runner) (ourResult, peerResult sample, err error) {
	results, err := alternate(work, rounds, ours, peer)
	if err != nil {
		return sample{}, sample{}, err
	}
	return results[0], results[1], nil
}

// alternate runs the sides in turn, so that a change in the machine's load affects them all.
// It returns the median time and the highest memory of each side.
func alternate(work string, rounds int, sides ...runner) ([]sample, error) {
	samples := make([][]sample, len(sides))
	for round := range rounds {
		var texts []string
		for side, run := range sides {
			s, err := run()
			if err != nil {
				return nil, fmt.Errorf("%s: %w", work, err)
			}
			samples[side] = append(samples[side], s)
			texts = append(texts, s.String())
		}
		fmt.Fprintf(os.Stderr, "%s, round %d of %d: %s\n", work, round+1, rounds, strings.Join(texts, " against "))
	}
	var results []sample
	for _, side := range samples {
		results = append(results, summarize(side))
	}
	return results, nil
}

func summarize(samples []sample) sample {
	var summary sample
	var times []time.Duration
	for _, s := range samples {
		times = append(times, s.Took)
		summary.PeakRSS = max(summary.PeakRSS, s.PeakRSS)
	}
	slices.Sort(times)
	summary.Took = (times[(len(times)-1)/2] + times[len(times)/2]) / 2
	return summary
}
