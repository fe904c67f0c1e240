package healthcmd

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"kafkaops/internal/app"
	"kafkaops/internal/cli"
	"kafkaops/internal/cluster"
	"kafkaops/internal/health"
	"kafkaops/internal/kafka"
	"kafkaops/internal/words"
)

func brokersCommand() cli.Command {
	return asCheck("brokers", cli.Command{
		Name:    "brokers",
		Summary: "list the nodes, and find a broker that is slower than the others",
		Description: `A broker's latency is the median time of several small requests from this host. A broker is slow if it
takes three times as long as the other brokers, and at least 100 ms longer. DISK-USED shows the broker's
fullest log directory.`,
		Examples: []cli.Example{
			{Comment: "Find out why producers are slow although every partition is in sync", Line: "kafka-health brokers"},
			{Comment: "Write each broker's figures to a file for Prometheus", Line: "kafka-health brokers -o prometheus --output-file kafka-brokers.prom"},
		},
	}, checkBrokers)
}

type brokersResult struct {
	snapshot *cluster.Snapshot
	nodes    []nodeReport
	// The findings count toward the status, and the notes do not.
	findings, notes []health.Finding
}

// nodeReport is all that is known of one node.
type nodeReport struct {
	cluster.Node
	kafka.BrokerStats
	health.RelativeLatency
	logDirs            health.LogDirs
	leaders, replicas  int
	mayBeNewController bool
}

func (n nodeReport) timed() bool { return len(n.RoundTrips) > 0 }

func (n nodeReport) dataBytes() (total int64) {
	for _, size := range n.Disk.Sizes {
		total += size
	}
	return total
}

func (n nodeReport) knowsSpace() bool { return n.Disk != nil && n.Disk.Total > 0 }

// observeWithStats makes both calls at once, so that together they keep to the client's timeout.
func (t target) observeWithStats(ctx context.Context) (*cluster.Snapshot, map[cluster.NodeID]*kafka.BrokerStats, error) {
	var stats map[cluster.NodeID]*kafka.BrokerStats
	var statsErr error
	var reading sync.WaitGroup
	reading.Go(func() { stats, statsErr = t.client.BrokerStats(ctx) })
	s, err := t.client.Observe(ctx, cluster.Query{Expect: t.Expected()})
	reading.Wait()
	if err != nil {
		return nil, nil, err
	}
	if statsErr != nil {
		return nil, nil, statsErr
	}
	t.fillInHosts(s)
	return s, stats, nil
}

func checkBrokers(ctx context.Context, t target) (result, error) {
	s, stats, err := t.observeWithStats(ctx)
	if err != nil {
		return nil, err
	}
	r := newBrokersResult(t.inv, s, stats)
	r.findings = t.addStartHints(s, r.findings)
	return r, nil
}

func newBrokersResult(inv *app.Invocation, s *cluster.Snapshot, stats map[cluster.NodeID]*kafka.BrokerStats) brokersResult {
	r := brokersResult{snapshot: s, nodes: newNodeReports(s, stats), findings: health.ControlFindings(s), notes: health.StandbyNotes(s)}
	for _, n := range r.nodes {
		// A full log directory is only a note here, because the limits that rate it are flags of the check disks.
		broker := brokerLogDirs{n.Node, n.logDirs}
		r.notes = slices.Concat(r.notes, broker.fullFindings(inv, health.DefaultSpaceLimits()), broker.cordonNotes())
		switch {
		case n.Slow:
			message := fmt.Sprintf("%s is slow: it answers in %s, and its peers in %s", n.Node, formatLatency(n.Latency), formatLatency(n.Peers))
			r.findings = append(r.findings, health.Finding{
				Kind: health.SlowBroker, Status: health.Warning, Node: n.ID, Message: message, Hint: n.remedy(inv),
			})
		case n.Serving() && !n.timed():
			r.findings = append(r.findings, health.Finding{
				Kind: health.Incomplete, Status: health.Unknown, Node: n.ID, Message: "the latency of " + n.String() + " could not be measured",
			})
		}
	}
	for _, finding := range health.NodeFindings(s) {
		if finding.Kind == health.NodeSilent {
			i := slices.IndexFunc(r.nodes, func(n nodeReport) bool { return n.ID == finding.Node })
			if r.nodes[i].Slow {
				continue
			}
			finding.Hint = r.nodes[i].remedy(inv)
		}
		r.findings = append(r.findings, finding)
	}
	return r
}

func newNodeReports(s *cluster.Snapshot, stats map[cluster.NodeID]*kafka.BrokerStats) []nodeReport {
	roundTrips := map[cluster.NodeID][]time.Duration{}
	for id, broker := range stats {
		roundTrips[id] = broker.RoundTrips
	}
	latencies := health.CompareLatencies(roundTrips)
	leaders := map[cluster.NodeID]int{}
	replicas := map[cluster.NodeID]int{}
	for i := range s.Partitions {
		leaders[s.Partitions[i].Leader]++
		for _, id := range s.Partitions[i].Replicas {
			replicas[id]++
		}
	}

	var reports []nodeReport
	for _, node := range s.Nodes {
		n := nodeReport{
			Node:               node,
			RelativeLatency:    latencies[node.ID],
			leaders:            leaders[node.ID],
			replicas:           replicas[node.ID],
			mayBeNewController: s.MayBeNewController(node),
		}
		if broker := stats[node.ID]; broker != nil {
			n.BrokerStats = *broker
		}
		n.logDirs = health.NewLogDirs(node, n.Disk)
		if n.Slow {
			// The broker may have been too slow for the snapshot's several requests, but it did answer.
			n.Answers = true
		}
		reports = append(reports, n)
	}
	return reports
}

// remedy first moves the leaders off a slow or silent broker, and with them its clients. Once the broker leads nothing, it moves the replicas.
func (n nodeReport) remedy(inv *app.Invocation) string {
	switch {
	case n.leaders > 0:
		return "move its leadership to other brokers: " + inv.OtherCommandLine("kafka-replace-broker", "demote", n.ID.String())
	case n.replicas > 0:
		return "it leads nothing; to move its replicas too: " + inv.OtherCommandLine("kafka-replace-broker", "run", "--from", n.ID.String())
	default:
		return ""
	}
}

func (r brokersResult) slow() []string {
	var ids []string
	for _, n := range r.nodes {
		if n.Slow {
			ids = append(ids, n.ID.String())
		}
	}
	return ids
}

func (r brokersResult) verdict() (health.Status, string) {
	status := health.Worst(r.findings)
	slow := r.slow()
	switch {
	case len(slow) == 1:
		return status, "broker " + slow[0] + " is slow"
	case len(slow) > 1:
		return status, "brokers " + words.And(slow) + " are slow"
	case status != health.Healthy:
		return status, health.Summarize(r.findings)
	default:
		return status, words.Count(len(r.nodes), "node") + " up, and no broker is slow"
	}
}
