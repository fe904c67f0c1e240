package e2e

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkaops/internal/dev/lab"
)

func init() {
	spareKRaft.add(demotesAndMovesWhileAnotherBrokerIsDown)
	spareKRaft.addSlow(neverGivesUpTheLastInSyncCopy)
}

func onePartition(name string, replicas ...int32) lab.Topic {
	return lab.Topic{Name: name, Assignment: [][]int32{replicas}}
}

// The steps share one outage of 102, since its restart is most of the time that they take.
func demotesAndMovesWhileAnotherBrokerIsDown(s *scene) {
	s.create(onePartition("usurped", 103, 101, 104), onePartition("gapped", 103, 102, 101), onePartition("alone", 103, 102))
	s.coordinateOn103()
	s.assign("usurped", []int32{101, 103, 104})
	r := s.newReplacement()
	s.must(s.node(102).Stop(s.Context()))
	s.awaitGone(102)
	if leader := s.placement()["usurped-0"].Leader; leader != 103 {
		s.Fatalf("%d leads, where 103 should from second place", leader)
	}

	r.run("demote", "103").wantStatus(1).wantText("only in-sync replica", "alone-0")
	s.wantLed("usurped", []int32{101, 104, 103})
	s.wantLed("gapped", []int32{101, 102, 103})
	s.wantLed("alone", []int32{103, 102})

	r.run("run", "--from", "103", "--to", "102", "--topic", "usurped").wantStatus(3).wantText("broker 102 is not running")
	s.wantLed("usurped", []int32{101, 104, 103})

	r.run("run", "--from", "103", "--to", "104", "--topic", "gapped", "--dir", r.dir, "--stall-timeout", "3s").
		wantStatus(1).wantText("gapped-0", "broker 102, which is out of sync")
	r.run("cancel", r.dir).wantStatus(0)
	s.wantLed("gapped", []int32{101, 102, 103})

	// The controller turns down any list that names an unregistered broker, in a response that succeeds.
	unregister := kmsg.NewPtrUnregisterBrokerRequest()
	unregister.BrokerID = 102
	response, err := unregister.RequestWith(s.Context(), s.newClient())
	s.must(err)
	s.must(kerr.ErrorForCode(response.ErrorCode))
	r.run("apply", s.writeTemp("reorder.json", `{"partitions":[
		{"topic":"gapped","partition":0,"replicas":[101,103,102]},
		{"topic":"usurped","partition":0,"replicas":[101,103,104]}]}`)).wantStatus(1).wantText("gapped-0", "INVALID_REPLICA_ASSIGNMENT")
	s.wantLists("gapped", []int32{101, 102, 103})
	s.wantLists("usurped", []int32{101, 103, 104})
}

// With unclean election on, Kafka itself would cancel the move and drop the only copy.
func neverGivesUpTheLastInSyncCopy(s *scene) {
	moving := onePartition("moving", 103, 102)
	moving.Configs = map[string]string{"unclean.leader.election.enable": "true"}
	s.create(moving, onePartition("stranded", 103, 102))
	s.coordinateOn103()
	s.must(s.node(102).Stop(s.Context()))
	s.awaitGone(102)
	r := s.newReplacement()
	r.run("run", "--from", "103", "--to", "104", "--topic", "moving", "--dir", r.dir, "--stall-timeout", "4s").wantStatus(1).wantText("out of sync")
	s.must(s.node(103).Kill())
	s.awaitGone(103)

	for _, undo := range []string{"cancel", "rollback"} {
		r.run(undo, r.dir).wantStatus(3).wantText("only in-sync replicas", "moving-0")
	}
	if p := s.placement()["moving-0"]; !slices.Equal(p.ISR, []int32{104}) {
		s.Errorf("the ISR is %v, want the new copy", p.ISR)
	}

	// 102 is back with a stale copy, which only an unclean election would make the leader.
	s.must(s.node(102).Start(s.Context()))
	s.must(s.cluster.AwaitPartitions(s.Context(), "the move to end", func(topic string, p partitionState) bool {
		return topic != "moving" || len(p.Replicas) == 2
	}))
	r.run("run", "--from", "103", "--to", "104").wantStatus(1).wantText("no in-sync replica is up", "stranded-0")
	if p := s.placement()["stranded-0"]; p.Leader >= 0 || !slices.Equal(p.Replicas, []int32{103, 102}) {
		s.Errorf("the stranded partition has leader %d and replicas %v, want it untouched", p.Leader, p.Replicas)
	}
	s.wantThrottles(nil)
}
