package verifycmd

import (
	"net"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkaops/internal/cli"
	"kafkaops/internal/verify/ledger"
)

func TestAHealthyClusterPasses(t *testing.T) {
	t.Parallel()
	for _, flags := range []string{
		"",
		"producer",
		"producer-consumer --topics 4 --producers 2 --extra-payload-bytes 100 --config compression.type=lz4",
		"--config enable.idempotence=false",
		"--config acks=0",
		"--messages-per-second max --config queue.buffering.max.messages=100",
	} {
		t.Run(flags, func(t *testing.T) {
			t.Parallel()
			got := newFake(t, kfake.NumBrokers(3)).start(flags).flows().stop(cli.StatusOK)
			if got.Verdict != "pass" || got.Acked == 0 || got.Consumed != got.Acked {
				t.Errorf("%+v", got)
			}
		})
	}
}

func TestTextEndsWithTheVerdict(t *testing.T) {
	t.Parallel()
	newFake(t).start("-o text", "true").exits(cli.StatusOK, "ack latency: p50", "verdict: pass (exactly once, in order): acked ")
}

func TestTransactionsAreCommittedAndAborted(t *testing.T) {
	t.Parallel()
	f, file := newFake(t), filepath.Join(t.TempDir(), "acks.json")
	aborts := f.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.EndTxn}, Count: -1, Observe: true, When: func(r kmsg.Request) bool { return !r.(*kmsg.EndTxnRequest).Commit }})
	r := f.start("--partitions 10 --config transactional.id=t --ledger " + file)
	got := r.await(func() bool { return aborts.Hits() >= 2 }).flows().stop(cli.StatusOK, "whole or not at all")
	if got.Consumed != got.Acked || got.Indeterminate > 0 {
		t.Errorf("%+v", got)
	}
	f.start("consumer --exit-after 1ms --ledger "+file).exits(cli.StatusOK, "whole or not at all")
	f.start("consumer --exit-after 1ms --config isolation.level=read_uncommitted --ledger "+file).exits(cli.StatusRefused, "only with isolation.level=read_committed")
}

func TestAFailedTransactionIsNoFault(t *testing.T) {
	t.Parallel()
	f := newFake(t)
	r := f.start("--config transactional.id=t").flows()
	fault := f.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: kerr.InvalidRecord})
	r.await(func() bool { return fault.Hits() > 0 }).flows().flows().stop(cli.StatusOK, "a transaction failed")
}

func TestASeparateConsumerNeedsTheLedger(t *testing.T) {
	t.Parallel()
	f, file := newFake(t), filepath.Join(t.TempDir(), "acks.json")
	f.start("producer").flows().stop(cli.StatusOK)
	acked := f.start("producer --recreate-topics false --ledger " + file).flows().stop(cli.StatusOK).Acked
	if got := f.start("consumer --exit-after 1ms --ledger " + file).exits(cli.StatusOK); got.Acked != acked || got.Consumed != acked {
		t.Errorf("%+v, want %d records", got, acked)
	}
	f.start("consumer --exit-after 1ms").exits(cli.StatusRefused, "without the producer's --ledger")

	f.must(f.DeleteRecords(topic, 0, f.PartitionInfo(topic, 0).HighWatermark))
	f.start("consumer --exit-after 1ms --ledger "+file).exits(cli.StatusFailed, "before retention allowed it")

	f.start("producer").flows().stop(cli.StatusOK)
	f.start("consumer --exit-after 1ms --ledger "+file).exits(cli.StatusRefused, "has been recreated since")
}

func TestRecordsAckedButNotWrittenAreLost(t *testing.T) {
	t.Parallel()
	f := newFake(t)
	r := f.start("--partitions 1 --config enable.idempotence=false --config max.in.flight=1").flows()
	swallowed := make(chan int64, 1)
	f.ControlKey(kmsg.Produce.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		sent := request.(*kmsg.ProduceRequest).Topics[0]
		var batch kmsg.RecordBatch
		err := batch.ReadFrom(sent.Partitions[0].Records)
		swallowed <- int64(batch.NumRecords)
		response := request.ResponseKind().(*kmsg.ProduceResponse)
		response.Topics = []kmsg.ProduceResponseTopic{{Topic: sent.Topic, TopicID: sent.TopicID, Partitions: []kmsg.ProduceResponseTopicPartition{{}}}}
		return response, err, true
	})
	want := <-swallowed
	if got := r.flows().stop(cli.StatusFailed); got.Lost != want {
		t.Errorf("%d lost, want %d", got.Lost, want)
	}
}

// timeOutOnce has the broker write one request and answer that it timed out.
func timeOutOnce(f fake, flags string) line {
	r := f.start(flags).flows()
	fault := f.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: kerr.RequestTimedOut})
	return r.await(func() bool { return fault.Hits() > 0 }).flows().stop(cli.StatusOK)
}

func TestARetryWithoutIdempotenceDuplicates(t *testing.T) {
	t.Parallel()
	f := newFake(t)
	if got := timeOutOnce(f, "--config enable.idempotence=false"); got.Duplicated == 0 || got.Duplicated != f.written()-got.Acked {
		t.Errorf("%d duplicated of %d acked, in a log of %d", got.Duplicated, got.Acked, f.written())
	}
}

func TestASendThatTimedOutIsResolved(t *testing.T) {
	t.Parallel()
	f := newFake(t)
	if got := timeOutOnce(f, "--config retries=0"); got.Resolved == 0 || got.Resolved != f.written()-got.Acked {
		t.Errorf("%d resolved and %d acked, in a log of %d", got.Resolved, got.Acked, f.written())
	}
}

func TestABatchWrittenBehindARefusedOneIsNoFault(t *testing.T) {
	t.Parallel()
	f := newFake(t)
	r := f.start("--partitions 1 --config enable.idempotence=false").flows()
	held, release := make(chan struct{}), make(chan struct{})
	f.ControlKey(kmsg.Produce.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		close(held)
		f.SleepControl(func() { <-release })
		sent := request.(*kmsg.ProduceRequest).Topics[0]
		refusal := kmsg.ProduceResponseTopicPartition{ErrorCode: kerr.MessageTooLarge.Code}
		response := request.ResponseKind().(*kmsg.ProduceResponse)
		response.Topics = []kmsg.ProduceResponseTopic{{Topic: sent.Topic, TopicID: sent.TopicID, Partitions: []kmsg.ProduceResponseTopicPartition{refusal}}}
		return response, nil, true
	})
	<-held
	// More requests queue behind the held one while the load reports.
	reports := func() int { return strings.Count(r.stdout.String(), `"event":"report"`) }
	before := reports()
	r.await(func() bool { return reports() >= before+3 })
	close(release)
	r.flows().stop(cli.StatusOK, "a send failed")
}

func TestAStalledConsumerNeverPasses(t *testing.T) {
	t.Parallel()
	f := newFake(t)
	r := f.start("--drain-timeout 1s").flows()
	f.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Err: kerr.NotLeaderForPartition, Count: -1})
	if got := r.flows().flows().stop(cli.StatusRefused, "the consumer stalled"); got.Lost > 0 || got.Classes[ledger.Unseen].Count == 0 || got.Stalls == 0 {
		t.Errorf("%+v", got)
	}
}

func TestWithoutAcksTheCommandIsNotRun(t *testing.T) {
	t.Parallel()
	f := newFake(t)
	f.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: kerr.NotEnoughReplicas, Count: -1})
	f.start("--drain-timeout 1s", "true").exits(cli.StatusRefused, "no record was acked", "the command was not run")
}

func TestALongStallFails(t *testing.T) {
	t.Parallel()
	f := newFake(t)
	r := f.start("--max-stall 100ms").flows()
	// The client's pauses between four tries add up to more than the limit.
	fault := f.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: kerr.NotEnoughReplicas, Count: 4})
	r.await(func() bool { return fault.Hits() >= 4 }).flows().stop(cli.StatusFailed, `"event":"stall","direction":"write"`, "over the limit of 100ms")
}

func TestATopicRecreatedMeanwhileIsInconclusive(t *testing.T) {
	t.Parallel()
	f := newFake(t)
	r := f.start("--drain-timeout 1s").flows()
	f.must(f.DeleteTopic(topic))
	f.must(f.CreateTopic(topic, 2, nil))
	r.stop(cli.StatusRefused, "deleted or recreated during the run")
}

func TestADeadBootstrapServerIsLeftOut(t *testing.T) {
	t.Parallel()
	f := newFake(t)
	dead, err := net.Listen("tcp", "127.0.0.1:0")
	f.must(err)
	t.Cleanup(func() { f.must(dead.Close()) })
	go func() {
		for conn, err := dead.Accept(); err == nil; conn, err = dead.Accept() {
			_ = conn.Close()
		}
	}()
	f.start("--bootstrap-server "+dead.Addr().String()+","+f.ListenAddrs()[0]).flows().stop(cli.StatusOK, dead.Addr().String()+" is not used")
}
