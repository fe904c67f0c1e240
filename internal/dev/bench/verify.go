package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"kafkaops/internal/dev/lab"
)

// Every side writes to a new topic of six partitions and three replicas, with acks=all and no compression.
var verifyGroup = group{name: "verify", run: benchVerify, spec: lab.Spec{
	JVMFlags: lab.FullSpeedJVM,
	// A run writes gigabytes, which a deleted topic would otherwise keep for a minute.
	BrokerProperties: lab.Properties{"log.segment.delete.delay.ms": "100"},
}}

const (
	loadTopic   = "my-topic-0000"
	recordBytes = 100
	memoryLimit = 200 * megabyte
)

// A throughput says how many records one process moved, how fast, and in how much memory.
type throughput struct {
	records   int64
	perSecond float64
	peakRSS   int64
}

func (f throughput) String() string {
	return fmt.Sprintf("%.0f/s, %d MB", f.perSecond, f.peakRSS/megabyte)
}

func benchVerify(ctx context.Context, t *testbed) ([]row, error) {
	speed, err := compareProducers(ctx, t)
	if err != nil {
		return nil, err
	}
	steady, err := holdRate(ctx, t)
	return append(speed, steady...), err
}

func compareProducers(ctx context.Context, t *testbed) ([]row, error) {
	const rounds = 5
	sides := []func() (throughput, error){
		func() (throughput, error) { return verifyLoad(ctx, t, "max", 15*time.Second) },
		func() (throughput, error) { return producerPerformance(ctx, t, 4_000_000) },
		func() (throughput, error) { return verifiableProducer(ctx, t, 400_000) },
	}
	// On two cores, the brokers' JVMs spend half of the machine on compiling for the first two
	// minutes. Small batches make more requests, and so get that over with sooner.
	warmUp := func() (throughput, error) { return verifyLoad(ctx, t, "20000", 30*time.Second) }
	for _, side := range []func() (throughput, error){warmUp, warmUp, warmUp, sides[0], sides[1]} {
		if _, err := onNewTopic(ctx, t, side); err != nil {
			return nil, err
		}
	}
	throughputs := make([][]throughput, len(sides))
	for round := range rounds {
		for i, side := range sides {
			f, err := onNewTopic(ctx, t, side)
			if err != nil {
				return nil, err
			}
			throughputs[i] = append(throughputs[i], f)
		}
		fmt.Fprintf(os.Stderr, "records a second, round %d of %d: ours %s; ProducerPerformance %s; VerifiableProducer %s\n",
			round+1, rounds, throughputs[0][round], throughputs[1][round], throughputs[2][round])
	}
	ours := medianThroughput(throughputs[0])
	return []row{
		higherRateBy("records checked, against ProducerPerformance", ours, medianThroughput(throughputs[1]), 1.3),
		higherRateBy("records checked, against VerifiableProducer", ours, medianThroughput(throughputs[2]), 4),
	}, nil
}

// medianThroughput has the median rate and the highest memory.
func medianThroughput(throughputs []throughput) throughput {
	var typical throughput
	var rates []float64
	for _, f := range throughputs {
		rates = append(rates, f.perSecond)
		typical.peakRSS = max(typical.peakRSS, f.peakRSS)
	}
	slices.Sort(rates)
	typical.perSecond = rates[len(rates)/2]
	return typical
}

func higherRateBy(work string, ours, peer throughput, times float64) row {
	ratio := ours.perSecond / peer.perSecond
	return row{
		work: work, ours: ours.String(), peer: peer.String(), ratio: fmt.Sprintf("%.2fx the rate", ratio),
		target: fmt.Sprintf("at least %gx, under %d MB", times, memoryLimit/megabyte),
		met:    ratio >= times && ours.peakRSS < memoryLimit,
	}
}

// holdRate runs at a fixed rate, so that ten times as long is ten times the records.
func holdRate(ctx context.Context, t *testbed) ([]row, error) {
	const rate, brief = 200_000, 3 * time.Second
	paced := func(length time.Duration) (throughput, error) {
		return onNewTopic(ctx, t, func() (throughput, error) { return verifyLoad(ctx, t, strconv.Itoa(rate), length) })
	}
	short, err := paced(brief)
	if err != nil {
		return nil, err
	}
	long, err := paced(10 * brief)
	if err != nil {
		return nil, err
	}
	miss := long.perSecond/rate - 1
	growth := float64(long.peakRSS) / float64(short.peakRSS)
	memory := func(f throughput) string { return fmt.Sprintf("%d MB for %d", f.peakRSS/megabyte, f.records) }
	return []row{{
		work: "a requested rate", ours: long.String(), peer: fmt.Sprintf("%d/s asked", rate), ratio: fmt.Sprintf("%+.2f%%", 100*miss),
		target: "within 2%", met: math.Abs(miss) <= 0.02,
	}, {
		work: "memory at ten times the records", ours: memory(long), peer: memory(short), ratio: fmt.Sprintf("%.2fx the memory", growth),
		target: fmt.Sprintf("at most 1.1x, under %d MB", memoryLimit/megabyte), met: growth <= 1.1 && long.peakRSS < memoryLimit,
	}}, nil
}

func onNewTopic(ctx context.Context, t *testbed, run func() (throughput, error)) (throughput, error) {
	topic := lab.Topic{Name: loadTopic, Partitions: 6, ReplicationFactor: 3, Configs: map[string]string{"min.insync.replicas": "2"}}
	if err := t.cluster.CreateTopic(ctx, topic); err != nil {
		return throughput{}, err
	}
	f, err := run()
	if err != nil {
		return throughput{}, err
	}
	return f, t.cluster.DeleteTopic(ctx, loadTopic)
}

// verifyLoad batches as ProducerPerformance does. It counts the time
// until the last record is acked, read and matched, but not the second read.
func verifyLoad(ctx context.Context, t *testbed, rate string, length time.Duration) (throughput, error) {
	const counterBytes = 8
	r, err := measure(t.command(ctx, "kafka-verify", "-o", "json", "--recreate-topics", "false", "--partitions", "6",
		"--config", "linger.ms=10", "--config", "batch.size=262144",
		"--extra-payload-bytes", strconv.Itoa(recordBytes-counterBytes), "--messages-per-second", rate, "--exit-after", length.String()), 0)
	if err != nil {
		return throughput{}, err
	}
	var verdict struct {
		Acked, Consumed int64
		Load            float64 `json:"load_seconds"`
		SecondRead      float64 `json:"second_read_seconds"`
	}
	if err := json.Unmarshal([]byte(lastLine(r.Stdout)), &verdict); err != nil {
		return throughput{}, err
	}
	if verdict.Acked == 0 || verdict.Consumed != verdict.Acked {
		return throughput{}, fmt.Errorf("kafka-verify consumed %d of %d records", verdict.Consumed, verdict.Acked)
	}
	fmt.Fprintf(os.Stderr, "kafka-verify: %d records in %.2f s, and read again in %.2f s; it kept %.2f cores busy\n",
		verdict.Acked, verdict.Load, verdict.SecondRead, r.CPU.Seconds()/r.Took.Seconds())
	return throughput{verdict.Acked, float64(verdict.Acked) / verdict.Load, r.PeakRSS}, nil
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
}
