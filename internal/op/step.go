package op

import "time"

// Step is what an operation was doing from some moment on. kafka-verify names the step in which each stall began.
type Step struct {
	At   time.Time `json:"time"`
	Text string    `json:"step"`
}

// Quoting is an event whose line quotes the output of somebody else's program.
type Quoting interface {
	// WithoutQuote returns the line without that output, which may hold a secret.
	WithoutQuote() string
}

// StepText returns the step that an event begins, or "" if the event begins none.
func StepText(event Event) string {
	switch event := event.(type) {
	case Warning, Progress:
		return ""
	case Waiting:
		return Waiting{For: event.For}.String()
	case Quoting:
		return event.WithoutQuote()
	default:
		return event.String()
	}
}
