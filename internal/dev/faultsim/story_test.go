package faultsim

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"mvdan.cc/sh/v3/shell"

	"kafkaops/internal/app"
	"kafkaops/internal/cli"
	"kafkaops/internal/dev/sim"
)

// storyBegins is the model's time at the start of every story.
var storyBegins = time.Date(2026, time.March, 10, 9, 0, 0, 0, time.UTC)

// A story is an operator's session on the model. The operator is in the home folder, and has exported
// KAFKAOPS_BOOTSTRAP_SERVER. Between two commands a story may change the cluster, with any method of the world.
type story struct {
	*world
	t          *testing.T
	transcript transcript
	env        map[string]string
	reports    storyReports
	// hostCommands teaches the model other commands on hosts. It maps the start of a command to a command that the model knows.
	hostCommands map[string]string
}

// addStory adds the transcript testdata/transcripts/NAME.txt. Call it from an init function, in any test file.
// A story needs masks only if it prints lines in no fixed order.
func addStory(name string, on scenario, tell func(*story), masks ...mask) {
	addTranscriber(name, transcriber{masks: masks, print: func(t *testing.T) (text string) {
		dir := memoryDir(t)
		defer os.RemoveAll(dir)
		synctest.Test(t, func(t *testing.T) {
			time.Sleep(time.Until(storyBegins))
			s := &story{world: newWorld(on, dir), t: t}
			s.env = map[string]string{"HOME": s.home, "TERM": "dumb", "KAFKAOPS_BOOTSTRAP_SERVER": bootstrap}
			s.reports.volumeBytes = 200e9
			t.Chdir(s.home)
			tell(s)
			text = strings.ReplaceAll(s.transcript.String(), s.home, shownHome)
		})
		return text
	}})
}

// typicalCluster is smallCluster with racks, more partitions and some gigabytes. Broker 104 is empty, and in the rack of 101.
func typicalCluster(j job, controllers int) scenario {
	s := smallCluster(j, controllers)
	s.spec.Racks = 3
	s.spec.Topics = []sim.Topic{
		{Name: "orders", Partitions: 12, Replicas: 3, MinISR: 2, Bytes: 2e9},
		{Name: "payments", Partitions: 6, Replicas: 3, MinISR: 2, Bytes: 1e9},
		{Name: sim.OffsetsTopic, Partitions: 3, Replicas: 3, MinISR: 2, Bytes: 1e6},
	}
	s.spec.Timing = sim.Typical()
	s.spec.Timing.CopyRate = 200e6
	return s
}

// run types a command line, which must succeed. Quotes and variables work as in a shell.
func (s *story) run(typed string) {
	s.t.Helper()
	s.runWithStatus(typed, cli.StatusOK)
}

func (s *story) runWithStatus(typed string, want cli.Status) {
	s.t.Helper()
	s.runUntil(typed, want, 3*time.Hour)
}

// runUntil presses Ctrl-C after a time on the model's clock.
func (s *story) runUntil(typed string, want cli.Status, ctrlCAfter time.Duration) {
	s.t.Helper()
	getenv := func(name string) string { return s.env[name] }
	p := &process{line: must(shell.Fields(typed, getenv)), hangUp: context.Background()}
	s.mu.Lock()
	s.running = p
	s.mu.Unlock()

	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	defer time.AfterFunc(ctrlCAfter, cancel).Stop()
	ctx = app.WithSimulation(ctx, storyEdges{edges{world: s.world, process: p}, s.reports, s.hostCommands})
	s.transcript.record(s.t, typed, want, func(streams cli.Streams) cli.Status {
		streams.Getenv = getenv
		return programs[p.line.program()]().Run(ctx, p.line, streams)
	})
}

// writeHomeFile writes a file on the admin host. The path is relative to the home folder.
func (s *story) writeHomeFile(path, text string) {
	path = filepath.Join(s.home, path)
	check(os.MkdirAll(filepath.Dir(path), 0o700))
	check(os.WriteFile(path, []byte(text), 0o600))
}

// useConfig names the cluster with a config file instead of the variable. The model is at host-101:9092.
func (s *story) useConfig(toml string) {
	s.writeHomeFile(".config/kafkaops/config.toml", toml)
	delete(s.env, "KAFKAOPS_BOOTSTRAP_SERVER")
}
