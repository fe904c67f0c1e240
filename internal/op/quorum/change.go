package quorum

import (
	"context"
	"errors"
	"fmt"
	"time"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/gate"
	"kafkaops/internal/op"
	"kafkaops/internal/op/watch"
)

// approvalLifetime is how long after its snapshot the gate's yes may be acted on.
const approvalLifetime = 5 * time.Second

const changeGoal = "the voters to change"

// voterChange is the state of the wait for the voters. Each poll takes the step that is due, if the gate allows it.
type voterChange struct {
	*operation
	// snapshot and risks are from the last poll that reached the cluster.
	snapshot *cluster.Snapshot
	risks    gate.Risks
	// sent is the last step that was requested. Its effect has not been seen yet.
	sent        voterStep
	smallestLag await.LowWater
}

// changeVoters returns once a snapshot shows the voters that the request asks for.
func (o *operation) changeVoters(ctx context.Context) error {
	c := &voterChange{operation: o}
	err := watch.Until(ctx, o.session.Events, changeGoal, o.StallLimit, func() (await.Outcome, error) { return c.poll(ctx) })
	switch {
	case errors.Is(err, await.ErrStalled) && len(c.risks) > 0:
		return o.refusal(c.snapshot, c.risks, fmt.Sprintf("the voters cannot be changed after %s without progress", o.StallLimit))
	case errors.Is(err, await.ErrStalled):
		return fault.New(fault.Failed, "the voters have not changed after %s", o.StallLimit).WithCommand("see what is wrong with", healthCommand)
	case watch.IsTemporary(err) && c.sent.action == Add && fault.Of(err).Hint == "":
		return fault.Of(err).WithHint("check that the leader reaches the new controller at %s; see what else is wrong with: %s", o.To.Address(), healthCommand)
	default:
		return err
	}
}

func (c *voterChange) poll(ctx context.Context) (await.Outcome, error) {
	s, err := c.observeForChange(ctx)
	if err != nil {
		return await.Stuck, err
	}
	outcome := c.reportEffect(s)
	step, risks := c.next(s)
	c.snapshot = s
	c.risks = risks
	switch {
	case len(risks.Lasting()) > 0:
		return await.Stuck, c.refusal(s, risks.Lasting(), "cannot change the voters")
	case len(risks) > 0:
		c.session.Events.Emit(op.Waiting{For: changeGoal, Detail: risks.String()})
		if c.To != nil {
			outcome = max(outcome, judgeLag(s, c.To.ID, &c.smallestLag))
		}
		return outcome, nil
	case step.action == "":
		return await.Reached, nil
	default:
		return outcome, c.send(ctx, s, step)
	}
}

// reportEffect goes by the snapshot, since a request can take effect although its answer is lost.
func (c *voterChange) reportEffect(s *cluster.Snapshot) await.Outcome {
	if c.sent.action == "" || len(gate.QuorumUnsettled(s)) > 0 {
		return await.Stuck
	}
	node, _ := s.Node(c.sent.id)
	votes := node.Voter && node.DirectoryID == c.sent.directory
	switch {
	case c.sent.action == Add && votes:
		c.result.Added = append(c.result.Added, c.sent.id)
		c.session.Events.Emit(c.sent.event(Added))
	case c.sent.action == Remove && !votes:
		c.result.Removed = append(c.result.Removed, c.sent.id)
		c.session.Events.Emit(c.sent.event(Removed))
	default:
		return await.Stuck
	}
	c.sent = voterStep{}
	return await.Advancing
}

// send makes the request that the gate has approved on s, unless the approval expires first.
func (c *voterChange) send(ctx context.Context, s *cluster.Snapshot, step voterStep) error {
	event := step.event(Removing)
	if step.action == Add {
		event = step.event(Adding)
	}
	if err := c.session.Held(ctx); err != nil {
		return err
	}
	isRepeat := step == c.sent
	if !isRepeat {
		if err := c.session.Record(event); err != nil {
			return err
		}
	}
	if age := await.WallClock().Sub(s.Taken); age > approvalLifetime {
		return fault.New(fault.Unreachable, "the last check of the quorum was already %s old, so the request was not sent", age.Round(time.Second))
	}
	if !isRepeat {
		c.session.Events.Emit(event)
	}
	c.sent = step
	c.session.MarkChanged()
	if step.action == Add {
		return c.session.Client.AddVoter(ctx, cluster.NewVoter{ControllerRef: *c.To, DirectoryID: step.directory, Listener: c.listener})
	}
	return c.session.Client.RemoveVoter(ctx, step.id, step.directory)
}

func (step voterStep) event(phase Phase) Change {
	return Change{Phase: phase, Node: step.id, DirectoryID: step.directory.String()}
}
