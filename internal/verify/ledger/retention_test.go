package ledger

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestARiseOfTheStartIsExcusedOnlyByRetention(t *testing.T) {
	bySize := Retention{Millis: NoLimit, Bytes: 1000, Known: true}
	for name, c := range map[string]struct {
		retention    Retention
		size         Size
		read, unread Class
	}{
		"old enough":           {Retention{Millis: 30_000, Bytes: NoLimit, Known: true}, Size{}, ExpiredAfterRead, Expired},
		"too young":            {keepsAWeek, Size{Bytes: 1 << 40}, Lost, Lost},
		"kept for ever":        {Retention{Millis: NoLimit, Bytes: NoLimit, Known: true}, Size{Partial: true}, Lost, Lost},
		"a full log":           {bySize, Size{Bytes: 1000}, ExpiredAfterRead, Expired},
		"a log with room":      {bySize, Size{Bytes: 999}, Lost, Lost},
		"a size not known":     {bySize, Size{Bytes: 999, Partial: true}, Unexplained, Unexplained},
		"a setting not known":  {UnknownRetention, Size{}, Unexplained, Unexplained},
		"old by what is known": {Retention{Millis: 30_000, Bytes: NoLimit}, Size{}, ExpiredAfterRead, Expired},
	} {
		t.Run(name, func(t *testing.T) {
			producer := newOnePartition(Layout{})
			producer.ack(upTo(5)...)
			for _, s := range []onePartition{loaded(t, saved(t, producer, true)), producer} {
				s.log.SetRetention(c.retention, c.size)
				expect(t, s.finish(3, 3, 4), safe.OutcomeOf(c.unread), counts{c.unread: 3})
			}

			s := newOnePartition(Layout{})
			s.log.SetRetention(c.retention, c.size)
			s.ack(upTo(5)...)
			s.read(Live, 0, upTo(5)...)
			expect(t, s.finish(3, 3, 4), safe.OutcomeOf(c.read), counts{c.read: 3})
		})
	}
}

func TestLossAtTheStartIsNamed(t *testing.T) {
	s := newOnePartition(Layout{})
	s.log.SetRetention(keepsAWeek, Size{})
	s.ack(upTo(5)...)
	report := s.finish(2, 2, 3)
	if reasons := safe.Decide(report, true).Reasons; reasons[0] != "3 records lost" || !strings.HasPrefix(reasons[1], "2 lost records disappeared from the start") {
		t.Errorf("the reasons are %q", reasons)
	}
	want := "the log now starts at offset 2, which retention.ms=604800000 and retention.bytes=-1 do not explain"
	if got := report.Finding(Lost).Examples[0].Note; got != want {
		t.Errorf("the note is %q", got)
	}
}

func TestRetentionTearsNoTransactionOfASavedLedger(t *testing.T) {
	layout := Layout{PerTransaction: 2, GroupSize: 1}
	producer := newOnePartition(layout)
	producer.ack(0, 1, 3, 4)
	l := New()
	log := l.Open(partitionID(0), 1)
	if err := l.Load(producer.Save(File{Run: ourRun, Finished: true})); err != nil {
		t.Fatal(err)
	}
	log.SetRetention(keepsNothing, Size{})
	log.SetBounds(Bounds{1, 5}, epoch)
	for _, pass := range []ReadPass{Live, Final} {
		for sequence := int64(1); sequence < 4; sequence++ {
			log.Read(pass, []Read{{Offset: layout.idealOffset(sequence), Run: ourRun, Layout: layout, Sequence: sequence}})
		}
	}
	expect(t, l.Match(Final), Inconclusive, counts{Expired: 1})
}

// removeAtRandom writes and reads batches as time passes, and moves the log's start. It returns how
// many records were younger than minAge when they went. An honest broker removes none of those.
func removeAtRandom(t *rapid.T, w *world, batches int, minAge time.Duration, honest bool) (young int64) {
	p := w.parts[0]
	isYoung := func(offset int64) bool { return p.now.Sub(time.UnixMilli(p.entries[offset].Timestamp)) < minAge }
	for range batches {
		p.now = p.now.Add(time.Duration(rapid.IntRange(1, 40).Draw(t, "seconds")) * time.Second)
		w.write(rapid.Int64Range(1, 4).Draw(t, "size"), acked)
		to := rapid.Int64Range(p.start, max(p.start, p.position[Live])).Draw(t, "start")
		for ; p.start < to && (!honest || !isYoung(p.start)); p.start++ {
			if isYoung(p.start) {
				young++
			}
		}
		p.read(Live, p.end())
	}
	return young
}

func TestEachRecordThatWentTooYoungIsLost(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w, keep := newWorld(Layout{}, 1), time.Duration(rapid.IntRange(0, 200).Draw(t, "retention"))*time.Second
		p := w.parts[0]
		p.log.SetRetention(Retention{Millis: keep.Milliseconds(), Bytes: NoLimit, Known: true}, Size{})
		young := removeAtRandom(t, w, rapid.IntRange(1, maxPoints).Draw(t, "batches"), keep-clockSkew, false)
		w.finish(true, 0)
		if got := w.ledger.Match(Final); got.Count(Lost) != young || got.Count(ExpiredAfterRead) != p.start-young {
			t.Fatalf("%d records went, %d of them too young, and the ledger found %v", p.start, young, countsOf(got))
		}
	})
}

func TestHonestRetentionLosesNothingInALongLoad(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w, keep := newWorld(Layout{}, 1), time.Duration(rapid.IntRange(0, 2000).Draw(t, "retention"))*time.Second
		p := w.parts[0]
		p.log.SetRetention(Retention{Millis: keep.Milliseconds(), Bytes: NoLimit, Known: true}, Size{})
		removeAtRandom(t, w, 4*maxPoints, keep, true)
		w.finish(true, 0)
		if got := w.ledger.Match(Final); got.Count(Lost) != 0 || got.Count(ExpiredAfterRead) != p.start {
			t.Fatalf("%d records expired, and the ledger found %v", p.start, countsOf(got))
		}
		if kept := max(len(p.log.starts), len(p.log.timestamps)); kept > maxPoints {
			t.Fatalf("%d points are kept", kept)
		}
	})
}

func TestAnEarlyRemovalIsFoundAfterADayOfLoad(t *testing.T) {
	w := newWorld(Layout{}, 1)
	p := w.parts[0]
	p.log.SetRetention(Retention{Millis: time.Hour.Milliseconds(), Bytes: NoLimit, Known: true}, Size{})
	for range 24 * 60 {
		p.now = p.now.Add(time.Minute)
		w.write(1, acked)
		p.read(Live, p.end())
	}
	p.start = p.end()
	w.finish(true, 0)
	if lost := w.ledger.Match(Final).Count(Lost); lost < 45 || lost > 60 {
		t.Errorf("%d lost, want nearly all of the last hour's 60", lost)
	}
}
