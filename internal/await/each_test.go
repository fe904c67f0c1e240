package await_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"kafkaops/internal/await"
)

func TestEachKeepsToItsLimitAndLetsEveryCallFinish(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		broken := errors.New("broken")
		began := time.Now()
		errs := await.Each([]int{1, 2, 3, 4}, 2, func(item int) error {
			time.Sleep(time.Second)
			if item == 2 {
				return broken
			}
			return nil
		})
		if took := time.Since(began); took != 2*time.Second || !slices.Equal(errs, []error{nil, broken, nil, nil}) {
			t.Errorf("took %s, and gave %v", took, errs)
		}
	})
}

func TestMapKeepsTheOrderOfTheItems(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		results, _ := await.Map([]time.Duration{3, 1, 2}, await.NoLimit, func(item time.Duration) (string, error) {
			time.Sleep(item)
			return item.String(), nil
		})
		if !slices.Equal(results, []string{"3ns", "1ns", "2ns"}) {
			t.Errorf("got %v", results)
		}
	})
}

func TestEachNamedNamesTheFirstItemThatFailed(t *testing.T) {
	broken := errors.New("broken")
	err := await.EachNamed([]time.Month{time.May, time.June, time.July}, await.NoLimit, func(month time.Month) error {
		if month == time.May {
			return nil
		}
		return broken
	})
	if !errors.Is(err, broken) || err.Error() != "June: broken" {
		t.Errorf("got %v", err)
	}
}

func TestInterruptiblyAbandonsACallThatHangs(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	hang := make(chan struct{})
	defer close(hang)
	_, err := await.Interruptibly(ctx, func() (int, error) {
		cancel()
		<-hang
		return 0, nil
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestInterruptiblyPanicsInItsCaller(t *testing.T) {
	defer func() {
		if cause := recover(); cause != "a bug" {
			t.Errorf("recovered %v", cause)
		}
	}()
	_, _ = await.Interruptibly(t.Context(), func() (int, error) { panic("a bug") })
}
