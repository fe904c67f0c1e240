package await

import (
	"fmt"

	"golang.org/x/sync/errgroup"
)

// NoLimit makes every call start at once.
const NoLimit = -1

// Map calls do for every item, at most limit at a time, and returns each call's result and error in the order of the items.
// A failure cancels no other call, since that call may be half-way through a restart.
func Map[T, R any](items []T, limit int, do func(T) (R, error)) ([]R, []error) {
	results := make([]R, len(items))
	errs := make([]error, len(items))
	var group errgroup.Group
	group.SetLimit(limit)
	for i, item := range items {
		group.Go(func() error {
			results[i], errs[i] = do(item)
			return nil
		})
	}
	_ = group.Wait() // The errors are in errs.
	return results, errs
}

// Each is [Map] for calls without a result.
func Each[T any](items []T, limit int, do func(T) error) []error {
	_, errs := Map(items, limit, func(item T) (struct{}, error) { return struct{}{}, do(item) })
	return errs
}

// EachNamed is [Each] for items that have a name. It returns the error of the first item that failed, after that item's name.
func EachNamed[T fmt.Stringer](items []T, limit int, do func(T) error) error {
	for i, err := range Each(items, limit, do) {
		if err != nil {
			return fmt.Errorf("%s: %w", items[i], err)
		}
	}
	return nil
}
