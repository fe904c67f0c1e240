package e2e

import (
	"path/filepath"
	"strings"

	"kafkaops/internal/cluster"
)

func init() {
	kraft.add(aStallNamesTheStepOfTheRoll)
	kraft.addSlow(aStopWithoutControlledShutdownIsWarnedOf)
	zooKeeper.addSlow(aStopWithoutControlledShutdownIsWarnedOf)
}

// With a min ISR of 3, no write is acked from the stop of a broker until its return.
func aStallNamesTheStepOfTheRoll(s *scene) {
	// The script shows the steps, which kafka-verify removes at its end.
	const script = `"$@" && cat "$KAFKAOPS_STEPS_FILE"`
	verify := s.run("kafka-verify", "--yes", "-o", "json", "--partitions", "3", "--min-isr", "3", "--", "sh", "-c", script, "sh",
		filepath.Join(binDir, "kafka-roll"), "--yes", "--check-count", "1", "--broker-ids", "101", "--accept-downtime", "my-topic-.*",
		"--pre-stop", "echo token=sesame")
	v := verify.wantCleanPass()
	verify.wantText(`"step":"broker 101: stopped"`)
	for line := range strings.Lines(verify.text()) {
		if strings.Contains(line, `"step":`) && strings.Contains(line, "sesame") {
			s.Errorf("a step quotes a hook: %s", line)
		}
	}
	if step := v.LongestStallStep; !strings.Contains(step, "broker 101") || !strings.Contains(step, "stop") {
		s.Errorf("the longest stall, of %.1f s, began during %q, want the stop of broker 101", v.LongestStall, step)
	}
}

func aStopWithoutControlledShutdownIsWarnedOf(s *scene) {
	s.must(s.node(102).SetProperty(cluster.ControlledShutdownKey, "false"))
	s.must(s.node(102).Restart(s.Context()))
	s.must(s.cluster.AwaitHealthy(s.Context()))
	s.run("kafka-roll", "--dry-run").wantStatus(0).wantText("controlled.shutdown.enable is false on broker 102:")
}
