package verify

import (
	"cmp"
	"context"
	"slices"
	"time"

	"kafkaops/internal/op"
)

// These steps stand around those that the Operation reports itself.
const (
	stepBefore  = "before the command"
	stepRunning = "the command was running"
	stepAfter   = "after the command"
)

// runOperation returns the steps of the whole load, in order.
func (l *load) runOperation(ctx context.Context, clusterID string) []op.Step {
	steps := []op.Step{{Text: stepBefore}, {At: time.Now(), Text: stepRunning}}
	steps = append(steps, l.Operation(ctx, clusterID)...)
	steps = append(steps, op.Step{At: time.Now(), Text: stepAfter})
	slices.SortStableFunc(steps, func(a, b op.Step) int { return a.At.Compare(b.At) })
	return steps
}

// stepLead allows for the records that were already on their way when a step began. Their wait is counted
// from before the step, although the step caused it.
const stepLead = 50 * time.Millisecond

// nameSteps gives each stall the step in which it began.
func nameSteps(stalls []Stall, began time.Time, steps []op.Step) {
	for i := range stalls {
		at := began.Add(seconds(stalls[i].From) + stepLead)
		next, _ := slices.BinarySearchFunc(steps, at, func(step op.Step, at time.Time) int { return step.At.Compare(at) })
		if next > 0 {
			// A script may go on after one of our commands has ended.
			stalls[i].Step = cmp.Or(steps[next-1].Text, stepRunning)
		}
	}
}
