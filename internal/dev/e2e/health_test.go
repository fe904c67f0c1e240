package e2e

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkaops/internal/dev/lab"
)

func init() {
	kraft.add(healthyClusterMayLoseOneBroker, partialViewIsUnknown, silentBrokerIsNotCountedOn, offlineLogFolderIsSeenAndCuredByARestart)
	zooKeeper.add(healthyClusterMayLoseOneBroker, healthSaysWhetherAWriteIsRefused)
	combined.add(healthSaysWhetherAWriteIsRefused)
}

func (s *scene) health(args ...string) *command {
	s.Helper()
	return s.run("kafka-health", args...)
}

type healthReport struct {
	Status     string
	Controller int32
	Nodes      []struct{ ID int32 }
	Findings   []finding
	Partitions []struct {
		Topic             string
		Partition, Leader int32
		Replicas, ISR     []int32
	}
}

type finding struct {
	Kind string
	Node int32
}

func (c *command) wantFinding(kind string, node int32) *command {
	c.s.Helper()
	var report healthReport
	c.decode(&report)
	if !slices.Contains(report.Findings, finding{kind, node}) {
		c.s.Errorf("%s found %v, want %s of node %d", c.line, report.Findings, kind, node)
	}
	return c
}

func healthyClusterMayLoseOneBroker(s *scene) {
	s.create(orders)
	// With one address and no config file, every other node has to be discovered.
	var report healthReport
	s.health("--bootstrap-server", s.node(101).Address(), "-o", "json").wantStatus(0).decode(&report)
	if report.Status != "healthy" || len(report.Nodes) != len(s.cluster.Nodes()) || report.Controller != s.activeController() {
		s.Errorf("got %+v, want all of %v healthy under %d", report, s.cluster.Nodes(), s.activeController())
	}

	s.health("can-stop", "101").wantStatus(0).wantText("yes")
	s.health("can-stop", "101", "102").wantStatus(1).wantText("6 partitions would fall under min ISR")
	s.health("can-stop", "7").wantStatus(3).wantText("no node 7")
	s.health("wait", "--check-count", "3", "--check-interval", "50ms").wantStatus(0).wantText("3 checks in a row")
}

// healthSaysWhetherAWriteIsRefused runs on a release from before the cap of min ISR, and on one with it.
func healthSaysWhetherAWriteIsRefused(s *scene) {
	s.create(lab.Topic{Name: "single", ReplicationFactor: 1, Configs: minISR(2)})
	s.awaitMinISR(kmsg.ConfigResourceTypeTopic, func(int32) string { return "single" }, "2")
	var refused bool
	s.await("the leader to take or refuse a write", func() error {
		client := s.newClient(kgo.RequiredAcks(kgo.AllISRAcks()), kgo.DisableIdempotentWrite(), kgo.RecordRetries(0))
		err := client.ProduceSync(s.Context(), &kgo.Record{Topic: "single"}).FirstErr()
		refused = errors.Is(err, kerr.NotEnoughReplicas)
		if refused {
			return nil
		}
		return err
	})
	if old := s.cluster.Spec().Mode == lab.ZooKeeper; refused != old {
		s.Fatalf("Kafka %s refuses the write: %t", s.cluster.Spec().Version, refused)
	}

	status := 0
	listed := 1
	refusing := 0
	if refused {
		status = 2
		listed = 2
		refusing = 1
	}
	s.health().wantStatus(status).wantText("single")
	s.health("wait", "--check-count", "1").wantStatus(status)
	s.health("--under-min-isr-partitions").wantStatus(listed).wantText("1 partition under min ISR")
	metrics := s.health("-o", "prometheus").stdout.String()
	if !regexp.MustCompile(fmt.Sprintf(`(?m)^kafkaops_partitions_refusing_writes\{.*\} %d$`, refusing)).MatchString(metrics) {
		s.Errorf("want %d partitions that refuse writes in\n%s", refusing, metrics)
	}
}

func partialViewIsUnknown(s *scene) {
	s.create(orders, lab.Topic{Name: "payroll", ReplicationFactor: 1})
	allowCluster := lab.ACL{Resource: kmsg.ACLResourceTypeCluster, Name: "kafka-cluster", Operation: kmsg.ACLOperationAll}
	allowOrders := lab.ACL{Resource: kmsg.ACLResourceTypeTopic, Name: orders.Name, Operation: kmsg.ACLOperationAll}
	for _, login := range []struct {
		acls []lab.ACL
		says string
	}{
		{[]lab.ACL{allowCluster, allowOrders}, "may describe only some topics"},
		{append(lab.AllowAll(), lab.DenyTopic("payroll")), "may not describe payroll"},
		{[]lab.ACL{allowOrders}, "Describe on the cluster"},
	} {
		s.must(s.cluster.SetACLs(s.Context(), login.acls...))
		s.health().wantStatus(3).wantText("unknown", login.says)
		s.health("--unavailable-partitions").wantStatus(3)
		s.health("can-stop", "101").wantStatus(3).wantText(login.says)
		s.roll().wantStatus(3).wantText(login.says).wantChanged(false)
	}
	s.wantRestarts()
}

func silentBrokerIsNotCountedOn(s *scene) {
	s.create(orders)
	s.must(s.node(proxiedBroker).DropReplies())
	silent := fmt.Sprintf("broker %d is listed but does not answer", proxiedBroker)

	verdict := s.start("kafka-health", "can-stop", "101", "--timeout", "4s")
	s.health("--timeout", "4s", "-o", "json").wantStatus(1).wantFinding("node-not-answering", proxiedBroker).wantTimeoutKept()
	verdict.wantStatus(1).wantText(silent, "would fall under min ISR")
}

func offlineLogFolderIsSeenAndCuredByARestart(s *scene) {
	s.create(orders)
	sick := s.node(102)
	s.must(sick.FailLogDir(s.Context()))
	s.health("-o", "json").wantStatus(1).wantFinding("log-dir-offline", sick.ID).wantText(sick.LogDirs()[1])
	s.health("can-stop", "101").wantStatus(1).wantText("offline log directory")

	s.must(sick.RepairLogDir())
	// Whether the cluster can serve the lock depends on where the offsets topic's replicas happen to lie.
	s.roll("--broker-ids", "102", "--allow-degraded", "--no-lock").wantStatus(0)
	s.health().wantStatus(0)
	s.wantRestarts(102)
}
