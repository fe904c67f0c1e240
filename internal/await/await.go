// Package await is the one way to wait for a cluster: look again and again until enough
// looks in a row succeed, or until too long has passed without progress.
package await

import (
	"context"
	"errors"
	"time"
)

// ErrStalled ends a wait that made no progress for its whole limit.
var ErrStalled = errors.New("no progress within the time limit")

// Outcome is what one look found.
type Outcome int

const (
	// Stuck counts against the limit.
	Stuck Outcome = iota
	// Advancing is not there yet, but closer than ever before. It starts the limit afresh.
	Advancing
	// Reached adds one to the streak.
	Reached
)

// Look examines the world once. It is told how many looks in a row have reached the goal.
// An error ends the wait.
type Look func(streak int) (Outcome, error)

// Streak looks every interval until count looks in a row are Reached. Only the time after
// a Stuck look counts toward the limit, so a long streak cannot use it up.
func Streak(ctx context.Context, count int, interval, limit time.Duration, look Look) error {
	return wait(ctx, count, limit, look, func(_, _ time.Duration) time.Duration { return max(interval, shortestPause) })
}

// Until looks until one look is Reached: often at first, and less often as the wait drags
// on or when looks are costly for the cluster.
func Until(ctx context.Context, limit time.Duration, look func() (Outcome, error)) error {
	pause := func(waited, cost time.Duration) time.Duration {
		return min(max(shortestPause, waited/40, 2*cost), longestPause)
	}
	return wait(ctx, 1, limit, func(int) (Outcome, error) { return look() }, pause)
}

const (
	shortestPause = 50 * time.Millisecond
	longestPause  = 2 * time.Second
)

func wait(ctx context.Context, count int, limit time.Duration, look Look, pause func(waited, cost time.Duration) time.Duration) error {
	var stalled time.Duration
	began, streak := time.Now(), 0
	for {
		lookedAt := time.Now()
		outcome, err := look(streak)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			return err
		}
		next := pause(time.Since(began), time.Since(lookedAt))
		switch outcome {
		case Reached:
			if streak++; streak >= count {
				return nil
			}
		case Advancing:
			streak, stalled = 0, 0
		case Stuck:
			streak = 0
			if stalled += time.Since(lookedAt); stalled >= limit {
				return ErrStalled
			}
			next = min(next, limit-stalled)
			stalled += next
		}
		if err := Sleep(ctx, next); err != nil {
			return err
		}
	}
}

// Sleep pauses until d has passed or ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// LowWater turns a distance from the goal into an Outcome. Only a new low is progress, so
// a number that swings up and down cannot keep a wait alive.
type LowWater struct {
	lowest int64
	seen   bool
}

// Judge records the distance.
func (w *LowWater) Judge(distance int64) Outcome {
	fell := w.seen && distance < w.lowest
	if fell || !w.seen {
		w.lowest, w.seen = distance, true
	}
	if fell {
		return Advancing
	}
	return Stuck
}
