package app

import (
	"bytes"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"kafkaops/internal/cli"
	"kafkaops/internal/cli/render"
	"kafkaops/internal/fault"
	"kafkaops/internal/op"
)

// A log gets a wait's changes at most every reportChangeEvery, and a sign of life every reportSameEvery.
const (
	reportChangeEvery = 5 * time.Second
	reportSameEvery   = time.Minute
)

// Events shows an operation's events: as JSON Lines on stdout, or as a log and a bar on stderr.
type Events struct {
	inv *Invocation

	mu       sync.Mutex
	progress op.Progress
	waits    map[string]reportedWait
	lastStep string
}

type reportedWait struct {
	detail string
	at     time.Time
}

// NewEvents returns the sink for one invocation.
func NewEvents(inv *Invocation) *Events {
	return &Events{inv: inv, waits: map[string]reportedWait{}}
}

// Emit implements op.Sink.
func (e *Events) Emit(event op.Event) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if step, is := event.(op.StepEvent); is {
		e.noteStep(step.StepText())
	}
	log := e.inv.Log
	asJSON := e.inv.Format == cli.JSON
	if warning, is := event.(op.Warning); is {
		event = warning.Complete(e.inv.WriteCommand)
	}
	switch event := event.(type) {
	case op.Warning:
		log.Warnf("%s", event.Message)
	case op.Progress:
		e.progress = event
		if event.Unit == op.Bytes {
			e.progress = op.Progress{Done: 100 * event.Done / max(1, event.Total), Total: 100}
		}
	case op.Waiting:
		if !asJSON {
			log.Bar(int(e.progress.Done), int(e.progress.Total), event.String())
		}
		if !e.isNews(event) {
			return
		}
		if !asJSON && !e.inv.Streams.ErrTerminal {
			log.Printf("%s", event)
		}
	default:
		clear(e.waits)
		if !asJSON {
			log.Printf("%s", event)
		}
		if !asJSON && e.progress.Total > 0 {
			log.Bar(int(e.progress.Done), int(e.progress.Total), event.String())
		} else {
			log.HideBar()
		}
	}
	if asJSON {
		e.inv.Out.JSONLine(eventLine{name: event.Name(), event: event})
	}
}

// noteStep tells the kafka-verify that wraps this command, if there is one, what the command is doing now.
// The caller must hold the lock.
func (e *Events) noteStep(text string) {
	path := e.inv.Streams.Getenv(envStepsFile)
	if path == "" || text == e.lastStep {
		return
	}
	e.lastStep = text
	appendStep(path, op.Step{At: time.Now(), Text: text})
}

func (e *Events) isNews(wait op.Waiting) bool {
	last, reported := e.waits[wait.For]
	quiet := time.Since(last.at)
	if reported && quiet < reportSameEvery && (wait.Detail == last.detail || quiet < reportChangeEvery) {
		return false
	}
	e.waits[wait.For] = reportedWait{wait.Detail, time.Now()}
	return true
}

// Finish prints an operation's last event, which is its result, and returns err. In JSON the
// result carries the failure; in text a failure takes the result's place.
func (e *Events) Finish(result op.Event, err error) error {
	e.mu.Lock()
	e.noteStep("")
	e.mu.Unlock()
	err = fault.CompleteCommands(err, e.inv.WriteCommand)
	e.inv.Log.HideBar()
	switch {
	case e.inv.Format == cli.JSON && err != nil:
		failure := e.inv.Failure(fault.Of(err))
		e.inv.Out.JSONLine(eventLine{name: "error", event: result, failure: &failure})
	case e.inv.Format == cli.JSON:
		e.inv.Out.JSONLine(eventLine{name: result.Name(), event: result})
	case err == nil:
		e.inv.Out.Linef("%s", result)
	}
	e.inv.MarkResultPrinted()
	return err
}

// ShowPlan sends a plan as JSON if that is asked for. It returns where to print the plan's text, or nil if nobody would read it.
func (e *Events) ShowPlan(plan op.Event) *render.Output {
	if e.inv.Format == cli.JSON {
		e.Emit(plan)
		if e.inv.DryRun || e.inv.Yes {
			return nil
		}
	}
	e.inv.Log.HideBar()
	return PlanOutput(e.inv)
}

// PlanOutput is where a plan goes. A plan is the result of a dry run, and otherwise what the prompt is about.
func PlanOutput(inv *Invocation) *render.Output {
	if inv.DryRun {
		return inv.Out
	}
	return inv.Err
}

// eventLine puts an event's own fields in one object with those that every line has.
type eventLine struct {
	name    string
	event   op.Event
	failure *cli.Failure
}

func (l eventLine) MarshalJSON() ([]byte, error) {
	head, err := json.Marshal(struct {
		Schema int       `json:"schema"`
		Time   time.Time `json:"time"`
		Event  string    `json:"event"`
		*cli.Failure
	}{render.Schema, time.Now().UTC(), l.name, l.failure})
	if err != nil {
		return nil, err
	}
	fields, err := json.Marshal(l.event)
	if err != nil || bytes.Equal(fields, []byte("{}")) {
		return head, err
	}
	return fmt.Appendf(nil, "%s,%s", head[:len(head)-1], fields[1:]), nil
}
