package healthcmd

import (
	"fmt"
	"strconv"
	"strings"

	"kafkaops/internal/cluster"
	"kafkaops/internal/health"
	"kafkaops/internal/words"
)

func (r statusResult) listsOnly() bool { return r.filtered }

func (r statusResult) printText(streams textStreams) {
	printFindings(streams.notes, r.Findings)
	r.printOutlook(streams.notes)
	printNotes(streams.notes, r.Notes)
	if len(r.Partitions) == 0 {
		return
	}

	table := streams.main.Table("TOPIC", "PARTITION", "LEADER", "REPLICAS", "ISR", "MIN-ISR", "PROBLEMS")
	for _, p := range r.Partitions {
		leader := "none"
		if p.Leader != cluster.NoNode {
			leader = p.Leader.String()
		}
		var minISR string
		if p.MinISR > 0 {
			minISR = strconv.Itoa(p.MinISR)
		}
		problems := make([]string, len(p.Problems))
		for i, problem := range p.Problems {
			problems[i] = string(problem)
		}
		table.Row(p.Topic, strconv.Itoa(int(p.Index)), leader, p.Replicas.String(), p.ISR.String(), minISR, strings.Join(problems, ","))
	}
	table.Print()
}

func (r statusResult) verdict() (health.Status, string) { return r.Status, r.summary() }

// describeDown names the nodes that are down. It is for the first line, which is all that an alert may show.
func (r statusResult) describeDown() string {
	var down []string
	for _, finding := range r.Findings {
		if finding.Kind == health.NodeDown {
			node, _ := r.snapshot.Node(finding.Node)
			down = append(down, node.String())
		}
	}
	switch len(down) {
	case 0:
		return ""
	case 1:
		return down[0] + " is down"
	default:
		return words.Some(down, 3) + " are down"
	}
}

func (r statusResult) summary() string {
	s := r.snapshot
	checked := words.Count(r.Checked, "partition")
	down := r.describeDown()
	tally := r.Tally()
	switch {
	case tally != "" && down != "":
		return tally + "; " + down
	case tally != "":
		return tally
	case down != "" && r.Status == health.Warning:
		return down
	case r.Status != health.Healthy:
		return health.Summarize(r.Findings)
	case r.filtered:
		return "no partition matches the filters (" + checked + " checked)"
	}
	brokers := words.Count(len(s.NodeIDs(func(n cluster.Node) bool { return n.Broker })), "broker")
	if s.Migration.HasZooKeeperBrokers() {
		return fmt.Sprintf("%s up, %s in sync", brokers, checked)
	}
	if s.Mode == cluster.ZooKeeper {
		return fmt.Sprintf("%s up (controller %s), %s in sync", brokers, s.Controller, checked)
	}
	return fmt.Sprintf("%s and %s up (active %s), %s in sync", brokers, words.Count(len(s.Voters()), "controller"), s.Controller, checked)
}
