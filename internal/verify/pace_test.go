package verify

import (
	"math"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestTheScheduleHoldsItsRates(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cycle := rapid.IntRange(0, 300).Draw(t, "cycle")
		pace := Pace{
			Rate: rapid.IntRange(0, 2000).Draw(t, "rate"), BurstRate: rapid.IntRange(0, 2000).Draw(t, "burst rate"),
			BurstCycle: time.Duration(cycle) * time.Millisecond, BurstDuration: time.Duration(rapid.IntRange(0, cycle).Draw(t, "burst")) * time.Millisecond,
		}
		// owed adds up the rate, millisecond by millisecond.
		s, sent, owed := schedule{Pace: pace}, 0, 0.0
		due := s.take(0)
		for now := time.Duration(0); now < 2*time.Second; now += time.Millisecond {
			if cycle > 0 && now%pace.BurstCycle < pace.BurstDuration {
				owed += float64(pace.BurstRate) / 1000
			} else {
				owed += float64(pace.Rate) / 1000
			}
			for ; due < now+time.Millisecond; sent++ {
				next := s.take(due)
				if next < due {
					t.Fatalf("a record is due at %s, after one at %s", next, due)
				}
				due = next
			}
			if math.Abs(float64(sent)-owed) > 1.001 {
				t.Fatalf("%d sent by %s, want %.2f", sent, now, owed)
			}
		}
	})
}

func TestALateSenderMakesUpTheRateButNotABurst(t *testing.T) {
	s := schedule{Pace: Pace{Rate: 10, BurstRate: 1000, BurstCycle: time.Minute, BurstDuration: time.Second}}
	if due := s.take(5 * time.Second); due != time.Second {
		t.Errorf("due at %s, want the burst's end", due)
	}
}

func TestRoundingNeverSendsARecordBackInTime(t *testing.T) {
	for cycle := time.Millisecond; cycle < 300*time.Millisecond; cycle += time.Millisecond {
		s, last := schedule{Pace: Pace{Rate: 100, BurstCycle: cycle}}, time.Duration(-1)
		for range 500 {
			due := s.take(last)
			if due <= last {
				t.Fatalf("with a cycle of %s, a record is due at %s after one at %s", cycle, due, last)
			}
			last = due
		}
	}
}
