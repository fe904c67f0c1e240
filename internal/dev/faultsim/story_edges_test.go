package faultsim

import (
	"context"
	"strings"
	"time"

	"kafkaops/internal/cluster"
	"kafkaops/internal/host"
	"kafkaops/internal/kafka"
	"kafkaops/internal/op"
	"kafkaops/internal/release"
)

// storyReports holds what the model lacks and a story may choose. Each function may be nil.
type storyReports struct {
	// volumeBytes is the size of the volume of each log directory.
	volumeBytes int64
	// editStats changes what kafka-health brokers and kafka-health disks are told.
	editStats func(map[cluster.NodeID]*kafka.BrokerStats)
	// editConsumption changes what kafka-health lag is told.
	editConsumption func(*cluster.Consumption)
	// editFacts changes what kafka-health audit is told. Without it, the facts have no settings.
	editFacts func(*cluster.Facts)
}

type storyEdges struct {
	edges
	reports      storyReports
	hostCommands map[string]string
}

type storyRunner struct {
	op.Runner
	hostCommands map[string]string
}

func (e storyEdges) NewRunner(options host.Options) op.Runner {
	return storyRunner{e.edges.NewRunner(options), e.hostCommands}
}

func (r storyRunner) Run(ctx context.Context, target host.Target, command host.Command) (host.Result, error) {
	for start, known := range r.hostCommands {
		if strings.HasPrefix(command.Line, start) {
			command.Line = known
			break
		}
	}
	return r.Runner.Run(ctx, target, command)
}

type storyClient struct {
	reportClient
	storyReports
	world *world
}

func (e storyEdges) NewClient(options kafka.Options, timeout time.Duration) (op.Client, error) {
	client, err := e.edges.NewClient(options, timeout)
	return storyClient{reportClient{client}, e.reports, e.world}, err
}

func (c storyClient) Disk(ctx context.Context, id cluster.NodeID) (cluster.Disk, error) {
	disk, err := c.reportClient.Disk(ctx, id)
	return withVolumes(disk, c.volumeBytes), err
}

// BrokerStats reports the release that each broker runs.
func (c storyClient) BrokerStats(ctx context.Context) (map[cluster.NodeID]*kafka.BrokerStats, error) {
	stats := map[cluster.NodeID]*kafka.BrokerStats{}
	for id, disk := range c.disks(ctx) {
		_, loaded := c.world.Installs(id)
		stats[id] = &kafka.BrokerStats{
			RoundTrips: []time.Duration{time.Millisecond, time.Millisecond, time.Millisecond},
			Series:     must(release.ParseSeries(loaded.Series)),
			Disk:       &disk,
		}
	}
	if c.editStats != nil {
		c.editStats(stats)
	}
	return stats, nil
}

func (c storyClient) Consumption(ctx context.Context, query cluster.Query, filter cluster.TopicFilter) (cluster.Consumption, error) {
	consumption, err := c.reportClient.Consumption(ctx, query, filter)
	if c.editConsumption != nil {
		c.editConsumption(&consumption)
	}
	return consumption, err
}

func (c storyClient) AuditFacts(ctx context.Context, query cluster.Query) (cluster.Facts, error) {
	facts, err := c.reportClient.AuditFacts(ctx, query)
	facts.Disks = c.disks(ctx)
	if c.editFacts != nil {
		c.editFacts(&facts)
	}
	return facts, err
}

// disks leaves out the brokers that do not answer.
func (c storyClient) disks(ctx context.Context) map[cluster.NodeID]cluster.Disk {
	disks := map[cluster.NodeID]cluster.Disk{}
	for _, id := range c.world.brokers() {
		if disk, err := c.Disk(ctx, id); err == nil {
			disks[id] = disk
		}
	}
	return disks
}

// withVolumes gives each log directory a volume of its own.
func withVolumes(disk cluster.Disk, volumeBytes int64) cluster.Disk {
	for i, dir := range disk.LogDirs {
		used := int64(0)
		for _, replica := range dir.Replicas {
			used += replica.Bytes
		}
		disk.LogDirs[i].TotalBytes = volumeBytes
		disk.LogDirs[i].UsableBytes = max(0, volumeBytes-used)
	}
	return cluster.NewDisk(disk.LogDirs)
}
