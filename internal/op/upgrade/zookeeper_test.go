package upgrade_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"kafkaops/internal/dev/sim"
	"kafkaops/internal/op/upgrade"
	"kafkaops/internal/release"
)

const pinned = "inter.broker.protocol.version=2.5\nlog.message.format.version=2.5\n"

// startWith makes every broker one that was started with this file.
func (r *rig) startWith(text string) {
	for _, m := range r.machines {
		m.write(text)
		m.boot()
	}
}

func TestFiveStagesGoInOrderAndTakeTenRestarts(t *testing.T) {
	zooKeeper(t, func(r *rig) {
		r.wantPosition(upgrade.Unpinned)
		r.swap("2.8.2").refuses("pin first")
		r.pin().restarts(102)
		r.wantPosition(upgrade.Ready)
		r.clients("2.8.2").refuses("come after swap")
		r.swap("2.8.2").restarts(102, 103, 101)
		r.wantPosition(upgrade.Swapped)
		r.bumpFormat().refuses("bump-protocol first")
		r.clients("2.8.2").refuses("bump-protocol first")
		r.bump().restarts(101, 103, 102)
		r.wantPosition(upgrade.ProtocolBumped)
		r.rollback().refuses("cannot be undone")
		r.swap("2.5.1").refuses("cannot be undone")
		r.bumpFormat().refuses("--clients-upgraded")

		admin := &machine{link: r.TempDir() + "/kafka"}
		r.Inventory.Flags.Install.Link = admin.link
		r.Inventory.Cluster.Target.Name = "host-{id}"
		r.clients("2.8.2").restarts()
		r.clients("2.8.2").skips()
		if got := admin.installed().String(); got != "2.8.2" {
			r.Errorf("the admin host has %s", got)
		}
		r.newRun()
		r.ClientsUpgraded = true
		r.bumpFormat().restarts(102, 103, 101)
		r.wantPosition(upgrade.Ready)
		r.wantRunning("2.8.2")
		if got := r.machines[101].read(); got != "log.dirs=/data\nmin.insync.replicas=2\n"+strings.ReplaceAll(pinned, "2.5", "2.8") {
			r.Errorf("the file is %q", got)
		}

		r.newRun()
		for _, again := range []stage{r.pin(), r.swap("2.8.2"), r.bump(), r.bumpFormat()} {
			again.skips()
		}
	})
}

func TestSwapNeedsThePinInEveryFileAndShownByOneBroker(t *testing.T) {
	zooKeeper(t, func(r *rig) {
		for _, m := range r.machines {
			m.write(pinned)
		}
		r.swap("2.8.2").refuses("no broker has yet shown")
		r.pin().restarts(102)
		r.machines[101].write("")
		r.swap("2.8.2").refuses("broker 101: inter.broker.protocol.version=2.5 is not pinned")
		r.pin().restarts()
		r.wantRunning("2.5.1")
	})
}

func TestPinKeepsALowerValueAndRefusesAHigherOne(t *testing.T) {
	zooKeeper(t, func(r *rig) {
		r.startWith("inter.broker.protocol.version=2.4-IV1\n")
		r.pin().restarts(102)
		if got := r.machines[103].read(); got != "inter.broker.protocol.version=2.4-IV1\nlog.message.format.version=2.4-IV1\n" {
			r.Errorf("the file is %q", got)
		}
		r.machines[103].write(pinned)
		r.pin().refuses("go on with the stage bump-protocol")

		r.startWith("inter.broker.protocol.version=2.5\nlog.message.format.version=0.10.2\n")
		r.machines[103].write(pinned)
		r.pin().refuses("go on with the stage bump-format")
		r.swap("2.8.2").refuses("go on with the stage bump-format")
	})
}

func TestFixPackKeepsWhatAPinHoldsBack(t *testing.T) {
	simulate(t, sim.Spec{Brokers: 3, Topics: topics}, "2.8.1", func(r *rig) {
		r.startWith(pinned)
		r.machines[101].write("")
		r.swap("2.8.2").refuses("inter.broker.protocol.version=2.5 is not pinned")
		r.machines[101].write("inter.broker.protocol.version=2.8")
		r.swap("2.8.2").refuses("would raise that version for good")
		r.machines[101].write(pinned)
		r.swap("2.8.2").restarts(102, 103, 101)
		r.machines[101].write("inter.broker.protocol.version=2.5")
		r.rollback().refuses("log.message.format.version=2.5 is not pinned")
	})
}

func TestFixPackLeavesAPinToItsConfigProvider(t *testing.T) {
	simulate(t, sim.Spec{Brokers: 3, Topics: topics}, "2.8.1", func(r *rig) {
		r.startWith(pinned)
		r.machines[101].write("inter.broker.protocol.version=${env:PROTOCOL}\nlog.message.format.version=2.5\n")
		r.dryRun = true
		r.swap("2.8.2").isOnlyProposed()
	})
}

func TestFilesOwnerMaySetBothLinesOnlyIfBothBumpsWereAskedFor(t *testing.T) {
	simulate(t, sim.Spec{Brokers: 3, Topics: topics}, "2.8.2", func(r *rig) {
		r.startWith(pinned)
		r.NoEdit = true
		for _, machine := range r.machines {
			machine.write("inter.broker.protocol.version=2.8\nlog.message.format.version=2.8\n")
		}
		r.bump().refuses("--no-edit")
		r.ClientsUpgraded = true
		r.bump().refuses("--no-edit")
		r.Finalize = true
		r.AdminHosts = nil
		r.allStages("2.8.2").restarts(102, 103, 101)
		r.bumpFormat().skips()
	})
}

func TestProtocolBumpDoesNotRaiseAFormatThatAFileHasLost(t *testing.T) {
	simulate(t, sim.Spec{Brokers: 3, Topics: topics}, "2.8.2", func(r *rig) {
		r.startWith(pinned)
		r.machines[101].write("")
		r.bump().restarts(102, 103, 101)
		if got := r.machines[101].loaded[release.FormatKey]; got != "2.5" {
			r.Errorf("it started with the format %q", got)
		}
	})
}

func TestServiceThatDoesNotTakeTheFileIsFoundOut(t *testing.T) {
	zooKeeper(t, func(r *rig) {
		r.machines[102].ignoresFile = true
		r.pin().halts("(unpinned)", 102)

		r.startWith(pinned)
		other := r.TempDir() + "/other.properties"
		check(os.WriteFile(other, nil, 0o600))
		r.Inventory.Flags.Install.Properties = other
		r.pin().refuses("its service reads")
	})
}

func TestOverrideThatBeatsTheFileIsRefused(t *testing.T) {
	simulate(t, sim.Spec{Brokers: 3, Topics: topics}, "2.8.2", func(r *rig) {
		r.machines[101].override = release.ProtocolKey + "=2.5"
		r.startWith(pinned)
		r.bump().refuses("--override")
		if got := r.machines[102].read(); got != pinned {
			r.Errorf("a file became %q", got)
		}
	})
}

func TestFileThatIsPutBackHaltsTheSwapAndAnotherHostFinishesIt(t *testing.T) {
	zooKeeper(t, func(r *rig) {
		r.startWith(pinned)
		r.Before(func(call sim.Call) error {
			if call.Op == sim.Stop && call.Node == 102 {
				r.machines[103].write("")
			}
			return nil
		})
		r.swap("2.8.2").halts("does not have inter.broker.protocol.version=2.5", 102)
		r.newRun()
		r.wantPosition(upgrade.Swapping)
		r.bump().refuses("finish the swap first")
		r.pin().restarts()
		r.swap("2.8.2").restarts(103, 101)

		r.newRun()
		r.rollback().restarts(101, 103, 102)
		r.wantRunning("2.5.1")
	})
}

func TestNodeThatDiesOnTheNewReleaseGetsItsOldOneBack(t *testing.T) {
	zooKeeper(t, func(r *rig) {
		r.startWith(pinned)
		r.swap("2.8.99").halts(sim.FatalLog, 102)
		r.rollback().skips()
		r.wantRunning("2.5.1")
	})
}

func TestNoEditPrintsTheLinesAndChangesNoFile(t *testing.T) {
	zooKeeper(t, func(r *rig) {
		r.NoEdit = true
		r.pin().refuses("host-103:" + r.machines[103].properties + ": inter.broker.protocol.version=2.5")
		if r.changed {
			r.Error("something was changed")
		}
		for _, m := range r.machines {
			m.write(pinned)
		}
		r.pin().restarts(102)
	})
}

func TestNoEditBumpsOnlyOnceEveryFileHasTheLine(t *testing.T) {
	simulate(t, sim.Spec{Brokers: 3, Topics: topics}, "2.8.2", func(r *rig) {
		r.NoEdit = true
		r.startWith(pinned)
		raised := strings.Replace(pinned, "2.5", "2.8", 1)
		for _, m := range r.machines {
			r.bump().refuses(m.properties + ": inter.broker.protocol.version=2.8")
			if m.read() != pinned {
				r.Fatalf("a file became %q", m.read())
			}
			m.write(raised)
		}
		r.bump().restarts(102, 103, 101)
		r.wantPosition(upgrade.ProtocolBumped)
	})
}

func TestStageThatIsNotApprovedChangesNothing(t *testing.T) {
	zooKeeper(t, func(r *rig) {
		before := r.machines[101].read()
		r.declines = true
		r.pin().refuses("declined")
		r.dryRun = true
		r.pin().isOnlyProposed()
		if r.machines[101].read() != before || len(r.Actions())+len(r.Journal()) > 0 {
			r.Errorf("the file is %q after %v", r.machines[101].read(), r.Actions())
		}
	})
}

func TestPreflightRefusesBeforeTheFirstStop(t *testing.T) {
	zooKeeper(t, func(r *rig) {
		r.ClientsUpgraded = true
		r.swap("4.1.0").refuses("migrate to KRaft")
		r.machines[101].write("authorizer.class.name=kafka.security.auth.SimpleAclAuthorizer")
		r.swap("3.9.1").refuses("broker 101: authorizer.class.name")
		r.machines[101].write("log.dirs=/data, " + r.machines[101].link + "/data")
		r.swap("2.8.2").refuses("behind the install link")
	})
}

func TestFixPackNeedsNoPin(t *testing.T) {
	zooKeeper(t, func(r *rig) {
		r.swap("2.5.7").restarts(102, 103, 101)
		r.wantRunning("2.5.7")
	})
}

func TestSwapCommandRunsForEachNodeAndIsNotTakenAtItsWord(t *testing.T) {
	zooKeeper(t, func(r *rig) {
		r.startWith(pinned)
		r.swapBy("true", "2.8.2").halts("came back on 2.5.1, not 2.8.2", 102)
		r.swapBy("echo no such package; exit 100", "2.8.2").halts("no such package", 102)

		hosts := r.TempDir()
		for id, m := range r.machines {
			check(os.Symlink(m.link, hosts+"/"+id.String()+"-on-host-"+id.String()))
		}
		r.swapBy("cd "+hosts+"/{id}-on-{host} && mv "+jar("2.5.1")+" "+jar("2.8.2"), "2.8.2").restarts(102, 103, 101)
		r.wantRunning("2.8.2")
		r.wantPosition(upgrade.Swapped)
		r.rollback().refuses("after --swap-command")
	})
}

func TestConfluentsLayoutIsSwappedAndRolledBack(t *testing.T) {
	simulate(t, sim.Spec{Brokers: 3, Topics: topics}, "confluent-5.5.3", func(r *rig) {
		r.startWith(pinned)
		r.swap("confluent-6.2.2").restarts(102, 103, 101)
		r.wantRunning("confluent-6.2.2")
		r.wantPosition(upgrade.Swapped)
		r.rollback().restarts(101, 103, 102)
		r.wantRunning("confluent-5.5.3")
	})
}

func TestProtocolThatAlsoRaisesAnOldFormatWaitsForClients(t *testing.T) {
	simulate(t, sim.Spec{Brokers: 3, Topics: topics}, "3.9.1", func(r *rig) {
		r.startWith("inter.broker.protocol.version=2.8\nlog.message.format.version=0.10.2\n")
		if s := r.bump(); !errors.Is(s.err, upgrade.ErrNeedsClients) || len(s.stopped) > 0 {
			r.Fatalf("%v after stopping [%v]", s.err, s.stopped)
		}
		r.ClientsUpgraded = true
		r.bump().restarts(102, 103, 101)
		r.bumpFormat().skips()
	})
}

func TestClientsLeavesALinkFromWhichSeveralNodesRun(t *testing.T) {
	zooKeeper(t, func(r *rig) {
		m := r.machines[101]
		r.Inventory.Flags.Install.Link = m.link
		r.adminProcesses = strings.Repeat("7 java -cp "+m.link+"/libs/* kafka.Kafka "+m.properties+"\n", 2)
		r.clients("2.5.7").refuses("a Kafka node runs from")
	})
}
