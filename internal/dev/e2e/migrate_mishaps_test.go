package e2e

import (
	"testing"

	"kafkaops/internal/dev/lab"
)

var migrationWithMishaps = &suite{spec: lab.Spec{Version: "3.9.2", Mode: lab.ZooKeeper, BrokerProperties: topicDefaults}}

func init() { migrationWithMishaps.addSlow(aMigrationSurvivesMistakesAndCrashes) }

func TestMigrateWithMishaps(t *testing.T) { migrationWithMishaps.run(t) }

// aMigrationSurvivesMistakesAndCrashes does what each hint says, and goes back from the first two stages.
func aMigrationSurvivesMistakesAndCrashes(s *scene) {
	s.create(orders)
	m := s.newMigration(1)
	controller := s.node(lab.FirstController)
	files := m.brokerFiles()
	begin := append([]string{"migrate"}, m.controllerFlags...)
	s.newUpgrader().wantIdle(2, "migrate", "--controller", "901@"+controller.Host).wantText("is not ID@HOST:PORT")
	s.newUpgrader().wantIdle(3, "migrate", "--controller", controller.Voter(), "--controller-log-dir", controller.Dir()).wantText("holds other files")
	s.newUpgrader().wantIdle(3, append(begin, "--no-edit")...).wantText("set default.replication.factor=3")

	s.must(s.node(103).Kill())
	s.awaitGone(103)
	s.newUpgrader().wantIdle(3, begin...).wantText("broker 103 does not answer", "orders-0", "kafka-roll --start 103")
	s.run("kafka-roll", "--start", "103", "--yes").wantStatus(0)

	m.take(0, 1, append(m.controllerFlags, "--until", "controllers")...)
	s.newUpgrader().query("status").wantStatus(0).wantText(`"migration":"controllers-started"`)
	m.take(0, 0, "--revert")
	m.wantOnZooKeeperAgain(files)

	m.take(1, 1, append(m.controllerFlags, "--until", "metadata")...)
	s.must(s.node(102).Kill())
	s.await("kafka-health to see that the broker is down", func() error {
		if !s.health().says("kafka-roll --start 102") {
			return errNotYet
		}
		return nil
	})
	s.run("kafka-roll", "--start", "102", "--yes").wantStatus(0)

	// Without its only controller, the cluster can still go back.
	s.must(controller.Kill())
	s.health().wantStatus(2)
	m.revert(1)
	m.wantOnZooKeeperAgain(files)
	m.wantNotFinalized()
}
