package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"kafkaops/internal/cli"
	"kafkaops/internal/cluster"
	"kafkaops/internal/console"
	"kafkaops/internal/fault"
	"kafkaops/internal/kafka"
	"kafkaops/internal/roll"
	"kafkaops/internal/words"
)

func (o *options) run(ctx context.Context, inv *cli.Invocation) error {
	selected, client, err := console.Connect(ctx, inv, kafka.DefaultTimeout)
	if err != nil {
		return err
	}
	defer client.Close()
	hosts := console.NewRunner(inv, "")
	defer hosts.Close()

	events := console.NewEvents(inv)
	roller := &roll.Roller{
		Cluster: client, Hosts: hosts, Inventory: selected.Hosts, Events: events,
		Select: o.selection, Policy: o.gate.Policy(selected), Checks: o.gate.Checks,
	}
	// Waiting for health is pointless in a dry run, and when nobody is there to confirm afterwards.
	plan, err := roller.Plan(ctx, !inv.DryRun && (inv.Yes || inv.Interactive()))
	if err != nil {
		return err
	}
	events.ShowRollPlan(console.Title(selected, plan.Snapshot.ClusterID), plan, o.gate.Checks)
	if inv.DryRun {
		return events.Finish(result{Result: roll.Result{Restarted: cluster.NodeIDs{}, Remaining: cluster.NodeIDs{}}, DryRun: true}, nil)
	}
	if err := inv.Confirm(ctx, fmt.Sprintf("Restart %s?", words.Count(len(plan.Nodes), "node"))); err != nil {
		return err
	}

	began := time.Now()
	outcome, err := roller.Run(ctx, plan)
	if outcome.Changed {
		inv.MarkChanged()
		err = withState(inv, err, outcome)
	}
	return events.Finish(result{Result: outcome, Seconds: time.Since(began).Round(time.Millisecond).Seconds()}, err)
}

// withState tells the operator of a halted roll how far it got and how to go on.
func withState(inv *cli.Invocation, err error, outcome roll.Result) error {
	if err == nil {
		return nil
	}
	halted := fault.Of(err)
	if halted.Error() == context.Canceled.Error() {
		halted.Err = errors.New("interrupted")
	}
	if len(outcome.Restarted) > 0 {
		halted = halted.WithDetails("finished: " + outcome.Restarted.String())
	}
	halted = halted.WithDetails("not finished: " + outcome.Remaining.String())
	next := "continue with: " + inv.CommandLine("--broker-ids", outcome.Remaining.String())
	if halted.Hint != "" {
		next = halted.Hint + "; then " + next
	}
	return halted.WithHint("%s", next)
}

type result struct {
	roll.Result
	DryRun  bool    `json:"dry_run"`
	Seconds float64 `json:"seconds"`
}

func (result) Name() string { return "result" }

func (r result) String() string {
	if r.DryRun {
		return "Dry run: every check passed, and nothing was changed."
	}
	took := time.Duration(r.Seconds * float64(time.Second)).Round(time.Second)
	return fmt.Sprintf("Restarted %s in %s: %s", words.Count(len(r.Restarted), "node"), took, r.Restarted)
}
