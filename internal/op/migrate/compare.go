package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/op"
	"kafkaops/internal/op/roll"
	"kafkaops/internal/words"
)

// catchUpLimit is how long a broker that has just started may take to show all the metadata.
const catchUpLimit = 15 * time.Second

// catalogComparison holds what each broker showed just before its stop, against what it shows afterwards.
type catalogComparison struct {
	client op.Client
	// from is the stage that the brokers leave. It is set if each broker is compared.
	from brokerStage

	mu     sync.Mutex
	before map[cluster.NodeID]cluster.Catalog
	latest cluster.NodeID
}

// compareEachBroker is for a roll that changes the brokers' mode. A broker that has lost anything gets its mode back.
func (m *migrator) compareEachBroker(r *restarts, from brokerStage) {
	comparison := &catalogComparison{client: m.session.Client, from: from}
	r.beforeStop = func(ctx context.Context, node roll.Node) error { return comparison.readBefore(ctx, node.ID) }
	r.afterStart = func(ctx context.Context, node roll.Node) error { return comparison.compare(ctx, node.ID) }
	r.undoes = true
}

func (c *catalogComparison) readBefore(ctx context.Context, id cluster.NodeID) error {
	catalog, err := c.client.Catalog(ctx, id)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.before == nil {
		c.before = map[cluster.NodeID]cluster.Catalog{}
	}
	c.before[id] = catalog
	c.latest = id
	return nil
}

// compareLatest compares across the copy. The new controller writes its copy back to ZooKeeper, so ZooKeeper then lacks whatever the copy lacks.
func (c *catalogComparison) compareLatest(ctx context.Context, events op.Sink) error {
	before, wasRead := c.before[c.latest]
	if !wasRead {
		events.Emit(op.Warnf("the copy of the metadata was not compared with the original, because an earlier run restarted the last broker"))
		return nil
	}
	after, err := c.client.Catalog(ctx, c.latest)
	if err != nil {
		return err
	}
	if lost := before.LostIn(after); len(lost) > 0 {
		return lossError("the copy of the metadata", lost).
			WithHint("unless somebody has just deleted or changed those entries, create them again")
	}
	events.Emit(compared{Entries: len(before)})
	return nil
}

// compare is for a broker that has restarted in the other mode, and now answers from the other copy of the metadata.
func (c *catalogComparison) compare(ctx context.Context, id cluster.NodeID) error {
	c.mu.Lock()
	before := c.before[id]
	delete(c.before, id)
	c.mu.Unlock()
	var lost []string
	var lastErr error
	err := await.Until(ctx, catchUpLimit, func() (await.Outcome, error) {
		lost, lastErr = c.findLost(ctx, id, before)
		if lastErr != nil || len(lost) > 0 {
			return await.Stuck, nil
		}
		return await.Reached, nil
	})
	switch {
	case !errors.Is(err, await.ErrStalled):
		return err
	case lastErr != nil:
		return lastErr
	case c.from == onKRaft:
		return lossError("in ZooKeeper mode, it", lost).
			WithHint("look for failed writes to ZooKeeper in the active controller's log, and then set those entries again")
	default:
		return lossError("in KRaft mode, it", lost).WithHint("create those entries again while the broker is in ZooKeeper mode")
	}
}

// findLost leaves out what another broker has lost too. Somebody has deleted or changed that in the meantime.
func (c *catalogComparison) findLost(ctx context.Context, id cluster.NodeID, before cluster.Catalog) ([]string, error) {
	after, err := c.client.Catalog(ctx, id)
	lost := before.LostIn(after)
	if err != nil || len(lost) == 0 {
		return nil, err
	}
	s, err := c.client.Observe(ctx, cluster.Query{})
	if err != nil {
		return nil, err
	}
	// A broker that has not changed its mode yet is the better witness.
	others := slices.Concat(s.NodeIDs(func(n cluster.Node) bool { return stageOf(n) == c.from }), s.NodeIDs(cluster.Node.Serving)).Without(id)
	if len(others) == 0 {
		return lost, nil
	}
	witness, err := c.client.Catalog(ctx, others[0])
	alsoLost := before.LostIn(witness)
	return slices.DeleteFunc(lost, func(name string) bool {
		_, isGoneForAll := slices.BinarySearch(alsoLost, name)
		return isGoneForAll && !strings.HasPrefix(name, cluster.OwnerInCatalog(id)+":")
	}), err
}

func lossError(subject string, lost []string) *fault.Error {
	const shown = 20
	failure := fault.New(fault.Failed, "%s lacks, or has changed, %s of the metadata", subject, words.Count(len(lost), "entry")).
		WithDetails(lost[:min(shown, len(lost))]...)
	if len(lost) > shown {
		return failure.WithDetailf("and %d more", len(lost)-shown)
	}
	return failure
}

type compared struct {
	Entries int `json:"entries"`
}

func (compared) Name() string { return "compared" }

func (c compared) String() string {
	return fmt.Sprintf("the copy of the metadata is complete: compared %s (partitions, settings, ACLs, SCRAM users and quotas)", words.Count(c.Entries, "entry"))
}
