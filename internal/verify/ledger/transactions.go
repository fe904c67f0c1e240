package ledger

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
)

// transactions finds transactions of which only a part was read. A transaction's number is a sequence
// number divided by Layout.PerTransaction, and is the same in every stream that the transaction writes to.
type transactions map[groupID]*streamGroup

type groupID struct {
	run   RunID
	group int32
}

func (a groupID) compare(b groupID) int {
	return cmp.Or(cmp.Compare(a.run, b.run), cmp.Compare(a.group, b.group))
}

// streamGroup is the streams that the same transactions write to. Its sets hold transaction numbers.
type streamGroup struct {
	first   streamCheck
	streams int32
	// started holds the transactions of which any record was read.
	started set
	// complete holds the transactions that were read in full in every stream so far.
	complete set
	// doubtful holds the transactions that may lie partly outside the offsets that were read.
	doubtful set
}

func (ts transactions) addStream(id RunID, c streamCheck) {
	size := c.Layout.PerTransaction
	if size == 0 || c.by != Final {
		return
	}
	key := groupID{id, c.Layout.Group}
	if ts[key] == nil {
		ts[key] = &streamGroup{first: c, complete: set{{0, math.MaxInt64}}}
	}
	g := ts[key]
	g.streams++

	var started, complete []span
	for _, s := range sequences(c.asWritten()) {
		started = append(started, span{s.From / size, (s.To-1)/size + 1})
		complete = append(complete, span{(s.From + size - 1) / size, s.To / size})
	}
	g.started = g.started.union(newSet(started...))
	g.complete = g.complete.intersect(newSet(complete...))

	// Only the final read is sure to have no holes, because retention may have overtaken the live read.
	readAtEnd := sequences(c.Layout.clip(c.reads[Final], c.covered()))
	first := int64(math.MaxInt64 - 1)
	last := int64(0)
	if len(readAtEnd) > 0 {
		first = readAtEnd[0].From / size
		last = (readAtEnd[len(readAtEnd)-1].To - 1) / size
	}
	if c.startRose() {
		g.doubtful = g.doubtful.add(span{0, first + 1})
	}
	if c.offsetsLeft(Final) > 0 || !c.acksKnown || c.unfinished {
		g.doubtful = g.doubtful.add(span{last, math.MaxInt64})
	}
}

func (ts transactions) findTorn(report *Report) {
	for _, key := range slices.SortedFunc(maps.Keys(ts), groupID.compare) {
		g := ts[key]
		layout := g.first.Layout
		if g.streams < layout.GroupSize {
			// A consumer was given only some of the group's topics.
			continue
		}
		for _, torn := range g.started.minus(g.complete).minus(g.doubtful) {
			values := &Values{torn.From * layout.PerTransaction, torn.To*layout.PerTransaction - 1}
			note := fmt.Sprintf("written together to %d partitions, starting with this partition", layout.GroupSize)
			report.of(Torn).add(torn.To-torn.From, g.first.example(values, nil, note))
		}
	}
}
