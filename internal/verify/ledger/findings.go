package ledger

import "fmt"

// Class is a way in which acks and reads can fail to match.
type Class string

// The classes, as JSON spells them.
const (
	// Lost was acked or read, and is not in the log where it should be, or anywhere else.
	Lost Class = "lost"
	// Duplicated counts each copy of a record beyond the first.
	Duplicated Class = "duplicated"
	// Reordered first appears after a record that was sent later.
	Reordered Class = "reordered"
	// Conflict counts offsets at which two different records were seen or acked.
	Conflict Class = "offset-conflict"
	// Truncation counts the signs that a log was cut back.
	Truncation Class = "truncation"
	// AbortedRead was rejected or aborted, and read all the same.
	AbortedRead Class = "aborted-read"
	// Torn counts transactions of which only a part was read.
	Torn Class = "torn-transaction"
	// Corrupt has a wrong checksum, or is in the wrong topic or partition.
	Corrupt Class = "corrupt"
	// Phantom carries this load's id and was never sent.
	Phantom Class = "phantom"
	// Unseen was acked at an offset that no reader reached.
	Unseen Class = "unseen"
	// Expired was removed by retention before it was read.
	Expired Class = "expired"
	// Unexplained is gone from the start of its log, and whether retention allows that is not known.
	Unexplained Class = "unexplained"
	// Skipped was passed over by the live consumer, yet is in the log.
	Skipped Class = "skipped"
	// Gap is missing from a stream whose acks are not known.
	Gap Class = "gap"
	// ExpiredAfterRead was read, and then removed by retention.
	ExpiredAfterRead Class = "expired-after-read"
	// Redelivered was read again at the same offset.
	Redelivered Class = "redelivered"
	// Indeterminate was sent, and neither acked nor rejected.
	Indeterminate Class = "indeterminate"
	// Foreign is not this load's.
	Foreign Class = "foreign"
)

// Classes lists every class, the most serious first.
var Classes = []Class{
	Lost, Duplicated, Reordered, Conflict, Truncation, AbortedRead, Torn, Corrupt, Phantom,
	Unseen, Expired, Unexplained, Skipped, Gap, ExpiredAfterRead, Redelivered, Indeterminate, Foreign,
}

const maxExamples = 5

// Finding is the exact count of one class, and its first examples.
type Finding struct {
	Count    int64     `json:"count"`
	Examples []Example `json:"examples"`
}

// Example is a stretch of records with the same fault. Offsets and Epochs tell where the first
// of them was acked or read.
type Example struct {
	Topic     string  `json:"topic"`
	Partition int32   `json:"partition"`
	Values    *Values `json:"values,omitempty"`
	Offsets   []int64 `json:"offsets"`
	Epochs    []int32 `json:"leader_epochs"`
	Note      string  `json:"note,omitempty"`
}

// Values is a range of the counters that records carry.
type Values struct {
	First int64 `json:"first"`
	Last  int64 `json:"last"`
}

func (f *Finding) add(count int64, examples ...Example) {
	f.Count += count
	for _, example := range examples[:min(len(examples), maxExamples-len(f.Examples))] {
		// These are never nil, so that JSON shows an empty list.
		example.Offsets = append([]int64{}, example.Offsets...)
		example.Epochs = append([]int32{}, example.Epochs...)
		f.Examples = append(f.Examples, example)
	}
}

// Report is the result of matching acks with reads.
type Report struct {
	Sent  int64
	Acked int64
	// Consumed counts distinct records.
	Consumed int64
	// Resolved counts the indeterminate records that turned out to have been written.
	Resolved int64
	// LostAtStart counts the lost records that are below their log's start.
	LostAtStart int64
	// AcksIncomplete says that the acks are from a producer that had not finished.
	AcksIncomplete bool
	// Behind counts, for each pass, the partitions that it did not read to the end.
	Behind [2]int
	// Overflowed says that there were more faults than could be remembered.
	Overflowed bool
	findings   map[Class]*Finding
}

// FinalReadComplete reports whether the final read reached the end of every log. Otherwise Resolved may be too low.
func (r *Report) FinalReadComplete() bool { return r.Behind[Final] == 0 }

// DescribeResolved says, in a sentence, what became of the indeterminate records.
func (r *Report) DescribeResolved() string {
	if !r.FinalReadComplete() {
		return "How many of them were written is not known, because the final read did not finish."
	}
	return fmt.Sprintf("Of these, %d had been written.", r.Resolved)
}

// Finding returns what was found of a class.
func (r *Report) Finding(class Class) Finding { return *r.of(class) }

// Count returns how many of a class were found.
func (r *Report) Count(class Class) int64 { return r.of(class).Count }

func (r *Report) of(class Class) *Finding {
	if r.findings == nil {
		r.findings = map[Class]*Finding{}
	}
	if r.findings[class] == nil {
		r.findings[class] = &Finding{Examples: []Example{}}
	}
	return r.findings[class]
}
