package main

import (
	"context"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kafkaops/internal/lab"
)

const (
	sendInterval    = 10 * time.Millisecond
	deliveryTimeout = 30 * time.Second
)

// A producer is the application that must not notice the roll.
type producer struct {
	client *kgo.Client
	quit   chan struct{}
	sent   int
	acked  atomic.Int64
}

func startProducer(cluster *lab.Cluster, topic string) (*producer, error) {
	client, err := kgo.NewClient(append(cluster.ClientOptions(),
		kgo.DefaultProduceTopic(topic), kgo.RequiredAcks(kgo.AllISRAcks()), kgo.RecordDeliveryTimeout(deliveryTimeout))...)
	if err != nil {
		return nil, err
	}
	p := &producer{client: client, quit: make(chan struct{})}
	go p.sendUntilQuit()
	return p, nil
}

func (p *producer) sendUntilQuit() {
	for ticks := time.Tick(sendInterval); ; {
		select {
		case <-p.quit:
			return
		case <-ticks:
		}
		p.sent++
		// Keys spread the records over every partition.
		record := kgo.KeyStringRecord(strconv.Itoa(p.sent), "an order")
		p.client.TryProduce(context.Background(), record, func(_ *kgo.Record, err error) {
			if err == nil {
				p.acked.Add(1)
			}
		})
	}
}

// stop counts a record as failed unless it was acknowledged in time.
func (p *producer) stop(ctx context.Context) (sent, failed int) {
	p.quit <- struct{}{}
	defer p.client.Close()
	ctx, cancel := context.WithTimeout(ctx, deliveryTimeout)
	defer cancel()
	_ = p.client.Flush(ctx) // what is left shows in the count
	return p.sent, p.sent - int(p.acked.Load())
}
