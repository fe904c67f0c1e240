package verify

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"kafkaops/internal/fault"
	"kafkaops/internal/kafka"
	"kafkaops/internal/op"
)

// probeTimeout is how long a broker may be silent before the timeline shows it as down.
const probeTimeout = 3 * time.Second

// connect makes the load's admin clients, and returns which brokers answer.
func (l *load) connect(ctx context.Context) (brokers kafka.Reachability, err error) {
	l.cluster, err = kafka.New(l.Kafka, kafka.DefaultTimeout)
	if err != nil {
		return brokers, err
	}
	brokers, err = l.cluster.PingBrokers(ctx)
	if err != nil {
		return brokers, err
	}
	if len(brokers.Addresses) == 0 {
		return brokers, fault.New(fault.Unreachable, "no broker answers at the address that it advertises").WithHint("check advertised.listeners")
	}

	l.Kafka.ClusterID = brokers.ClusterID
	l.probe, err = kafka.New(l.Kafka, probeTimeout)
	if err != nil {
		return brokers, err
	}
	failures := l.probe.CheckBootstrap(ctx)
	for _, address := range slices.Sorted(maps.Keys(failures)) {
		l.Events.Emit(op.Warnf("bootstrap server %s is not used: %v", address, failures[address]))
	}
	// The producers and consumers get only the addresses that are known to belong to this cluster.
	l.Kafka.Bootstrap = brokers.Addresses

	if err := l.checkProducerSettings(); err != nil {
		return brokers, err
	}
	l.adminClient, err = l.Kafka.NewDataClient(l.Settings.clientOptions()...)
	if err != nil {
		return brokers, err
	}
	l.admin = kadm.NewClient(l.adminClient)
	return brokers, nil
}

// checkProducerSettings makes a producer and closes it, so that franz-go refuses bad settings before any topic is deleted.
func (l *load) checkProducerSettings() error {
	client, err := l.Kafka.NewDataClient(l.Settings.producerOptions(0, counterSize+l.ExtraBytes)...)
	if err != nil {
		return fault.New(fault.Usage, "the client settings do not work together: %w", err).WithHint("check the values of --config")
	}
	client.Close()
	return nil
}
