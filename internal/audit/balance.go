package audit

// These checks ask the planner of kafka-replace-broker what their fix would do, so that no fix is printed that would do nothing.

import (
	"fmt"
	"slices"
	"strings"

	"kafkaops/internal/cluster"
	"kafkaops/internal/reassign"
)

func (a *auditor) planRebalance(rebalance *reassign.Rebalance, topics cluster.TopicFilter) (*reassign.File, *reassign.Balance, error) {
	request := reassign.Request{Topics: topics, Purpose: reassign.Purpose{Rebalance: rebalance}}
	plan, remarks, err := reassign.Make(a.Snapshot, reassign.NewUsage(a.Disks), request)
	return plan.Move, remarks.Balance, err
}

func (a *auditor) anyBrokerDown() bool {
	return slices.ContainsFunc(a.Snapshot.Nodes, func(n cluster.Node) bool { return n.Broker && !n.Stale && !n.Serving() })
}

// unevenBrokers finds nothing while a rebalance would be refused, as during a move or with a broker down. Other checks report those.
func (a *auditor) unevenBrokers() []Finding {
	_, balance, err := a.planRebalance(reassign.NewRebalance(), cluster.TopicFilter{})
	if err != nil || len(balance.Evened) == 0 {
		return nil
	}
	f := Finding{Nodes: balance.Evened, Fix: command(replaceBroker, "rebalance")}
	f.Reason = fmt.Sprintf("the bytes or the replicas of %s are more than %.0f%% off a fair share, so some brokers carry the load of others",
		nounWithIDs("broker", balance.Evened), 100*reassign.FarOut)
	empty := slices.DeleteFunc(slices.Clone(balance.Evened), func(id cluster.NodeID) bool { return !a.Snapshot.HoldsNothing(id) })
	if len(empty) > 0 {
		f.Nodes = empty
		f.Reason = "there is no replica on " + nounWithIDs("broker", empty) + ", so the other brokers carry all the load"
		f.Advice = "if a broker was emptied on purpose, retire it instead"
	}
	return []Finding{f}
}

// spreadOverRacks returns a fix for topics with partitions in a single rack, or else what the operator must do first.
func (a *auditor) spreadOverRacks(topics []string) (fix Fix, obstacle string) {
	filter, _ := cluster.NewTopicFilter(topicPatterns(topics)...) // Quoted names are valid patterns.
	_, balance, err := a.planRebalance(reassign.NewRebalance(), filter)
	switch {
	case err != nil:
		return nil, "a rebalance would fix this, but " + err.Error() + "; fix that first, and audit again"
	case balance.Mended == 0:
		return nil, strings.Join(append(balance.Notes, "add a broker that can take replicas to another rack, and audit again"), "; ")
	}
	return replaceBrokerOn(topics, "rebalance"), ""
}
