package faultsim

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"kafkaops/internal/cli"
	"kafkaops/internal/cluster"
	"kafkaops/internal/dev/sim"
	"kafkaops/internal/properties/serverconfig"
)

const (
	changeVoters = "kafka-replace-broker controller --stall-timeout 20s "
	toNewHost    = " --to 9@host-9:9093"
)

// prepare begins a story on a dynamic quorum of three voters.
func (w *world) prepare(j voterJob) {
	w.voterJob = j
	w.prepareVoters()
}

func voterStory(r recorder) {
	r.prepare(voterJob{to: newController})
	r.run(changeVoters+"--from 1 --retire --dry-run"+toNewHost, cli.StatusOK)
	r.run(changeVoters+"--from 1 --retire --yes"+toNewHost, cli.StatusOK)
	r.run(changeVoters+"--from 1 --yes"+toNewHost, cli.StatusOK)
	r.crashAndWait(3)
	r.run(changeVoters+"--from 2 --yes", cli.StatusRefused)
	r.run(changeVoters+"--from 101 --yes", cli.StatusUsage)
	r.WipeController(3)
	r.SetFaults(3, sim.Faults{StartDies: true})
	r.run(changeVoters+"--from 3 --to 3 --yes", cli.StatusFailed)
}

// want runs a command line, and checks its status and some of its words.
func (w *world) want(t *testing.T, text string, status cli.Status, phrases ...string) {
	t.Helper()
	p := w.launch(w.expand(text), 0)
	if p.status != status {
		t.Errorf("%s: exit status %d, want %d\n%s", text, p.status, status, &p.output)
	}
	for _, phrase := range phrases {
		if !strings.Contains(p.output.String(), phrase) {
			t.Errorf("%s did not print %q\n%s", text, phrase, &p.output)
		}
	}
}

func (w *world) wantVoters(t *testing.T, want string) {
	t.Helper()
	if got := w.VotersWithTheirDisks().String(); got != want {
		t.Errorf("the voters are %s, want %s", got, want)
	}
	for _, violation := range w.Violations() {
		t.Error(violation)
	}
}

func onDynamicQuorum(t *testing.T, j voterJob, test func(*testing.T, *world)) {
	onSmallCluster(t, changingVoters, kraftMode, func(t *testing.T, w *world) {
		w.prepare(j)
		test(t, w)
	})
}

func TestLiveVoterStaysWhileAnotherIsDead(t *testing.T) {
	onDynamicQuorum(t, voterJob{to: newController}, func(t *testing.T, w *world) {
		w.Crash(3)
		w.want(t, changeVoters+"--from 2", cli.StatusRefused, "quorum would be lost", "controller 3 is down", "kafka-roll --start 3")
		w.want(t, changeVoters+"--from 2"+toNewHost, cli.StatusRefused, "controller 2 is a live voter", "controller 3 is down")
		w.wantVoters(t, "1,2,3")
		if w.IsFormatted(newController) {
			t.Error("a refused run formatted the new controller")
		}
	})
}

func TestNewVoterThatIsBehindIsWaitedFor(t *testing.T) {
	onDynamicQuorum(t, voterJob{to: newController, running: true}, func(t *testing.T, w *world) {
		w.Crash(3)
		w.SetFaults(newController, sim.Faults{VoterLags: true, Unreachable: true})
		w.want(t, changeVoters+"--from 3"+toNewHost, cli.StatusRefused, "it lags by 1000 records")
		w.wantVoters(t, "1,2,3")

		time.AfterFunc(25*time.Second, func() { w.SetFaults(newController, sim.Faults{}) })
		w.want(t, changeVoters+"-o json --yes --from 3"+toNewHost, cli.StatusOK, `"event":"waiting"`, "it lags by 1000 records")
		w.wantVoters(t, "1,2,9")
	})
}

func TestStandbyNeedsNoHost(t *testing.T) {
	onDynamicQuorum(t, voterJob{to: newController, running: true}, func(t *testing.T, w *world) {
		w.want(t, "kafka-health", cli.StatusOK, "controller 9 follows the quorum, but does not vote")
		w.Before(func(call sim.Call) error {
			if call.Op == sim.Check || call.Command.Line != "" {
				t.Errorf("the host of %s was asked to %s", call.Node, call.Op)
			}
			return nil
		})
		w.want(t, changeVoters+"--from 1"+toNewHost, cli.StatusOK)
		w.wantVoters(t, "2,3,9")
	})
}

func TestControllerWithNewDiskGetsItsVoteBack(t *testing.T) {
	onDynamicQuorum(t, voterJob{from: 3, to: 3, running: true}, func(t *testing.T, w *world) {
		w.want(t, "kafka-health", cli.StatusWarning, "controller 3 no longer votes", "kafka-replace-broker controller --from 3 --to 3")
		w.want(t, changeVoters+"--to 3", cli.StatusRefused, "controller --from 3 --to 3")
		w.want(t, changeVoters+"--from 3 --to 3", cli.StatusOK)
		w.wantVoters(t, "1,2,3")
		w.want(t, "kafka-health", cli.StatusOK)
	})
}

func TestBrokersKeepAWayToTheQuorum(t *testing.T) {
	onDynamicQuorum(t, voterJob{from: 1, oldIsDead: true, brokersKnowOnlyOld: true}, func(t *testing.T, w *world) {
		const mend = "kafka-roll --set " + serverconfig.QuorumBootstrapKey + "=host-2:9093,host-3:9093 --broker-ids 101,102,103,104 --allow-degraded"
		w.want(t, changeVoters+"--from 1", cli.StatusRefused, mend)
		w.wantVoters(t, "1,2,3")
		w.want(t, mend, cli.StatusOK)
		w.want(t, changeVoters+"--from 1", cli.StatusOK)
		w.wantVoters(t, "2,3")
	})
}

func TestOnlyADynamicQuorumChanges(t *testing.T) {
	for controllers, phrase := range map[int]string{kraftMode: "kafka-upgrade bump-protocol --dynamic-quorum", zooKeeperMode: "kafka-upgrade migrate"} {
		onSmallCluster(t, serialRoll, controllers, func(t *testing.T, w *world) {
			w.want(t, changeVoters+"--from 1", cli.StatusRefused, phrase)
		})
	}
}

func TestRequestsThatMakeNoSenseChangeNothing(t *testing.T) {
	onDynamicQuorum(t, voterJob{to: newController, running: true}, func(t *testing.T, w *world) {
		for flags, phrase := range map[string]string{
			"":                            "give --from, --to or both",
			"--retire --to 9":             "--retire stops the controller of --from",
			"--retire --from 1 --to 1":    "is to vote again",
			"--from 1 --from 2":           "from",
			"--to 9@host-9":               "is not ID@HOST:PORT",
			"--to 101@host-101:9093":      "broker 101 is not a controller",
			"--to 9@host-2:9093":          "is the address of controller 2",
			"--from 2 --to 2@host-9:9093": "is a voter already",
		} {
			w.want(t, changeVoters+flags, cli.StatusUsage, phrase)
		}
		w.wantVoters(t, "1,2,3")
	})
}

func TestRetireStopsNoOtherNode(t *testing.T) {
	onDynamicQuorum(t, voterJob{}, func(t *testing.T, w *world) {
		w.want(t, changeVoters+"--from 1@host-101 --retire", cli.StatusRefused, "shows no process of that controller")
		w.configureHost(101, "host-1")
		w.want(t, changeVoters+"--from 1 --retire --cluster model", cli.StatusRefused, "stopping one would stop both")
		w.wantVoters(t, "1,2,3")
		if stopped := w.Sent(sim.Stop); len(stopped) > 0 {
			t.Errorf("%s was stopped", stopped)
		}
	})
}

func TestRetireRefusesASharedStopCommandWhileEitherNodeIsDown(t *testing.T) {
	for name, takeDown := range map[string]func(*world){
		"the controller lags": func(w *world) { w.SetFaults(2, sim.Faults{VoterLags: true}) },
		"the broker is down":  func(w *world) { w.Crash(101) },
	} {
		t.Run(name, func(t *testing.T) {
			onDynamicQuorum(t, voterJob{}, func(t *testing.T, w *world) {
				w.configureHost(101, "host-2")
				takeDown(w)
				time.Sleep(time.Minute)
				w.want(t, changeVoters+"--from 2 --retire --cluster model", cli.StatusRefused, "stopping one would stop both")
				w.wantVoters(t, "1,2,3")
			})
		})
	}
}

func TestRetireFailsWhileTheRemovedControllerFollows(t *testing.T) {
	onDynamicQuorum(t, voterJob{}, func(t *testing.T, w *world) {
		w.want(t, changeVoters+"--from 2", cli.StatusOK)
		w.want(t, changeVoters+"--from 2@host-101 --retire", cli.StatusRefused, "shows no process of that controller")

		time.AfterFunc(2*time.Second, func() { w.Crash(2) })
		w.want(t, changeVoters+"--from 2@host-101 --retire", cli.StatusOK, "Nothing to do")
	})
}

func TestRetireLeavesADeadHostToTheOperator(t *testing.T) {
	onDynamicQuorum(t, voterJob{from: 3, oldIsDead: true}, func(t *testing.T, w *world) {
		w.SetFaults(3, sim.Faults{Unreachable: true})
		w.want(t, changeVoters+"--from 3 --retire", cli.StatusOK, "Controller 3 was not stopped")
		w.wantVoters(t, "1,2")
	})
}

func TestRetireRefusesAControllerThatJoinsByItself(t *testing.T) {
	onDynamicQuorum(t, voterJob{}, func(t *testing.T, w *world) {
		const restart = "kafka-roll --broker-ids 2"
		plain := w.fileOf(2)
		w.writeFile(2, plain+serverconfig.AutoJoinKey+"=true\n")
		w.want(t, changeVoters+"--from 2 --retire", cli.StatusRefused, "could join the voters again", restart)
		w.wantVoters(t, "1,2,3")

		w.writeFile(2, plain)
		w.want(t, restart, cli.StatusOK)
		w.want(t, changeVoters+"--from 2 --retire", cli.StatusOK)
		w.wantVoters(t, "1,3")
	})
}

func TestHintMendsALostVoteBeforeANewControllerRuns(t *testing.T) {
	onDynamicQuorum(t, voterJob{from: 3, to: 3, running: true}, func(t *testing.T, w *world) {
		w.AddEmptyController(newController)
		w.want(t, changeVoters+"--from 2"+toNewHost, cli.StatusRefused, "controller 3 no longer votes", "controller --from 3 --to 3")
	})
}

func TestReplacementByAVoterSaysThatNoneIsAdded(t *testing.T) {
	onDynamicQuorum(t, voterJob{}, func(t *testing.T, w *world) {
		w.want(t, changeVoters+"--from 1 --to 2 --dry-run", cli.StatusOK, "controller 2 is a voter already")
	})
}

// configureHost writes a config file for the cluster "model", with one node.
func (w *world) configureHost(id cluster.NodeID, name string) {
	config := fmt.Sprintf("[clusters.model]\nbootstrap_servers = [%q]\n[clusters.model.nodes.%s]\nhost = %q\n", bootstrap, id, name)
	check(os.WriteFile(recorder{world: w}.writeConfig(), []byte(config), 0o600))
}

func TestConfiguredStandbyIsRolledAndNeedsOnlyItsID(t *testing.T) {
	onDynamicQuorum(t, voterJob{to: newController, running: true}, func(t *testing.T, w *world) {
		w.want(t, changeVoters+"--to 9", cli.StatusRefused, "--to 9@HOST:9093")
		w.configureHost(newController, "host-9")
		w.want(t, "kafka-health --cluster model", cli.StatusOK, "controller 9 follows the quorum, but does not vote")
		w.want(t, "kafka-roll --role controller --cluster model", cli.StatusOK)
		if stopped := w.Sent(sim.Stop).String(); stopped != "2,3,9,1" {
			t.Errorf("the roll stopped %s, want the standby among the followers", stopped)
		}
		w.want(t, changeVoters+"--to 9 --cluster model", cli.StatusOK, "at host-9:9093")
		w.wantVoters(t, "1,2,3,9")
	})
}

func TestApprovalOfAVoterChangeExpires(t *testing.T) {
	onDynamicQuorum(t, voterJob{}, func(t *testing.T, w *world) {
		w.pending = []incident{{
			moment: journalingVoterChange, nth: 1, stall: 6 * time.Second,
			faultList: []injectedFault{{faultKind: crash, node: 3, lasts: time.Hour}},
		}}
		w.want(t, changeVoters+"--from 2", cli.StatusRefused, "controller 3 is down")
		w.wantVoters(t, "1,2,3")
		w.heal()
	})
}

// The kill comes before each line of the journal in turn, and the second run has no journal.
func TestVoterChangeSurvivesAKillAtEveryStep(t *testing.T) {
	for _, j := range []voterJob{{from: 1, to: newController, retire: true}, {from: 3, to: newController, oldIsDead: true}, {from: 3, to: 3}} {
		for nth, wasKilled := 1, true; wasKilled; nth++ {
			s := scenario{job: changingVoters, voterJob: j, pauses: []time.Duration{time.Second}}
			s.spec = sim.Spec{Brokers: 3, Controllers: 3, Topics: []sim.Topic{{Name: sim.OffsetsTopic, Partitions: 1, Replicas: 3, MinISR: 2}}}
			s.incidents = []incident{{moment: anyWrite, nth: nth, faultList: []injectedFault{{faultKind: lostAdminHost, node: cluster.NoNode}}}}
			o := play(t, s)
			for _, found := range o.problems {
				t.Errorf("%+v, killed before line %d, %s: %s", j, nth, found.problemKind, found.text)
			}
			wasKilled = o.injected[lostAdminHost] > 0
			if !wasKilled && nth < 5 {
				t.Errorf("%+v has only %d lines in its journal", j, nth-1)
			}
		}
	}
}
