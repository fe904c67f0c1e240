package roll

import (
	"context"
	"slices"

	"kafkaops/internal/cluster"
	"kafkaops/internal/words"
)

// Change is what happens to a node besides its restart. Any part may be nil, and the zero value is a plain restart.
type Change struct {
	// Actions describes the change for the plan, with a line for each command that the change runs.
	Actions []Action
	// Survey runs while planning, with all the selected nodes. An error refuses the roll.
	Survey func(context.Context, *cluster.Snapshot, []Node) error
	// Needed is asked after Survey. A node that does not need the change is not restarted.
	Needed func(context.Context, Node) (bool, error)
	// BeforeStop runs once the gate has allowed the stop. The gate is then asked again.
	BeforeStop func(context.Context, Node) error
	// WhileDown runs once the process has exited. It runs again if a crash cut it short.
	WhileDown func(context.Context, Node) error
	// WhileDownName names the work of WhileDown, for the line that reports its end.
	WhileDownName string
	// Verify runs once the node is back. An error halts the roll.
	Verify func(context.Context, Node) error

	// Undo reverses the change, if WhileDown fails or the node dies on starting. It may run twice for one node.
	Undo func(context.Context, Node) error
	// CanUndo leaves out the nodes for which there is nothing to undo.
	CanUndo func(Node) bool
	// UndoFailures says that Undo reverses BeforeStop too, and that a node may go back after it has run with the change.
	// Undo then also runs for a node that is not stopped after all. And a node that does not rejoin, or that
	// fails Verify, is restarted once more without the change.
	UndoFailures bool
}

// Action is a line of the plan: something that happens to each node, and when.
type Action struct {
	When string `json:"when"`
	What string `json:"what"`
}

func (c Change) undoes(node Node) bool { return c.Undo != nil && (c.CanUndo == nil || c.CanUndo(node)) }

// around returns a task's change, with the hooks of c around that change.
func (c Change) around(task Change) Change {
	both := task
	both.Actions = slices.Concat(c.Actions, task.Actions)
	both.Needed = func(ctx context.Context, node Node) (bool, error) {
		needed, err := task.Needed(ctx, node)
		if err != nil || !needed {
			return false, err
		}
		return c.Needed(ctx, node)
	}
	both.BeforeStop = inTurn(c.BeforeStop, task.BeforeStop)
	both.WhileDown = inTurn(c.WhileDown, task.WhileDown)
	both.WhileDownName = joinNonEmpty(c.WhileDownName, task.WhileDownName)
	both.Verify = inTurn(task.Verify, c.Verify)
	return both
}

func joinNonEmpty(names ...string) string {
	return words.And(filter(names, func(name string) bool { return name != "" }))
}

type nodeStep = func(context.Context, Node) error

// inTurn returns a step that runs two steps. Either may be nil.
func inTurn(first, second nodeStep) nodeStep {
	switch {
	case first == nil:
		return second
	case second == nil:
		return first
	}
	return func(ctx context.Context, node Node) error {
		if err := first(ctx, node); err != nil {
			return err
		}
		return second(ctx, node)
	}
}
