package healthcmd

import (
	"fmt"
	"strconv"
	"time"

	"kafkaops/internal/cli/render"
	"kafkaops/internal/cluster"
	"kafkaops/internal/words"
)

func formatLatency(latency time.Duration) string {
	if latency < 10*time.Millisecond {
		return fmt.Sprintf("%.1fms", milliseconds(latency))
	}
	return latency.Round(time.Millisecond).String()
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

func (n nodeReport) state() string {
	switch {
	case n.Slow:
		return "slow"
	case n.Up():
		return "up"
	case n.Unseen() || n.mayBeNewController:
		return "unknown"
	case n.LacksListener:
		return "no-listener"
	case n.Listed && !n.Answers:
		return "silent"
	default:
		return "down"
	}
}

func (r brokersResult) printText(streams textStreams) {
	printFindings(streams.notes, r.findings)
	printNotes(streams.notes, r.notes)
	table := streams.main.Table("ID", "ROLES", "HOST", "RACK", "VERSION", "STATE",
		"LEADERS", "REPLICAS", "DATA", "DISK-USED", "LATENCY", "QUORUM")
	for _, n := range r.nodes {
		var version, leaders, replicas, data, used, latency string
		if !n.Series.IsZero() {
			version = n.Series.String()
		}
		if n.Broker {
			leaders = strconv.Itoa(n.leaders)
			replicas = strconv.Itoa(n.replicas)
		}
		if n.Disk != nil {
			data = words.Size(n.dataBytes())
		}
		if fullest, found := n.logDirs.Fullest(); found {
			used = formatUse(fullest)
		}
		if n.timed() {
			latency = formatLatency(n.Latency)
		}
		color := render.Yellow
		if n.state() == "up" {
			color = render.Plain
		}
		table.ColorRow(color, n.ID.String(), n.RoleText(), n.Host, n.Rack, version, n.state(),
			leaders, replicas, data, used, latency, r.quorumColumn(n))
	}
	table.Print()
}

func (r brokersResult) quorumColumn(n nodeReport) string {
	switch {
	case n.ID == r.snapshot.Controller && n.Voter:
		return "leader"
	case n.ID == r.snapshot.Controller:
		return "controller"
	case n.Standby:
		return "standby"
	case r.snapshot.LostItsVote(n.Node):
		return "lost-vote"
	case n.Voter && n.Lag.Seen:
		return fmt.Sprintf("lag=%d/%s", n.Lag.Records, n.Lag.Time)
	case n.Voter:
		return "lag=unknown"
	default:
		return ""
	}
}

type brokersDocument struct {
	heading
	ClusterID   string         `json:"cluster_id"`
	Mode        cluster.Mode   `json:"mode"`
	Controller  cluster.NodeID `json:"controller"`
	Findings    []findingJSON  `json:"findings"`
	Notes       []findingJSON  `json:"notes"`
	Brokers     []brokerJSON   `json:"brokers"`
	Controllers []voterJSON    `json:"controllers"`
}

// brokerJSON has null for what the broker did not say.
type brokerJSON struct {
	nodeJSON
	Version    *string      `json:"version"`
	Leaders    int          `json:"leaders"`
	Replicas   int          `json:"replicas"`
	DataBytes  *int64       `json:"data_bytes"`
	FreeBytes  *int64       `json:"disk_free_bytes"`
	TotalBytes *int64       `json:"disk_total_bytes"`
	LatencyMS  *float64     `json:"latency_ms"`
	Slow       bool         `json:"slow"`
	Cordoned   *bool        `json:"cordoned"`
	LogDirs    []logDirJSON `json:"log_dirs"`
}

type voterJSON struct {
	nodeJSON
	Leader     bool     `json:"leader"`
	Voter      bool     `json:"voter"`
	LagRecords *int64   `json:"lag_records"`
	LagMS      *float64 `json:"lag_ms"`
}

func (r brokersResult) document(head heading) document {
	s := r.snapshot
	d := brokersDocument{head, s.ClusterID, s.Mode, s.Controller, findingsJSON(r.findings), findingsJSON(r.notes), []brokerJSON{}, []voterJSON{}}
	for _, n := range r.nodes {
		node := newNodeJSON(n.Node)
		if n.Broker {
			d.Brokers = append(d.Brokers, n.brokerJSON(node))
		}
		if n.Has(cluster.Controller) {
			voter := voterJSON{nodeJSON: node, Leader: n.ID == s.Controller, Voter: n.Voter}
			if n.Lag.Seen {
				voter.LagRecords = &n.Lag.Records
				voter.LagMS = new(milliseconds(n.Lag.Time))
			}
			d.Controllers = append(d.Controllers, voter)
		}
	}
	return d
}

func (n nodeReport) brokerJSON(node nodeJSON) brokerJSON {
	broker := brokerJSON{nodeJSON: node, Leaders: n.leaders, Replicas: n.replicas, Slow: n.Slow, Cordoned: cordonJSON(n.logDirs.Cordon())}
	for _, dir := range n.logDirs {
		broker.LogDirs = append(broker.LogDirs, newLogDirJSON(dir))
	}
	if !n.Series.IsZero() {
		broker.Version = new(n.Series.String())
	}
	if n.Disk != nil {
		broker.DataBytes = new(n.dataBytes())
	}
	if n.knowsSpace() {
		broker.FreeBytes = &n.Disk.Free
		broker.TotalBytes = &n.Disk.Total
	}
	if n.timed() {
		broker.LatencyMS = new(milliseconds(n.Latency))
	}
	return broker
}

var (
	latencyMetric  = newMetric("broker_latency_seconds", "The broker's median time to answer a small request.", "node")
	slowMetric     = newMetric("broker_slow", "Whether the broker is slow beside its peers.", "node")
	leadersMetric  = newMetric("broker_leaders", "Partitions that the broker leads.", "node")
	replicasMetric = newMetric("broker_replicas", "Replicas on the broker.", "node")
	dataMetric     = newMetric("broker_data_bytes", "The size of the broker's replicas.", "node")
	freeMetric     = newMetric("broker_disk_free_bytes", "Free space on the broker's log volumes.", "node")
	capacityMetric = newMetric("broker_disk_size_bytes", "The size of the broker's log volumes.", "node")
	fullestMetric  = newMetric("broker_fullest_disk_used_ratio", "The used part of the broker's fullest log volume.", "node")
	voterLagMetric = newMetric("voter_lag_records", "Records by which the voter trails the quorum's leader.", "node")
)

func (r brokersResult) gauges() []gauge {
	var gauges []gauge
	for _, n := range r.nodes {
		id := n.ID.String()
		if n.Broker {
			gauges = append(gauges, leadersMetric.of(float64(n.leaders), id), replicasMetric.of(float64(n.replicas), id))
		}
		if n.timed() {
			gauges = append(gauges, latencyMetric.of(n.Latency.Seconds(), id), slowMetric.of(oneIf(n.Slow), id))
		}
		if n.Disk != nil {
			gauges = append(gauges, dataMetric.of(float64(n.dataBytes()), id))
		}
		if n.knowsSpace() {
			gauges = append(gauges, freeMetric.of(float64(n.Disk.Free), id), capacityMetric.of(float64(n.Disk.Total), id))
		}
		if fullest, found := n.logDirs.Fullest(); found {
			gauges = append(gauges, fullestMetric.of(fullest.UsedRatio(), id))
		}
		if n.Voter && n.Lag.Seen {
			gauges = append(gauges, voterLagMetric.of(float64(n.Lag.Records), id))
		}
	}
	return gauges
}

func (r brokersResult) perfData() []perfDatum {
	data := []perfDatum{perfCount("slow", len(r.slow()))}
	for _, n := range r.nodes {
		if n.timed() {
			data = append(data, perfDatum{label: "latency_" + n.ID.String(), value: milliseconds(n.Latency), unit: "ms"})
		}
	}
	return data
}
