package await

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestStreak(t *testing.T) {
	outcomes := map[byte]Outcome{'.': Stuck, '>': Advancing, '+': Reached}
	// Each script is one look every ten seconds, and must be used up exactly.
	for name, test := range map[string]struct {
		script string
		count  int
		want   error
	}{
		"ends on the last healthy look":      {"+++", 3, nil},
		"a stuck look resets the streak":     {"++.+++", 3, nil},
		"an advancing look resets it too":    {"++>+++", 3, nil},
		"a long streak uses up no limit":     {"..++++++++.+++++++++", 9, nil},
		"stalls at the limit":                {"....", 1, ErrStalled},
		"progress starts the limit afresh":   {"...>...>....", 1, ErrStalled},
		"flapping cannot keep a wait going":  {".+.+.+.", 2, ErrStalled},
		"a look at the limit may still pass": {"...+", 1, nil},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				began, looks := time.Now(), 0
				err := Streak(t.Context(), test.count, 10*time.Second, 30*time.Second, func(int) (Outcome, error) {
					if looks++; looks > len(test.script) {
						return Stuck, errors.New("one look too many")
					}
					return outcomes[test.script[looks-1]], nil
				})
				if took := time.Since(began); !errors.Is(err, test.want) || took != time.Duration(len(test.script)-1)*10*time.Second {
					t.Errorf("%v after %d looks and %s, want %v after %d looks", err, looks, took, test.want, len(test.script))
				}
			})
		})
	}
}

func TestUntilBacksOffAndKeepsItsLimit(t *testing.T) {
	for _, cost := range []time.Duration{0, 5 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			began, looks := time.Now(), 0
			err := Until(t.Context(), 10*time.Minute, func() (Outcome, error) {
				looks++
				time.Sleep(cost)
				return Stuck, nil
			})
			if over := time.Since(began) - 10*time.Minute; !errors.Is(err, ErrStalled) || over < 0 || over > cost || looks > 500 {
				t.Errorf("%v, %s past the limit, after %d looks of %s", err, over, looks, cost)
			}
		})
	}
}

func TestErrorOrInterruptEndsAWaitAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, denied := time.Now(), errors.New("denied")
		if err := Until(t.Context(), time.Hour, func() (Outcome, error) { return Reached, denied }); !errors.Is(err, denied) {
			t.Errorf("a failed look gave %v", err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		err := Streak(ctx, 2, time.Hour, time.Hour, func(int) (Outcome, error) { return Reached, nil })
		if !errors.Is(err, context.Canceled) || time.Since(began) != time.Second {
			t.Errorf("an interrupt gave %v after %s", err, time.Since(began))
		}
		if err := Until(ctx, time.Hour, func() (Outcome, error) { return Reached, nil }); !errors.Is(err, context.Canceled) {
			t.Errorf("a look that passed after an interrupt gave %v", err)
		}
	})
}

func TestOnlyANewLowIsProgress(t *testing.T) {
	var water LowWater
	var got []Outcome
	for _, distance := range []int64{5, 5, 4, 9, 4, 3} {
		got = append(got, water.Judge(distance))
	}
	if want := []Outcome{Stuck, Stuck, Advancing, Stuck, Stuck, Advancing}; !slices.Equal(got, want) {
		t.Errorf("outcomes = %v, want %v", got, want)
	}
}
