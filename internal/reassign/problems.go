package reassign

import (
	"fmt"
	"slices"

	"kafkaops/internal/fault"
)

// Problems are a file's faults.
type Problems []Problem

// Err returns nil, or an error that shows the first few: bad input, unless all are the cluster's.
func (ps Problems) Err() error {
	const shown = 10
	if len(ps) == 0 {
		return nil
	}
	kind := fault.Refused
	if at := slices.IndexFunc(ps, func(p Problem) bool { return !p.OfCluster }); at >= 0 {
		kind, ps = fault.Usage, slices.Concat(ps[at:at+1], ps[:at], ps[at+1:])
	}
	err := fault.New(kind, "%s", ps[0]).WithHint("%s", ps[0].Hint)
	for _, p := range ps[1:min(len(ps), shown)] {
		err.Details = append(err.Details, p.String())
	}
	if len(ps) > shown {
		err.Details = append(err.Details, fmt.Sprintf("and %d more", len(ps)-shown))
	}
	return err
}
