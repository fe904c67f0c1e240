package e2e

import (
	"os"
	"slices"
	"time"

	"kafkaops/internal/dev/lab"
)

func init() {
	spareKRaft.add(replacesASlowBroker, replacesADeadBroker)
	spareKRaft.addSlow(retiresARunningBroker, movesThousandsOfPartitionsOfOneTopic)
	spareZooKeeper.addSlow(replacesASlowBroker, replacesADeadBroker)
}

// replyDelay is how late the slow broker answers.
const replyDelay = 2 * time.Second

func replacesASlowBroker(s *scene) {
	// Only a ZooKeeper cluster's controller takes reassignments, so there is no way around a slow one.
	if s.activeController() == 103 {
		s.must(s.node(103).Restart(s.Context()))
	}
	r, verify := s.startReplacementLoad()
	s.must(s.node(103).DelayReplies(replyDelay))
	s.wantTwoPhases(r)
	// A write to the former leader waits for request.timeout.ms, which is 10 s. Five such writes must not wait in turn.
	if v := verify.endLoad().wantCleanPass(); v.LongestStall > 30 {
		s.Errorf("the longest stall was %.0f s", v.LongestStall)
	}
	s.node(103).RestoreReplies()
	s.wantThrottles(nil)
}

func replacesADeadBroker(s *scene) {
	r, verify := s.startReplacementLoad()
	s.must(s.node(103).Kill())
	s.awaitGone(103)
	s.wantTwoPhases(r)
	verify.endLoad().wantCleanPass()
	s.wantThrottles(nil)

	r.run("rollback", r.dir).wantStatus(3).wantText("broker 103 is not running")
	s.wantEmptied()
	if s.cluster.Spec().Mode != lab.ZooKeeper {
		r.run("apply", r.dir, "--retire").wantStatus(0)
		s.wantUnregistered(103)
	}
	s.wantStarts()
}

// startReplacementLoad starts a load, some of whose partitions are on both the old broker and the new one.
func (s *scene) startReplacementLoad() (replacement, *command) {
	s.create(ledger)
	s.fill(ledger.Name, 8*megabyte)
	s.coordinateOn103()
	verify := s.startVerify("producer-consumer")
	verify.awaitFlow()
	return s.newReplacement(), verify
}

// wantPlanWithout103 plans in less time than one answer of the slow broker takes. It tries a few times,
// because a busy machine can hold up any one run, while a plan that waits for that broker is always late.
func (r replacement) wantPlanWithout103() *command {
	r.s.Helper()
	plan := r.plan().wantStatus(0)
	for tries := 1; plan.took >= replyDelay; tries++ {
		if tries == 3 {
			r.s.Fatalf("%s took %s, as if it waited for the slow broker", plan.line, plan.took)
		}
		r.s.must(os.RemoveAll(r.dir))
		plan = r.plan().wantStatus(0)
	}
	return plan
}

func (s *scene) wantTwoPhases(r replacement) {
	before := s.placement()
	r.wantPlanWithout103().wantText("will go to another broker")

	demote := r.run("apply", r.dir, "--phase", "demote").wantStatus(0).wantChanged(true)
	if s.node(103).Running() {
		demote.wantText("is moved before the lock is taken")
	}
	s.wantDemoted(before)
	r.status().wantStatus(5)

	move := r.run("apply", r.dir).wantStatus(0).wantChanged(true)
	s.wantEmptied()
	s.wantEveryPartition("only the replicas of 103 to have moved", func(name string, p partitionState) bool {
		was := before[name].Replicas
		return len(p.Replicas) == len(was) &&
			!slices.ContainsFunc(was, func(id int32) bool { return id != 103 && !slices.Contains(p.Replicas, id) })
	})
	s.wantEveryPartition("104 to lead in the place of 103", func(name string, p partitionState) bool {
		return name != "ledger-0" && name != "ledger-1" || p.Leader == 104
	})
	r.status().wantStatus(0)
	s.Logf("phase one took %s, and phase two %s", demote.took.Round(time.Millisecond), move.took.Round(time.Millisecond))
}

func retiresARunningBroker(s *scene) {
	s.create(ledger)
	load := s.startLoad(ledger.Name)
	retire := []string{"run", "--from", "103", "--to", "104", "--retire"}
	s.run("kafka-replace-broker", append(retire, "--dry-run")...).wantStatus(0).wantText("it is stopped on " + s.node(103).Host + " with: service kafka stop")
	s.newReplacement().run(retire...).wantStatus(0).wantChanged(true)
	load.wantEverySendStored()
	s.wantEmptied()
	s.wantOutages(103)
	s.wantStarts()
	s.wantUnregistered(103)
	s.wantThrottles(nil)
}

// One throttle list for all of these partitions would be longer than Kafka accepts.
func movesThousandsOfPartitionsOfOneTopic(s *scene) {
	s.create(lab.Topic{Name: "wide", Assignment: slices.Repeat([][]int32{{101, 103}}, 2000)})
	s.newReplacement().run("run", "--from", "103", "--to", "104", "--max-moves", "5000").wantStatus(0)
	s.wantEmptied()
	s.wantThrottles(nil)
}
