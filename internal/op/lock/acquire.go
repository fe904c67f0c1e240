package lock

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
)

// Acquire takes the lock, or says who has it. Its error wraps ErrUnavailable if nobody can.
func Acquire(ctx context.Context, c Cluster, me Holder) (*Lock, error) {
	if err := CheckCreation(ctx, c); err != nil {
		return nil, err
	}
	l := &Lock{cluster: c, me: me, protocol: "run-" + rand.Text()}
	if err := l.take(ctx); err != nil {
		return nil, err
	}
	heartbeatCtx, stop := context.WithCancel(context.WithoutCancel(ctx))
	l.stop = stop
	l.heartbeats.Go(func() {
		for await.Sleep(heartbeatCtx, heartbeatEvery) == nil {
			_ = l.Held(heartbeatCtx) // Held remembers a loss until the operation next asks.
		}
	})
	return l, nil
}

// take joins the group, and asks the cluster for the cause if it cannot.
func (l *Lock) take(ctx context.Context) error {
	for firstRound := true; ; firstRound = false {
		cause, err := l.joinWithRetries(ctx)
		if !errors.Is(err, await.ErrStalled) {
			return err
		}
		s, err := l.cluster.Observe(ctx, cluster.Query{})
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err == nil {
			if shown := findCause(s); shown != nil {
				return shown
			}
		}
		// One request to a frozen broker uses up a whole round. By then the cluster has often given the lock to another broker.
		_, answered := errors.AsType[*kerr.Error](cause)
		if !firstRound || err != nil || answered {
			refused := fault.New(fault.Refused, "%w", unavailable(cause))
			return withNoLockHint(refused.WithCommand("see what is wrong with", fault.Command{"kafka-health"}))
		}
	}
}

// joinWithRetries fails with await.ErrStalled if the cluster does not serve the lock. The cause is the last try's error.
func (l *Lock) joinWithRetries(ctx context.Context) (cause, err error) {
	began := time.Now()
	err = await.Until(ctx, acquireLimit, func() (await.Outcome, error) {
		cause = l.join(ctx)
		if cause == nil {
			return await.Reached, nil
		}
		// A member that never synced would keep everybody out until its session ended.
		l.leave(context.WithoutCancel(ctx), l.member)
		l.member = ""
		switch {
		case errors.Is(cause, kerr.GroupAuthorizationFailed):
			return await.Stuck, Denial()
		case errors.Is(cause, kerr.InconsistentGroupProtocol):
			return await.Stuck, l.checkHolder(ctx)
		case errors.Is(cause, kerr.RebalanceInProgress) && time.Since(began) < replicaLagLimit:
			// That is what a coordinator says when storing the group timed out, which ends when the slow follower leaves the ISR.
			return await.Advancing, nil
		default:
			return await.Stuck, nil
		}
	})
	if errors.Is(err, await.ErrStalled) && errors.Is(cause, kerr.InconsistentGroupProtocol) {
		return cause, Holder{}.Refusal()
	}
	if err != nil && cause == nil {
		l.leave(context.WithoutCancel(ctx), l.member)
	}
	return cause, err
}

// checkHolder refuses for a living holder. It returns nil if joining is worth another try.
func (l *Lock) checkHolder(ctx context.Context) error {
	holder, member, err := findHolder(ctx, l.cluster)
	switch {
	case err != nil || holder.Command == "":
		return nil
	case holder.isDeadFor(l.me):
		l.leave(ctx, member)
		return nil
	default:
		return holder.Refusal()
	}
}
