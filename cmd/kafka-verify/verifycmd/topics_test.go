package verifycmd

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkaops/internal/cli"
)

func (f fake) expectKept(id [16]byte) {
	f.t.Helper()
	if info := f.TopicInfo(topic); info == nil || info.TopicID != id {
		f.t.Fatal("the topic was deleted")
	}
}

func TestRecreateFalseWithASpaceDeletesNothing(t *testing.T) {
	t.Parallel()
	f := newFake(t, kfake.SeedTopics(2, topic))
	id := f.writeForeignRecord()
	for range 2 {
		if got := f.start("--recreate-topics false --yes").flows().stop(cli.StatusOK); got.Consumed != got.Acked {
			t.Errorf("earlier records were counted: %+v", got)
		}
	}
	f.expectKept(id)
}

func TestSomebodyElsesRecordsNeedConfirmation(t *testing.T) {
	t.Parallel()
	f := newFake(t)
	f.start("").flows().stop(cli.StatusOK)
	id := f.writeForeignRecord()
	f.start("--recreate-topics false").flows().stop(cli.StatusOK)

	f.start("", "true").exits(cli.StatusRefused, "records that kafka-verify did not write")
	f.start("--dry-run --yes").exits(cli.StatusOK, `"needs_confirmation":["my-topic-0000"]`)
	f.expectKept(id)

	f.start("--yes").flows().stop(cli.StatusOK)
	if f.TopicInfo(topic).TopicID == id {
		t.Error("--yes did not recreate the topic")
	}
}

func TestATopicThatCannotBeReadIsKept(t *testing.T) {
	t.Parallel()
	for key, says := range map[kmsg.Key]string{kmsg.Fetch: "or cannot read", kmsg.ListOffsets: "cannot read the log end offsets"} {
		f := newFake(t, kfake.SeedTopics(2, topic))
		id := f.writeForeignRecord()
		f.Fault(kfake.Fault{Keys: []kmsg.Key{key}, Err: kerr.TopicAuthorizationFailed, Count: -1})
		f.start("--drain-timeout 1s", "true").exits(cli.StatusRefused, says)
		f.expectKept(id)
	}
}

func TestABatchPastAnyRealSizeIsNotDecompressed(t *testing.T) {
	t.Parallel()
	f := newFake(t)
	r := f.start("--drain-timeout 1s").flows()
	client, err := kgo.NewClient(kgo.SeedBrokers(f.ListenAddrs()...), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchCompression(kgo.ZstdCompression()), kgo.ProducerBatchMaxBytes(1<<28), kgo.BrokerMaxWriteBytes(1<<29))
	f.must(err)
	defer client.Close()
	f.must(client.ProduceSync(t.Context(), &kgo.Record{Topic: topic, Value: make([]byte, 129<<20)}).FirstErr())
	r.stop(cli.StatusRefused, "a read failed")
}

func TestBadSettingsAreRefusedBeforeAnyDeletion(t *testing.T) {
	t.Parallel()
	f := newFake(t, kfake.SeedTopics(2, topic))
	id := f.writeForeignRecord()
	for flags, says := range map[string]string{
		"--replication-factor 2":                           "more than the cluster's 1 live broker",
		"--min-isr 2":                                      "no write could succeed",
		"--topics 3 --producers 2":                         "does not divide",
		"--config enable.idempotence=true --config acks=1": "needs acks=all",
		"--recreate-topics false --partitions 3":           "has 2 partitions",
		"--ledger no-such-folder/acks.json":                "cannot write",
		"--report no-such-folder/report.html":              "cannot write",
	} {
		f.start("--yes --exit-after 1ms "+flags).exits(cli.StatusUsage, says)
		f.expectKept(id)
	}
	f.start("--yes", "./no-such-command").exits(cli.StatusUsage, "cannot run the command")
	f.expectKept(id)

	f.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.CreateTopics}, Err: kerr.PolicyViolation, Count: -1})
	f.start("--yes").exits(cli.StatusRefused, "cannot create topics", "hint: change --partitions")
	f.expectKept(id)
}

func TestATopicMadeSmallerBySomebodyElseIsRefused(t *testing.T) {
	t.Parallel()
	f := newFake(t)
	f.ControlKey(kmsg.CreateTopics.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		request.(*kmsg.CreateTopicsRequest).Topics[0].NumPartitions = 1
		return nil, nil, false
	})
	f.start("--drain-timeout 1s --config topic.metadata.propagation.max.ms=0", "true").exits(cli.StatusRefused, "gave up waiting")
}

func TestAClusterThatDeletesNoTopicsGetsAHintThatWorks(t *testing.T) {
	t.Parallel()
	f := newFake(t)
	f.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.DeleteTopics}, Err: kerr.TopicDeletionDisabled, Count: -1})
	f.start("", "true").exits(cli.StatusOK)
	f.start("", "true").exits(cli.StatusRefused, "delete.topic.enable=false", "hint: keep the topics with --recreate-topics false")
	f.start("--recreate-topics false", "true").exits(cli.StatusOK)
}

func TestAConsumerOfMissingTopicsGetsAHint(t *testing.T) {
	t.Parallel()
	newFake(t).start("consumer --drain-timeout 100ms --config topic.metadata.propagation.max.ms=0").exits(cli.StatusRefused, "hint: start the producer first")
}

func TestACompactedTopicIsRefused(t *testing.T) {
	t.Parallel()
	f := newFake(t)
	f.must(f.CreateTopic(topic, 2, map[string]string{"cleanup.policy": "compact"}))
	f.start("--recreate-topics false", "true").exits(cli.StatusUsage, "is compacted")
}
