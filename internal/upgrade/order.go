package upgrade

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/journal"
	"kafkaops/internal/release"
	"kafkaops/internal/roll"
)

// order is what a stage does to each node that it restarts. It is in the journal, and whole, so
// that a later run can see a node through without surveying a cluster that lacks it.
type order struct {
	Stage Stage        `json:"stage"`
	Mode  cluster.Mode `json:"mode"`
	// Links and Command are the two ways to change the binaries.
	Links      map[cluster.NodeID]linkChange `json:"links,omitempty"`
	Command    string                        `json:"command,omitempty"`
	FullOutage bool                          `json:"full_outage,omitempty"`
	// Version and Settings are what a restarted node must show. Settings must also be in its file before it stops.
	Version  release.Version                      `json:"version,omitzero"`
	Settings map[cluster.NodeID]map[string]string `json:"settings,omitempty"`
}

type linkChange struct {
	Link string `json:"link"`
	From string `json:"from"`
	To   string `json:"to"`
}

func (order) Name() string     { return "stage" }
func (o order) String() string { return string(o.Stage) + ": beginning" }

func (u *Upgrader) roller(o order) *roll.Roller {
	r := &roll.Roller{
		Cluster: u.Cluster, Hosts: u.Hosts, Inventory: u.Inventory, Events: u.Events, Guard: u.Guard,
		Policy: u.Policy, Checks: u.Checks, Parallel: u.Parallel,
		ControllersFirst: o.Mode == cluster.KRaft, FullOutage: o.FullOutage,
	}
	r.Change.Verify = func(ctx context.Context, node roll.Node) error { return u.verify(ctx, o, node) }
	switch {
	case o.Command != "":
		r.Change.WhileDown = func(ctx context.Context, node roll.Node) error {
			return r.RunOnNode(ctx, node, "--swap-command", o.Command)
		}
	case o.Links != nil:
		r.Change.WhileDown = func(ctx context.Context, node roll.Node) error {
			return u.hostOf(node).Point(ctx, o.Links[node.ID].Link, o.Links[node.ID].To)
		}
		r.Change.Undo = func(ctx context.Context, node roll.Node) error {
			return u.hostOf(node).Point(ctx, o.Links[node.ID].Link, o.Links[node.ID].From)
		}
	}
	return r
}

// verify asks a restarted node what it runs.
func (u *Upgrader) verify(ctx context.Context, o order, restarted roll.Node) error {
	node := &Node{Node: restarted}
	if err := u.ask(ctx, o.Mode, node); err != nil {
		return err
	}
	const hint = "check which file and which release its service uses, and for --override"
	for key, got := range node.pinnables() {
		if wanted, set := o.Settings[node.ID][key]; set && (!got.Pinned || !sameSeries(got.Text, wanted)) {
			how := "from its file"
			if !got.Pinned {
				how = "unpinned"
			}
			return fault.New(fault.Failed, "it came back with %s=%s (%s), where %s was set", key, got.Text, how, wanted).WithHint(hint)
		}
	}
	if o.Version.IsZero() {
		return nil
	}
	if err := u.visit(ctx, node); err != nil {
		return err
	}
	switch {
	case node.runs(o.Version):
		return nil
	case !node.Running.IsZero():
		return fault.New(fault.Failed, "it came back on %s, not %s", node.Running, o.Version).WithHint(hint)
	case node.Series == o.Version.Series() && node.Installed.IsZero():
		return nil // the host shows nothing, and the broker's own word is right
	default:
		return fault.New(fault.Failed, "it came back without showing that it runs %s", o.Version).WithHint(hint)
	}
}

// stagePlan is a stage that has something to do.
type stagePlan struct {
	order
	actions []string
	nodes   []*Node
	// prepare makes the changes that come before the first stop.
	prepare func(context.Context) error
	// edits says that a file which lacks the order's settings is edited, and not refused.
	edits bool
	done  string
}

// carryOut checks the roll, asks for approval, and runs the stage.
func (u *Upgrader) carryOut(ctx context.Context, p stagePlan) (Outcome, error) {
	r := u.roller(p.order)
	r.Select.Only = idsOf(p.nodes)
	// The stage has its own, stricter, checks of the protocol.
	r.AcceptProtocolBump = true
	if p.Settings != nil {
		r.Change.BeforeStop = func(ctx context.Context, node roll.Node) error {
			for _, n := range p.nodes {
				if n.ID == node.ID {
					return u.ensure(ctx, n, p.Settings[n.ID], p.edits && !u.NoEdit)
				}
			}
			return nil
		}
	}
	proposal := Proposal{Stage: p.Stage, Actions: p.actions}
	var err error
	if len(p.nodes) > 0 {
		if proposal.Roll, err = r.Plan(ctx, u.Patient); err != nil {
			return Outcome{}, err
		}
	}
	if approved, err := u.Approve(ctx, proposal); err != nil || !approved {
		return Outcome{Stage: p.Stage, Withheld: true}, err
	}
	if err := u.Guard.Record(p.order); err != nil {
		return Outcome{}, err
	}
	u.Events.Emit(p.order)
	if p.prepare != nil {
		if err := p.prepare(ctx); err != nil {
			return Outcome{}, err
		}
	}
	if proposal.Roll != nil {
		result, err := r.Run(ctx, proposal.Roll)
		if u.changed, u.restarted = u.changed || result.Changed, append(u.restarted, result.Restarted...); err != nil {
			return Outcome{}, err
		}
	}
	return Outcome{Stage: p.Stage, Message: p.done}, nil
}

// Unfinished is a stage that an earlier run left with a node part-way through its restart.
type Unfinished struct {
	order order
	roll.History
}

// Fold replays a journal. It returns nil if no node was left part-way.
func Fold(entries []journal.Entry) (*Unfinished, error) {
	var left Unfinished
	from := len(entries)
	for i, entry := range entries {
		if entry.Event == left.order.Name() {
			left.order, from = order{}, i
			if err := json.Unmarshal(entry.Data, &left.order); err != nil {
				return nil, fmt.Errorf("line %d of the journal is damaged: %w", i+2, err)
			}
		}
	}
	// Earlier stages are blanked and not cut off, so that an error counts lines as the file does.
	entries = slices.Clone(entries)
	clear(entries[:from])
	var err error
	if left.History, err = roll.Fold(entries); err != nil || len(left.Open()) == 0 {
		return nil, err
	}
	return &left, nil
}

// Recover sees the open nodes through their restart. It calls lock once they are up, since a
// cluster that lacks them may not be able to serve one.
func (u *Upgrader) Recover(ctx context.Context, left *Unfinished, lock func(context.Context) error) error {
	r := u.roller(left.order)
	// The survey that follows finds whatever is still to do, and a node that came back wrong.
	r.AcceptProtocolBump, r.Change.Verify = true, nil
	r.Change.Needed = func(context.Context, roll.Node) (bool, error) { return false, nil }
	r.Continue(left.History)
	defer func() { u.changed = u.changed || r.Changed() }()
	if err := r.Recover(ctx); err != nil {
		return err
	}
	if err := lock(ctx); err != nil {
		return err
	}
	plan, err := r.Plan(ctx, true)
	if err == nil {
		u.restarted = append(u.restarted, plan.Settled...)
	}
	return err
}
