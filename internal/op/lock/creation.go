package lock

import (
	"context"
	"fmt"
	"strconv"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/words"
)

const (
	offsetsFactorKey = "offsets.topic.replication.factor"
	// usualFactor is Kafka's default for offsetsFactorKey.
	usualFactor = 3
)

// CheckCreation refuses if taking the lock would make Kafka create its offsets topic in a bad state. That topic
// stays for good, and every consumer group depends on it. It changes nothing, and its refusal wraps ErrUnavailable.
func CheckCreation(ctx context.Context, c Cluster) error {
	var exists bool
	var err error
	// The cluster may be just coming back. The last error says more than that of the wait.
	_ = await.Until(ctx, acquireLimit, func() (await.Outcome, error) {
		exists, err = c.HasGroups(ctx)
		if err != nil {
			return await.Stuck, nil
		}
		return await.Reached, nil
	})
	if err != nil {
		return cannotCheck(ctx, err)
	}
	if exists {
		return nil
	}
	return checkOffsetsSettings(ctx, c)
}

func cannotCheck(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	unknown := fault.Of(fmt.Errorf("%w: %w", ErrUnavailable, err))
	if unknown.Kind == fault.Denied {
		return unknown
	}
	return unknown.WithKind(fault.Refused).WithCommand("see what is wrong with", fault.Command{"kafka-health"})
}

func checkOffsetsSettings(ctx context.Context, c Cluster) error {
	s, err := c.Observe(ctx, cluster.Query{})
	if err != nil {
		return cannotCheck(ctx, err)
	}
	if _, exists := s.Topics[cluster.OffsetsTopic]; exists {
		return nil // The broker that was asked first is still starting.
	}
	// Any broker may be the one that creates the topic, and any may lead the lock's partition.
	var factors, minISRs brokerValues
	for _, id := range s.NodeIDs(cluster.Node.Serving) {
		settings, err := c.BrokerSettings(ctx, id, offsetsFactorKey, cluster.MinISRKey)
		if err == nil {
			err = factors.add(id, settings, offsetsFactorKey)
		}
		if err == nil {
			err = minISRs.add(id, settings, cluster.MinISRKey)
		}
		if err != nil {
			return cannotCheck(ctx, err)
		}
	}
	if factors.lowest == 0 {
		return cannotCheck(ctx, fmt.Errorf("no broker has reported its %s", offsetsFactorKey))
	}

	brokers := s.NodeIDs(func(node cluster.Node) bool { return node.Broker })
	if factors.lowest < minISRs.highest {
		return refuseLowFactor(factors, minISRs.highest, len(brokers))
	}
	// A KRaft controller would place replicas on brokers that are down.
	down := downNodes(s, brokers)
	live := len(brokers) - len(down)
	if live >= factors.highest {
		return nil
	}
	notCreated := fmt.Sprintf("%s does not exist yet and was not created: %s is %d, and the cluster has %s",
		cluster.OffsetsTopic, offsetsFactorKey, factors.highest, words.Count(live, "live broker"))
	if len(down) > 0 {
		return refuseForDown(down).WithDetails(notCreated)
	}
	return withNoLockHint(refusal("too few brokers are running").WithDetails(notCreated).
		WithHint("start more brokers, or lower %s in every broker's properties file", offsetsFactorKey))
}

func refuseLowFactor(factors brokerValues, minISR, brokers int) error {
	refused := refusal("broker %s has %s=%d, which is below %s=%d", factors.lowestOn, offsetsFactorKey, factors.lowest, cluster.MinISRKey, minISR).
		WithDetails("taking the lock would create " + cluster.OffsetsTopic + " with fewer replicas than its min ISR; it was not created")
	advice := fmt.Sprintf("set %s=%d", offsetsFactorKey, max(minISR, min(usualFactor, brokers)))
	if brokers < minISR {
		advice = fmt.Sprintf("start more brokers and %s, or set %s=%d,", advice, cluster.MinISRKey, factors.lowest)
	}
	advice += " in every broker's properties file; if nobody else is changing the cluster, restart the brokers with"
	return refused.WithCommand(advice, fault.Command{"kafka-roll", "--no-lock"})
}

// brokerValues is the range of one positive setting among the brokers.
type brokerValues struct {
	lowest, highest int
	lowestOn        cluster.NodeID
}

func (v *brokerValues) add(id cluster.NodeID, settings cluster.Settings, key string) error {
	value, err := strconv.Atoi(settings[key].Value)
	if err != nil {
		return fmt.Errorf("broker %s does not report its %s", id, key)
	}
	if v.lowest == 0 || value < v.lowest {
		v.lowest = value
		v.lowestOn = id
	}
	v.highest = max(v.highest, value)
	return nil
}
