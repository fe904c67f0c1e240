package change

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"kafkaops/internal/app"
	"kafkaops/internal/cli/render"
	"kafkaops/internal/cluster"
	"kafkaops/internal/gate"
	"kafkaops/internal/op/roll"
	"kafkaops/internal/op/watch"
	"kafkaops/internal/words"
)

// rollPlan is the "plan" event.
type rollPlan struct {
	ClusterID string            `json:"cluster_id"`
	Mode      cluster.Mode      `json:"mode"`
	Waves     []cluster.NodeIDs `json:"waves"`
	Nodes     []plannedNode     `json:"nodes"`
	Actions   []roll.Action     `json:"actions"`
}

type plannedNode struct {
	ID     cluster.NodeID `json:"id"`
	Wave   int            `json:"wave"`
	Roles  []cluster.Role `json:"roles"`
	Host   string         `json:"host"`
	Reason string         `json:"reason"`
	Stop   string         `json:"stop"`
	Start  string         `json:"start"`
	Status string         `json:"status"`
	Logs   string         `json:"logs"`
}

func (rollPlan) Name() string     { return "plan" }
func (p rollPlan) String() string { return fmt.Sprint("plan: ", p.Waves) }

// nodeListPlan is the plan of a resume or a start. Its event is not named "plan", since it is made without the checks of a roll.
type nodeListPlan struct {
	name    string
	Nodes   []plannedNode `json:"nodes"`
	Actions []roll.Action `json:"actions"`
}

func (p nodeListPlan) Name() string   { return p.name }
func (p nodeListPlan) String() string { return p.name }

func planNode(node roll.Node, wave int, reason string) plannedNode {
	service := node.Site.Service
	return plannedNode{
		ID: node.ID, Wave: wave, Roles: render.List(node.Roles()), Host: node.Where(), Reason: reason,
		Stop: service.Stop, Start: service.Start, Status: service.Status, Logs: service.Logs,
	}
}

func reasonForWave(plan *roll.Plan, id cluster.NodeID) string {
	turn := gate.TurnOf(plan.Snapshot, id)
	if plan.ControllersFirst {
		return turn.UpgradeReason()
	}
	return turn.String()
}

// ShowRollPlan prints the order of a roll, the reason for it, and every command that will run.
func ShowRollPlan(events *app.Events, title string, plan *roll.Plan, checks watch.Checks) {
	shown := rollPlan{
		ClusterID: plan.Snapshot.ClusterID,
		Mode:      plan.Snapshot.Mode,
		Waves:     render.List(plan.Waves),
		Nodes:     []plannedNode{},
		Actions:   render.List(plan.Actions),
	}
	for i, wave := range plan.Waves {
		for _, id := range wave {
			shown.Nodes = append(shown.Nodes, planNode(plan.Nodes[id], i+1, reasonForWave(plan, id)))
		}
	}
	out := events.ShowPlan(shown)
	if out == nil {
		return
	}
	out.Linef("Restart %s of %s, in this order:", words.Count(len(shown.Nodes), "node"), title)
	table := out.Table("WAVE", "NODE", "ROLE", "HOST", "STOP COMMAND", "WHY HERE")
	for _, node := range shown.Nodes {
		table.Row(strconv.Itoa(node.Wave), node.ID.String(), plan.Nodes[node.ID].RoleText(), node.Host, node.Stop, node.Reason)
	}
	table.Print()
	printCommands(out, shown.Nodes, plan.Actions)
	if checks.Count == 1 {
		out.Linef("After each wave: 1 healthy check.")
		return
	}
	waits := time.Duration(len(plan.Waves)*(checks.Count-1)) * checks.Interval
	out.Linef("After each wave: %s, %s apart (%s in all).", words.Count(checks.Count, "healthy check"), checks.Interval, waits)
}

// ShowResumePlan prints what a resumed roll will run. The open nodes are those that the last run left part-way.
func ShowResumePlan(events *app.Events, title string, plan *roll.Plan, open cluster.NodeIDs) {
	shown := nodeListPlan{name: "resume-plan", Nodes: []plannedNode{}, Actions: render.List(plan.Actions)}
	for i, id := range slices.Concat(plan.Waves...) {
		reason := "not restarted yet"
		if open.Has(id) {
			reason = "left part-way; it is started first if it is down"
		}
		shown.Nodes = append(shown.Nodes, planNode(plan.Nodes[id], i+1, reason))
	}
	out := events.ShowPlan(shown)
	if out == nil {
		return
	}
	out.Linef("Go on with %s of %s:", words.Count(len(shown.Nodes), "node"), title)
	table := out.Table("NODE", "HOST", "STOP COMMAND", "STATE")
	for _, node := range shown.Nodes {
		table.Row(node.ID.String(), node.Host, node.Stop, node.Reason)
	}
	table.Print()
	printCommands(out, shown.Nodes, plan.Actions)
}

// ShowStartPlan prints the nodes that are to be started, and every command that will run.
func ShowStartPlan(events *app.Events, plan roll.StartPlan) {
	shown := nodeListPlan{name: "start-plan", Nodes: []plannedNode{}, Actions: render.List(plan.Actions)}
	for _, node := range plan.Nodes {
		planned := planNode(node.Node, 1, string(node.State))
		planned.Stop = ""
		if node.State != roll.NodeIsDown {
			planned.Start = ""
		}
		shown.Nodes = append(shown.Nodes, planned)
	}
	out := events.ShowPlan(shown)
	if out == nil {
		return
	}
	table := out.Table("NODE", "HOST", "STATE")
	for _, node := range shown.Nodes {
		table.Row(node.ID.String(), node.Host, node.Reason)
	}
	table.Print()
	printCommands(out, shown.Nodes, plan.Actions)
}

// printCommands prints each command once, and names its nodes unless the command is for every node.
func printCommands(out *render.Output, nodes []plannedNode, actions []roll.Action) {
	printCommand(out, "Start command", nodes, func(node plannedNode) string { return node.Start })
	printCommand(out, "Status command", nodes, func(node plannedNode) string { return node.Status })
	printCommand(out, "Logs command", nodes, func(node plannedNode) string { return node.Logs })
	for _, action := range actions {
		out.Linef("For each node, %s: %s", action.When, action.What)
	}
}

func printCommand(out *render.Output, label string, nodes []plannedNode, commandOf func(plannedNode) string) {
	var commands []string
	nodesOf := map[string]cluster.NodeIDs{}
	for _, node := range nodes {
		command := commandOf(node)
		if command != "" && nodesOf[command] == nil {
			commands = append(commands, command)
		}
		nodesOf[command] = append(nodesOf[command], node.ID)
	}
	for _, command := range commands {
		if len(nodesOf[command]) == len(nodes) {
			out.Linef("%s: %s", label, command)
		} else {
			out.Linef("%s of %s: %s", label, nodesOf[command], command)
		}
	}
}
