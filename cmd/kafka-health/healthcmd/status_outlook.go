package healthcmd

import (
	"fmt"

	"kafkaops/internal/cli/render"
	"kafkaops/internal/cluster"
	"kafkaops/internal/health"
	"kafkaops/internal/words"
)

// mostCostsShown keeps the text on a screen. JSON has every node.
const mostCostsShown = 3

func (r statusResult) printOutlook(out *render.Output) {
	if r.Outlook == nil {
		return
	}
	out.Linef("  still works: %s", r.describeWhatWorks())
	if len(r.Outlook.NextFailures) == 0 {
		out.Linef("  if one more node fails: no more partitions go offline or refuse writes")
		return
	}

	var costs []health.Cost
	nodes := map[health.Cost][]string{}
	for _, failure := range r.Outlook.NextFailures {
		if nodes[failure.Cost] == nil {
			costs = append(costs, failure.Cost)
		}
		nodes[failure.Cost] = append(nodes[failure.Cost], failure.Node.String())
	}
	for _, cost := range costs[:min(len(costs), mostCostsShown)] {
		out.Linef("  if %s fails too: %s", words.Or(nodes[cost]), describeCost(cost))
	}
	if len(costs) > mostCostsShown {
		out.Linef("  the failure of other nodes would do harm too; -o json lists every node")
	}
}

func (r statusResult) describeWhatWorks() string {
	all := words.Count(r.Checked, "partition")
	if r.Outlook.Writable == r.Checked {
		return fmt.Sprintf("reads and writes on %d of %s", r.Checked, all)
	}
	return fmt.Sprintf("reads on %d and writes on %d of %s", r.Outlook.Readable, r.Outlook.Writable, all)
}

func describeCost(cost health.Cost) string {
	var parts []string
	if cost.Offline > 0 {
		parts = append(parts, words.Count(cost.Offline, "partition")+" would go offline")
	}
	if cost.RefuseWrites > 0 {
		parts = append(parts, words.Count(cost.RefuseWrites, "partition")+" would refuse writes")
	}
	if cost.QuorumLost {
		parts = append(parts, "the controller quorum would be lost")
	}
	return words.And(parts)
}

type outlookJSON struct {
	Readable     int               `json:"partitions_readable"`
	Writable     int               `json:"partitions_writable"`
	NextFailures []nextFailureJSON `json:"next_failures"`
}

type nextFailureJSON struct {
	Node         cluster.NodeID `json:"node"`
	Offline      int            `json:"partitions_offline"`
	RefuseWrites int            `json:"partitions_refusing_writes"`
	QuorumLost   bool           `json:"quorum_lost"`
}

func newOutlookJSON(outlook *health.Outlook) *outlookJSON {
	if outlook == nil {
		return nil
	}
	shown := &outlookJSON{outlook.Readable, outlook.Writable, []nextFailureJSON{}}
	for _, failure := range outlook.NextFailures {
		shown.NextFailures = append(shown.NextFailures, nextFailureJSON{failure.Node, failure.Offline, failure.RefuseWrites, failure.QuorumLost})
	}
	return shown
}
