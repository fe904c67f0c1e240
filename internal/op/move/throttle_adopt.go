package move

import (
	"context"
	"maps"
	"slices"
	"time"

	"kafkaops/internal/cluster"
	"kafkaops/internal/op"
	"kafkaops/internal/words"
)

// adoption is what a run takes over from a run on another host. The lists of brokers are for the warnings.
type adoption struct {
	claim
	// restored will get the rates that were saved with the plan.
	restored cluster.NodeIDs
	// unknown will get no rate, since their earlier rates were not saved.
	unknown cluster.NodeIDs
	// shared keep the rate, since somebody else's move may need it.
	shared cluster.NodeIDs
	// silent could not be asked.
	silent cluster.NodeIDs
}

// adoptThrottles writes to the journal the plan's throttles that a run on another host has set. From then on they
// are changed and removed as if this host had set them. It searches only once, before this run sets any throttle.
func (m *Mover) adoptThrottles(ctx context.Context, s *cluster.Snapshot) error {
	if m.adopted {
		return nil
	}
	earlier := m.loadEarlierThrottles(s)
	moves, err := m.findThrottledMoves(ctx, s, earlier)
	if err != nil {
		return err
	}
	a := adoption{claim: claim{EarlierRates: map[cluster.NodeID]cluster.Changes{}, Entries: distinctEntries(moves)}}
	for _, id := range m.brokersWithOurRate(s, moves, earlier) {
		if err := m.adoptRate(ctx, s, id, earlier.Rates[id], &a); err != nil {
			return err
		}
	}
	a.EarlierLogDirRates = m.unrecordedLogDirRates(earlier)
	if len(a.Entries)+len(a.EarlierRates)+len(a.EarlierLogDirRates) > 0 {
		if err := m.recordClaim(a.claim); err != nil {
			return err
		}
		a.warn(m.Events, earlier.Taken)
	}
	m.adopted = true
	return nil
}

func distinctEntries(moves []throttledMove) entriesByTopic {
	entries := entriesByTopic{}
	seen := map[listEntry]bool{}
	for _, move := range moves {
		for _, e := range move.entries {
			if !seen[e] {
				seen[e] = true
				entries.add(e.topic, e.key, e.entry)
			}
		}
	}
	return entries
}

// brokersWithOurRate lists the brokers to which the other run may have given a rate.
func (m *Mover) brokersWithOurRate(s *cluster.Snapshot, moves []throttledMove, earlier EarlierThrottles) cluster.NodeIDs {
	brokers := map[cluster.NodeID]bool{}
	for _, move := range moves {
		for _, id := range move.brokers.Without(m.Plan.Avoid...) {
			// Lists of "*" prove nothing. Then a rate counts as ours only during our move, and if the earlier rate is known.
			hasOurEntries := len(move.entries) > 0
			earlierRateIsKnown := earlier.Rates[id] != nil
			if hasOurEntries || (earlierRateIsKnown && m.hasOurMove(s, id)) {
				brokers[id] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(brokers))
}

// adoptRate adds one broker to the adoption. The rates that the broker had before are nil if they are not known.
func (m *Mover) adoptRate(ctx context.Context, s *cluster.Snapshot, id cluster.NodeID, before cluster.Changes, a *adoption) error {
	if m.Throttles.replication.earlier[id] != nil {
		return nil
	}
	if !isServing(s, id) {
		a.silent = append(a.silent, id)
		return nil
	}
	settings, err := m.Cluster.BrokerSettings(ctx, id, rateKeys...)
	if err != nil {
		return err
	}
	// A Mover always gives a broker the same rate for both directions, so any other rates are somebody else's.
	leader := settings[cluster.LeaderRateKey]
	follower := settings[cluster.FollowerRateKey]
	if leader.Source != cluster.FromBroker || follower.Source != cluster.FromBroker || leader.Value != follower.Value {
		return nil
	}
	// Only the rates are taken from the saved file, whatever other settings it may hold.
	restore := cluster.Changes{
		cluster.LeaderRateKey:   before[cluster.LeaderRateKey],
		cluster.FollowerRateKey: before[cluster.FollowerRateKey],
	}
	hadRate := restore[cluster.LeaderRateKey] != cluster.Unset || restore[cluster.FollowerRateKey] != cluster.Unset
	switch {
	case hadRate:
		a.restored = append(a.restored, id)
	case m.hasOthersMove(s, id):
		a.shared = append(a.shared, id)
		return nil
	case before == nil:
		a.unknown = append(a.unknown, id)
	}
	a.EarlierRates[id] = restore
	return nil
}

// hasOurMove reports whether the broker takes part in a running move of the plan.
func (m *Mover) hasOurMove(s *cluster.Snapshot, broker cluster.NodeID) bool {
	for id := range m.movesInFlight(s) {
		if p := s.Partition(id); p.Moving() && p.Replicas.Has(broker) {
			return true
		}
	}
	return false
}

// hasOthersMove reports whether the broker takes part in a running move that is not the plan's.
func (m *Mover) hasOthersMove(s *cluster.Snapshot, broker cluster.NodeID) bool {
	ours := m.movesInFlight(s)
	return slices.ContainsFunc(s.Partitions, func(p cluster.Partition) bool {
		_, isOurs := ours[p.PartitionID]
		return p.Moving() && p.Replicas.Has(broker) && !isOurs
	})
}

func (a adoption) warn(events op.Sink, taken time.Time) {
	events.Emit(op.Warnf("another run of this plan left throttles on %s and %s; this run takes them over",
		words.Count(len(a.Entries), "topic"), words.Count(max(len(a.EarlierRates), len(a.EarlierLogDirRates)), "broker")))
	warn := func(ids cluster.NodeIDs, text string) {
		if len(ids) > 0 {
			events.Emit(op.Warnf("%s %s: %s", words.Plural(len(ids), "broker"), ids, text))
		}
	}
	warn(a.restored, "the throttle rates go back to what they were at "+taken.Format(time.RFC3339))
	warn(a.unknown, "it is not known whether there was a throttle rate before that run, so none is restored; if there was a rate, set it again")
	warn(a.shared, "the throttle rate is kept, because somebody else's move may need it; remove it after that move")
	warn(a.silent, "no answer, so that run's throttle rate may still be set; kafka-health audit shows the rate once the broker is back")
}
