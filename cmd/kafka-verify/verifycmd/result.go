package verifycmd

import (
	"fmt"
	"math"
	"strings"

	"kafkaops/internal/app"
	"kafkaops/internal/cli/render"
	"kafkaops/internal/verify"
	"kafkaops/internal/verify/ledger"
	"kafkaops/internal/words"
)

type dryRunEvent struct {
	DryRun  bool     `json:"dry_run"`
	Changed bool     `json:"changed"`
	Delete  []string `json:"delete"`
	Create  []string `json:"create"`
	Foreign []string `json:"needs_confirmation"`
}

func newDryRunEvent(plan verify.Plan) dryRunEvent {
	return dryRunEvent{DryRun: true, Delete: render.List(plan.Delete), Create: render.List(plan.Create), Foreign: render.List(plan.Foreign)}
}

func (dryRunEvent) Name() string { return app.ResultEvent }

func (d dryRunEvent) String() string {
	text := fmt.Sprintf("Dry run: it would delete %s and create %d.", words.Count(len(d.Delete), "topic"), len(d.Create))
	if len(d.Foreign) > 0 {
		text += " It would ask first, for somebody else's records in " + words.Some(d.Foreign, 10) + "."
	}
	return text
}

type stallEvent struct{ verify.Stall }

func (stallEvent) Name() string { return "stall" }

type verdictEvent struct {
	Verdict       ledger.Outcome `json:"verdict"`
	Acked         int64          `json:"acked"`
	Consumed      int64          `json:"consumed"`
	Lost          int64          `json:"lost"`
	Duplicated    int64          `json:"duplicated"`
	Reordered     int64          `json:"reordered"`
	Indeterminate int64          `json:"indeterminate"`
	Rate          float64        `json:"messages_per_second"`

	Changed           bool                            `json:"changed"`
	ClusterID         string                          `json:"cluster_id"`
	Promise           string                          `json:"promise"`
	Reasons           []string                        `json:"reasons"`
	Sent              int64                           `json:"sent"`
	Resolved          int64                           `json:"indeterminate_written"`
	FinalReadComplete bool                            `json:"final_read_complete"`
	Classes           map[ledger.Class]ledger.Finding `json:"classes"`
	Seconds           float64                         `json:"seconds"`
	LoadSeconds       float64                         `json:"load_seconds"`
	SecondReadSeconds float64                         `json:"second_read_seconds"`
	Ack               verify.Latency                  `json:"ack_latency"`
	EndToEnd          verify.Latency                  `json:"end_to_end_latency"`
	Stalls            int                             `json:"stalls"`
	LongestStall      float64                         `json:"longest_stall_seconds"`
	LongestStallStep  string                          `json:"longest_stall_step,omitempty"`
	Outages           []verify.Outage                 `json:"broker_outages"`
	SettingChanges    []verify.SettingChange          `json:"topic_changes"`
	CommandStatus     *int                            `json:"command_status,omitempty"`
}

func newVerdictEvent(r *verify.Result, wrapped *wrappedCommand, changed bool) verdictEvent {
	event := verdictEvent{
		Verdict:       r.Verdict.Outcome,
		Acked:         r.Report.Acked,
		Consumed:      r.Report.Consumed,
		Lost:          r.Report.Count(ledger.Lost),
		Duplicated:    r.Report.Count(ledger.Duplicated),
		Reordered:     r.Report.Count(ledger.Reordered),
		Indeterminate: r.Report.Count(ledger.Indeterminate),
		Rate:          math.Round(r.Rate()*10) / 10,

		Changed:           changed,
		ClusterID:         r.ClusterID,
		Promise:           r.Promise.String(),
		Reasons:           render.List(r.Verdict.Reasons),
		Sent:              r.Report.Sent,
		Resolved:          r.Report.Resolved,
		FinalReadComplete: r.Report.FinalReadComplete(),
		Classes:           map[ledger.Class]ledger.Finding{},
		Seconds:           r.Seconds,
		LoadSeconds:       r.LoadSeconds,
		SecondReadSeconds: r.SecondReadSeconds,
		Ack:               r.Ack,
		EndToEnd:          r.EndToEnd,
		Stalls:            r.StallCount,
		LongestStall:      r.LongestStall(),
		Outages:           render.List(r.Outages),
		SettingChanges:    render.List(r.SettingChanges),
	}
	for _, class := range ledger.Classes {
		event.Classes[class] = r.Report.Finding(class)
	}
	if len(r.Stalls) > 0 {
		event.LongestStallStep = r.Stalls[0].Step
	}
	if wrapped != nil && wrapped.ran {
		event.CommandStatus = &wrapped.status
	}
	return event
}

func (verdictEvent) Name() string { return "verdict" }

func (e verdictEvent) String() string {
	text := fmt.Sprintf("verdict: %s (%s): acked %d, consumed %d, lost %d, duplicated %d, reordered %d",
		e.Verdict, e.Promise, e.Acked, e.Consumed, e.Lost, e.Duplicated, e.Reordered)
	if len(e.Reasons) > 0 {
		text += "; " + strings.Join(e.Reasons, "; ")
	}
	return text
}
