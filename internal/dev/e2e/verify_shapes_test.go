package e2e

import (
	"math"
	"strings"
)

func init() {
	kraft.add(verifyRefusesBadSettingsBeforeDeleting, verifyRunsAHundredTopics)
	kraft.addSlow(verifyRunsFiftyProducers, verifyRunsThreeThousandTopics)
}

func verifyRefusesBadSettingsBeforeDeleting(s *scene) {
	earlier := s.startVerify("producer-consumer", "--exit-after", "300ms").wantCleanPass()
	for flags, says := range map[string]string{
		"--replication-factor=4":                           "more than the cluster's 3 live brokers",
		"--topics=3 --producers=2":                         "does not divide",
		"--config enable.idempotence=true --config acks=1": "needs acks=all",
	} {
		s.run("kafka-verify", strings.Fields("--yes --exit-after=1 "+flags)...).wantStatus(2).wantText(says)
	}
	s.wantAllStored(earlier)
}

// wantKafkaToolLine runs a command line from KafkaTool's README, and checks that its rate is held.
func (s *scene) wantKafkaToolLine(rate float64, line string) {
	s.Helper()
	line += ` --config request.required.acks=-1 --config message.timeout.ms=180000 --config request.timeout.ms=180000
		--config allow.auto.create.topics=false --replication-factor=3 --min-isr=2
		-o json --config bootstrap.servers=` + s.cluster.Bootstrap()
	// The benchmarks hold it to 2%, on brokers that are tuned for speed.
	v := s.run("kafka-verify", strings.Fields(line)...).wantCleanPass()
	if math.Abs(v.Rate/rate-1) > 0.1 {
		s.Errorf("the rate was %.0f, want %.0f", v.Rate, rate)
	}
}

func verifyRunsAHundredTopics(s *scene) {
	s.wantKafkaToolLine(7777, `producer-consumer --topics=100 --partitions=1 --producers=1 --messages-per-second=7777
		--config enable.idempotence=false --config max.in.flight.requests.per.connection=5 --topic-stem=oss.my-topic
		--recreate-topics-delay=1000 --recreate-topics-batch-size=100 --exit-after=3`)
}

func verifyRunsFiftyProducers(s *scene) {
	s.wantKafkaToolLine(50*200, `producer-consumer --topics=200 --partitions=10 --producers=50 --messages-per-second=200
		--config enable.idempotence=true --config max.in.flight.requests.per.connection=5 --exit-after=5`)
}

func verifyRunsThreeThousandTopics(s *scene) {
	s.wantKafkaToolLine(10_000, `producer --topics=3000 --partitions=1 --messages-per-second=10000 --config enable.idempotence=true
		--config max.in.flight.requests.per.connection=1 --config topic.metadata.propagation.max.ms=60000 --exit-after=5`)
}
