package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkaops/internal/lab"
)

// The upgrades' own scenarios provoke versions-differ, upgrade-unfinished and a stale registration.
func init() {
	kraft.add(auditPassesAWellBuiltCluster, auditNeverTakesNotKnowingForHealthy)
	kraft.addSlow(auditFixesMendEachMistake, auditSparesTheThrottleOfAMove, auditSpreadsReplicasAndLeaders, auditNamesABrokerThatIsGone)
	zooKeeper.add(auditFixesMendEachMistake)
	zooKeeper.addSlow(auditPassesAWellBuiltCluster, auditSparesTheThrottleOfAMove, auditNamesABrokerThatIsGone)
	fromKafka39.add(auditSeesTheFilesOverridden)
}

const minISRKey = "min.insync.replicas"

type auditFinding struct {
	Check, Severity, Fix string
	Topics               []string
	Nodes                []int32
}

func (s *scene) audit(args ...string) *command {
	s.Helper()
	return s.health(append([]string{"audit"}, args...)...)
}

func (s *scene) auditFindings(args ...string) []auditFinding {
	s.Helper()
	var report struct{ Findings []auditFinding }
	s.audit(append(args, "-o", "json")...).decode(&report)
	return report.Findings
}

// awaitFindings waits for exactly these checks' findings, since settings reach each broker in their own time.
func (s *scene) awaitFindings(want ...string) []auditFinding {
	s.Helper()
	var findings []auditFinding
	s.await(fmt.Sprint("the audit to find ", want), func() error {
		findings = s.auditFindings()
		if !slices.EqualFunc(findings, want, func(f auditFinding, check string) bool { return f.Check == check }) {
			return fmt.Errorf("it finds %+v", findings)
		}
		return nil
	})
	return findings
}

// awaitFinding waits for a check's first finding, whatever else is found.
func (s *scene) awaitFinding(check string, args ...string) auditFinding {
	s.Helper()
	var found auditFinding
	s.await("the audit to find "+check, func() error {
		findings := s.auditFindings(args...)
		at := slices.IndexFunc(findings, func(f auditFinding) bool { return f.Check == check })
		if at < 0 {
			return fmt.Errorf("it finds %+v", findings)
		}
		found = findings[at]
		return nil
	})
	return found
}

// runFixes pastes each fix into a shell, where kafka-configs is the release's own and every prompt gets a yes.
func (s *scene) runFixes(findings ...auditFinding) {
	s.Helper()
	dir, tool := s.TempDir(), s.cluster.Tool(s.Context(), "ConfigCommand")
	s.must(tool.Err)
	for name, line := range map[string]string{
		"kafka-configs":        shellescape.QuoteCommand(tool.Args),
		"kafka-roll":           shellescape.Quote(filepath.Join(binDir, "kafka-roll")) + " --yes",
		"kafka-replace-broker": shellescape.Quote(filepath.Join(binDir, "kafka-replace-broker")) + " --yes",
	} {
		s.must(os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\nexec "+line+" \"$@\"\n"), 0o700))
	}
	for _, f := range findings {
		shell := s.newCommand("sh", "-c", `PATH=$PWD:$PATH; `+f.Fix)
		shell.cmd.Path, shell.cmd.Dir = "/bin/sh", dir
		shell.launch().wantStatus(0)
	}
}

// shareMinISR sets the cluster-wide value, or with nil deletes it, and waits until each broker has it in force.
// On a shared 4.1 cluster, that would keep every node from starting again (KAFKA-19497).
func (s *scene) shareMinISR(value *string, inForce string) {
	s.Helper()
	change := kadm.AlterConfig{Name: minISRKey, Value: value}
	if value == nil {
		change.Op = kadm.DeleteConfig
	}
	responses, err := s.cluster.Admin().AlterBrokerConfigs(s.Context(), []kadm.AlterConfig{change})
	s.must(err)
	s.must(responses[0].Err)
	s.awaitMinISR(kmsg.ConfigResourceTypeBroker, arg, inForce)
}

// buildWell mends the one thing that the lab's clusters lack, and returns what takes that back.
func (s *scene) buildWell() (undo func()) {
	s.Helper()
	topics, err := s.cluster.Admin().ListTopicsWithInternal(s.Context())
	s.must(err)
	// The transaction log has a min ISR of its own.
	delete(topics, "__transaction_state")
	alter := func(change kadm.AlterConfig, inForce string) {
		responses, err := s.cluster.Admin().AlterTopicConfigs(s.Context(), []kadm.AlterConfig{change}, topics.Names()...)
		s.must(err)
		s.must(responses[0].Err)
		for _, name := range topics.Names() {
			s.awaitMinISR(kmsg.ConfigResourceTypeTopic, func(int32) string { return name }, inForce)
		}
	}
	alter(kadm.AlterConfig{Name: minISRKey, Value: new("2")}, "2")
	return func() { alter(kadm.AlterConfig{Name: minISRKey, Op: kadm.DeleteConfig}, "1") }
}

// awaitMinISR waits until every broker gives that value for the resource that it is asked about.
func (s *scene) awaitMinISR(kind kmsg.ConfigResourceType, name func(broker int32) string, want string) {
	s.Helper()
	client := s.newClient()
	for _, id := range s.cluster.Brokers().IDs() {
		s.await("a min ISR of "+want+" on broker "+arg(id), func() error {
			request := kmsg.NewPtrDescribeConfigsRequest()
			request.Resources = []kmsg.DescribeConfigsRequestResource{{ResourceType: kind, ResourceName: name(id), ConfigNames: []string{minISRKey}}}
			response, err := request.RequestWith(s.Context(), client.Broker(int(id)))
			if err == nil && (len(response.Resources[0].Configs) == 0 || *response.Resources[0].Configs[0].Value != want) {
				return errNotYet
			}
			return err
		})
	}
}

func auditPassesAWellBuiltCluster(s *scene) {
	s.audit().wantStatus(1).wantText("min-isr-low", "__consumer_offsets", "fix: kafka-configs")
	s.audit("--ignore", "min-isr-low").wantStatus(0)
	defer s.buildWell()()
	s.create(orders)
	s.audit("-o", "json").wantStatus(0).wantText(`"findings":[]`)
}

func auditFixesMendEachMistake(s *scene) {
	defer s.buildWell()()
	s.create(orders)
	s.audit().wantStatus(0).wantText("healthy")

	const rate, size = "leader.replication.throttled.rate", "message.max.bytes"
	alterBroker := func(changes ...kadm.AlterConfig) {
		responses, err := s.cluster.Admin().AlterBrokerConfigs(s.Context(), changes, 102)
		s.must(err)
		s.must(responses[0].Err)
	}
	alterBroker(kadm.AlterConfig{Name: rate, Value: new("9000000")}, kadm.AlterConfig{Name: size, Value: new("2000000")})
	defer alterBroker(kadm.AlterConfig{Name: size, Op: kadm.DeleteConfig})
	s.create(
		lab.Topic{Name: "single", ReplicationFactor: 1, Configs: minISR(1)},
		lab.Topic{Name: "-tight", Configs: map[string]string{minISRKey: "3", "unclean.leader.election.enable": "true", "leader.replication.throttled.replicas": "*"}},
	)
	findings := s.awaitFindings("few-replicas", "min-isr-low", "min-isr-high", "unclean-election", "throttle-left-behind", "throttle-left-behind", "settings-differ")
	s.audit().wantStatus(2).wantText("single", "-tight", size)

	// The fix of min-isr-low begins with that of few-replicas.
	s.runFixes(findings[1:]...)
	s.awaitFindings()
	s.wantRestarts()
}

func auditNeverTakesNotKnowingForHealthy(s *scene) {
	s.create(orders)
	allow := func(resource kmsg.ACLResourceType, name string, operation kmsg.ACLOperation) lab.ACL {
		return lab.ACL{Resource: resource, Name: name, Operation: operation}
	}
	// DescribeConfigs does not imply Describe.
	least := []lab.ACL{
		allow(kmsg.ACLResourceTypeCluster, "kafka-cluster", kmsg.ACLOperationDescribe),
		allow(kmsg.ACLResourceTypeCluster, "kafka-cluster", kmsg.ACLOperationDescribeConfigs),
		allow(kmsg.ACLResourceTypeTopic, "*", kmsg.ACLOperationDescribe),
		allow(kmsg.ACLResourceTypeTopic, "*", kmsg.ACLOperationDescribeConfigs),
	}
	for i, name := range []string{"Describe on the cluster", "DescribeConfigs on the cluster", "Describe on all topics", "DescribeConfigs on all topics"} {
		s.must(s.cluster.SetACLs(s.Context(), slices.Delete(slices.Clone(least), i, i+1)...))
		s.audit("--ignore", "min-isr-low").wantStatus(3).wantText("grant this login " + name)
	}
	s.must(s.cluster.SetACLs(s.Context(), least...))
	s.audit("--ignore", "min-isr-low").wantStatus(0)

	s.must(s.node(proxiedBroker).DropReplies())
	s.audit("--timeout", "4s").wantStatus(3).wantText("broker 103 does not answer", "min-isr-low").wantWithin(5 * time.Second)
}

func auditSeesTheFilesOverridden(s *scene) {
	s.awaitFindings("few-voters")
	s.shareMinISR(new("1"), "1")
	defer s.shareMinISR(nil, "2")
	s.runFixes(s.awaitFindings("min-isr-overridden", "min-isr-low", "few-voters")[0])
	s.awaitFindings("few-voters")
}

func auditSparesTheThrottleOfAMove(s *scene) {
	s.startEndlessMove("moving")
	s.audit("--ignore", "few-replicas,min-isr-low").wantStatus(0)

	var cancel kadm.AlterPartitionAssignmentsReq
	cancel.CancelAssign("moving", 0)
	responses, err := s.cluster.Admin().AlterPartitionAssignments(s.Context(), cancel)
	s.must(err)
	s.must(responses.Error())
	if left := s.awaitFinding("throttle-left-behind"); !slices.Equal(left.Topics, []string{"moving"}) {
		s.Errorf("got %+v, want the topic whose move was cancelled", left)
	}
}

func auditSpreadsReplicasAndLeaders(s *scene) {
	defer s.buildWell()()
	moved := s.node(102)
	s.must(moved.SetProperty("broker.rack", "a"))
	s.must(moved.SetProperty("num.partitions", "7"))
	s.create(orders)
	s.must(moved.Restart(s.Context()))
	s.must(s.cluster.AwaitWhole(s.Context()))
	s.runFixes(s.awaitFindings("leader-imbalance", "settings-differ")[0])

	s.create(
		lab.Topic{Name: "huddled", Assignment: [][]int32{{101, 102}}, Configs: minISR(2)},
		lab.Topic{Name: "skewed", Assignment: slices.Repeat([][]int32{{103, 101, 102}}, 30), Configs: minISR(2)},
	)
	findings := s.awaitFindings("few-replicas", "min-isr-high", "replicas-in-one-rack", "leader-imbalance", "settings-differ")
	s.runFixes(findings[2:4]...)
	differ := s.awaitFindings("few-replicas", "min-isr-high", "settings-differ")[2]

	s.must(moved.SetProperty("broker.rack", "b"))
	s.must(moved.RemoveProperty("num.partitions"))
	s.must(s.cluster.DeleteTopic(s.Context(), "huddled"))
	differ.Fix += " --check-count 1 --check-interval 100ms"
	s.runFixes(differ)
	s.awaitFindings()
}

func auditNamesABrokerThatIsGone(s *scene) {
	s.create(orders)
	s.must(s.node(102).Freeze())
	s.audit("--timeout", "4s").wantStatus(3).wantWithin(5 * time.Second)

	s.must(s.node(102).Kill())
	s.awaitGone(102)
	if gone := s.awaitFinding("removed-broker"); !slices.Equal(gone.Nodes, []int32{102}) || !slices.Contains(gone.Topics, orders.Name) {
		s.Errorf("got %+v, want the replicas of %s on 102", gone, orders.Name)
	}
	s.audit("--ignore", "removed-broker").wantStatus(3).wantText("broker 102 is down")
}
