package roll

import (
	"context"
	"errors"
	"slices"

	"kafkaops/internal/await"
	"kafkaops/internal/fault"
)

// forEach calls do for all items at once, and lets each call finish whatever becomes of the others.
func forEach[T any](items []T, do func(T) error) error {
	return mergeErrors(await.Each(items, await.NoLimit, do))
}

// mapEach is forEach for calls with a result. The results are in the order of the items, and are valid beside an error too.
func mapEach[T, R any](items []T, do func(T) (R, error)) ([]R, error) {
	results, errs := await.Map(items, await.NoLimit, do)
	return results, mergeErrors(errs)
}

// mergeErrors returns one of the errors, with the others as its details.
func mergeErrors(errs []error) error {
	errs = filter(errs, func(err error) bool { return err != nil })
	if len(errs) == 0 {
		return nil
	}
	// A real failure is worth more to the operator than the interruption that came with it.
	realFailure := slices.IndexFunc(errs, func(err error) bool { return !errors.Is(err, context.Canceled) })
	main := max(0, realFailure)
	merged := fault.Of(errs[main])
	for _, err := range slices.Delete(errs, main, main+1) {
		merged = merged.WithDetails("also: " + err.Error())
	}
	return merged
}

// alsoFailed reports the first failure, and under it a failure that came while repairing the first.
func alsoFailed(first, second error) error {
	switch {
	case first == nil:
		return second
	case second == nil:
		return first
	}
	return fault.Of(first).WithDetails("then: " + second.Error()).WithDetails(fault.Of(second).Details...)
}

// filter returns the wanted items in a new slice.
func filter[T any](items []T, wanted func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if wanted(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
