package verify

import (
	"testing"
	"time"

	"kafkaops/internal/op"
)

func TestAStallIsNamedAfterTheStepInWhichItBegan(t *testing.T) {
	began := time.Unix(1000, 0)
	steps := []op.Step{{Text: stepBefore}, {At: began.Add(2 * time.Second), Text: "stopping"}, {At: began.Add(5 * time.Second)}}
	// A record that was sent just before a step began still waits because of that step.
	for from, want := range map[float64]string{0: stepBefore, 1.9: stepBefore, 1.99: "stopping", 4: "stopping", 60: stepRunning} {
		stalls := []Stall{{From: from, Seconds: 10}}
		nameSteps(stalls, began, steps)
		if stalls[0].Step != want {
			t.Errorf("a stall from %g s began during %q, want %q", from, stalls[0].Step, want)
		}
	}
}
