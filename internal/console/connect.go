package console

import (
	"context"
	"time"

	"kafkaops/internal/cli"
	"kafkaops/internal/config"
	"kafkaops/internal/host"
	"kafkaops/internal/kafka"
)

// Connect returns the selected cluster and a client for it, which the caller closes.
func Connect(ctx context.Context, inv *cli.Invocation, timeout time.Duration) (config.Cluster, *kafka.Client, error) {
	selected, err := inv.Cluster(ctx)
	if err != nil {
		return selected, nil, err
	}
	client, err := kafka.New(selected.Kafka, timeout)
	return selected, client, err
}

// NewRunner returns a runner that asks this user for passwords. The caller closes it.
func NewRunner(inv *cli.Invocation, sshPassword string) *host.Runner {
	options := host.Options{Getenv: inv.Streams.Getenv, Password: sshPassword, Debug: func(line string) { inv.Log.Debugf("%s", line) }}
	if inv.Interactive() {
		options.Secret = inv.Secret
	}
	return host.NewRunner(options)
}

// Title names a cluster in a prompt or a report.
func Title(selected config.Cluster, clusterID string) string {
	if selected.Name == "" {
		return "cluster " + clusterID
	}
	return "cluster " + selected.Name + " (" + clusterID + ")"
}
