package rollout

import (
	"slices"
	"strings"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/op/roll"
	"kafkaops/internal/properties/serverconfig"
	"kafkaops/internal/words"
)

// Plan is what a rollout will do to each node that restarts. It holds no password.
type Plan struct {
	Mode  Mode       `json:"mode"`
	Nodes []NodePlan `json:"nodes"`
}

// Name implements op.Event.
func (Plan) Name() string     { return "settings-plan" }
func (p Plan) String() string { return p.Name() }

// NodePlan is one node's part of a Plan.
type NodePlan struct {
	ID   cluster.NodeID `json:"id"`
	Host string         `json:"host"`
	File string         `json:"file"`
	// Edits go into the file.
	Edits []serverconfig.Change `json:"edits"`
	// Pending are in the file already, and take effect with the restart.
	Pending    []serverconfig.Change `json:"pending"`
	NewLogDirs []string              `json:"new_log_dirs"`
	// NotParsed says why the node's Kafka has not parsed the file, and NotAsked why the node cannot confirm a value.
	NotParsed string `json:"not_parsed,omitempty"`
	NotAsked  string `json:"not_asked,omitempty"`
}

// ShowPlan implements roll.Task.
func (r *Rollout) ShowPlan(rollPlan *roll.Plan) {
	plan := Plan{Mode: r.Mode}
	for _, id := range slices.Concat(rollPlan.Waves...) {
		n := r.nodes[id]
		shown := NodePlan{
			ID: id, Host: n.Where(), File: n.file.Path,
			Edits: n.edits(), Pending: n.pending(), NewLogDirs: []string{}, NotParsed: n.notParsed,
		}
		if r.Mode != IfChanged {
			shown.NewLogDirs = append(shown.NewLogDirs, n.restart().AddedLogDirs()...)
		}
		if n.notAsked != nil {
			shown.NotAsked = n.notAsked.Error()
		}
		plan.Nodes = append(plan.Nodes, shown)
	}
	r.Show(plan)
}

func (n *node) editsKey(key string) bool {
	old, wasSet := n.current.Values()[key]
	next, isSet := n.planned.Values()[key]
	return wasSet != isSet || old != next
}

func (n *node) edits() []serverconfig.Change {
	changes := []serverconfig.Change{}
	for _, key := range n.keys {
		if n.editsKey(key) {
			changes = append(changes, n.report.Describe(key, n.current.Values(), n.planned.Values()))
		}
	}
	return changes
}

func (n *node) pending() []serverconfig.Change {
	changes := []serverconfig.Change{}
	for _, key := range n.differences() {
		if !n.editsKey(key) {
			changes = append(changes, n.report.Describe(key, n.loaded, n.valuesWith(n.planned)))
		}
	}
	return changes
}

// Confirmed says that a restarted node has loaded the values.
type Confirmed struct {
	Node cluster.NodeID `json:"node"`
	Keys []string       `json:"keys"`
	// Withheld are the keys that the node has loaded, but whose values it does not report.
	Withheld []string `json:"withheld"`
	text     string
}

// Name implements op.Event.
func (Confirmed) Name() string     { return "confirmed" }
func (c Confirmed) String() string { return c.text }

func (n *node) confirmation(withheld []string) Confirmed {
	var values []string
	for _, key := range n.keys {
		values = append(values, n.spell(key, n.valuesWith(n.planned)))
	}
	text := n.String() + ": confirms " + words.Some(values, 5)
	return Confirmed{Node: n.ID, Keys: n.keys, Withheld: append([]string{}, withheld...), text: text}
}

func (n *node) spell(key string, values serverconfig.Values) string {
	value := n.report.Describe(key, n.loaded, values).New
	if value == nil {
		return key + " not set"
	}
	return key + "=" + *value
}

// Explain implements roll.Task.
func (r *Rollout) Explain(failure *fault.Error) *fault.Error {
	failure = failure.WithDetails(r.describeValues()...)
	if failure.Kind == fault.Usage {
		return failure // The command may hold a password, and would fail again.
	}
	// Without an edit of this rollout on some host, a revert would take back the rollout before this one.
	isRecorded := func(n *node) bool { return !n.undone && (n.written && n.isEdited() || n.record.IsLatest(r.id)) }
	wasPutBack := len(r.nodesWhere(func(n *node) bool { return n.undone })) > 0
	next := fault.Hintf("continue with: %s", r.Again)
	if wasPutBack && failure.Hint == "" && failure.Kind != fault.Interrupted {
		next = fault.Hintf("correct the value or fix the cause, and continue with: %s", r.Again)
	}
	if r.Mode == Set && len(r.nodesWhere(isRecorded)) > 0 {
		next = fault.Hintf("%s; or take the rollout back with: %s", next, r.RevertCommand)
	}
	return failure.ThenHint("%s", next)
}

// describeValues says which nodes have which values.
func (r *Rollout) describeValues() []string {
	var states []string
	nodesOf := map[string]cluster.NodeIDs{}
	for _, n := range r.nodesWhere(func(n *node) bool { return len(n.keys) > 0 }) {
		state := n.describeState()
		if nodesOf[state] == nil {
			states = append(states, state)
		}
		nodesOf[state] = append(nodesOf[state], n.ID)
	}
	var lines []string
	for _, state := range states {
		lines = append(lines, nodesOf[state].String()+": "+state)
	}
	return lines
}

func (n *node) describeState() string {
	hasNewValues := n.confirmed || !n.needsRestart
	values := n.loaded
	label := "as before"
	switch {
	case hasNewValues:
		values = n.valuesWith(n.planned)
		label = "done"
	case n.undone:
		label = "its file is put back"
	case n.written:
		values = n.valuesWith(n.planned)
		label = "in the file, but not confirmed"
	}
	var spelled []string
	for _, key := range n.keys {
		spelled = append(spelled, n.spell(key, values))
	}
	return strings.Join(spelled, ", ") + " (" + label + ")"
}
