package op

import "time"

// Step is what an operation was doing from some moment on. kafka-verify names the step in which each stall began.
type Step struct {
	At time.Time `json:"time"`
	// Text is empty for the end of the operation.
	Text string `json:"step"`
}

// StepEvent is an event that begins a step. Events must opt in, because a step goes into a report that others read,
// and the line of an event may quote a hook, a setting or a program's output, which may hold a secret.
type StepEvent interface {
	Event
	StepText() string
}

// StepText implements StepEvent.
func (w Waiting) StepText() string { return Waiting{For: w.For}.String() }
