package ledger

import (
	_ "embed"
	"encoding/json"
	"strings"
	"testing"
)

//go:embed testdata/version1.json
var version1 string

//go:embed testdata/version1-transactions.json
var version1Transactions string

func loaded(t *testing.T, text string) onePartition {
	t.Helper()
	file, err := ParseFile([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	l := New()
	s := onePartition{Ledger: l, log: l.Open(partitionID(0), 0)}
	if err := l.Load(file); err != nil {
		t.Fatal(err)
	}
	return s
}

func saved(t *testing.T, s onePartition, finished bool) string {
	t.Helper()
	data, err := json.Marshal(s.Save(File{Run: ourRun, Promise: safe, Finished: finished}))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestVersionOneKeepsOpening(t *testing.T) {
	expect(t, loaded(t, version1).finish(0, 0, 1, 2, 3, 6), Pass, counts{Indeterminate: 1})
	expect(t, loaded(t, version1).finish(0, 0, 1, 2, 4), Fail, counts{Indeterminate: 1, Lost: 2, AbortedRead: 1})
}

// The files in testdata stand for those on operators' disks. Add to them, and never change them.
func TestEveryFieldOfAStoredLedgerIsRead(t *testing.T) {
	for _, stored := range []string{version1, version1Transactions} {
		file, err := ParseFile([]byte(stored))
		if err != nil {
			t.Fatal(err)
		}
		if again, err := json.Marshal(file); err != nil || string(again)+"\n" != stored {
			t.Errorf("%s came back as\n%s, %v", stored, again, err)
		}
	}
}

func TestASavedLedgerProvesLossAtTheTail(t *testing.T) {
	s := newOnePartition(Layout{})
	s.ack(0, 1, 2, NoOffset)
	s.writer.Rejected(s.writer.Next())
	expect(t, loaded(t, saved(t, s, true)).finish(0, 0, 1), Fail, counts{Lost: 2})
}

func TestOnlyAFinishedLedgerKnowsWhatWasNeverSent(t *testing.T) {
	s := newOnePartition(Layout{})
	s.ack(0)
	expect(t, loaded(t, saved(t, s, true)).finish(0, 0, 1), Fail, counts{Phantom: 1})
	expect(t, loaded(t, saved(t, s, false)).finish(0, 0, 1), Inconclusive, counts{})
}

func TestALedgerThatOverflowedProvesNoPass(t *testing.T) {
	s := newOnePartition(Layout{})
	s.rangesLeft.Store(1)
	s.ack(0, 5)
	if !loaded(t, saved(t, s, true)).finish(0, 0).Overflowed {
		t.Error("the consumer does not know that acks are missing")
	}
}

func TestConflictsPastAnyRealSizeAreNotCounted(t *testing.T) {
	const all = `{"from":0,"to":1000000000000,"shift":`
	s := loaded(t, `{"kind":"kafka-verify ledger","version":1,"run":"7","promise":{"acks":"all"},"finished":true,"streams":[
		{"topic":"t","shape":{"per_transaction":1},"sent":1000000000000,"acks":[`+all+`0},`+all+`1}]}]}`)
	if !s.finish(0).Overflowed {
		t.Error("the counts are given as exact")
	}
}

func TestALedgerOfOtherPartitionsIsRefused(t *testing.T) {
	if err := New().Load(newOnePartition(Layout{}).Save(File{Run: ourRun})); err == nil {
		t.Error("it was loaded")
	}
}

func TestDamagedFilesAreRefused(t *testing.T) {
	for _, c := range [][3]string{
		{`}]}]}`, ``, "not a ledger"},
		{`kafka-verify ledger`, `other`, "not a ledger"},
		{`"version":1`, `"version":2`, "version 2"},
		{`"sent":7`, `"sent":"7"`, "damaged"},
		{`"sent":7`, `"sent":6`, "impossible"},
		{`"shift":-2`, `"shift":-9`, "impossible"},
		{`"from":3,"to":4`, `"from":3,"to":40`, "impossible"},
		{`"shape":{}`, `"shape":{"per_transaction":-1}`, "impossible"},
		{`"sent":7`, `"sent":9223372036854775807`, "impossible"},
		{`"shift":-2`, `"shift":9223372036854775000`, "impossible"},
		{`"streams":[`, `"streams":[{"topic":"t"},`, "lists t-0 twice"},
		{`"streams":[`, `"streams":[` + strings.Repeat("{},", maxRanges), "more than 1000000 partitions"},
		{`"topic_ids":{`, `"topic_ids":{"":null` + strings.Repeat(`,"":null`, maxRanges), "more than 1000000 partitions"},
		{`"acks":[`, `"acks":[` + strings.Repeat("0,", maxValues), "more than 6000000 values"},
		{`"acks":"all"`, `"acks":""`, "which guarantees"},
	} {
		if _, err := ParseFile([]byte(strings.Replace(version1, c[0], c[1], 1))); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%.50s for %s: %v, want %q", c[1], c[0], err, c[2])
		}
	}
}
