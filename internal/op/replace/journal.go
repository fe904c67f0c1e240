package replace

// A later run reads only the plan's folder and the throttles from the journal. The cluster itself shows how far the plan is.

import (
	"context"

	"kafkaops/internal/fault"
	"kafkaops/internal/op"
	"kafkaops/internal/op/journal"
	"kafkaops/internal/op/move"
)

// history is what an unfinished journal says. Began is zero if there is no such journal.
type history struct {
	Began
	throttles *move.Throttles
}

// Replay returns the plan and the throttles of a journal, which may be empty.
func Replay(entries []journal.Entry) (Began, *move.Throttles, error) {
	var began Began
	throttles := move.NewThrottles()
	takeBegan := func(entry Began) {
		began.Dir = entry.Dir
		if entry.Request != "" {
			began.Request = entry.Request
		}
	}
	err := journal.Replay(entries, journal.On(Began{}.Name(), takeBegan), throttles.JournalHandler())
	return began, throttles, err
}

func replayJournal(contents *journal.Contents) (history, error) {
	if contents == nil {
		return history{throttles: move.NewThrottles()}, nil
	}
	began, throttles, err := Replay(contents.Entries)
	if err != nil {
		return history{}, fault.New(fault.Refused, "%s: %w", contents.Path, err).
			WithHint("move that file away, and run this again; without the journal, the plan's throttles are read from the cluster")
	}
	return history{Began: began, throttles: throttles}, nil
}

// readJournal reads the unfinished journal without a session, and so without disturbing the run that writes it.
func readJournal(ctx context.Context, client op.Client, stateDir string) (history, error) {
	id, err := client.Identify(ctx)
	if err != nil {
		return history{}, err
	}
	contents, err := journal.Read(journal.FolderOf(stateDir, id).Path(Operation))
	if err != nil {
		return history{}, err
	}
	return replayJournal(contents)
}

func (o *operation) recordBegan() error {
	if o.began.Request == "" && o.unfinished.Dir == o.began.Dir {
		o.began.Request = o.unfinished.Request
	}
	if err := o.session.Record(o.began); err != nil {
		return err
	}
	o.session.Events.Emit(o.began)
	return nil
}

func (o *operation) finishJournal() error {
	if err := o.folder().ForgetRate(); err != nil {
		return err
	}
	return o.session.Finish()
}
