package move

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/reassign"
	"kafkaops/internal/words"
)

// maxListBytes keeps a topic's throttle lists well under Kafka's limit of 32,767 bytes for a value.
const maxListBytes = 16_000

// submitNextBatch throttles the moves in flight and the next batch, and only then submits that batch.
func (m *Mover) submitNextBatch(ctx context.Context, s *cluster.Snapshot, pending []reassign.Assignment) error {
	chosen, err := m.chooseBatch(s, pending)
	if err != nil {
		return err
	}
	batch := (&reassign.File{Assignments: chosen}).Index()
	moves := maps.Clone(batch)
	for id, submitted := range m.submitted {
		moves[id] = submitted.Assignment
	}
	if err := m.setThrottles(ctx, s, moves); err != nil {
		return err
	}
	if len(batch) == 0 {
		return nil
	}

	event := Submitted{Partitions: cluster.PartitionNames(sortedPartitions(batch))}
	if err := m.record(event); err != nil {
		return err
	}
	err = m.submitBatch(ctx, s, chosen)
	for _, a := range chosen {
		m.submitted[a.PartitionID] = submittedMove{Assignment: a, at: time.Now(), accepted: err == nil, inLogDirs: len(a.LogDirMoves(s)) > 0}
	}
	if err != nil {
		return err
	}
	m.Events.Emit(event)
	return nil
}

// submitBatch tells the brokers the log directories first, so that a new replica begins in the right directory.
func (m *Mover) submitBatch(ctx context.Context, s *cluster.Snapshot, batch []reassign.Assignment) error {
	dirs := logDirRequests{}
	lists := replicaLists{}
	for _, a := range batch {
		dirs.addFor(s, a)
		if !slices.Equal(s.Partition(a.PartitionID).Replicas, a.Replicas) {
			lists[a.PartitionID] = a.Replicas
		}
	}
	if err := m.submitLogDirs(ctx, dirs); err != nil {
		return err
	}
	return m.Submit(ctx, lists)
}

// chooseBatch returns the pending assignments for which there is room now. A new order needs no room, since it copies nothing.
func (m *Mover) chooseBatch(s *cluster.Snapshot, pending []reassign.Assignment) ([]reassign.Assignment, error) {
	listBytes := map[string]int{}
	copying := 0
	for id, submitted := range m.submitted {
		p := s.Partition(id)
		listBytes[id.Topic] += throttleListBytes(p, submitted.Replicas)
		if blockingReplica(p) == cluster.NoNode {
			copying++
		}
	}
	// Each batch rewrites the throttle lists, so the next batch waits until half of the moves have ended.
	room := m.MaxMoves - copying
	if copying > m.MaxMoves/2 {
		room = 0
	}

	var batch []reassign.Assignment
	var unseen error
	for _, a := range pending {
		p := s.Partition(a.PartitionID)
		if err := checkLogDirsSeen(s, a); err != nil {
			unseen = cmp.Or(unseen, err)
			continue
		}
		if !reassign.SameBrokers(p.Replicas, a.Replicas) || len(a.LogDirMoves(s)) > 0 {
			if room <= 0 {
				continue
			}
			listBytes[a.Topic] += throttleListBytes(p, a.Replicas)
			if listBytes[a.Topic] > maxListBytes {
				continue
			}
			room--
		}
		if err := cmp.Or(m.checkNewBrokersRun(s, p, a.Replicas), checkKeptInSync(s, p, a.Replicas)); err != nil {
			return nil, err
		}
		batch = append(batch, a)
	}
	// The moves that need no dead broker come first.
	if len(batch)+len(m.submitted) == 0 {
		return nil, unseen
	}
	return batch, nil
}

// throttleListBytes returns how much one move adds to its topic's two throttle lists.
func throttleListBytes(p *cluster.Partition, target cluster.NodeIDs) int {
	leaders, followers := entriesForMove(p, target)
	return len(strings.Join(slices.Concat(leaders, followers), ",")) + 1
}

// checkNewBrokersRun keeps a move from waiting for a broker that has died since the plan was checked.
func (m *Mover) checkNewBrokersRun(s *cluster.Snapshot, p *cluster.Partition, target cluster.NodeIDs) error {
	for _, id := range target.Without(p.Replicas...) {
		if !reassign.IsRunning(s, id, m.Plan.Avoid) {
			return fault.New(fault.Unreachable, "broker %s, to which %s is to move, is not running", id, p.PartitionID).
				WithHint("%s", reassign.StartHint(s, cluster.NodeIDs{id}))
		}
	}
	return nil
}

// checkKeptInSync keeps a shorter list from dropping an in-sync copy while a replica that stays is out of sync. Some releases would allow that.
func checkKeptInSync(s *cluster.Snapshot, p *cluster.Partition, target cluster.NodeIDs) error {
	onlyDrops := len(target.Without(p.Replicas...)) == 0
	dropsInSync := len(p.ISR.Without(target...)) > 0
	outOfSync := target.Without(p.ISR...)
	if onlyDrops && dropsInSync && len(outOfSync) > 0 {
		return fault.New(fault.Unreachable, "%s cannot drop a replica while its replica on broker %s is out of sync", p.PartitionID, outOfSync[0]).
			WithHint("%s", reassign.StartHint(s, outOfSync))
	}
	return nil
}

// blockingReplica returns a kept replica that holds up a move which has copied everything, or NoNode.
// Most releases end a move only when every replica of its target is in sync.
func blockingReplica(p *cluster.Partition) cluster.NodeID {
	outOfSync := reassign.ReplicasAfterMove(p).Without(p.ISR...)
	if !p.Moving() || len(outOfSync) == 0 || slices.ContainsFunc(outOfSync, p.Adding.Has) {
		return cluster.NoNode
	}
	return outOfSync[0]
}

// Submit asks the controller for replica lists, if the lock is still held. A nil list cancels the partition's move.
// Submit sets no throttle, so other packages use it only to change the order of replicas.
func (m *Mover) Submit(ctx context.Context, lists map[cluster.PartitionID]cluster.NodeIDs) error {
	if len(lists) == 0 {
		return nil
	}
	return m.send(ctx, "the controller", len(lists), func() (map[cluster.PartitionID]error, error) { return m.Cluster.Reassign(ctx, lists) })
}

// send makes a request about a number of partitions, if the lock is still held. The receiver is for the message.
func (m *Mover) send(ctx context.Context, receiver string, partitions int, request func() (map[cluster.PartitionID]error, error)) error {
	if err := m.Guard.Held(ctx); err != nil {
		return err
	}
	rejected, err := request()
	// A request whose answer was lost may have taken effect.
	denied := err != nil && fault.Of(err).Kind == fault.Denied
	if !denied && len(rejected) < partitions {
		m.Guard.MarkChanged()
	}
	if err != nil || len(rejected) == 0 {
		return AsRetryable(err)
	}

	var reasons []string
	for id, err := range rejected {
		reasons = append(reasons, id.String()+": "+err.Error())
	}
	slices.Sort(reasons)
	return fault.New(fault.Failed, "%s rejected the move of %s", receiver, words.Count(len(rejected), "partition")).
		WithDetails(firstFew(reasons)...)
}

func sortedPartitions[T any](byPartition map[cluster.PartitionID]T) []cluster.PartitionID {
	return slices.SortedFunc(maps.Keys(byPartition), cluster.PartitionID.Compare)
}

func firstFew[T any](items []T) []T { return items[:min(maxDetails, len(items))] }
