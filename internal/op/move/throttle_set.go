package move

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
)

// setThrottles makes our throttles cover these moves and no others, at the current rate. Its errors are retryable.
func (m *Mover) setThrottles(ctx context.Context, s *cluster.Snapshot, moves assignments) error {
	if err := m.adoptThrottles(ctx, s); err != nil {
		return AsRetryable(err)
	}
	entries, brokers := m.wantedThrottles(s, moves)
	if m.Throttles.neverClaimed() && len(entries) > 0 {
		if err := m.saveEarlierThrottles(ctx, s); err != nil {
			return AsRetryable(err)
		}
	}
	// In this order, a broker has our rate only while a list names the broker. That is how another host finds the rate.
	if err := m.removeRates(ctx, s, m.Throttles.replication, brokers); err != nil {
		return AsRetryable(err)
	}
	if err := m.writeLists(ctx, entries); err != nil {
		return AsRetryable(err)
	}
	if err := m.setRates(ctx, m.Throttles.replication, brokers); err != nil {
		return AsRetryable(err)
	}
	return AsRetryable(m.setLogDirRates(ctx, s, moves))
}

// wantedThrottles returns the list entries that these moves need, and the brokers that need a rate.
func (m *Mover) wantedThrottles(s *cluster.Snapshot, moves assignments) (entriesByTopic, map[cluster.NodeID]bool) {
	entries := entriesByTopic{}
	brokers := map[cluster.NodeID]bool{}
	for id, a := range moves {
		p := s.Partition(id)
		target := a.Replicas
		leaders, followers := entriesForMove(p, target)
		if m.Rate == Off || len(followers) == 0 {
			continue
		}
		entries.add(id.Topic, cluster.LeaderListKey, leaders...)
		entries.add(id.Topic, cluster.FollowerListKey, followers...)
		for _, broker := range slices.Concat(p.Replicas, target) {
			// The rate at one end is enough to bound a move, so an avoided broker gets no rate.
			if isServing(s, broker) {
				brokers[broker] = true
			}
		}
	}
	return entries, brokers
}

func (m *Mover) setRates(ctx context.Context, rates brokerRates, brokers map[cluster.NodeID]bool) error {
	changes := cluster.Changes{}
	for _, key := range rates.keys {
		changes[key] = m.Rate.Exact()
	}
	for _, id := range slices.Sorted(maps.Keys(brokers)) {
		if rates.current[id] == m.Rate {
			continue
		}
		if err := m.recordEarlierRates(ctx, rates, id); err != nil {
			return err
		}
		if err := m.alterRates(ctx, rates, id, changes); err != nil {
			return err
		}
		rates.current[id] = m.Rate
	}
	return nil
}

// recordEarlierRates writes a broker's own rates to the journal, unless the journal has them.
func (m *Mover) recordEarlierRates(ctx context.Context, rates brokerRates, id cluster.NodeID) error {
	if rates.earlier[id] != nil {
		return nil
	}
	own, err := m.readOwnRates(ctx, id, rates.keys)
	if errors.Is(err, errRateWithheld) {
		return fault.Of(err).WithHint("that rate could not be restored after the move; remove the rate with kafka-configs, or give --throttle off")
	}
	if err != nil {
		return err
	}
	return m.recordClaim(rates.newClaim(map[cluster.NodeID]cluster.Changes{id: own}))
}

// alterRates leaves the broker's current rate unknown. The caller notes the rate if the request succeeds.
func (m *Mover) alterRates(ctx context.Context, rates brokerRates, id cluster.NodeID, changes cluster.Changes) error {
	rates.current[id] = unknownRate
	m.Guard.MarkChanged()
	return m.Cluster.AlterBroker(ctx, id, changes)
}

// writeLists leaves each topic with other people's entries and the wanted entries, which removes any other entry of ours.
// It writes whole values, because Kafka's append and subtract fail on some releases and on "*".
func (m *Mover) writeLists(ctx context.Context, wanted entriesByTopic) error {
	t := m.Throttles
	outdated := t.outdatedLists(wanted)
	if len(outdated) == 0 {
		return nil
	}
	current, err := m.Cluster.TopicSettings(ctx, slices.Sorted(maps.Keys(outdated)), listKeys...)
	if err != nil {
		return err
	}
	changes, unclaimed := t.mergeLists(current, wanted)
	if len(unclaimed) > 0 {
		if err := m.recordClaim(claim{Entries: unclaimed}); err != nil {
			return err
		}
	}

	for topic := range outdated {
		t.currentLists[topic] = unknownLists
	}
	m.Guard.MarkChanged()
	if err := m.Cluster.AlterTopics(ctx, changes); err != nil {
		return err
	}
	for topic, text := range outdated {
		if text == "" {
			delete(t.currentLists, topic)
		} else {
			t.currentLists[topic] = text
		}
	}
	return nil
}

// outdatedLists maps each topic whose lists must change to the text of its wanted entries.
// The text is empty for a topic that needs no entry of ours any more. It sorts the wanted entries.
func (t *Throttles) outdatedLists(wanted entriesByTopic) map[string]string {
	texts := map[string]string{}
	for topic := range t.currentLists {
		texts[topic] = ""
	}
	for topic, lists := range wanted {
		slices.Sort(lists[cluster.LeaderListKey])
		slices.Sort(lists[cluster.FollowerListKey])
		texts[topic] = fmt.Sprint(lists)
	}
	maps.DeleteFunc(texts, func(topic, text string) bool { return t.currentLists[topic] == text })
	return texts
}

// mergeLists returns the topics' new lists, and those of our entries in them that the journal lacks.
// An entry that somebody else has set already does not become ours, so it stays after the move.
func (t *Throttles) mergeLists(current map[string]cluster.Settings, wanted entriesByTopic) (map[string]cluster.Changes, entriesByTopic) {
	changes := map[string]cluster.Changes{}
	unclaimed := entriesByTopic{}
	for topic, settings := range current {
		changes[topic] = cluster.Changes{}
		for _, key := range listKeys {
			entries := t.othersEntries(topic, key, settings[key])
			for _, entry := range wanted[topic][key] {
				if slices.Contains(entries, entry) || slices.Contains(entries, everyReplica) {
					continue
				}
				entries = append(entries, entry)
				if !t.ownEntries[listEntry{topic, key, entry}] {
					unclaimed.add(topic, key, entry)
				}
			}
			changes[topic][key] = strings.Join(entries, ",")
		}
	}
	return changes, unclaimed
}
