package healthcmd

import (
	"strings"
	"testing"

	"kafkaops/internal/cli"
	"kafkaops/internal/cluster"
)

const gigabyte = 1_000_000_000

// logDirAt is on a volume of 100 GB. It has one replica, which takes all of the used space.
func logDirAt(path string, usedPercent int64) cluster.LogDirContents {
	return cluster.LogDirContents{
		LogDir:   cluster.LogDir{Path: path, TotalBytes: 100 * gigabyte, UsableBytes: (100 - usedPercent) * gigabyte, Cordon: cluster.NotCordoned},
		Replicas: []cluster.StoredReplica{{PartitionID: cluster.PartitionID{Topic: "orders"}, Bytes: usedPercent * gigabyte}},
	}
}

func cordoned(dir cluster.LogDirContents) cluster.LogDirContents {
	dir.Cordon = cluster.Cordoned
	return dir
}

func withoutSpace(dir cluster.LogDirContents) cluster.LogDirContents {
	dir.LogDir = cluster.LogDir{Path: dir.Path, TotalBytes: cluster.UnknownSpace, UsableBytes: cluster.UnknownSpace}
	return dir
}

func offlineLogDirAt(path string) cluster.LogDirContents {
	dir := withoutSpace(cluster.LogDirContents{LogDir: cluster.LogDir{Path: path}})
	dir.Error = "KAFKA_STORAGE_ERROR"
	return dir
}

// clusterWithLogDirs gives broker 103 these log directories, and each other broker one with room.
func clusterWithLogDirs(dirs ...cluster.LogDirContents) *stillCluster {
	c := newStillCluster()
	c.disks = map[cluster.NodeID]*cluster.Disk{
		101: new(cluster.NewDisk([]cluster.LogDirContents{logDirAt("/data/1", 40)})),
		102: new(cluster.NewDisk([]cluster.LogDirContents{logDirAt("/data/1", 41)})),
	}
	if len(dirs) > 0 {
		c.disks[103] = new(cluster.NewDisk(dirs))
	}
	for _, dir := range dirs {
		c.snapshot.Nodes[2].LogDirs = append(c.snapshot.Nodes[2].LogDirs, dir.LogDir)
	}
	return c
}

func clusterWithOneFullLogDir() *stillCluster {
	return clusterWithLogDirs(logDirAt("/data/2", 1), logDirAt("/data/1", 97))
}

// withSingleSpaces frees a test from the widths of a table's columns.
func withSingleSpaces(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestAnEmptyLogDirDoesNotHideAFullLogDir(t *testing.T) {
	c := clusterWithOneFullLogDir()
	wantPhrases(t, withSingleSpaces(c.run(t, cli.StatusCritical, byAddress, "disks")),
		"critical: log directory /data/1 of broker 103 is 97% full",
		"kafka-replace-broker rebalance --disks --brokers 103 --bootstrap-server 127.0.0.1:1",
		"103 /data/1 online 1 0 97GB 100GB 3.0GB 97% critical 103 /data/2 online 1 0 1.0GB 100GB 99GB 1% healthy")
	wantPhrases(t, c.run(t, cli.StatusCritical, byAddress, "disks", "-o", "json"),
		`"kind":"log-dir-full"`, `"disk_used_ratio":0.97,"future_replicas":[],"status":"critical"`)
	wantPhrases(t, c.run(t, cli.StatusCritical, byAddress, "disks", "-o", "nagios"), "KAFKA CRITICAL: ", " used_103=97%;80;90;0")
	wantPhrases(t, c.run(t, cli.StatusOK, byAddress, "disks", "-o", "prometheus"),
		`kafkaops_log_dir_disk_free_bytes{cluster="127.0.0.1:1",node="103",path="/data/1"} 3e+09`)
}

func TestABrokerWithoutRoomMovesReplicasToOtherBrokers(t *testing.T) {
	text := clusterWithLogDirs(logDirAt("/data/1", 85), logDirAt("/data/2", 97)).run(t, cli.StatusCritical, byAddress, "disks")
	wantPhrases(t, text, "critical: log directory /data/2 of broker 103 is 97% full, and 1 more above 80%", "kafka-replace-broker rebalance --bootstrap")
	wantNoPhrases(t, text, "--disks")
}

func TestTheLimitsOfDisks(t *testing.T) {
	c := clusterWithLogDirs(logDirAt("/data/1", 85))
	c.run(t, cli.StatusWarning, byAddress, "disks")
	c.run(t, cli.StatusCritical, byAddress, "disks", "--critical", "84")
	wantPhrases(t, c.run(t, cli.StatusOK, byAddress, "disks", "--warning", "85%"), "healthy: 3 log directories, and none is more than 85% full")
	wantPhrases(t, c.run(t, cli.StatusUnknown, byAddress, "disks", "--warning", "95"), "--warning 95% is above --critical 90%")
	wantPhrases(t, c.run(t, cli.StatusUnknown, byAddress, "disks", "--critical", "full"), `"full" is not a percentage`)
}

func TestDisksSaysWhatIsNotKnown(t *testing.T) {
	denied := clusterWithLogDirs()
	denied.snapshot.Gaps = []cluster.Gap{{Reason: "this login may not describe broker 103", Needs: "Describe on the cluster"}}
	late := clusterWithLogDirs(logDirAt("/data/1", 10))
	late.disks[103] = nil
	const (
		noBroker   = "103 - unknown - - - - - - unknown"
		anyMetric  = `node="103"`
		freeMetric = `free_bytes{cluster="127.0.0.1:1",node="103"`
		dataMetric = `data_bytes{cluster="127.0.0.1:1",node="103"`
	)
	for _, test := range []struct {
		name                        string
		cluster                     *stillCluster
		status                      cli.Status
		reason, row, json, noMetric string
	}{
		{
			"before Kafka 3.3", clusterWithLogDirs(withoutSpace(logDirAt("/data/1", 10))), cli.StatusUnknown,
			"unknown: the use of 1 log directory is not known", "103 /data/1 online 1 0 10GB - - - unknown", `"disk_used_ratio":null`, freeMetric,
		},
		{
			"offline", clusterWithLogDirs(offlineLogDirAt("/data/1")), cli.StatusWarning,
			"warning: 1 log directory offline", "103 /data/1 offline - - - - - - warning", `"offline":true,"cordoned":null,"replicas":null`, dataMetric,
		},
		{
			"down", clusterWithLogDirs().kill103("k103", ""), cli.StatusWarning,
			"of 1 broker are not known broker 103 is down (host k103) hint: start it", noBroker, `"brokers_unknown":[103]`, anyMetric,
		},
		{"denied", denied, cli.StatusUnknown, "grant this login Describe", noBroker, `"brokers_unknown":[103]`, anyMetric},
		{"no reply", clusterWithLogDirs(), cli.StatusUnknown, "103 did not describe", noBroker, `"brokers_unknown":[103]`, anyMetric},
		{"no list of replicas", late, cli.StatusUnknown, "103 did not list", "103 /data/1 online - - - 100GB", `"data_bytes":null`, dataMetric},
	} {
		t.Run(test.name, func(t *testing.T) {
			wantPhrases(t, withSingleSpaces(test.cluster.run(t, test.status, byAddress, "disks")), test.reason, test.row)
			wantPhrases(t, test.cluster.run(t, test.status, byAddress, "disks", "-o", "json"), test.json)
			wantNoPhrases(t, test.cluster.run(t, cli.StatusOK, byAddress, "disks", "-o", "prometheus"), test.noMetric)
		})
	}
}

func TestCordonsAndMovesAreNotes(t *testing.T) {
	target := logDirAt("/data/2", 5)
	target.FutureReplicas = []cluster.StoredReplica{{PartitionID: cluster.PartitionID{Topic: "orders", Index: 1}, Bytes: 2 * gigabyte, OffsetLag: 7}}
	c := clusterWithLogDirs(cordoned(logDirAt("/data/1", 50)), target)
	wantPhrases(t, withSingleSpaces(c.run(t, cli.StatusOK, byAddress, "disks")),
		"103 /data/1 cordoned", "103 /data/2 online 1 1 5.0GB", "note: broker 103 is moving 1 replica to log directory /data/2, and has copied 2.0GB: orders-1")
	wantPhrases(t, c.run(t, cli.StatusOK, byAddress, "disks", "-o", "json"),
		`"cordoned":true`, `"future_replicas":[{"topic":"orders","partition":1,"bytes":2000000000,"offset_lag":7}]`)
}

func TestAnOddPathStaysText(t *testing.T) {
	c := clusterWithLogDirs(logDirAt("/a\"} 1\n\\b|\x1b", 97))
	wantPhrases(t, c.run(t, cli.StatusOK, byAddress, "disks", "-o", "prometheus"), `path="/a\"} 1\n\\b|\\x1b"} 3e+09`)
	wantNoPhrases(t, c.run(t, cli.StatusCritical, byAddress, "disks"), "\x1b", "1\n\\b")
	wantNoPhrases(t, c.run(t, cli.StatusCritical, byAddress, "disks", "-o", "nagios"), "b|")
}
