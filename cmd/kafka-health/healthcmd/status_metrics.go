package healthcmd

import (
	"strings"

	"kafkaops/internal/cluster"
	"kafkaops/internal/health"
)

var (
	checkedMetric    = newMetric("partitions_checked", "Partitions that the status check covers.")
	unhealthyMetric  = newMetric("partitions_unhealthy", "Partitions with this problem.", "problem")
	refusingMetric   = newMetric("partitions_refusing_writes", "Partitions that refuse a write with acks=all.")
	nodeUpMetric     = newMetric("node_up", "Whether the node does every job that it has.", "node", "roles")
	controllerMetric = newMetric("controller_up", "Whether the controller quorum, or ZooKeeper, works.")
	offlineMetric    = newMetric("log_dirs_offline", "The broker's offline log directories.", "node")
)

// mayShow reports whether a count of problems may be shown. If the snapshot has gaps, a zero could be taken for a recovery.
func (r statusResult) mayShow(count int) bool { return count > 0 || len(r.snapshot.Gaps) == 0 }

func (r statusResult) gauges() []gauge {
	s := r.snapshot
	gauges := []gauge{checkedMetric.of(float64(r.Checked))}
	// A login that may not describe the quorum sees neither a controller nor its loss.
	if s.ControlLost != "" || s.Controller != cluster.NoNode || s.Migration == cluster.AllBrokersFlagged {
		gauges = append(gauges, controllerMetric.of(oneIf(s.ControlLost == "")))
	}
	for _, problem := range health.AllProblems {
		if count := r.Count(problem); r.mayShow(count) {
			gauges = append(gauges, unhealthyMetric.of(float64(count), string(problem)))
		}
	}
	if count := r.CountRefusingWrites(); r.mayShow(count) {
		gauges = append(gauges, refusingMetric.of(float64(count)))
	}
	for _, node := range s.Nodes {
		if !node.Unseen() {
			gauges = append(gauges, nodeUpMetric.of(oneIf(node.Up()), node.ID.String(), node.RoleText()))
		}
		if node.Serving() && r.mayShow(len(node.OfflineDirs())) {
			gauges = append(gauges, offlineMetric.of(float64(len(node.OfflineDirs())), node.ID.String()))
		}
	}
	return gauges
}

func (r statusResult) perfData() []perfDatum {
	var data []perfDatum
	for _, problem := range health.AllProblems {
		if count := r.Count(problem); r.mayShow(count) {
			data = append(data, perfCount(strings.ReplaceAll(string(problem), "-", "_"), count))
		}
	}
	return append(data, perfCount("nodes_down", countDown(r.snapshot)), perfCount("partitions", r.Checked))
}
