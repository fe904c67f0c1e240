package ledger

import (
	"fmt"
	"slices"

	"kafkaops/internal/words"
)

// Acks is the producer's acks setting.
type Acks string

// The values of the acks setting.
const (
	AcksNone   Acks = "0"
	AcksLeader Acks = "1"
	AcksAll    Acks = "all"
)

// Promise is what a producer's settings guarantee.
type Promise struct {
	Acks       Acks `json:"acks"`
	Idempotent bool `json:"idempotent"`
	// Retries says that a send may be repeated.
	Retries bool `json:"retries"`
	Ordered bool `json:"ordered"`
	Atomic  bool `json:"atomic"`
}

func (p Promise) forbidsDuplicates() bool { return p.Idempotent || !p.Retries || p.Acks == AcksNone }

// String describes the promise in the usual words, such as "exactly once, in order".
func (p Promise) String() string {
	text := "at least once"
	if p.Idempotent {
		text = "exactly once"
	} else if p.forbidsDuplicates() {
		text = "at most once"
	}
	if p.Ordered {
		text += ", in order"
	} else {
		text += ", in any order"
	}
	if p.Atomic {
		text += ", each transaction whole or not at all"
	}
	return text
}

// Outcome is the verdict in one word. A higher Outcome is more serious.
type Outcome int

// The outcomes.
const (
	Pass Outcome = iota
	Inconclusive
	Fail
)

func (o Outcome) String() string { return [...]string{"pass", "inconclusive", "fail"}[o] }

// MarshalText gives the outcome its name in JSON.
func (o Outcome) MarshalText() ([]byte, error) { return []byte(o.String()), nil }

// OutcomeOf returns the outcome that any finding of a class leads to under this promise.
func (p Promise) OutcomeOf(class Class) Outcome {
	switch class {
	case Lost, Conflict, Truncation:
		return failIf(p.Acks != AcksNone)
	case Duplicated:
		return failIf(p.forbidsDuplicates())
	case Reordered:
		return failIf(p.Ordered)
	case AbortedRead, Torn, Corrupt, Phantom:
		return Fail
	case Unseen, Expired, Unexplained, Skipped, Gap:
		return Inconclusive
	default:
		return Pass
	}
}

func failIf(promised bool) Outcome {
	if promised {
		return Fail
	}
	return Pass
}

// Verdict is an outcome and the reasons for it, those that decided it first.
type Verdict struct {
	Outcome Outcome
	Reasons []string
}

// Add gives one more reason. If its outcome is more serious than the verdict's, it raises the verdict and goes first.
func (v *Verdict) Add(outcome Outcome, format string, args ...any) {
	reason := fmt.Sprintf(format, args...)
	if outcome <= v.Outcome {
		v.Reasons = append(v.Reasons, reason)
		return
	}
	v.Outcome = outcome
	v.Reasons = slices.Insert(v.Reasons, 0, reason)
}

var meanings = map[Class]string{
	Lost:             "%s lost",
	Duplicated:       "%s written more than once",
	Reordered:        "%s out of order",
	Conflict:         "%s replaced by another record at the same offset",
	AbortedRead:      "%s read although aborted or rejected",
	Corrupt:          "%s corrupt or in the wrong partition",
	Phantom:          "%s read but never sent",
	Unseen:           "%s acked but never reached by a reader",
	Expired:          "%s removed by retention before being read",
	Unexplained:      "%s gone from the start of a log, whether expired or lost",
	ExpiredAfterRead: "%s read and then removed by retention",
	Skipped:          "%s in the log but skipped by the live consumer",
	Gap:              "%s missing from the sequence, whether lost or never acked",
}

// describeCount returns "" for a class that is never given as a reason.
func describeCount(class Class, count int) string {
	switch {
	case class == Truncation:
		return words.Count(count, "sign") + " that a log was truncated"
	case class == Torn:
		return words.Count(count, "transaction") + " read only in part"
	case meanings[class] != "":
		return fmt.Sprintf(meanings[class], words.Count(count, "record"))
	default:
		return ""
	}
}

// Decide turns a final report into a verdict. readLive says that a live consumer ran, and so should have reached the end.
func (p Promise) Decide(report *Report, readLive bool) Verdict {
	var v Verdict
	if report.Overflowed {
		v.Add(Inconclusive, "there were more faults than the ledger can hold, so its counts are not exact")
		return v
	}
	for _, class := range Classes {
		count := int(report.Count(class))
		reason := describeCount(class, count)
		if count == 0 || reason == "" {
			continue
		}
		outcome := p.OutcomeOf(class)
		if outcome == Pass {
			reason += ", which these settings permit"
		} else if class == Lost && p.Acks == AcksLeader && report.LostAtStart == 0 {
			reason += ", which is the risk of acks=1"
		}
		v.Add(outcome, "%s", reason)
		if class == Lost && report.LostAtStart > 0 {
			v.Add(outcome, "%s disappeared from the start of a log before retention allowed it; that happens when a broker loses segments or somebody deletes records",
				words.Count(int(report.LostAtStart), "lost record"))
		}
	}
	if report.AcksIncomplete {
		v.Add(Inconclusive, "the producer had not finished when it wrote the ledger, so its latest acks cannot be checked")
	}
	if behind := report.Behind[Live]; readLive && behind > 0 {
		v.Add(Inconclusive, "the consumer stalled before the end of %s", words.Count(behind, "partition"))
	}
	if behind := report.Behind[Final]; behind > 0 {
		v.Add(Inconclusive, "the final read did not reach the end of %s", words.Count(behind, "partition"))
	}
	switch {
	case report.Acked == 0 && report.Sent == 0 && report.Consumed > 0:
		v.Add(Inconclusive, "without the producer's --ledger, loss at the end of a log cannot be ruled out")
	case report.Acked == 0:
		v.Add(Inconclusive, "no record was acked")
	case report.Consumed == 0:
		v.Add(Inconclusive, "no record was read")
	}
	return v
}
