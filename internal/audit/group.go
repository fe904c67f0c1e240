package audit

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"kafkaops/internal/cluster"
	"kafkaops/internal/words"
)

// groups yields the items that share each key, in the order of the keys.
func groups[S ~[]T, T any, K cmp.Ordered](items S, keyOf func(T) K) iter.Seq2[K, S] {
	grouped := map[K]S{}
	for _, item := range items {
		key := keyOf(item)
		grouped[key] = append(grouped[key], item)
	}
	return func(yield func(K, S) bool) {
		for _, key := range slices.Sorted(maps.Keys(grouped)) {
			if !yield(key, grouped[key]) {
				return
			}
		}
	}
}

func (a *auditor) partitionsWhere(keep func(*cluster.Partition) bool) []*cluster.Partition {
	return partitionsOf(a.topics, keep)
}

func partitionsOf(topics []topic, keep func(*cluster.Partition) bool) []*cluster.Partition {
	var kept []*cluster.Partition
	for _, t := range topics {
		for i := range t.partitions {
			if p := &t.partitions[i]; keep(p) {
				kept = append(kept, p)
			}
		}
	}
	return kept
}

// about starts a finding about partitions that are in the snapshot's order.
func about(partitions []*cluster.Partition) Finding {
	var f Finding
	for _, p := range partitions {
		f.Partitions, f.Topics = append(f.Partitions, p.PartitionID), append(f.Topics, p.Topic)
	}
	f.Topics = slices.Compact(f.Topics)
	return f
}

// have gives "1 topic has" or "2 topics have".
func have(count int, noun string) string {
	if count == 1 {
		return "1 " + noun + " has"
	}
	return words.Count(count, noun) + " have"
}

// named gives "broker 101" or "brokers 101,102".
func named(noun string, ids cluster.NodeIDs) string {
	return words.Plural(len(ids), noun) + " " + ids.String()
}
