package report

import (
	"fmt"

	"kafkaops/internal/verify/ledger"
)

// finding is a class whose count is above zero.
type finding struct {
	Class    ledger.Class
	Count    int64
	Meaning  string
	Outcome  ledger.Outcome
	Examples []example
}

// example is a ledger.Example as text.
type example struct{ Partition, Values, Offsets, Epochs, Note string }

func newExample(e ledger.Example) example {
	return example{
		Partition: fmt.Sprintf("%s-%d", e.Topic, e.Partition),
		Values:    formatValues(e.Values),
		Offsets:   list(e.Offsets),
		Epochs:    list(e.Epochs),
		Note:      e.Note,
	}
}

// meanings explain each class to a reader who has never run kafka-verify.
var meanings = map[ledger.Class]string{
	ledger.Lost:             "Acked or read, and no longer in the log.",
	ledger.Duplicated:       "Copies of a record beyond the first.",
	ledger.Reordered:        "In the log after a record that was sent later.",
	ledger.Conflict:         "Offsets at which two different records were acked or seen.",
	ledger.Truncation:       "Signs that a log was cut back.",
	ledger.AbortedRead:      "Rejected or aborted, and read all the same.",
	ledger.Torn:             "Transactions of which only a part was read.",
	ledger.Corrupt:          "With a wrong checksum, or in the wrong topic or partition.",
	ledger.Phantom:          "Marked as this load's, and never sent.",
	ledger.Unseen:           "Acked at an offset that no reader reached.",
	ledger.Expired:          "Removed by retention before being read.",
	ledger.Unexplained:      "Gone from the start of a log. The topic's retention, or the log's size, is not known.",
	ledger.ExpiredAfterRead: "Read, and then removed as the topic's retention allows.",
	ledger.Skipped:          "In the log, but passed over by the live consumer.",
	ledger.Gap:              "Missing from a sequence whose acks are not known.",
	ledger.Redelivered:      "Read again at the same offset.",
	ledger.Indeterminate:    "Sent, and neither acked nor rejected.",
	ledger.Foreign:          "Written by something other than this load.",
}

// sortClasses separates the classes that were found from the classes that were not.
func sortClasses(report *ledger.Report, promise ledger.Promise) (found []finding, absent []ledger.Class) {
	for _, class := range ledger.Classes {
		of := report.Finding(class)
		if of.Count == 0 {
			absent = append(absent, class)
			continue
		}
		f := finding{Class: class, Count: of.Count, Meaning: meanings[class], Outcome: promise.OutcomeOf(class)}
		if class == ledger.Indeterminate {
			f.Meaning += " " + report.DescribeResolved()
		}
		for _, e := range of.Examples {
			f.Examples = append(f.Examples, newExample(e))
		}
		found = append(found, f)
	}
	return found, absent
}

func formatValues(v *ledger.Values) string {
	switch {
	case v == nil:
		return ""
	case v.First == v.Last:
		return fmt.Sprint(v.First)
	default:
		return fmt.Sprintf("%d to %d", v.First, v.Last)
	}
}

var effects = map[ledger.Outcome]string{
	ledger.Pass:         "permitted",
	ledger.Inconclusive: "leaves doubt",
	ledger.Fail:         "breaks the promise",
}

// Effect says what the finding did to the verdict.
func (f finding) Effect() string { return effects[f.Outcome] }
