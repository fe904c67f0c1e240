package faultsim

import (
	"regexp"
	"time"

	"kafkaops/internal/cli"
	"kafkaops/internal/cluster"
	"kafkaops/internal/dev/sim"
	"kafkaops/internal/kafka"
)

// These stories are the runs that docs/runbooks shows.
func init() {
	addStory("runbook-add-brokers", withoutRacks(typicalCluster(replacement, kraftMode)), addBrokersRunbook)
	addStory("runbook-change-a-setting", typicalCluster(rollingOut, kraftMode), changeSettingRunbook)
	addStory("runbook-dead-broker-start", typicalCluster(serialRoll, kraftMode), startDeadBrokerRunbook)
	addStory("runbook-dead-broker-replace", typicalCluster(replacement, kraftMode), replaceDeadBrokerRunbook)
	addStory("runbook-dead-controller", typicalCluster(changingVoters, kraftMode), deadControllerRunbook)
	addStory("runbook-docker-compose", composeCluster(), dockerComposeRunbook)
	addVerifyStory("runbook-from-kafkatool", fromKafkaToolRunbook)
	addStory("runbook-from-yelp", typicalCluster(serialRoll, zooKeeperMode), fromYelpRunbook)
	addStory("runbook-full-disk", withoutRacks(typicalCluster(replacement, kraftMode)), fullDiskRunbook)
	addStory("runbook-empty-disk", typicalCluster(rebalancing, kraftMode), emptyDiskRunbook)
	addStory("runbook-leave-zookeeper", typicalCluster(migrating, zooKeeperMode), leaveZooKeeperRunbook, controllerSetUp)
	addStory("runbook-rolling-restart", typicalCluster(serialRoll, kraftMode), rollingRestartRunbook)
	addStory("runbook-slow-broker", typicalCluster(replacement, kraftMode), slowBrokerRunbook)
	addStory("runbook-upgrade-kraft", typicalCluster(upgrading, kraftMode), upgradeKRaftRunbook)
	addStory("runbook-upgrade-zookeeper", typicalCluster(upgrading, zooKeeperMode), upgradeZooKeeperRunbook)
}

func withoutRacks(s scenario) scenario {
	s.spec.Racks = 0
	return s
}

func addBrokersRunbook(s *story) {
	s.run("kafka-health brokers")
	s.run("kafka-replace-broker rebalance --throttle 100MB/s")
	s.run("kafka-replace-broker rebalance --dry-run")
}

func changeSettingRunbook(s *story) {
	s.run("kafka-roll --set num.io.threads=12 --role broker --dry-run")
	s.run("kafka-roll --set num.io.threads=12 --role broker --broker-ids 101")
	s.run("kafka-roll --set num.io.threads=12 --role broker")
	s.run("kafka-roll --revert")
}

func startDeadBrokerRunbook(s *story) {
	s.crashAndWait(101)
	s.runWithStatus("kafka-health", cli.StatusWarning)
	s.runWithStatus("kafka-health can-stop 102", cli.StatusWarning)
	s.run("kafka-roll --start 101")
	s.run("kafka-health")
}

func replaceDeadBrokerRunbook(s *story) {
	s.crashAndWait(101)
	s.run("kafka-replace-broker plan --from 101 --to 104 --dir replace-101")
	s.run("kafka-replace-broker apply replace-101 --retire")
	s.run("kafka-health")
}

func deadControllerRunbook(s *story) {
	s.prepare(voterJob{to: newController})
	s.crashAndWait(3)
	s.runWithStatus("kafka-health", cli.StatusWarning)
	s.run("kafka-roll --start 3")

	s.WipeController(3)
	time.Sleep(time.Minute)
	s.run("kafka-replace-broker controller --from 3 --to 3")

	s.crashAndWait(3)
	s.run("kafka-replace-broker controller --from 3 --to 9@host-9:9093")
	s.run("kafka-health")
}

func composeCluster() scenario {
	s := smallCluster(serialRoll, 0)
	s.spec.Brokers = 3
	s.spec.Spare = 0
	s.spec.Combined = 3
	return s
}

func dockerComposeRunbook(s *story) {
	s.useConfig(`
[clusters.compose]
bootstrap_servers = ["` + bootstrap + `"]
executor = "local"

[clusters.compose.service]
stop = "docker compose stop --timeout 600 kafka-{id}"
start = "docker compose start kafka-{id}"
status = "docker compose ps --status running --services | grep -qx kafka-{id}"
logs = "docker compose logs --tail 50 kafka-{id}"
`)
	s.hostCommands = map[string]string{
		"docker compose stop": "service kafka stop", "docker compose start": "service kafka start", "docker compose ps": "service kafka status",
	}
	s.run("kafka-roll --check-count 2 --check-interval 1s")
}

func fromKafkaToolRunbook(s *verifySession) {
	s.run("kafka-verify producer-consumer --config bootstrap.servers=" + bootstrap + " --topics=10 --partitions=1 --exit-after=1")
}

func fromYelpRunbook(s *story) {
	delete(s.env, "KAFKAOPS_BOOTSTRAP_SERVER")
	s.writeHomeFile(".kafka_discovery/kafka.yaml", "clusters:\n  prod:\n    broker_list: ['"+bootstrap+"']\nlocal_config:\n  cluster: prod\n")
	s.run("kafka-roll --cluster-type kafka --check-count 7 --jolokia-port 8778 --dry-run")
}

func fullDiskRunbook(s *story) {
	s.reports.volumeBytes = 36e9
	s.runWithStatus("kafka-health disks", cli.StatusWarning)
	s.run("kafka-replace-broker rebalance")
	s.run("kafka-health disks")
}

func emptyDiskRunbook(s *story) {
	s.run("kafka-replace-broker empty-disk 103 /data/2")
}

// controllerSetUp hides the progress of the controllers, which are set up at the same time.
var controllerSetUp = mask{regexp.MustCompile(`(?m)^err\| [\d:]+ (controller|node) [123]\b.*\n`), ""}

func leaveZooKeeperRunbook(s *story) {
	s.migration.controllers = 3
	s.prepareMigration()
	s.run("kafka-upgrade migrate --controller 1@host-1:9093,2@host-2:9093,3@host-3:9093")
	s.run("kafka-upgrade status")
	s.run("kafka-upgrade migrate --finalize")
}

func rollingRestartRunbook(s *story) {
	s.run("kafka-health")
	s.run("kafka-roll --dry-run")
	s.run("kafka-roll")
	s.run("kafka-roll --restarted-before 1h --dry-run")

	s.SetFaults(102, sim.Faults{StartDies: true})
	s.runWithStatus("kafka-roll --yes", cli.StatusFailed)
	s.SetFaults(102, sim.Faults{})
	s.run("kafka-roll --resume")
}

func slowBrokerRunbook(s *story) {
	s.reports.editStats = func(stats map[cluster.NodeID]*kafka.BrokerStats) {
		stats[101].RoundTrips = []time.Duration{840 * time.Millisecond, 910 * time.Millisecond, 870 * time.Millisecond}
	}
	s.runWithStatus("kafka-health brokers", cli.StatusWarning)
	s.run("kafka-replace-broker demote 101")
	s.run("kafka-replace-broker plan --from 101 --to 104 --dir replace-101")
	s.run("kafka-replace-broker apply replace-101 --retire")
	s.run("kafka-replace-broker status replace-101")
}

func upgradeKRaftRunbook(s *story) {
	s.patchOf = map[string]int{"3.8": 1, "3.9": 2}
	s.run("kafka-upgrade plan --to 3.9.2")
	s.run("kafka-upgrade swap --to 3.9.2 --swap-command '" + installCommand + " 3.9.2'")
	s.run("kafka-upgrade status")
	s.run("kafka-upgrade bump-protocol")
	s.run("kafka-upgrade status")
}

func upgradeZooKeeperRunbook(s *story) {
	s.patchOf = map[string]int{"2.5": 1, "2.8": 2}
	s.run("kafka-upgrade plan --to 2.8.2")
	s.run("kafka-upgrade run --to 2.8.2 --swap-command '" + installCommand + " 2.8.2'")
	s.run("kafka-upgrade status")
	s.run("kafka-upgrade bump-protocol")
	s.run("kafka-upgrade bump-format --clients-upgraded")
	s.run("kafka-upgrade status")
}
