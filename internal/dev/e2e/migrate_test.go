package e2e

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkaops/internal/dev/lab"
)

// topicDefaults differ from Kafka's, so a controller that lacks them creates other topics.
var topicDefaults = lab.Properties{"num.partitions": "4", "default.replication.factor": "3", "min.insync.replicas": "2"}

// A migration cannot be reset, so each of these has one scenario.
var (
	leavingZooKeeper = &suite{spec: lab.Spec{Version: "3.9.2", Mode: lab.ZooKeeper, BrokerProperties: topicDefaults}}
	securedZooKeeper = &suite{spec: lab.Spec{
		Version: "3.9.2", Mode: lab.ZooKeeper, BrokerProperties: topicDefaults, Logins: []lab.Login{lab.PasswordLogin},
	}}
	laterEpoch = &suite{spec: leavingZooKeeper.spec}
	wholeRoad  = &suite{spec: lab.Spec{Version: "2.8.2", Upgradable: true, BrokerProperties: topicDefaults}}
)

func init() {
	leavingZooKeeper.add(aMigrationGoesThereAndBackAndThere)
	securedZooKeeper.addSlow(aDeniedUserStaysDeniedWithThreeControllers)
	laterEpoch.addSlow(theWayBackWorksAfterManyElections)
	wholeRoad.addSlow(thePlanLeadsFrom28To41)
}

func TestMigrate(t *testing.T)           { leavingZooKeeper.run(t) }
func TestMigrateSecured(t *testing.T)    { securedZooKeeper.run(t) }
func TestMigrateLaterEpoch(t *testing.T) { laterEpoch.run(t) }
func TestMigrateWholeRoad(t *testing.T)  { wholeRoad.run(t) }

// A migration runs kafka-upgrade migrate, each time as another admin host.
type migration struct {
	*scene
	// controllerFlags name the new controllers.
	controllerFlags []string
	// atEachStage has further checks.
	atEachStage func()
	topics      int
}

// newMigration adds the hosts of the controllers.
func (s *scene) newMigration(controllers int32) *migration {
	s.Helper()
	m := &migration{scene: s, atEachStage: func() {}}
	m.controllerFlags = []string{"--controller-log-dir", filepath.Join(s.cluster.Dir(), "{id}", "data", "metadata")}
	for id := range controllers {
		node, err := s.cluster.AddControllerHost(lab.FirstController + id)
		s.must(err)
		m.controllerFlags = append(m.controllerFlags, "--controller", node.Voter())
	}
	return m
}

// take runs the command, and checks how often it has started each broker and each controller.
func (m *migration) take(brokerStarts, controllerStarts int, args ...string) *command {
	m.Helper()
	began := time.Now()
	c := m.newUpgrader().finish(append([]string{"migrate"}, args...)...).wantNoSecret()
	m.wantStarts(c, began, brokerStarts, controllerStarts)
	return c
}

// revert follows the manual if a race in Kafka ends the thread with which a leader changes its ISRs. It returns the first run.
func (m *migration) revert(brokerStarts int) *command {
	m.Helper()
	began := time.Now()
	u := m.newUpgrader()
	c := u.stage("migrate", "--revert").wantNoSecret()
	stuck := slices.IndexFunc(m.cluster.Brokers(), (*lab.Node).HasLostAlterPartitionThread)
	if c.status() == 0 || stuck < 0 {
		c.wantStatus(0).wantChanged(true)
	} else {
		leader := m.cluster.Brokers()[stuck]
		m.Logf("%s can no longer change an ISR", leader)
		c.wantText(fmt.Sprintf("(leader %d)", leader.ID))
		for _, key := range []string{lab.MigrationFlag, "controller.quorum.voters", "controller.listener.names"} {
			m.must(leader.RemoveProperty(key))
		}
		m.must(leader.Kill())
		m.must(leader.Start(m.Context()))
		u.finish("migrate", "--revert")
	}
	m.wantStarts(c, began, brokerStarts, 0)
	return c
}

func (m *migration) wantStarts(c *command, began time.Time, brokerStarts, controllerStarts int) {
	m.Helper()
	history := m.cluster.History(began)
	for _, node := range m.cluster.Nodes() {
		want := controllerStarts
		if node.Broker {
			want = brokerStarts
		}
		if got := history.Starts[node.ID]; got != want {
			m.Errorf("%s started %s %d times, want %d", c.line, node, got, want)
		}
	}
}

// wantStage checks what kafka-health sees, and that a new topic gets the brokers' old defaults.
func (m *migration) wantStage(stage string) {
	m.Helper()
	m.awaitMigration(stage)
	m.wantOldDefaults()
	m.atEachStage()
}

func (m *migration) wantOldDefaults() {
	m.Helper()
	m.topics++
	name := fmt.Sprint("new-", m.topics)
	const unset = -1
	m.await("a new topic", func() error {
		_, err := m.cluster.Admin().CreateTopic(m.Context(), unset, unset, nil, name)
		return err
	})
	m.await("the defaults of "+name, func() error {
		topics, err := m.cluster.Admin().ListTopics(m.Context(), name)
		if partitions := topics[name].Partitions; len(partitions) != 4 || partitions.NumReplicas() != 3 {
			return cmp.Or(err, fmt.Errorf("it has %d partitions of %d replicas", len(partitions), partitions.NumReplicas()))
		}
		return nil
	})
	m.wantMinISR(name, "2")
}

func (m *migration) brokerFiles() map[int32]string {
	files := map[int32]string{}
	for _, broker := range m.cluster.Brokers() {
		files[broker.ID] = m.read(broker.PropertiesFile())
	}
	return files
}

// wantOnZooKeeperAgain names a broker in place of the config file, which still lists the controllers.
func (m *migration) wantOnZooKeeperAgain(files map[int32]string) {
	m.Helper()
	if !maps.Equal(m.brokerFiles(), files) {
		m.Errorf("the brokers' files are %v, want %v", m.brokerFiles(), files)
	}
	if slices.ContainsFunc(m.cluster.Controllers(), (*lab.Node).Running) {
		m.Errorf("a controller still runs")
	}
	for _, broker := range m.cluster.Brokers() {
		if _, err := os.Stat(filepath.Join(broker.LogDirs()[0], "__cluster_metadata-0")); err == nil {
			m.Errorf("%s still has a metadata log", broker)
		}
	}
	m.health("-o", "json", "--bootstrap-server", m.node(101).Address()).wantStatus(0).wantText(`"mode":"zookeeper"`, `"migration":"none"`)
	m.wantOldDefaults()
	m.atEachStage()
}

func (m *migration) wantNotFinalized() {
	m.Helper()
	if slices.ContainsFunc(m.cluster.Controllers(), (*lab.Node).HasFinalizedMigration) {
		m.Fatalf("the migration was finalised")
	}
}

// addMetadata gives the comparison a topic's setting, a setting of all brokers, one of a single broker, and a quota.
func (m *migration) addMetadata() {
	m.Helper()
	m.must(m.cluster.CreateTopic(m.Context(), orders))
	admin := m.cluster.Admin()
	setting := []kadm.AlterConfig{{Name: "log.retention.bytes", Value: new("123456789012")}}
	for _, brokers := range [][]int32{nil, {102}} {
		responses, err := admin.AlterBrokerConfigs(m.Context(), setting, brokers...)
		m.must(err)
		m.must(responses[0].Err)
	}
	quotas, err := admin.AlterClientQuotas(m.Context(), []kadm.AlterClientQuotaEntry{{
		Entity: kadm.ClientQuotaEntity{{Type: "client-id", Name: new("batch")}},
		Ops:    []kadm.AlterClientQuotaOp{{Key: "producer_byte_rate", Value: 1 << 20}},
	}})
	m.must(err)
	m.must(quotas[0].Err)
}

// goThereAndBackAndThere needs no more restarts than Kafka's own procedure.
func (m *migration) goThereAndBackAndThere() {
	m.addMetadata()
	files := m.brokerFiles()
	verify := m.startLightLoad()

	m.take(1, 1, append(m.controllerFlags, "--until", "metadata")...).awaitEvent("the comparison", saying("compared", ""))
	m.wantStage("all-brokers-flagged")
	m.take(1, 0)
	m.wantStage("all-brokers-on-kraft")
	m.newUpgrader().wantIdle(0, "migrate").wantChanged(false)

	m.revert(2)
	m.wantOnZooKeeperAgain(files)
	m.wantNotFinalized()

	m.take(2, 2, append(m.controllerFlags, "--finalize")...)
	m.must(m.cluster.KillZooKeeper())
	m.wantStage("none")
	m.newUpgrader().wantIdle(0, "migrate", "--finalize").wantChanged(false)
	m.newUpgrader().wantIdle(3, "migrate", "--revert").wantText("no way back")
	m.Logf("kafka-verify: %+v", verify.endLoad().wantCleanPass())
}

func aMigrationGoesThereAndBackAndThere(s *scene) {
	m := s.newMigration(1)
	u := s.newUpgrader()
	u.wantIdle(2, "migrate").wantText("--controller ID@HOST:PORT")
	u.wantIdle(2, "migrate", "--controller", "101@"+s.node(lab.FirstController).Address()).wantText("cannot have the id of a broker")
	m.goThereAndBackAndThere()
}

// Each restart of the only controller raises the quorum's epoch. Before the copy, ZooKeeper's epoch does not follow.
func theWayBackWorksAfterManyElections(s *scene) {
	const elections = 10
	s.create(orders)
	m := s.newMigration(1)
	files := m.brokerFiles()
	m.take(0, 1, append(m.controllerFlags, "--until", "controllers")...)
	for range elections {
		s.must(s.node(lab.FirstController).Restart(s.Context()))
	}
	m.take(1, 0, append(m.controllerFlags, "--until", "metadata")...)
	// The restart of a broker makes the KRaft controller write the state of its partitions.
	s.roll("--broker-ids", "101").wantStatus(0)

	m.revert(1).wantText("controller-epoch-raised")
	m.wantOnZooKeeperAgain(files)
}

func aDeniedUserStaysDeniedWithThreeControllers(s *scene) {
	s.create(lab.Topic{Name: "open"}, lab.Topic{Name: "closed"})
	describeAll := lab.ACL{Resource: kmsg.ACLResourceTypeTopic, Name: "*", Operation: kmsg.ACLOperationDescribe}
	s.must(s.cluster.AddUsers(s.Context(), lab.User{Name: guest, ACLs: []lab.ACL{describeAll, lab.DenyTopic("closed")}}))
	s.logIn(s.scramLogin(lab.Operator, lab.Password(lab.Operator)))

	m := s.newMigration(3)
	m.atEachStage = s.wantGuestDenied
	m.atEachStage()
	m.goThereAndBackAndThere()
}

const guest = "guest"

// wantGuestDenied tries a request that each broker decides, and one that the controller decides.
func (s *scene) wantGuestDenied() {
	s.Helper()
	for _, broker := range s.cluster.Brokers() {
		client, err := broker.NewClientOf(guest)
		s.must(err)
		defer client.Close()
		metadata, err := kmsg.NewPtrMetadataRequest().RequestWith(s.Context(), client.SeedBrokers()[0])
		s.must(err)
		sees := func(name string) bool {
			return slices.ContainsFunc(metadata.Topics, func(t kmsg.MetadataResponseTopic) bool { return *t.Topic == name })
		}
		if !sees("open") || sees("closed") {
			s.Errorf("on %s the guest sees open: %t, and closed: %t", broker, sees("open"), sees("closed"))
		}
		if _, err := kadm.NewClient(client).CreateTopic(s.Context(), 1, 1, nil, "guests"); !errors.Is(err, kerr.TopicAuthorizationFailed) {
			s.Errorf("the guest's new topic got %v, want it denied", err)
		}
	}
}

// thePlanLeadsFrom28To41 runs the commands as they are printed. It also kills the migration, and goes on from another admin host.
func thePlanLeadsFrom28To41(s *scene) {
	verify := s.startLightLoad()
	var plan struct{ Path []string }
	s.newUpgrader().query("plan", "--to", "4.1.1").wantStatus(3).decode(&plan)
	s.Logf("%s", strings.Join(plan.Path, "\n"))
	m := &migration{scene: s, atEachStage: func() {}}
	for _, line := range plan.Path {
		// Each command runs on an admin host of its own.
		line, _, _ = strings.Cut(line, " --state-dir ")
		args := strings.Fields(line)[1:]
		for _, version := range []string{"3.9.2", "4.1.1"} {
			if at := slices.Index(args, "kafka_2.13-"+version+".tgz"); at >= 0 {
				args[at] = s.tarball(version)
			}
		}
		if at := slices.Index(args, "ID@HOST:PORT"); at >= 0 {
			args[at] = s.addControllerHostWith("3.9.2").Voter()
			s.newUpgrader().holdWhileDown(args...).kill()
			s.must(evictLockHolder(s.Context(), s.cluster))
		}
		s.newUpgrader().finish(args...)
		m.wantOldDefaults()
	}
	s.must(s.cluster.KillZooKeeper())
	m.wantStage("none")
	s.wantRunning("4.1.1", s.cluster.Nodes()...)
	s.wantFeatures(map[string]int16{"metadata.version": 27})
	s.Logf("kafka-verify: %+v", verify.endLoad().wantCleanPass())
}

func (s *scene) addControllerHostWith(version string) *lab.Node {
	s.Helper()
	node, err := s.cluster.AddControllerHost(lab.FirstController)
	s.must(err)
	installed := node.InstallLink() + "_2.13-" + version
	s.must(s.release(version).Install(installed))
	s.must(os.Remove(node.InstallLink()))
	s.must(os.Symlink(installed, node.InstallLink()))
	return node
}
