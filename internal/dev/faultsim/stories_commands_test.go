package faultsim

import (
	"regexp"
	"time"

	"kafkaops/internal/cli"
	"kafkaops/internal/cluster"
	"kafkaops/internal/dev/sim"
)

// These stories show each command at work on a small cluster.
func init() {
	addStory("kafka-health", smallCluster(serialRoll, kraftMode), func(s *story) {
		s.run("kafka-health")
		s.run("kafka-health can-stop 101")
		s.run("kafka-health wait")
		s.run("kafka-health brokers")
		s.run("kafka-health lag")
	})
	addStory("kafka-health-audit", typicalCluster(serialRoll, kraftMode), func(s *story) {
		s.reports.editFacts = allowUncleanElection
		s.runWithStatus("kafka-health audit", cli.StatusWarning)
	})
	addStory("kafka-roll", smallCluster(serialRoll, kraftMode), func(s *story) {
		s.run("kafka-roll --dry-run")
		s.run("kafka-roll")
		s.run("kafka-roll --yes --broker-ids 101 --pre-stop true --while-down true --post-start true --reboot")
		s.run("kafka-roll --elect-only")
	})
	addStory("kafka-roll-zookeeper", smallCluster(serialRoll, zooKeeperMode), func(s *story) {
		s.run("kafka-roll --yes")
	})
	addStory("kafka-roll-settings", smallCluster(rollingOut, zooKeeperMode), func(s *story) {
		s.run("kafka-roll --set num.io.threads=12 --unset log.retention.hours --broker-ids 102 103")
		s.run("kafka-roll --revert")
		s.writeFile(103, editedFile)
		s.run("kafka-roll --if-changed --yes")
		s.run("kafka-roll --if-changed --yes")
	})
	addStory("kafka-roll-start", smallCluster(serialRoll, kraftMode), func(s *story) {
		s.crashAndWait(102)
		s.runWithStatus("kafka-roll --unhealthy-time-limit 10s", cli.StatusRefused)
		s.run("kafka-roll --start 102")
	})
	addStory("kafka-replace-broker", smallCluster(replacement, kraftMode), func(s *story) {
		s.run("kafka-replace-broker run --from 101 --to 104 --dir plan --throttle 1MB/s --retire")
	})
	addStory("kafka-replace-broker-steps", smallCluster(replacement, zooKeeperMode), func(s *story) {
		s.run("kafka-replace-broker plan --from 101 --to 104 --dir plan")
		s.run("kafka-replace-broker check plan")
		s.run("kafka-replace-broker apply plan --throttle 1MB/s --dry-run")
		s.run("kafka-replace-broker apply plan --throttle 1MB/s")
		s.run("kafka-replace-broker status plan")
		s.run("kafka-replace-broker rollback plan --throttle 1MB/s")
		s.run("kafka-replace-broker demote 103")
	})
	addStory("kafka-replace-broker-rebalance", smallCluster(rebalancing, kraftMode), func(s *story) {
		s.run("kafka-replace-broker rebalance --dir plan")
		s.run("kafka-replace-broker rebalance")
		s.run("kafka-replace-broker replicas 4 --topic orders --dir plan-2")
		s.run("kafka-replace-broker empty-disk 101 /data/1 --dir plan-3")
		s.run("kafka-replace-broker rebalance --disks --plan-only --dir plan-4")
	})
	addStory("kafka-replace-broker-controller", smallCluster(changingVoters, kraftMode), func(s *story) {
		s.prepare(voterJob{to: newController})
		s.run("kafka-replace-broker controller --from 1 --retire" + toNewHost)
		s.WipeController(3)
		time.Sleep(time.Minute)
		s.run("kafka-replace-broker controller --from 3 --to 3")
		s.run("kafka-replace-broker controller --from 3 --to 3")
		s.crashAndWait(3)
		s.runWithStatus("kafka-replace-broker controller --from 2", cli.StatusRefused)
	})
	addStory("kafka-upgrade-zookeeper", smallCluster(upgrading, zooKeeperMode), func(s *story) {
		s.run("kafka-upgrade plan --to 2.8.0")
		s.run("kafka-upgrade run --to 2.8.0 --swap-command " + installCommand + " --finalize --clients-upgraded")
		s.run("kafka-upgrade status")
	})
	addStory("kafka-upgrade-kraft", smallCluster(upgrading, kraftMode), func(s *story) {
		s.run("kafka-upgrade plan --to 3.9.0")
		s.run("kafka-upgrade run --to 3.9.0 --swap-command " + installCommand + " --finalize")
		s.run("kafka-upgrade status")
	})
	// The story has one controller, since several are set up at the same time, in no fixed order.
	addStory("kafka-upgrade-migrate", smallCluster(migrating, zooKeeperMode), func(s *story) {
		s.addControllerHost()
		s.run(migrateCommand + "--until controllers" + oneController)
		s.run("kafka-upgrade migrate")
		s.run("kafka-upgrade status")
		s.run(migrateCommand + "--revert")
		s.run(migrateCommand + "--finalize" + oneController)
		s.run("kafka-upgrade migrate")
	})
	addVerifyStory("kafka-verify", func(s *verifySession) {
		s.run("kafka-verify -- sleep 1")
	})
	addStory("json-events", smallCluster(replacement, kraftMode), func(s *story) {
		s.run("kafka-health can-stop 101 -o json")
		s.run("kafka-roll --broker-ids 101 --yes -o json")
		s.run("kafka-replace-broker run --from 101 --to 104 --dir replace-101 --yes -o json")
		s.SetFaults(102, sim.Faults{StartDies: true})
		s.runWithStatus("kafka-roll --broker-ids 102 --yes -o json", cli.StatusFailed)
	}, fractionsOfSeconds)
}

// fractionsOfSeconds hides the nanoseconds in an event's time, and the bytes copied by then. The model computes both with floats.
var fractionsOfSeconds = mask{regexp.MustCompile(`\.\d+Z"|"done":\d{4,}`), ""}

// allowUncleanElection gives the audit a topic with a risky setting.
func allowUncleanElection(facts *cluster.Facts) {
	payments := facts.Snapshot.Topics["payments"]
	payments.UncleanElection = true
	facts.Snapshot.Topics["payments"] = payments
}
