package rollcmd

import (
	"slices"

	"kafkaops/internal/cli/render"
	"kafkaops/internal/cluster"
	"kafkaops/internal/op/rollout"
	"kafkaops/internal/properties/serverconfig"
	"kafkaops/internal/words"
)

// showSettingsPlan prints each node's file with its old and new values.
func (v view) showSettingsPlan(plan rollout.Plan) {
	out := v.events.ShowPlan(plan)
	if out == nil {
		return
	}
	var dynamicKeys []string
	table := out.Table("NODE", "FILE", "KEY", "OLD", "NEW", "CHANGE")
	for _, node := range plan.Nodes {
		addRows := func(changes []serverconfig.Change, how string) {
			for _, change := range changes {
				table.Row(node.ID.String(), node.File, change.Key, serverconfig.Show(change.Old), serverconfig.Show(change.New), how)
				if change.Dynamic && !slices.Contains(dynamicKeys, change.Key) {
					dynamicKeys = append(dynamicKeys, change.Key)
				}
			}
		}
		addRows(node.Edits, "edited before the stop")
		addRows(node.Pending, "in the file already")
		if len(node.Edits)+len(node.Pending) == 0 {
			table.Row(node.ID.String(), node.File, "-", "-", "-", "the file may be newer than the process")
		}
	}
	table.Print()

	printNotes(out, plan, func(node rollout.NodePlan) string {
		if len(node.NewLogDirs) == 0 {
			return ""
		}
		return "gets the new log directory " + words.And(node.NewLogDirs)
	})
	printNotes(out, plan, func(node rollout.NodePlan) string {
		if node.NotParsed == "" {
			return "its own Kafka has parsed the new file"
		}
		return "its Kafka has not parsed the new file, because " + node.NotParsed
	})
	printNotes(out, plan, func(node rollout.NodePlan) string {
		if node.NotAsked == "" {
			return ""
		}
		return "cannot confirm a value, so only its file is checked (" + node.NotAsked + ")"
	})
	if len(dynamicKeys) > 0 && plan.Mode == rollout.Set {
		out.Linef("kafka-configs.sh can change %s without a restart.", words.And(dynamicKeys))
	}
}

// printNotes prints each note once, with the nodes that it is about.
func printNotes(out *render.Output, plan rollout.Plan, noteOf func(rollout.NodePlan) string) {
	var notes []string
	nodesOf := map[string]cluster.NodeIDs{}
	for _, node := range plan.Nodes {
		note := noteOf(node)
		if note != "" && nodesOf[note] == nil {
			notes = append(notes, note)
		}
		nodesOf[note] = append(nodesOf[note], node.ID)
	}
	for _, note := range notes {
		subject := "Node"
		if len(nodesOf[note]) > 1 {
			subject = "Each of nodes"
		}
		out.Linef("%s %s: %s.", subject, nodesOf[note], note)
	}
}
