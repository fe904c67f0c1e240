package faultsim

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"mvdan.cc/sh/v3/shell"

	"kafkaops/cmd/kafka-verify/verifycmd"
	"kafkaops/internal/cli"
)

// A verifySession is a story for kafka-verify. It runs on three fake brokers and on the real clock, so keep it short.
type verifySession struct {
	t          *testing.T
	fake       *kfake.Cluster
	transcript transcript
	env        map[string]string
}

// verifyMasks hide what depends on the real clock and on the machine's load. They are applied in this order.
var verifyMasks = []mask{
	{regexp.MustCompile(`\b\d[\d.]*(ns|µs|ms|s)\b`), "DURATION"},
	{regexp.MustCompile(`\b(at|acked|consumed) \d[\d.,]*`), "$1 N"},
}

// These lines come and go with the machine's load, so a transcript leaves them out. An ellipsis stands for the progress.
var (
	progressLines = regexp.MustCompile(`(?m)(^err\|.*\n)+`)
	stallLines    = regexp.MustCompile(`(?m)^out\| (stall:|\d+ more stall|broker \d).*\n`)
)

// addVerifyStory is addStory for kafka-verify. The transcript keeps the figures of one run, and the masks hide them
// from the comparison.
func addVerifyStory(name string, tell func(*verifySession)) {
	addTranscriber(name, transcriber{masks: verifyMasks, print: func(t *testing.T) string {
		s := &verifySession{t: t, fake: must(kfake.NewCluster(kfake.NumBrokers(3), kfake.ClusterID("sim")))}
		defer s.fake.Close()
		home := memoryDir(t)
		defer os.RemoveAll(home)
		t.Chdir(home)
		// Without this, kafka-verify would tune the garbage collector of the whole test process.
		t.Setenv("GOGC", "100")
		address := s.fake.ListenAddrs()[0]
		s.env = map[string]string{"HOME": home, "TERM": "dumb", "KAFKAOPS_BOOTSTRAP_SERVER": address}
		tell(s)
		text := strings.NewReplacer(address, bootstrap, home, shownHome).Replace(s.transcript.String())
		text = stallLines.ReplaceAllString(text, "")
		return progressLines.ReplaceAllString(text, "err| …\n")
	}})
}

func (s *verifySession) run(typed string) {
	s.t.Helper()
	s.runWithStatus(typed, cli.StatusOK)
}

func (s *verifySession) runWithStatus(typed string, want cli.Status) {
	s.t.Helper()
	getenv := func(name string) string { return s.env[name] }
	line := must(shell.Fields(strings.ReplaceAll(typed, bootstrap, s.fake.ListenAddrs()[0]), getenv))
	s.transcript.record(s.t, typed, want, func(streams cli.Streams) cli.Status {
		streams.Getenv = getenv
		// The input is copied to the wrapped command, and the transcript's terminal would answer yes without end.
		streams.In = strings.NewReader("")
		return verifycmd.Program().Run(s.t.Context(), line, streams)
	})
}
