package replace

import (
	"cmp"
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/op"
	"kafkaops/internal/op/move"
	"kafkaops/internal/reassign"
	"kafkaops/internal/words"
)

// NothingToDo is the closing sentence for a plan that would change nothing.
func NothingToDo(purpose reassign.Purpose, balance *reassign.Balance) fault.Hint {
	switch {
	case purpose.EmptyDisk != nil:
		return fault.Hintf("Nothing to do: %s holds no replica.", purpose.EmptyDisk)
	case purpose.Replicas != 0:
		return fault.Hintf("Nothing to do: every partition of these topics has %s.", words.Count(purpose.Replicas, "replica"))
	case len(balance.Notes) > 0:
		return fault.Hintf("Nothing to do: no move would help.")
	default:
		return fault.Hintf("Nothing to do: everything is within the tolerance.")
	}
}

// summarize returns the closing sentence after phase two.
func (o *operation) summarize(ctx context.Context, s *cluster.Snapshot) (fault.Hint, error) {
	r := o.replacer
	origin := r.Plan.Origin()
	switch {
	case origin.EmptyDisk != nil:
		return r.summarizeEmptyDisk(ctx, s), nil
	case !origin.TakesBrokersOut() && o.Plan == nil && o.Dir != "" && !o.session.Changed():
		return fault.Hintf("The plan in %s was carried out before. For a new plan, give another --dir, or none.", o.began.Dir), nil
	default:
		return r.summarizeMove(s)
	}
}

// summarizeMove says what the old brokers still hold after phase two. It fails if a partition had no leader to copy from.
func (r *Replacer) summarizeMove(s *cluster.Snapshot) (fault.Hint, error) {
	moved := words.Count(r.Mover.Moved(), "partition")
	origin := r.Plan.Origin()
	request, err := origin.Request()
	if err != nil || !origin.Demotes() {
		return fault.Hintf("Moved %s.", moved), err
	}
	leaderless := s.PartitionIDs(func(p *cluster.Partition) bool { return request.Covers(s, p) && reassign.Leaderless(s, p) })
	if len(leaderless) > 0 {
		count := words.Count(len(leaderless), "partition")
		return fault.Hint{}, fault.New(fault.Failed, "%s cannot be moved, because no in-sync replica is up", count).
			WithDetails(move.NamePartitions(leaderless), "an unclean election would lose records, so none is made").
			WithHint("%s", reassign.StartReplicasHint(s, leaderless))
	}
	if held := PartitionsOn(s, origin.From); len(held) > 0 {
		return fault.Hintf("Moved %s; %s %s outside the plan.", moved, brokersThat(origin.From, "still holds", "still hold"), words.Count(len(held), "partition")), nil
	}
	return fault.Hintf("Moved %s; %s nothing now.", moved, brokersThat(origin.From, "holds", "hold")), nil
}

// summarizeEmptyDisk says how to keep the directory empty. Kafka gives a new replica to the directory that has the fewest.
func (r *Replacer) summarizeEmptyDisk(ctx context.Context, s *cluster.Snapshot) fault.Hint {
	request := reassign.Request{Purpose: r.Plan.Origin().Purpose}
	dir := request.EmptyDisk
	moved := words.Count(r.Mover.Moved(), "partition")
	if held := s.PartitionIDs(func(p *cluster.Partition) bool { return request.Covers(s, p) }); len(held) > 0 {
		return fault.Hintf("Moved %s; %s still holds %s outside the plan.", moved, dir, words.Count(len(held), "partition"))
	}
	const key, metadataKey = "log.dirs", "metadata.log.dir"
	done := fault.Hintf("Moved %s; %s holds no replica now. Unless that log directory is cordoned, Kafka will put new replicas there first.", moved, dir)
	settings, err := r.cluster.BrokerSettings(ctx, dir.Broker, key, metadataKey)
	configured := strings.Split(settings[key].Value, ",")
	at := slices.IndexFunc(configured, func(other string) bool { return path.Clean(strings.TrimSpace(other)) == dir.Path })
	if err != nil || at < 0 {
		return done
	}
	node, _ := s.Node(dir.Broker)
	metadataDir := path.Clean(strings.TrimSpace(cmp.Or(settings[metadataKey].Value, configured[0])))
	if cmp.Or(node.Mode, s.Mode) == cluster.KRaft && metadataDir == dir.Path {
		return fault.Hintf("%s It still holds the broker's metadata log, so the broker cannot run without it.", done)
	}
	others := slices.Delete(configured, at, at+1)
	remove := fault.Command{"kafka-roll", "--broker-ids", dir.Broker.String(), "--set", key + "=" + strings.Join(others, ",")}
	return fault.Hintf("%s To remove it from log.dirs: %s", done, remove)
}

// warnOfStrayCounts names the partitions that were added in mid-move, with the command that mends them.
func (r *Replacer) warnOfStrayCounts(s *cluster.Snapshot) {
	byTopic := map[string][]cluster.PartitionID{}
	for _, id := range r.Plan.AddedInMidMove(s) {
		byTopic[id.Topic] = append(byTopic[id.Topic], id)
	}
	for _, topic := range slices.Sorted(maps.Keys(byTopic)) {
		count := reassign.ReplicasOfTopic(s, topic)
		mend := command("replicas", strconv.Itoa(count), "--topic", regexp.QuoteMeta(topic))
		r.events.Emit(op.Warnf("partition 0 of %s has %s, and these partitions have another number of replicas: %s; if they were added during a move, correct them with: %s",
			topic, words.Count(count, "replica"), move.NamePartitions(byTopic[topic]), mend))
	}
}
