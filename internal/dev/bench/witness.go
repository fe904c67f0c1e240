package main

import (
	"bufio"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"kafkaops/internal/await"
	"kafkaops/internal/dev/lab"
)

//go:embed Witness.java
var witnessSource []byte

// A witness is Kafka's Java producer and consumer, at work on one topic.
type witness struct {
	cmd     *exec.Cmd
	stdin   io.WriteCloser
	answers *bufio.Scanner
}

// waits are the longest times that any record waited, from when it was due.
type waits struct{ ack, read time.Duration }

func (w waits) String() string {
	return fmt.Sprintf("%.2f s to write, %.2f s to read", w.ack.Seconds(), w.read.Seconds())
}

func startWitness(ctx context.Context, cluster *lab.Cluster, topic lab.Topic, rate int) (*witness, error) {
	// The source goes beside a broker's files, so that it is removed with the cluster.
	source := filepath.Join(cluster.Brokers()[0].Dir(), "Witness.java")
	if err := os.WriteFile(source, witnessSource, 0o600); err != nil {
		return nil, err
	}
	cmd := cluster.Program(ctx, source, cluster.Bootstrap(), topic.Name, strconv.Itoa(topic.Partitions), strconv.Itoa(rate))
	stdin, stdinErr := cmd.StdinPipe()
	stdout, stdoutErr := cmd.StdoutPipe()
	if err := errors.Join(stdinErr, stdoutErr); err != nil {
		return nil, err
	}
	return &witness{cmd: cmd, stdin: stdin, answers: bufio.NewScanner(stdout)}, cmd.Start()
}

// longest returns the longest waits since the last call.
func (w *witness) longest() (waits, error) {
	if _, err := io.WriteString(w.stdin, "\n"); err != nil {
		return waits{}, fmt.Errorf("the Java clients have ended: %w", err)
	}
	// Any other line is from the clients' log.
	for w.answers.Scan() {
		var ack, read int
		if _, err := fmt.Sscanf(w.answers.Text(), "longest %d %d", &ack, &read); err == nil {
			return waits{time.Duration(ack) * time.Millisecond, time.Duration(read) * time.Millisecond}, nil
		}
	}
	return waits{}, errors.New("the Java clients have ended; they need a JDK, and not only a JRE")
}

// awaitCalm returns once the clients have written and read for a whole second without a long wait.
func (w *witness) awaitCalm(ctx context.Context) error {
	const calm = 500 * time.Millisecond
	return lab.Await(ctx, "the Java clients to keep up", func(ctx context.Context) error {
		if _, err := w.longest(); err != nil {
			return err
		}
		if err := await.Sleep(ctx, time.Second); err != nil {
			return err
		}
		seen, err := w.longest()
		if err == nil && (seen.read == 0 || seen.read > calm) {
			err = fmt.Errorf("they waited %s", seen)
		}
		return err
	})
}

func (w *witness) stop() error { return errors.Join(w.stdin.Close(), w.cmd.Wait()) }
