package healthcmd

import (
	"strings"
	"syscall"
	"testing"

	"kafkaops/internal/cli"
	"kafkaops/internal/cluster"
)

// withSingleReplica gives orders-0 one replica under its min ISR of 2.
func (c *stillCluster) withSingleReplica(minISRCap cluster.MinISRCap) *stillCluster {
	p := &c.snapshot.Partitions[0]
	p.Replicas, p.ISR, p.MinISRCap = cluster.NodeIDs{101}, cluster.NodeIDs{101}, minISRCap
	return c
}

func TestWaitIsCriticalWhenWaitingCannotHelp(t *testing.T) {
	text := newStillCluster().withSingleReplica(cluster.NotCapped).run(t, cli.StatusCritical, byAddress, "wait")
	wantPhrases(t, text, "cannot become healthy", "--accept-downtime orders")
}

func TestAFigureThatIsNotKnownIsNeverZero(t *testing.T) {
	c := newStillCluster().kill103("", "")
	c.snapshot.Gaps, c.snapshot.Controller = []cluster.Gap{{Reason: "the settings and the quorum are hidden"}}, cluster.NoNode
	for i := range c.snapshot.Partitions {
		c.snapshot.Partitions[i].MinISR = 0
	}
	c.consumption.Groups = []cluster.Group{{Name: "billing", State: "Empty", Committed: map[cluster.PartitionID]int64{{Topic: "orders"}: 5}}}

	metrics := c.run(t, cli.StatusOK, byAddress, "-o", "prometheus")
	wantPhrases(t, metrics, `problem="under-replicated"} 2`)
	wantNoPhrases(t, metrics, "under-min-isr", "refusing_writes", "controller_up", "log_dirs_offline")
	wantNoPhrases(t, c.run(t, cli.StatusUnknown, byAddress, "-o", "nagios"), "under_min_isr")
	wantPhrases(t, c.run(t, cli.StatusUnknown, byAddress, "-o", "json"), `"min_isr":0,"min_isr_known":false`)
	wantPhrases(t, strings.Join(strings.Fields(c.run(t, cli.StatusUnknown, byAddress)), " "), "101,102 - under-replicated")

	lag := strings.Join(strings.Fields(c.run(t, cli.StatusUnknown, byAddress, "lag", "-o", "nagios")), " ")
	wantPhrases(t, lag, "billing orders 1 - Empty")
	wantNoPhrases(t, lag, "max_lag")
}

func TestLagNamesAnOffsetOutsideTheLog(t *testing.T) {
	c := newStillCluster()
	first, second := cluster.PartitionID{Topic: "orders"}, cluster.PartitionID{Topic: "orders", Index: 1}
	c.consumption.Logs = map[cluster.PartitionID]cluster.LogRange{first: {Start: 1000, End: 1000}, second: {End: 5}}
	c.consumption.Groups = []cluster.Group{
		{Name: "two\nlines", Committed: map[cluster.PartitionID]int64{first: 10}},
		{Name: "ahead", Committed: map[cluster.PartitionID]int64{first: 1000, second: 9}},
	}
	wantPhrases(t, c.run(t, cli.StatusOK, byAddress, "lag", "--critical", "0"),
		`offset 10 of group two\nlines is outside the log of orders-0: the log starts at 1000`,
		"offset 9 of group ahead is outside the log of orders-1: the log ends at 5")
	wantPhrases(t, c.run(t, cli.StatusOK, byAddress, "lag", "-o", "json"), `"outside_log":[{"partition":0,"committed":10,"log_start":1000,"log_end":1000}]`)
	wantPhrases(t, c.run(t, cli.StatusOK, byAddress, "lag", "-o", "prometheus"), `kafkaops_group_offsets_outside_log{cluster="127.0.0.1:1",group="ahead",topic="orders"} 1`)
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, syscall.ENOSPC }

func TestAResultThatCannotBePrintedIsUnknown(t *testing.T) {
	for name, c := range map[string]*stillCluster{"healthy": newStillCluster(), "warning": newStillCluster().kill103("", "")} {
		for _, line := range []string{"", "-o json", "-o nagios", "-o prometheus", "brokers", "lag", "audit", "can-stop 101"} {
			status, stderr := c.runTo(t, fullDisk{}, append(strings.Fields(line), byAddress...)...)
			if status != cli.StatusUnknown || !strings.Contains(stderr, "no space left") {
				t.Errorf("%s, %q: exited with %d and said %q", name, line, status, stderr)
			}
		}
	}
}

func TestACriticalResultThatCannotBePrintedStaysCritical(t *testing.T) {
	status, stderr := newStillCluster().withSingleReplica(cluster.NotCapped).runTo(t, fullDisk{}, byAddress...)
	if status != cli.StatusCritical || !strings.Contains(stderr, "no space left") {
		t.Errorf("exited with %d and said %q", status, stderr)
	}
}

func TestTheFirstLineNamesAProblemThatNoPartitionShows(t *testing.T) {
	for reason, want := range map[string]string{
		"k104:9092: connect: connection refused": "warning: broker 104 refuses connections",
		"k104:9092: i/o timeout":                 "warning: broker 104 does not answer",
	} {
		c := newStillCluster()
		c.snapshot.Nodes = append(c.snapshot.Nodes, cluster.Node{ID: 104, Host: "k104", Broker: true, Listed: true, NoAnswerReason: reason})
		for _, check := range [][]string{{}, {"brokers"}} {
			if first, _, _ := strings.Cut(c.run(t, cli.StatusWarning, byAddress, check...), "\n"); first != want {
				t.Errorf("%q begins with %q, want %q", check, first, want)
			}
		}
	}
}

func TestTheFirstLineNamesThreeProblemsAndCountsTheRest(t *testing.T) {
	c := newStillCluster()
	c.snapshot.Gaps = []cluster.Gap{{Reason: "the settings are hidden"}, {Reason: "the quorum is hidden"}}
	for _, id := range (cluster.NodeIDs{104, 105, 106}) {
		c.snapshot.Nodes = append(c.snapshot.Nodes, cluster.Node{ID: id, Broker: true, Listed: true, NoAnswerReason: "i/o timeout"})
	}
	wantPhrases(t, c.run(t, cli.StatusUnknown, byAddress),
		"unknown: the check is incomplete; broker 104 does not answer; broker 105 does not answer; and 1 more problem\n")
}
