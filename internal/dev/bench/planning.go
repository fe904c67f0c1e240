package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// peerCommit holds the planner from before it was tuned. Its benchmark program has the same planMode as this program.
const peerCommit = "9cc162e"

var errNoHistory = errors.New("git does not find commit " + peerCommit + " here; run the benchmark in a full clone")

var planningGroup = group{name: "planning", offline: true, run: benchPlanning}

func benchPlanning(ctx context.Context, _ *testbed) ([]row, error) {
	rebalance, err := comparePlanning(ctx, "planning a rebalance of 200,000 partitions", rebalanceMode)
	if err != nil {
		return nil, err
	}
	const work = "planning a drain of 200,000 partitions"
	drain, err := compareWithPeerCommit(ctx, work)
	if errors.Is(err, errNoHistory) {
		fmt.Fprintf(os.Stderr, "SKIPPED: %s: %v\n", work, err)
		return []row{rebalance}, nil
	}
	return append(drain, rebalance), err
}

// planning runs a benchmark program in one of its planning modes.
func planning(ctx context.Context, program, mode, partitions string) runner {
	return func() (sample, error) {
		r, err := measure(exec.CommandContext(ctx, program, mode, partitions), 0)
		return r.sample, err
	}
}

// comparePlanning runs this program in one of its planning modes, for two sizes.
func comparePlanning(ctx context.Context, work, mode string) (row, error) {
	const times, megabytes = 12, 500
	self, err := os.Executable()
	if err != nil {
		return row{}, err
	}
	large, small, err := compare(work, 7, planning(ctx, self, mode, "200000"), planning(ctx, self, mode, "20000"))
	result := noSlowerThan(work, large, small, times)
	result.peer = "ours, 20,000: " + result.peer
	return withMemoryTarget(result, large, megabytes), err
}

// compareWithPeerCommit plans the same drain with this program and with the program of peerCommit. Both programs first
// make up the cluster in the same way, which is not planning. The second row takes that time off both sides.
func compareWithPeerCommit(ctx context.Context, work string) ([]row, error) {
	const times, megabytes, partitions = 0.5, 300, "200000"
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp("", "kafkaops-bench-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	earlier, err := buildPeerCommit(ctx, folder)
	if err != nil {
		return nil, err
	}
	var makingUp []sample
	planOurs := func() (sample, error) {
		r, err := measure(exec.CommandContext(ctx, self, planMode, partitions), 0)
		if err != nil {
			return sample{}, err
		}
		took, err := time.ParseDuration(r.Stdout)
		makingUp = append(makingUp, sample{Took: took})
		return r.sample, err
	}
	ours, peer, err := compare(work, 7, planOurs, planning(ctx, earlier, planMode, partitions))
	if err != nil {
		return nil, err
	}
	whole := noSlowerThan(work, ours, peer, times)
	whole.peer = "commit " + peerCommit + ": " + whole.peer
	shared := summarize(makingUp).Took
	alone := noSlowerThan("the same, without making up the cluster", sample{Took: ours.Took - shared}, sample{Took: peer.Took - shared}, times)
	return []row{withMemoryTarget(whole, ours, megabytes), alone}, nil
}

func withMemoryTarget(result row, ours sample, megabytes int64) row {
	result.target += fmt.Sprintf(", under %d MB", megabytes)
	result.met = result.met && ours.PeakRSS < megabytes*megabyte
	return result
}

// buildPeerCommit builds the unchanged benchmark program of peerCommit in a folder, and returns the program's path.
func buildPeerCommit(ctx context.Context, folder string) (string, error) {
	if exec.CommandContext(ctx, "git", "cat-file", "-e", peerCommit+"^{commit}").Run() != nil {
		return "", errNoHistory
	}
	fmt.Fprintf(os.Stderr, "planning: building commit %s\n", peerCommit)
	archive := filepath.Join(folder, "source.tar")
	program := filepath.Join(folder, "bench")
	for _, args := range [][]string{
		{"git", "archive", "--output", archive, peerCommit},
		{"tar", "-x", "-f", archive, "-C", folder},
		// The Makefile builds this program with the same options.
		{"env", "CGO_ENABLED=0", "go", "build", "-C", folder, "-trimpath", "-tags", "urfave_cli_no_docs", "-buildvcs=false", "-o", program, "./internal/bench"},
	} {
		if output, err := exec.CommandContext(ctx, args[0], args[1:]...).CombinedOutput(); err != nil {
			return "", fmt.Errorf("%s: %w\n%s", strings.Join(args, " "), err, output)
		}
	}
	return program, nil
}
