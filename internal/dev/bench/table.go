package main

import (
	"fmt"
	"io"
	"text/tabwriter"
)

// A row is one benchmark's outcome. A row without a target is only there for comparison.
type row struct {
	work, ours, peer, ratio, target string
	met                             bool
}

func (r row) missed() bool { return r.target != "" && !r.met }

// fasterBy makes the row for work that must be a number of times faster than the peer's, in bounded memory.
func fasterBy(work string, ours, peer sample, times float64, megabytes int64) row {
	ratio := peer.Took.Seconds() / ours.Took.Seconds()
	return row{
		work: work, ours: ours.String(), peer: peer.String(), ratio: fmt.Sprintf("%.1fx faster", ratio),
		target: fmt.Sprintf("at least %gx, under %d MB", times, megabytes),
		met:    ratio >= times && ours.PeakRSS < megabytes*megabyte,
	}
}

// noSlowerThan makes the row for work that may take a number of times as long as the peer's.
func noSlowerThan(work string, ours, peer sample, times float64) row {
	ratio := ours.Took.Seconds() / peer.Took.Seconds()
	return row{
		work: work, ours: ours.String(), peer: peer.String(), ratio: fmt.Sprintf("%.2fx the time", ratio),
		target: fmt.Sprintf("at most %gx", times),
		met:    ratio <= times,
	}
}

func printTable(out io.Writer, rows []row) error {
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "\nWORK\tOURS\tPEER\tRATIO\tTARGET\tMET")
	for _, r := range rows {
		var met string
		switch {
		case r.missed():
			met = "NO"
		case r.target != "":
			met = "yes"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", r.work, r.ours, r.peer, r.ratio, r.target, met)
	}
	return table.Flush()
}
