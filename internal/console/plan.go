package console

import (
	"fmt"
	"strconv"
	"time"

	"kafkaops/internal/cli"
	"kafkaops/internal/cluster"
	"kafkaops/internal/gate"
	"kafkaops/internal/render"
	"kafkaops/internal/roll"
	"kafkaops/internal/words"
)

// rollPlan is the "plan" event.
type rollPlan struct {
	ClusterID string            `json:"cluster_id"`
	Mode      cluster.Mode      `json:"mode"`
	Waves     []cluster.NodeIDs `json:"waves"`
	Nodes     []plannedNode     `json:"nodes"`
}

type plannedNode struct {
	ID     cluster.NodeID `json:"id"`
	Wave   int            `json:"wave"`
	Roles  []cluster.Role `json:"roles"`
	Host   string         `json:"host"`
	Reason string         `json:"reason"`
	Stop   string         `json:"stop"`
	Start  string         `json:"start"`
}

func (rollPlan) Name() string     { return "plan" }
func (p rollPlan) String() string { return fmt.Sprint("plan: ", p.Waves) }

// PlanOutput is where a plan goes: it is a dry run's result, and otherwise what a prompt is about.
func PlanOutput(inv *cli.Invocation) *render.Output {
	if inv.DryRun {
		return inv.Out
	}
	return inv.Err
}

// ShowRollPlan prints the order of a roll and the reason for it.
func (e *Events) ShowRollPlan(title string, plan *roll.Plan, checks roll.Checks) {
	shown := rollPlan{ClusterID: plan.Snapshot.ClusterID, Mode: plan.Snapshot.Mode, Waves: render.List(plan.Waves), Nodes: []plannedNode{}}
	for i, wave := range plan.Waves {
		for _, id := range wave {
			node := plan.Nodes[id]
			shown.Nodes = append(shown.Nodes, plannedNode{
				ID: id, Wave: i + 1, Roles: node.Roles(), Host: node.Where(), Reason: gate.TurnOf(plan.Snapshot, id).String(),
				Stop: node.Site.Service.Stop, Start: node.Site.Service.Start,
			})
		}
	}
	if e.inv.Format == cli.JSON {
		e.Emit(shown)
		if e.inv.DryRun || e.inv.Yes {
			return
		}
	}

	e.inv.Log.HideBar()
	out := PlanOutput(e.inv)
	out.Linef("Restart %s of %s, in this order:", words.Count(len(shown.Nodes), "node"), title)
	table := out.Table("WAVE", "NODE", "ROLE", "HOST", "STOP COMMAND", "WHY HERE")
	for _, node := range shown.Nodes {
		table.Row(strconv.Itoa(node.Wave), node.ID.String(), plan.Nodes[node.ID].RoleText(), node.Host, node.Stop, node.Reason)
	}
	table.Print()
	if checks.Count == 1 {
		out.Linef("After each wave: 1 healthy check.")
		return
	}
	waits := time.Duration(len(plan.Waves)*(checks.Count-1)) * checks.Interval
	out.Linef("After each wave: %s, %s apart (%s in all).", words.Count(checks.Count, "healthy check"), checks.Interval, waits)
}
