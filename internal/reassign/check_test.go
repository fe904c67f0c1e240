package reassign_test

import (
	"bytes"
	"testing"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/reassign"
)

func rackedPlan(t *testing.T) (*cluster.Snapshot, reassign.Plan) {
	s := newCluster(5, ids{101, 102, 103})
	setRacks(s, "abcca")
	plan, _ := mustMake(t, s, reassign.Request{From: ids{103}, To: ids{104}})
	return s, plan
}

func TestABadEditIsNamedByFileLineAndPartition(t *testing.T) {
	const move = "[101,102,104]"
	for _, c := range []struct{ file, old, edited, want string }{
		{reassign.MoveFile, move, "[101,104,104]", "2-move.json:4: t-0: broker 104 is listed twice"},
		{reassign.MoveFile, move, "[101,102]", "2-move.json:4: t-0: it would go from 3 replicas to 2"},
		{reassign.MoveFile, move, "[101,102,105]", "2-move.json:4: t-0: it would be in 2 racks"},
		{reassign.MoveFile, move, "[101,102,140]", "2-move.json:4: t-0: the cluster has no broker 140"},
		{reassign.MoveFile, move, move + `,"log_dirs":["/b","any","any"]`, "2-move.json:4: t-0: broker 101 has no log directory /b"},
		{reassign.MoveFile, `"partition":0`, `"partition":7`, "2-move.json:4: t-7: the cluster has no such partition"},
		{reassign.MoveFile, `"topic":"t"`, `"topic":"tt"`, "2-move.json:4: tt-0: the cluster has no such partition"},
		{reassign.MoveFile, `"here"`, `"there"`, "2-move.json: it is for cluster there"},
		{reassign.MoveFile, `"from":[103]`, `"from":[null]`, "2-move.json:2: its kafkaops section needs"},
		{reassign.MoveFile, `"here"`, `null`, "2-move.json:2: its kafkaops section needs"},
		{reassign.DemoteFile, "[101,102,103]", move, "1-demote.json:4: t-0: 101,102,104 is not a reordering"},
	} {
		s, plan := rackedPlan(t)
		f := plan.ByName()[c.file]
		edited, err := reassign.Parse(c.file, bytes.Replace(f.Format(), []byte(c.old), []byte(c.edited), 1))
		if err == nil {
			*f = *edited
			err = reassign.Checker{Snapshot: s}.Forward(plan).Err()
		}
		wantFault(t, err, fault.Usage, c.want)
	}
}

func TestAPlanIsRefusedOnceTheClusterIsInItsWay(t *testing.T) {
	for want, change := range map[string]func(*reassign.Checker, *cluster.Partition){
		"broker 104 is not running": func(c *reassign.Checker, _ *cluster.Partition) { stop(c.Snapshot, 104) },
		"since the plan was made":   func(_ *reassign.Checker, p *cluster.Partition) { p.Replicas = ids{105, 102, 103} },
		"another reassignment": func(_ *reassign.Checker, p *cluster.Partition) {
			p.Replicas, p.Adding = ids{101, 102, 103, 105}, ids{105}
		},
		"would get 2.0kB": func(c *reassign.Checker, p *cluster.Partition) {
			c.Usage = reassign.Usage{Sizes: cluster.Sizes{p.PartitionID: 2000}, Disks: map[cluster.NodeID]cluster.Disk{104: {Free: 1000}}}
		},
	} {
		s, plan := rackedPlan(t)
		checker := reassign.Checker{Snapshot: s}
		change(&checker, &s.Partitions[0])
		wantFault(t, checker.Forward(plan).Err(), fault.Refused, want)
	}
}

func TestATopicDeletedSinceIsNoProblem(t *testing.T) {
	s, plan := rackedPlan(t)
	s.Partitions, s.Topics = nil, nil
	if err := (reassign.Checker{Snapshot: s}).Forward(plan).Err(); err != nil {
		t.Error(err)
	}
}
