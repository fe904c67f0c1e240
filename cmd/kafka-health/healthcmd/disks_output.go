package healthcmd

import (
	"strconv"
	"strings"

	"kafkaops/internal/cli"
	"kafkaops/internal/cli/render"
	"kafkaops/internal/cluster"
	"kafkaops/internal/health"
	"kafkaops/internal/words"
)

func (r disksResult) printText(streams textStreams) {
	printFindings(streams.notes, r.findings)
	printNotes(streams.notes, r.notes)
	table := streams.main.Table("BROKER", "PATH", "STATE", "REPLICAS", "FUTURE", "DATA", "DISK-SIZE", "DISK-FREE", "DISK-USED", "STATUS")
	for _, broker := range r.brokers {
		id := broker.node.ID.String()
		if len(broker.dirs) == 0 {
			table.ColorRow(render.Yellow, id, "", "unknown", "", "", "", "", "", "", health.Unknown.String())
		}
		for _, dir := range broker.dirs {
			var replicas, future, data, size, free, used string
			if dir.KnowsReplicas {
				replicas = strconv.Itoa(len(dir.Replicas))
				future = strconv.Itoa(len(dir.FutureReplicas))
				data = words.Size(dir.DataBytes())
			}
			if dir.KnowsSpace() {
				size = words.Size(dir.TotalBytes)
				free = words.Size(dir.UsableBytes)
				used = formatUse(dir)
			}
			status := r.limits.Status(dir)
			color := render.Plain
			if status != health.Healthy {
				color = statusColors[status]
			}
			table.ColorRow(color, id, dir.Path, logDirState(dir), replicas, future, data, size, free, used, status.String())
		}
	}
	table.Print()
}

func logDirState(dir health.LogDir) string {
	switch {
	case dir.Offline():
		return "offline"
	case dir.Cordon == cluster.Cordoned:
		return "cordoned"
	default:
		return "online"
	}
}

type disksDocument struct {
	heading
	ClusterID    string            `json:"cluster_id"`
	Findings     []findingJSON     `json:"findings"`
	Notes        []findingJSON     `json:"notes"`
	LogDirs      []ratedLogDirJSON `json:"log_dirs"`
	NotDescribed []cluster.NodeID  `json:"brokers_unknown"`
}

type ratedLogDirJSON struct {
	Broker cluster.NodeID `json:"broker"`
	logDirJSON
	Status health.Status `json:"status"`
}

func (r disksResult) document(head heading) document {
	d := disksDocument{head, r.clusterID, findingsJSON(r.findings), findingsJSON(r.notes), []ratedLogDirJSON{}, []cluster.NodeID{}}
	for _, broker := range r.brokers {
		if len(broker.dirs) == 0 {
			d.NotDescribed = append(d.NotDescribed, broker.node.ID)
		}
		for _, dir := range broker.dirs {
			d.LogDirs = append(d.LogDirs, ratedLogDirJSON{broker.node.ID, newLogDirJSON(dir), r.limits.Status(dir)})
		}
	}
	return d
}

var (
	logDirOfflineMetric  = newMetric("log_dir_offline", "Whether the log directory is offline.", "node", "path")
	logDirCordonedMetric = newMetric("log_dir_cordoned", "Whether the log directory is cordoned.", "node", "path")
	logDirReplicasMetric = newMetric("log_dir_replicas", "Replicas in the log directory.", "node", "path")
	logDirFutureMetric   = newMetric("log_dir_future_replicas", "Replicas that the broker is moving to the log directory.", "node", "path")
	logDirDataMetric     = newMetric("log_dir_data_bytes", "The size of the replicas in the log directory.", "node", "path")
	logDirFreeMetric     = newMetric("log_dir_disk_free_bytes", "Free space on the log directory's volume.", "node", "path")
	logDirSizeMetric     = newMetric("log_dir_disk_size_bytes", "The size of the log directory's volume.", "node", "path")
)

func (r disksResult) gauges() []gauge {
	var gauges []gauge
	for _, broker := range r.brokers {
		for _, dir := range broker.dirs {
			add := func(m *metric, value float64) {
				gauges = append(gauges, m.of(value, broker.node.ID.String(), dir.Path))
			}
			add(logDirOfflineMetric, oneIf(dir.Offline()))
			if dir.Cordon != cluster.CordonNotKnown {
				add(logDirCordonedMetric, oneIf(dir.Cordon == cluster.Cordoned))
			}
			if dir.KnowsReplicas {
				add(logDirReplicasMetric, float64(len(dir.Replicas)))
				add(logDirFutureMetric, float64(len(dir.FutureReplicas)))
				add(logDirDataMetric, float64(dir.DataBytes()))
			}
			if dir.KnowsSpace() {
				add(logDirFreeMetric, float64(dir.UsableBytes))
				add(logDirSizeMetric, float64(dir.TotalBytes))
			}
		}
	}
	return gauges
}

// perfData has each broker's fullest log directory, because two paths can be the same once they are made into labels.
func (r disksResult) perfData() []perfDatum {
	limit := func(ratio float64) string { return strings.TrimSuffix(cli.FormatPercent(ratio), "%") }
	data := []perfDatum{perfCount("log_dirs", r.count().all)}
	for _, broker := range r.brokers {
		if dir, found := broker.dirs.Fullest(); found {
			data = append(data, perfDatum{
				label: "used_" + broker.node.ID.String(), value: float64(dir.UsedPercent()), unit: "%",
				warning: limit(r.limits.Warning), critical: limit(r.limits.Critical),
			})
		}
	}
	return data
}
