package faultsim

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"kafkaops/internal/cluster"
	"kafkaops/internal/dev/sim"
)

// manualStep is advice that is not a command of the suite, but that says exactly what to do.
type manualStep struct {
	words string
	// take is given the submatches. It is nil if the healing of the fault, or the job's own line, does what is asked.
	take func(o *operator, found []string)
}

// manualSteps is all the prose that counts as a next step. A halt with no such step has to print a command.
var manualSteps = []manualStep{
	{`--accept-downtime (\S+)`, (*operator).acceptDowntime},
	{`the lock frees itself within (\w+)`, (*operator).waitFor},
	{`(?:fix|mend) what its log on host-(\d+) shows`, (*operator).repairByHand},
	{`give --resume a corrected --while-down`, (*operator).correctHook},
	{`run the command that the roll printed when it began`, (*operator).useHandover},
	{`leave such a broker out of the flags`, (*operator).dropExclusion},
	{`put (that setting and the zookeeper keys|\S+=true) back in`, (*operator).putFlagsBack},
	{`see that ZooKeeper runs`, nil},
	{`if kafka-upgrade migrate was interrupted, run it again`, nil},
	{`a new run takes the lock again`, nil},
	{`give a --stop-command that tells the supervisor`, nil},
	{`check the addresses, and that the brokers are running`, nil},
	{`check that the host is up and that .ssh \S+. works`, nil},
	{`find out why .ssh \S+. is slow`, nil},
	{`^let it finish or cancel it$`, nil},
	{`check that .+ has free space`, nil},
}

var manualPatterns = func() (patterns []*regexp.Regexp) {
	for _, step := range manualSteps {
		patterns = append(patterns, regexp.MustCompile(step.words))
	}
	return patterns
}()

// takeManualSteps carries out the manual steps that the prose asks for, and reports whether there were any.
func (o *operator) takeManualSteps(prose []string) bool {
	hasAny := false
	for _, clause := range prose {
		for i, step := range manualSteps {
			found := manualPatterns[i].FindStringSubmatch(clause)
			hasAny = hasAny || found != nil
			if found != nil && step.take != nil {
				step.take(o, found)
			}
		}
	}
	return hasAny
}

// acceptDowntime waits until the faults have healed, so that the gate has to refuse under each of them.
func (o *operator) acceptDowntime(found []string) {
	if !o.healed || found[1] != fragile {
		return
	}
	o.MakeExpendable(fragile)
	o.acceptsDowntime = true
	if o.handover != nil {
		o.handover = o.handover.with("--accept-downtime", fragile)
	}
	for i, line := range o.next {
		if o.finishesJob(line) {
			o.next[i] = line.with("--accept-downtime", fragile)
		}
	}
}

func (o *operator) dropExclusion([]string) { o.excluded = nil }

func (o *operator) waitFor(found []string) { time.Sleep(must(time.ParseDuration(found[1]))) }

var diedOnStart = regexp.MustCompile(`(\d+) was started, but its process is not running`)

// repairByHand repairs the node that the hint names, and every node of the wave that has died in the same way.
func (o *operator) repairByHand(found []string) {
	if strings.Contains(o.failures[len(o.failures)-1], sim.NoQuorumLog) {
		o.goOnWithWayBack()
		return
	}
	ids := []string{found[1]}
	for _, died := range diedOnStart.FindAllStringSubmatch(o.failures[len(o.failures)-1], -1) {
		if !slices.Contains(ids, died[1]) {
			ids = append(ids, died[1])
		}
	}
	for _, id := range ids {
		o.repair(cluster.NodeID(must(strconv.Atoi(id))))
	}
}

// repair also teaches the operator never to type the bad hook again.
func (o *operator) repair(id cluster.NodeID) {
	if !o.IsFormatted(id) {
		o.FormatController(id)
		o.lockAndNotef("the operator formats %s", id)
	}
	if !o.Broken().Has(id) {
		return
	}
	o.hook = sim.RepairCommand
	// An operator who prefers a corrected hook still repairs by hand when the hints have asked twice.
	if o.repairsByHand || o.askedToRepair.Has(id) {
		o.Repair(id)
		o.lockAndNotef("the operator repairs %s", id)
	}
	o.askedToRepair = append(o.askedToRepair, id)
}

func (o *operator) correctHook([]string) {
	if !o.repairsByHand {
		o.next = []commandLine{o.line(kafkaRoll, "--resume", "--while-down", sim.RepairCommand)}
	}
}

func (o *operator) useHandover([]string) { o.onHandover = o.handover != nil }

// handoverLine is the line that the roll printed, with the hook that the operator now wants.
func (o *operator) handoverLine() commandLine {
	line := slices.Clone(o.handover)
	if at := slices.Index(line, "--while-down"); at >= 0 {
		line[at+1] = o.hook
	}
	return line
}
