package upgrade

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/gate"
	"kafkaops/internal/release"
	"kafkaops/internal/words"
)

// When eligible leader replicas are turned on, the controller makes its own min ISR the cluster-wide value, and that
// value beats every broker's file. So the upgrade first makes the brokers' value the cluster-wide value.

// planMinISR returns the cluster-wide min ISR to set before the levels are raised, or "" if none has to be set.
func (u *upgrader) planMinISR(ctx context.Context, p *stagePlan, levels release.Levels) (string, error) {
	if levels[release.EligibleLeaders] == 0 {
		return "", nil
	}
	minISR, err := u.minISRToKeep(ctx, p.survey)
	if err != nil || minISR == "" {
		return "", err
	}
	if err := u.Cluster.MayAlter(ctx, nil); err != nil {
		return "", p.survey.explainNotFinalized(err)
	}
	p.addAction("set %s=%s for the whole cluster, or the controller would set its own value", cluster.MinISRKey, minISR)
	return minISR, nil
}

// minISRToKeep returns the min ISR that every broker has, or "" if that is the cluster-wide value already.
func (u *upgrader) minISRToKeep(ctx context.Context, s *Survey) (string, error) {
	brokersByValue := map[string]cluster.NodeIDs{}
	isClusterWide := true
	for _, node := range s.filter(func(n *Node) bool { return n.Broker }) {
		settings, err := u.Cluster.BrokerSettings(ctx, node.ID, cluster.MinISRKey)
		if err != nil {
			return "", err
		}
		setting := settings[cluster.MinISRKey]
		if setting.Value == "" {
			return "", refuse("swapped, not finalised: %s does not report its %s, which finalising could lower", node, cluster.MinISRKey).
				WithCommand("see what this login may not read", fault.Command{"kafka-health", "audit"})
		}
		brokersByValue[setting.Value] = append(brokersByValue[setting.Value], node.ID)
		if ofCluster, _ := setting.From(cluster.FromCluster); ofCluster != setting.Value {
			isClusterWide = false
		}
	}
	values := slices.Sorted(maps.Keys(brokersByValue))
	switch {
	case len(values) > 1:
		return "", refuseMixedMinISR(values, brokersByValue)
	case isClusterWide:
		return "", nil
	default:
		return values[0], nil
	}
}

func refuseMixedMinISR(values []string, brokersByValue map[string]cluster.NodeIDs) error {
	commonest := slices.MaxFunc(values, func(a, b string) int { return len(brokersByValue[a]) - len(brokersByValue[b]) })
	refusal := refuse("swapped, not finalised: the brokers differ in %s, and finalising sets one value for the whole cluster", cluster.MinISRKey).
		WithCommand("to keep the value that most brokers have, run", setMinISRCommand(commonest))
	for _, value := range values {
		refusal = refusal.WithDetailf("%s on %s", value, brokersByValue[value])
	}
	return refusal
}

func (u *upgrader) setClusterMinISR(ctx context.Context, s *Survey, planned string) error {
	now, err := u.minISRToKeep(ctx, s)
	if err != nil {
		return err
	}
	if now != planned && now != "" {
		return refuse("%s has changed since the check", cluster.MinISRKey).WithCommand("check again with", cluster.TypedUpgradeCommand())
	}
	u.session.MarkChanged()
	if err := u.Cluster.AlterCluster(ctx, cluster.Changes{cluster.MinISRKey: planned}); err != nil {
		return err
	}
	return u.waitForBrokers(ctx, s, "the cluster-wide min ISR", func(node *Node) bool {
		settings, _ := u.Cluster.BrokerSettings(ctx, node.ID, cluster.MinISRKey)
		ofCluster, _ := settings[cluster.MinISRKey].From(cluster.FromCluster)
		return ofCluster == planned
	})
}

// verifyMinISRKept fails if any topic's min ISR differs from what the snapshot before finalising shows.
func (u *upgrader) verifyMinISRKept(ctx context.Context, before *cluster.Snapshot) error {
	after, err := u.Cluster.Observe(ctx, cluster.Query{})
	if err != nil {
		return err
	}
	if risks := slices.Concat(gate.Unreliable(before), gate.Unreliable(after)); len(risks) > 0 {
		return risks.Explain(fault.Failed, "finalised, but it cannot be proved that each topic kept its min ISR")
	}
	var changed []string
	earlierValue := 0
	for _, partition := range after.Partitions {
		if was := before.Partition(partition.PartitionID); was != nil && was.MinISR != partition.MinISR {
			earlierValue = was.MinISR
			changed = append(changed, fmt.Sprintf("%s (%d to %d)", partition.Topic, was.MinISR, partition.MinISR))
		}
	}
	changed = slices.Compact(changed)
	if len(changed) == 0 {
		return nil
	}
	return fault.New(fault.Failed, "finalised, but min ISR has changed for %s", words.Count(len(changed), "topic")).
		WithDetails(words.Some(changed, 10)).
		WithCommand("restore the earlier min ISR with", setMinISRCommand(strconv.Itoa(earlierValue)))
}

func setMinISRCommand(value string) fault.Command {
	return fault.Command{"kafka-configs", "--alter", "--entity-type", "brokers", "--entity-default", "--add-config", cluster.MinISRKey + "=" + value}
}
