package move

import (
	"context"
	"errors"
	"time"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/op"
	"kafkaops/internal/reassign"
)

// maxMetadataLag is how long a broker's metadata may lag behind the controller.
const maxMetadataLag = 10 * time.Second

// submittedMove is a move that this run asked for or found running.
type submittedMove struct {
	reassign.Assignment
	// at is when the move was asked for, or last seen running.
	at time.Time
	// accepted is false while it is not known that the controller got the request.
	accepted bool
	// inLogDirs says that the partition is on its brokers, and that it is moving between their log directories.
	inLogDirs bool
}

// mayNotShowYet reports whether a snapshot could still be from before the request.
func (move submittedMove) mayNotShowYet() bool { return time.Since(move.at) < maxMetadataLag }

// CarryOut moves every partition of one of the plan's files, a batch at a time, and then elects the preferred leaders.
// The caller calls [Mover.RemoveThrottles] afterwards, whatever the result.
func (m *Mover) CarryOut(ctx context.Context, f *reassign.File) error {
	m.submitted = map[cluster.PartitionID]submittedMove{}
	progress := &progress{mover: m}
	skippedTopics := map[string]bool{}
	movedBefore := m.moved

	err := m.Poll(ctx, m.StallLimit, "the moves", func(s *cluster.Snapshot) (await.Outcome, error) {
		pending, err := m.compare(s, f, skippedTopics)
		if err != nil {
			return await.Reached, err
		}
		if len(pending) == 0 && len(m.submitted) == 0 {
			return await.Reached, nil
		}
		outcome := await.Stuck
		rateChanged := m.takeWantedRate()
		if rateChanged {
			// The time spent at the earlier rate says nothing about the new rate.
			outcome = await.Advancing
			progress.restart()
		}
		if err := m.submitNextBatch(ctx, s, pending); err != nil {
			return await.Stuck, err
		}
		measured, err := progress.measure(ctx, s, pending)
		return max(outcome, measured), err
	})
	if errors.Is(err, await.ErrStalled) {
		return progress.explainStall()
	}
	if err != nil {
		return err
	}

	// A caller may carry out the same file again. The event is then repeated only if a partition has moved.
	if !m.reportedMoved || m.moved > movedBefore {
		m.reportedMoved = true
		m.Events.Emit(Moved{Partitions: len(f.Assignments), ByThisRun: m.moved})
	}
	return m.electPreferredLeaders(ctx, f)
}

// compare brings m.submitted up to date with a snapshot, and returns the assignments that have yet to be submitted.
// It warns once of each topic that is gone, and adds that topic to skippedTopics.
func (m *Mover) compare(s *cluster.Snapshot, f *reassign.File, skippedTopics map[string]bool) ([]reassign.Assignment, error) {
	var pending []reassign.Assignment
	for _, a := range f.Assignments {
		submitted, wasSubmitted := m.submitted[a.PartitionID]
		state := a.State(s)
		dirMoves := a.LogDirMoves(s)
		reachedBrokers := wasSubmitted && !submitted.inLogDirs && len(dirMoves) > 0
		switch {
		case state == reassign.Skipped:
			delete(m.submitted, a.PartitionID)
			if !skippedTopics[a.Topic] {
				skippedTopics[a.Topic] = true
				m.Events.Emit(op.Warnf("topic %s has been deleted or recreated, so the plan's moves of that topic are skipped", a.Topic))
			}
		case state == reassign.Done:
			delete(m.submitted, a.PartitionID)
			if wasSubmitted {
				m.moved++
			}
		case state == reassign.InFlight:
			m.submitted[a.PartitionID] = submittedMove{Assignment: a, at: time.Now(), accepted: allRunning(dirMoves), inLogDirs: len(dirMoves) > 0}
		case state == reassign.Pending && reachedBrokers:
			delete(m.submitted, a.PartitionID)
			pending = append(pending, a)
		case wasSubmitted && anyUnseen(dirMoves):
			// A broker goes on with its moves after a restart. If it has not, they are asked for again.
			m.submitted[a.PartitionID] = submittedMove{Assignment: a, at: time.Now(), inLogDirs: true}
		case wasSubmitted && submitted.mayNotShowYet():
			// A later snapshot will tell.
		case len(dirMoves) > 0 && (state == reassign.Contested || submitted.accepted):
			return nil, fault.New(fault.Failed, "the move of %s to %s on broker %s has stopped, or somebody else has changed it",
				a.PartitionID, dirMoves[0].To, dirMoves[0].Broker)
		case state == reassign.Contested || (wasSubmitted && submitted.accepted):
			return nil, fault.New(fault.Failed, "somebody else has cancelled or changed the move of %s: it is on %s, and the plan wants %s",
				a.PartitionID, s.Partition(a.PartitionID).Replicas, a.Replicas)
		default:
			delete(m.submitted, a.PartitionID)
			pending = append(pending, a)
		}
	}
	return pending, nil
}
