package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"kafkaops/internal/await"
	"kafkaops/internal/dev/lab"
)

// The peer is a bare script that stops, starts and elects. kafka-verify and Kafka's Java clients each
// put the same load on a topic of their own, during every roll.
var stallGroup = group{name: "stall", run: benchStall}

const (
	stallRounds = 5
	stallRate   = 1000
)

// rollStalls is what the clients met in one roll.
type rollStalls struct {
	verify, java waits
	took         time.Duration
}

func (r rollStalls) String() string {
	return fmt.Sprintf("%.1f s; kafka-verify waited %s; Java %s", r.took.Seconds(), r.verify, r.java)
}

func (r rollStalls) writeStall() float64 { return r.verify.ack.Seconds() }

func benchStall(ctx context.Context, t *testbed) (rows []row, err error) {
	java, err := startStallLoad(ctx, t)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, java.stop()) }()

	kafkaRoll := func() error {
		_, err := measure(t.command(ctx, "kafka-roll", "--yes", "--role", "broker", "--check-count", "1"), 0)
		return err
	}
	script := func() error {
		_, err := bareRoll(ctx, t.cluster, t.cluster.Heal)
		return err
	}
	var ours, peer []rollStalls
	for round := range stallRounds {
		ourRoll, err := stallsOf(ctx, t, java, kafkaRoll)
		if err != nil {
			return nil, err
		}
		peerRoll, err := stallsOf(ctx, t, java, script)
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(os.Stderr, "stalls, round %d of %d:\n  kafka-roll %s\n  the script %s\n", round+1, stallRounds, ourRoll, peerRoll)
		ours = append(ours, ourRoll)
		peer = append(peer, peerRoll)
	}
	advised, err := withShortBackoff(ctx, t, java, kafkaRoll)
	if err != nil {
		return nil, err
	}
	all := slices.Concat(ours, peer, advised)
	advisedRow := stallRow("  with "+shortBackoff+", against Kafka's default", advised, ours)
	advisedRow.target = "under 1 s"
	advisedRow.met = medianOf(advised, rollStalls.writeStall) < 1
	reads := witnessRow("  the same for reads, from when a record was due", all, func(w waits) time.Duration { return w.read })
	reads.target = ""
	return []row{
		stallRow("longest write stall in a roll", ours, peer),
		advisedRow,
		witnessRow("kafka-verify's write stall, against Java's", all, func(w waits) time.Duration { return w.ack }),
		reads,
	}, nil
}

// shortBackoff is the setting that the manual advises.
const shortBackoff = "replica.fetch.backoff.ms=100"

// withShortBackoff gives the brokers that setting, and then measures more rolls.
func withShortBackoff(ctx context.Context, t *testbed, java *witness, roll func() error) (rolls []rollStalls, err error) {
	_, err = measure(t.command(ctx, "kafka-roll", "--yes", "--role", "broker", "--check-count", "1", "--set", shortBackoff), 0)
	if err != nil {
		return nil, err
	}
	for round := range stallRounds {
		stalls, err := stallsOf(ctx, t, java, roll)
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(os.Stderr, "stalls with %s, round %d of %d: kafka-roll %s\n", shortBackoff, round+1, stallRounds, stalls)
		rolls = append(rolls, stalls)
	}
	return rolls, nil
}

// startStallLoad creates the topics and starts the Java clients. One topic is idle, as some are in any real cluster.
func startStallLoad(ctx context.Context, t *testbed) (*witness, error) {
	topic := func(name string) lab.Topic {
		return lab.Topic{Name: name, Partitions: 6, Configs: map[string]string{"min.insync.replicas": "2"}}
	}
	if err := t.cluster.CreateTopic(ctx, topic(loadTopic), topic("java"), topic("idle")); err != nil {
		return nil, err
	}
	return startWitness(ctx, t.cluster, topic("java"), stallRate)
}

func stallRow(work string, ours, peer []rollStalls) row {
	ourStall := medianOf(ours, rollStalls.writeStall)
	peerStall := medianOf(peer, rollStalls.writeStall)
	return row{
		work: work, ours: fmt.Sprintf("%.2f s", ourStall), peer: fmt.Sprintf("%.2f s", peerStall),
		ratio: fmt.Sprintf("%.2fx the stall", ourStall/peerStall), target: "at most 0.5x, under 1 s",
		met: ourStall <= peerStall/2 && ourStall < 1,
	}
}

// witnessRow has the median of each roll's own ratio, because rolls differ more than clients do.
func witnessRow(work string, rolls []rollStalls, wait func(waits) time.Duration) row {
	ours := func(r rollStalls) float64 { return wait(r.verify).Seconds() }
	java := func(r rollStalls) float64 { return wait(r.java).Seconds() }
	ratio := medianOf(rolls, func(r rollStalls) float64 { return ours(r) / java(r) })
	return row{
		work: work, ours: fmt.Sprintf("%.2f s", medianOf(rolls, ours)), peer: fmt.Sprintf("%.2f s", medianOf(rolls, java)),
		ratio: fmt.Sprintf("%.2fx the stall", ratio), target: "at most 1.25x", met: ratio <= 1.25,
	}
}

func medianOf(rolls []rollStalls, value func(rollStalls) float64) float64 {
	sorted := slices.SortedFunc(slices.Values(rolls), func(a, b rollStalls) int { return cmp.Compare(value(a), value(b)) })
	return (value(sorted[(len(sorted)-1)/2]) + value(sorted[len(sorted)/2])) / 2
}

// afterRoll is longer than a stall that begins with the last election, so that both clients count that stall whole.
const afterRoll = 3 * time.Second

// stallsOf runs one roll under both loads. It fails unless every broker restarted and kafka-verify passed.
func stallsOf(ctx context.Context, t *testbed, java *witness, roll func() error) (rollStalls, error) {
	verify, err := startVerify(ctx, t)
	if err != nil {
		return rollStalls{}, err
	}
	if err := java.awaitCalm(ctx); err != nil {
		return rollStalls{}, err
	}
	// The waits of kafka-verify's own start are dropped, as awaitCalm drops those of the Java clients.
	verify.longest()
	began := time.Now()
	if err := roll(); err != nil {
		return rollStalls{}, err
	}
	stalls := rollStalls{took: time.Since(began)}
	if stopped := t.cluster.History(began).StopOrder(); len(stopped) != len(t.cluster.Brokers()) {
		return rollStalls{}, fmt.Errorf("the nodes that restarted are %v", stopped)
	}
	if err := await.Sleep(ctx, afterRoll); err != nil {
		return rollStalls{}, err
	}
	stalls.verify = verify.longest()
	stalls.java, err = java.longest()
	return stalls, errors.Join(err, verify.stop())
}
