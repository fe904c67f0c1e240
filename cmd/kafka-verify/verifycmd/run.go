package verifycmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"kafkaops/internal/app"
	"kafkaops/internal/cli"
	"kafkaops/internal/config"
	"kafkaops/internal/fault"
	"kafkaops/internal/op"
	"kafkaops/internal/verify"
	"kafkaops/internal/verify/ledger"
	"kafkaops/internal/words"
)

func (o *options) run(ctx context.Context, inv *app.Invocation) error {
	go tuneGarbageCollector(context.WithoutCancel(ctx))
	selected, err := o.configure(ctx, inv)
	if err != nil {
		return err
	}
	wrapped, err := findCommand(inv, selected)
	if err != nil {
		return err
	}
	events := app.NewEvents(inv)
	for _, notice := range o.notices(inv) {
		events.Emit(op.Warning{Message: notice})
	}
	// The config file's state_dir is not used, so that runs with different config files find each other's locks.
	o.StateDir = cmp.Or(inv.Streams.Getenv("KAFKAOPS_STATE_DIR"), config.UserFolders(inv.Streams.Getenv).State)

	session := verify.Session{
		Kafka:           selected.Kafka,
		Events:          events,
		Changes:         inv.Changes,
		ApproveDeletion: func(ctx context.Context, topics []string) error { return confirmDeletion(ctx, inv, topics) },
	}
	if wrapped != nil {
		session.Operation = wrapped.run
	}
	if inv.DryRun {
		plan, err := verify.DryRun(ctx, session, o.Options)
		if err != nil {
			return err
		}
		return events.Finish(newDryRunEvent(plan), nil)
	}
	result, err := verify.Run(ctx, session, o.Options)
	if err != nil {
		return err
	}
	return o.finish(inv, events, result, wrapped)
}

func confirmDeletion(ctx context.Context, inv *app.Invocation, topics []string) error {
	found := "records that kafka-verify did not write, or cannot read, are in " + words.Some(topics, 10)
	if inv.Yes || inv.Interactive() {
		inv.Log.Warnf("%s", found)
		return inv.Confirm(ctx, "Delete "+words.Count(len(topics), "topic")+" with all records?")
	}
	return fault.New(fault.Refused, "cannot recreate the topics: %s", found).
		WithHint("choose another --topic-stem, keep the topics with --recreate-topics false, or delete the topics with --yes")
}

// finish writes the report, prints the result and chooses the exit status.
func (o *options) finish(inv *app.Invocation, events *app.Events, result *verify.Result, wrapped *wrappedCommand) error {
	if inv.Format == cli.JSON {
		for _, stall := range result.Stalls {
			events.Emit(stallEvent{stall})
		}
	}
	writeErrors := []error{o.writeReport(inv, result, wrapped)}
	if result.LedgerErr != nil {
		writeErrors = append(writeErrors, fmt.Errorf("cannot write the ledger %s: %w", o.LedgerFile, result.LedgerErr))
	}
	verdict := newVerdictEvent(result, wrapped, inv.Changes.Changed())
	if inv.Format == cli.Text {
		inv.Log.HideBar()
		printDetails(inv.Out, result, wrapped)
	}
	_ = events.Finish(verdict, nil) // Finish only returns the error that it is given.
	// Even a closed pipe counts here, because a verdict that nobody received proves nothing.
	if err := inv.Out.Err(); err != nil {
		writeErrors = append(writeErrors, fmt.Errorf("cannot print the result: %w", err))
	}

	if err := errors.Join(writeErrors...); err != nil {
		status := cli.StatusRefused
		if result.Verdict.Outcome == ledger.Fail {
			status = cli.StatusFailed
		}
		return cli.ExitWith(status, fault.Of(err).WithDetails(verdict.String()))
	}
	switch {
	case result.Verdict.Outcome == ledger.Fail:
		return cli.Exit(cli.StatusFailed)
	case result.Verdict.Outcome == ledger.Inconclusive:
		return cli.Exit(cli.StatusRefused)
	case wrapped != nil && wrapped.failed():
		return cli.Exit(statusCommandFailed)
	default:
		return nil
	}
}
