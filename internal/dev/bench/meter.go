package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

const megabyte = 1_000_000

// A sample is the cost of one process.
type sample struct {
	Took    time.Duration
	PeakRSS int64 // bytes
}

func (s sample) String() string {
	took := fmt.Sprintf("%.2f s", s.Took.Seconds())
	if s.Took < time.Second {
		took = fmt.Sprintf("%.1f ms", s.Took.Seconds()*1000)
	}
	if s.PeakRSS == 0 {
		return took
	}
	return fmt.Sprintf("%s, %d MB", took, s.PeakRSS/megabyte)
}

// A measurement is a sample with the exit status and the output of the process.
type measurement struct {
	sample
	CPU            time.Duration
	Status         int
	Stdout, Stderr string
}

// meterMode makes this program run and measure another. Linux starts a child's peak memory
// at its parent's, so the large process that holds a cluster's clients cannot be the parent.
// A fresh copy of this program is small, and any error that it adds makes the result too high.
const meterMode = "-meter"

// measure runs a command to its end, and fails unless it exits with that status.
func measure(cmd *exec.Cmd, wantStatus int) (measurement, error) {
	self, err := os.Executable()
	if err != nil {
		return measurement{}, err
	}
	name := cmd.Path
	cmd.Args = append([]string{self, meterMode, name}, cmd.Args[1:]...)
	cmd.Path = self
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return measurement{}, fmt.Errorf("%s: %w", name, err)
	}
	var r measurement
	if err := json.Unmarshal(output, &r); err != nil {
		return measurement{}, err
	}
	if r.Status != wantStatus {
		return r, fmt.Errorf("%s exited with %d, not %d:\n%s", name, r.Status, wantStatus, r.Stderr)
	}
	return r, nil
}

func meter(argv []string) int {
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	began := time.Now()
	if err := cmd.Run(); cmd.ProcessState == nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	cost := sample{Took: time.Since(began), PeakRSS: cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss}
	if runtime.GOOS != "darwin" {
		cost.PeakRSS *= 1024
	}
	cpu := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	if json.NewEncoder(os.Stdout).Encode(measurement{cost, cpu, cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}) != nil {
		return 1
	}
	return 0
}
