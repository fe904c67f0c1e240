package e2e

import (
	"fmt"
	"strings"
	"testing"

	"al.essio.dev/pkg/shellescape"

	"kafkaops/internal/dev/lab"
)

// migrating has one scenario, because a migration cannot be reset.
var migrating = &suite{spec: lab.Spec{Version: "3.9.2", Mode: lab.ZooKeeper}}

func init() { migrating.addSlow(noCommandMovesAMigration) }

func TestMigration(t *testing.T) { migrating.run(t) }

const (
	migrationUnderWay = "a migration from ZooKeeper to KRaft is under way"
	wouldFinalise     = "would finalise the migration from ZooKeeper to KRaft for good"
)

// noCommandMovesAMigration takes the steps of Kafka's guide by hand, and tries the commands after each.
func noCommandMovesAMigration(s *scene) {
	s.create(orders)
	controller, err := s.cluster.StartMigration(s.Context())
	s.must(err)
	s.health("-o", "json").wantStatus(1).wantFinding("node-not-in-cluster", controller.ID).wantText(`"migration":"unknown"`)
	s.wantUpgradeRefused("controllers-started")
	s.wantRollKeeps("unknown", 102)

	s.moveBrokers((*lab.Node).WriteFlaggedProperties, 101)
	s.wantMigrationSeen("some-brokers-flagged")
	s.health("can-stop", "901").wantStatus(0)
	s.wantUpgradeRefused("some-brokers-flagged")
	s.wantRollKeeps("some-brokers-flagged", 101, 901)

	s.moveBrokers((*lab.Node).WriteFlaggedProperties, 102, 103)
	s.await("the copy of the metadata", func() error {
		if !controller.HasCopiedMetadata() {
			return errNotYet
		}
		return nil
	})
	s.wantMigrationSeen("all-brokers-flagged")
	s.wantUpgradeRefused("all-brokers-flagged")
	s.wantRollKeeps("all-brokers-flagged", 101, 901)

	s.moveBrokers((*lab.Node).WriteKRaftProperties, 101)
	s.wantMigrationSeen("some-brokers-on-kraft")
	s.health("can-stop", "901").wantStatus(0)
	s.wantUpgradeRefused("some-brokers-on-kraft")
	s.wantRollKeeps("some-brokers-on-kraft", 101, 102, 901)

	s.moveBrokers((*lab.Node).WriteKRaftProperties, 102, 103)
	s.wantMigrationSeen("all-brokers-on-kraft")
	s.wantUpgradeRefused("all-brokers-on-kraft")
	s.wantNoRollToFinalise(controller)

	s.must(controller.RemoveProperty(lab.MigrationFlag))
	s.must(controller.Restart(s.Context()))
	s.awaitMigration("none")
	if !controller.HasFinalizedMigration() {
		s.Errorf("a restart without the flag did not finalise the migration")
	}
	s.newUpgrader().query("status").wantStatus(0).wantText(`"stage":"ready"`)
	// The metadata log now holds the migration and its end.
	s.must(controller.Stop(s.Context()))
	s.run("kafka-roll", "--start", "901", "--yes").wantStatus(0)
}

// wantNoRollToFinalise is for the last stage, in which a cluster may stay for weeks, and so has to be rolled.
func (s *scene) wantNoRollToFinalise(controller *lab.Node) {
	s.Helper()
	flagged := s.read(controller.PropertiesFile())
	loseFlag := func() {
		s.must(controller.RemoveProperty(lab.MigrationFlag))
		s.must(controller.RemoveProperty("zookeeper.connect"))
	}
	loseFlag()
	s.roll().wantStatus(3).wantChanged(false).wantText(wouldFinalise, controller.PropertiesFile())
	s.write(controller.PropertiesFile(), flagged)

	rewritten := s.write(s.TempDir()+"/server.properties", strings.ReplaceAll(flagged, lab.MigrationFlag+"=true", ""))
	hook := "cp " + shellescape.QuoteCommand([]string{rewritten, controller.PropertiesFile()})
	s.roll("--broker-ids", "901", "--while-down", hook).wantStatus(1).wantText("controller 901 is left down", wouldFinalise, "--start 901")

	// With the only controller down and its file rewritten, nothing but its metadata log shows the migration.
	loseFlag()
	s.run("kafka-roll", "--start", "901", "--yes").wantStatus(3).wantText(wouldFinalise)
	s.roll("--resume").wantText(wouldFinalise)
	if controller.Running() {
		s.Fatalf("the controller was started without the flag")
	}

	s.write(controller.PropertiesFile(), flagged)
	s.run("kafka-roll", "--start", "901", "--yes").wantStatus(0)
	s.stateDir = s.TempDir()
	s.roll("--broker-ids", "101,901").wantStatus(0)
	s.wantMigrationSeen("all-brokers-on-kraft")
	if controller.HasFinalizedMigration() {
		s.Fatalf("the migration was finalised")
	}
}

// moveBrokers restarts brokers by hand with the files of their next stage.
func (s *scene) moveBrokers(writeProperties func(*lab.Node) error, ids ...int32) {
	s.Helper()
	for _, id := range ids {
		s.must(writeProperties(s.node(id)))
		s.must(s.node(id).Restart(s.Context()))
		s.must(s.cluster.AwaitHealthy(s.Context()))
	}
}

// awaitMigration returns the first run of kafka-health that shows a healthy cluster at the stage.
func (s *scene) awaitMigration(stage string, flags ...string) *command {
	s.Helper()
	var health *command
	s.await("a healthy cluster at the stage "+stage, func() error {
		var report struct{ Status, Migration string }
		health = s.health(append([]string{"-o", "json"}, flags...)...)
		health.decode(&report)
		if report.Migration == "" {
			s.Fatalf("kafka-health does not report a migration")
		}
		if report.Status != "healthy" || report.Migration != stage {
			return fmt.Errorf("kafka-health says %s", health.text())
		}
		return nil
	})
	return health
}

// wantMigrationSeen asks through each broker, since their modes differ. It waits for each broker, because
// a broker can show a short ISR for a moment when the KRaft controller takes over.
func (s *scene) wantMigrationSeen(stage string) {
	s.Helper()
	for _, broker := range s.cluster.Brokers() {
		s.awaitMigration(stage, "--bootstrap-server", broker.Address()).wantStatus(0).wantText(`"id":901,"roles":["controller"]`)
	}
	s.awaitMigration(stage)
	s.health().wantStatus(0).wantText(migrationUnderWay)
	for _, query := range []string{"brokers", "audit"} {
		if text := s.health(query).wait().text(); strings.Contains(text, "down") {
			s.Errorf("kafka-health %s calls a node down: %s", query, text)
		}
	}
}

func (s *scene) wantUpgradeRefused(stage string) {
	s.Helper()
	u := s.newUpgrader()
	u.query("status").wantStatus(0).wantText(`"stage":"migrating"`, `"migration":"`+stage+`"`)
	u.query("plan", "--to", "4.1.1").wantStatus(3).wantText(migrationUnderWay)
	for _, args := range [][]string{
		{"pin"}, {"swap", "--to", "3.9.2", "--swap-command", "true"}, {"bump-protocol"},
		{"bump-format", "--clients-upgraded"}, {"rollback"},
	} {
		u.wantIdle(3, args...).wantText(migrationUnderWay)
	}
}

// wantRollKeeps restarts nodes, and checks that the migration is where it was.
func (s *scene) wantRollKeeps(stage string, ids ...int32) {
	s.Helper()
	var names []string
	for _, id := range ids {
		names = append(names, arg(id))
	}
	s.roll("--broker-ids", strings.Join(names, ",")).wantStatus(0).wantChanged(true)
	s.health("-o", "json").wantText(`"migration":"` + stage + `"`)
}
