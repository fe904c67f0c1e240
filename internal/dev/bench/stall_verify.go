package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"time"
)

// A runningVerify is kafka-verify, at work on the load of the stall group.
type runningVerify struct {
	cmd            *exec.Cmd
	flowing, ended chan struct{}

	mu   sync.Mutex
	seen waits
}

// startVerify returns once kafka-verify's records flow.
func startVerify(ctx context.Context, t *testbed) (*runningVerify, error) {
	cmd := t.command(ctx, "kafka-verify", "-o", "json", "--recreate-topics", "false", "--partitions", "6",
		"--messages-per-second", strconv.Itoa(stallRate), "--reporting-cycle", "500ms")
	cmd.Stderr = os.Stderr
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	v := &runningVerify{cmd: cmd, flowing: make(chan struct{}), ended: make(chan struct{})}
	go v.readReports(stdout)
	select {
	case <-v.flowing:
		return v, nil
	case <-v.ended:
		return nil, fmt.Errorf("kafka-verify ended before any record flowed: %w", cmd.Wait())
	}
}

type latency struct {
	Max float64 `json:"max_ms"`
}

func (l latency) longest() time.Duration { return time.Duration(l.Max * float64(time.Millisecond)) }

func (v *runningVerify) readReports(stdout io.Reader) {
	defer close(v.ended)
	noteFlow := sync.OnceFunc(func() { close(v.flowing) })
	events := json.NewDecoder(stdout)
	for {
		var report struct {
			Event    string
			Consumed int64
			Ack      latency `json:"ack_latency"`
			EndToEnd latency `json:"end_to_end_latency"`
		}
		if events.Decode(&report) != nil {
			return
		}
		if report.Event != "report" || report.Consumed == 0 {
			continue
		}
		v.mu.Lock()
		v.seen = waits{max(v.seen.ack, report.Ack.longest()), max(v.seen.read, report.EndToEnd.longest())}
		v.mu.Unlock()
		noteFlow()
	}
}

// longest returns the longest waits since the last call.
func (v *runningVerify) longest() waits {
	v.mu.Lock()
	defer v.mu.Unlock()
	seen := v.seen
	v.seen = waits{}
	return seen
}

// stop fails unless the verdict is a pass.
func (v *runningVerify) stop() error {
	if err := v.cmd.Process.Signal(os.Interrupt); err != nil {
		return err
	}
	<-v.ended
	if err := v.cmd.Wait(); err != nil {
		return fmt.Errorf("kafka-verify did not pass: %w", err)
	}
	return nil
}
