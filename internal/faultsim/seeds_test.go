package faultsim

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

var (
	seeds = flag.Int("seeds", 300, "run the seeds from 1 to this one")
	only  = flag.Int("seed", 0, "run this seed alone, and show its faults and actions")
)

// outcome is how a seed ended.
type outcome struct {
	harms, story []string
	struck       map[kind]int
	// err is why the job is not finished, even after every fault has healed.
	err error
}

// play runs the tool again and again under the faults, as an operator would, and then once more without.
func play(t *testing.T, s scenario) (o outcome) {
	synctest.Test(t, func(*testing.T) {
		w := newWorld(s)
		task := w.task()
		w.unleash()
		for _, pause := range s.pauses {
			if o.err = w.launch(task.run); o.err == nil {
				break
			}
			time.Sleep(pause)
		}
		w.heal()
		for tries := 2; o.err != nil && tries > 0; tries-- {
			o.err = w.launch(task.run)
		}
		if o.err == nil {
			o.err = task.undone()
		}
		o.harms, o.story, o.struck = append(w.Harms(), w.unaskedGambles()...), w.story(), w.struck
	})
	return o
}

func TestSeeds(t *testing.T) {
	first, last := 1, *seeds
	if *only != 0 {
		first, last = *only, *only
	}
	ran, finished, struck := map[string]int{}, map[string]int{}, map[kind]int{}
	for seed := first; seed <= last; seed++ {
		s := draw(seed)
		o := play(t, s)
		if *only != 0 {
			t.Logf("%s\n%s\nunfinished: %v", s, strings.Join(o.story, "\n"), o.err)
		}
		if len(o.harms) > 0 {
			t.Fatalf("seed %d is unsafe: %s: %s\nreplay: go test ./internal/faultsim -run TestSeeds -v -seed %d", seed, s.job, o.harms[0], seed)
		}
		for kind, count := range o.struck {
			struck[kind] += count
		}
		if group := fmt.Sprintf("%s in %s mode", s.job, s.mode()); !s.refused {
			if ran[group]++; o.err == nil {
				finished[group]++
			} else {
				t.Logf("seed %d is unfinished: %s: %v", seed, s.job, o.err)
			}
		}
	}
	if last-first < 200 {
		return
	}
	// A tool that did nothing would be safe too.
	t.Logf("ran %v\nfinished %v\nfaults %v", ran, finished, struck)
	for group, count := range ran {
		if finished[group] < count*9/10 {
			t.Errorf("%s: only %d of %d runs finished once the faults had healed", group, finished[group], count)
		}
	}
	if len(ran) != 2*len(slices.Compact(slices.Clone(jobs))) || len(struck) != kindCount {
		t.Errorf("some job, mode or kind of fault never came up: %v, %v", ran, struck)
	}
}

// Goroutines that act at the same instant may change places, so only a serial roll repeats to the letter.
func TestSeedReplays(t *testing.T) {
	for seed := 1; seed < 50; seed++ {
		if draw(seed).job != serialRoll {
			continue
		}
		if first, second := play(t, draw(seed)).story, play(t, draw(seed)).story; !slices.Equal(first, second) {
			t.Errorf("seed %d went\n%s\nand then\n%s", seed, strings.Join(first, "\n"), strings.Join(second, "\n"))
		}
	}
}
