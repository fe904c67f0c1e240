package move

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/reassign"
)

// throttleLimit bounds the wait for a change of throttles to show. It is short, since it also applies after Ctrl-C.
const throttleLimit = 20 * time.Second

// ErrRatesLeft says that every throttle is removed, except the rates of brokers that are down.
var ErrRatesLeft = errors.New("the earlier throttle rates cannot be restored")

// RemoveThrottles removes our throttles from every move that has ended, and waits until the cluster shows that.
// Moves in flight stay throttled, at the current rate, and their number is returned. It runs to its end even if ctx has ended.
func (m *Mover) RemoveThrottles(ctx context.Context) (inFlight int, err error) {
	ctx = context.WithoutCancel(ctx)
	var stillThrottled string
	var last *cluster.Snapshot
	err = m.Poll(ctx, throttleLimit, "the throttles to be removed", func(s *cluster.Snapshot) (await.Outcome, error) {
		if m.hasUnseenMove(s) {
			return await.Stuck, nil
		}
		moves := m.movesInFlight(s)
		inFlight = len(moves)
		last = s
		// This is the removal: setThrottles keeps only the throttles that these moves need.
		if err := m.setThrottles(ctx, s, moves); err != nil {
			return await.Stuck, err
		}
		if inFlight > 0 {
			return await.Reached, nil
		}
		var err error
		stillThrottled, err = m.findOwnThrottle(ctx, s)
		if err != nil || stillThrottled != "" {
			return await.Stuck, AsRetryable(err)
		}
		return await.Reached, nil
	})
	if errors.Is(err, await.ErrStalled) {
		return inFlight, fault.New(fault.Failed, "the throttle on %s is still set", stillThrottled)
	}
	if err != nil || inFlight > 0 {
		return inFlight, err
	}
	if down := m.Throttles.brokers(); len(down) > 0 {
		return 0, fault.New(fault.Failed, "%w while broker %s does not answer", ErrRatesLeft, down).WithHint("%s", reassign.StartHint(last, down))
	}
	return 0, nil
}

// hasUnseenMove reports whether a move was submitted a moment ago and does not show yet. Such a move must keep its throttle.
func (m *Mover) hasUnseenMove(s *cluster.Snapshot) bool {
	for _, submitted := range m.submitted {
		state := submitted.State(s)
		if submitted.mayNotShowYet() && (state == reassign.Pending || state == reassign.Contested) {
			return true
		}
	}
	return false
}

// removeRates gives its earlier rates back to every broker that answers and no longer needs our rate.
// The entries in the topics' lists are removed by writeLists, in throttle_set.go.
func (m *Mover) removeRates(ctx context.Context, s *cluster.Snapshot, rates brokerRates, needed map[cluster.NodeID]bool) error {
	for _, id := range rates.brokers() {
		if needed[id] || !isServing(s, id) {
			continue
		}
		if err := m.alterRates(ctx, rates, id, rates.earlier[id]); err != nil {
			return err
		}
		delete(rates.current, id)
	}
	return nil
}

// findOwnThrottle names a broker or a topic that still shows a throttle of ours, or returns "".
// A run that began while the throttle still showed would take it for somebody else's.
func (m *Mover) findOwnThrottle(ctx context.Context, s *cluster.Snapshot) (string, error) {
	t := m.Throttles
	for _, rates := range []brokerRates{t.replication, t.logDirs} {
		for id, earlier := range rates.earlier {
			if !isServing(s, id) {
				continue
			}
			own, err := m.readOwnRates(ctx, id, rates.keys)
			if errors.Is(err, errRateWithheld) {
				return "broker " + id.String(), nil
			}
			if err != nil || !maps.Equal(own, earlier) {
				return "broker " + id.String(), err
			}
		}
	}
	topics := map[string]bool{}
	for entry := range t.ownEntries {
		topics[entry.topic] = true
	}
	current, err := m.Cluster.TopicSettings(ctx, slices.Collect(maps.Keys(topics)), listKeys...)
	for topic, settings := range current {
		for _, key := range listKeys {
			list := settings[key]
			if len(t.othersEntries(topic, key, list)) != len(splitEntries(list)) {
				return "topic " + topic, nil
			}
		}
	}
	return "", err
}
