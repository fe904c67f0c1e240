package verify

import (
	"fmt"
	"math"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafkaops/internal/verify/ledger"
)

func (s Settings) millis(key string) time.Duration {
	return time.Duration(s.numbers[key] * float64(time.Millisecond))
}

// clientOptions shortens franz-go's pauses after an error, which would otherwise make a leader
// change look like an outage of five seconds. The longest pause is the shortest of Kafka's own clients.
func (s Settings) clientOptions() []kgo.Opt {
	return []kgo.Opt{
		// A proxy closes the connection when its broker is dead. franz-go would take that for a missing TLS
		// setting and give up, but the plan has already shown that the settings work.
		kgo.AlwaysRetryEOF(),
		kgo.MetadataMinAge(100 * time.Millisecond),
		kgo.MetadataMaxAge(s.millis(keyMetadataAge)),
		kgo.RetryBackoffFn(func(tries int) time.Duration {
			return min(time.Duration(tries)*50*time.Millisecond, 100*time.Millisecond)
		}),
	}
}

var (
	compressions = map[string]kgo.CompressionCodec{
		"none":   kgo.NoCompression(),
		"gzip":   kgo.GzipCompression(),
		"snappy": kgo.SnappyCompression(),
		"lz4":    kgo.Lz4Compression(),
		"zstd":   kgo.ZstdCompression(),
	}
	acks = map[ledger.Acks]kgo.Acks{ledger.AcksNone: kgo.NoAck(), ledger.AcksLeader: kgo.LeaderAck(), ledger.AcksAll: kgo.AllISRAcks()}
)

// recordOverhead is more than a batch needs around one value.
const recordOverhead = 512

func (s Settings) producerOptions(index, valueSize int) []kgo.Opt {
	options := append(s.clientOptions(),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.RequiredAcks(acks[s.acks]),
		kgo.ProducerBatchCompression(compressions[s.compression]),
		kgo.ProduceRequestTimeout(s.millis(keyRequestTimeout)),
		kgo.WithHooks(newOverdueCloser(s.millis(keyRequestTimeout))),
		kgo.ProducerLinger(s.millis(keyLinger)),
		// Java and librdkafka send a record that is larger than batch.size alone; franz-go would refuse it.
		kgo.ProducerBatchMaxBytes(int32(max(int(s.numbers[keyBatchSize]), valueSize+recordOverhead))),
		kgo.MaxBufferedRecords(int(s.numbers[keyBufferRecords])),
		kgo.MaxBufferedBytes(max(int(s.numbers[keyBufferBytes]), valueSize+recordOverhead)),
		kgo.UnknownTopicRetries(-1),
	)
	if s.numbers[keyRetries] < math.MaxInt32 {
		options = append(options, kgo.RecordRetries(int(s.numbers[keyRetries])))
	}
	if s.numbers[keyDeliveryTimeout] < math.MaxInt32 {
		options = append(options, kgo.RecordDeliveryTimeout(s.millis(keyDeliveryTimeout)))
	}
	if !s.idempotent {
		options = append(options, kgo.DisableIdempotentWrite(), kgo.MaxProduceRequestsInflightPerBroker(int(s.numbers[keyInFlight])))
	}
	if s.transactionalID != "" {
		options = append(options, kgo.TransactionalID(s.transactionalIDOf(index)), kgo.TransactionTimeout(s.millis(keyTransactionTimeout)))
	}
	return options
}

func (s Settings) transactionalIDOf(producer int) string {
	return fmt.Sprintf("%s-%d", s.transactionalID, producer)
}

// maxBatchBytes is the largest batch that a reader decompresses. No load can write a larger batch.
const maxBatchBytes = 128 << 20

func (s Settings) consumerOptions(from map[string]map[int32]kgo.Offset) []kgo.Opt {
	isolation := kgo.ReadUncommitted()
	if s.readCommitted {
		isolation = kgo.ReadCommitted()
	}
	return append(s.clientOptions(),
		kgo.ConsumePartitions(from),
		kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()),
		kgo.FetchIsolationLevel(isolation),
		// Without markers, a reader could not tell that it has reached a log's end.
		kgo.KeepControlRecords(),
		kgo.FetchMinBytes(int32(s.numbers[keyFetchMinBytes])),
		kgo.FetchMaxWait(s.millis(keyFetchWait)),
		kgo.FetchMaxBytes(int32(s.numbers[keyFetchBytes])),
		kgo.FetchMaxPartitionBytes(int32(s.numbers[keyPartitionBytes])),
		kgo.BrokerMaxReadBytes(1<<30),
		kgo.MaxDecompressBatchBytes(maxBatchBytes),
	)
}
