package roll

import (
	"fmt"
	"strings"
	"time"

	"kafkaops/internal/cluster"
	"kafkaops/internal/op"
	"kafkaops/internal/release"
	"kafkaops/internal/words"
)

// Phase is a point in one node's restart.
type Phase string

// The phases, in order. Each is in the journal before the next action.
const (
	Stopping  Phase = "stopping"
	Stopped   Phase = "stopped"
	Changed   Phase = "changed"
	Undoing   Phase = "undoing"
	Rebooting Phase = "rebooting"
	Rebooted  Phase = "rebooted"
	Starting  Phase = "starting"
	Rejoined  Phase = "rejoined"
	Rejected  Phase = "rejected"
	Finished  Phase = "finished"
	// PutBack takes the place of Finished for a node whose change was undone.
	PutBack Phase = "put-back"
)

// isLast reports whether a node in this phase needs nothing from a later run to be up and in sync.
func (p Phase) isLast() bool { return p == Finished || p == PutBack }

var phrases = map[Phase]string{
	Stopping:  "stopping on {host}",
	Stopped:   "stopped",
	Changed:   "finished the work before its start",
	Undoing:   "undoing the change",
	Rebooting: "rebooting {host}",
	Rebooted:  "{host} has rebooted",
	Starting:  "starting",
	Rejoined:  "back and in sync",
	Rejected:  "failed the check after its restart",
	Finished:  "done",
	PutBack:   "in sync again, as it was before the change",
}

// Step says that a node reached a phase.
type Step struct {
	Phase Phase          `json:"-"`
	Node  cluster.NodeID `json:"node"`
	Host  string         `json:"host"`
	Label string         `json:"-"`
	// Detail names the change of a Changed step, or the mismatch of a Rejected step.
	Detail string `json:"-"`
	// The remaining fields are what was seen before the stop, for a later run to compare with.
	// Processes are all the Kafka processes of the host, and Process is the node's own.
	Processes []string       `json:"processes,omitempty"`
	Process   string         `json:"process,omitempty"`
	BootID    string         `json:"boot_id,omitempty"`
	Protocol  release.Series `json:"protocol,omitzero"`
}

// Name implements op.Event.
func (s Step) Name() string { return string(s.Phase) }

func (s Step) String() string {
	line := s.Label + ": " + strings.Replace(phrases[s.Phase], "{host}", s.Host, 1)
	if s.Detail == "" {
		return line
	}
	return line + ": " + s.Detail
}

// StepText implements op.StepEvent.
func (s Step) StepText() string { return s.withDetail("").String() }

func (s Step) withDetail(detail string) Step {
	s.Detail = detail
	return s
}

// Round begins one pass over the nodes. It holds all that is needed to start a node again while the
// cluster cannot be asked.
type Round struct {
	Number    int             `json:"round"`
	Selected  cluster.NodeIDs `json:"nodes"`
	Members   []Member        `json:"members"`
	ClusterID string          `json:"cluster_id,omitempty"`
	// HasTask says that the roll has a [Task], so that a later roll with a Task may take the journal's place.
	HasTask bool `json:"task,omitempty"`
}

// Member is a node of the cluster, whether or not it is rolled.
type Member struct {
	ID     cluster.NodeID `json:"id"`
	Host   string         `json:"host"`
	Broker bool           `json:"broker"`
	Voter  bool           `json:"voter"`
	Up     bool           `json:"up"`
}

// Name implements op.Event.
func (Round) Name() string     { return "round" }
func (r Round) String() string { return fmt.Sprintf("round %d: %s", r.Number, r.Selected) }

// startSent is only written to the journal, and never shown.
// If a later run finds the node down, or with a younger process, the node died.
type startSent struct {
	Node cluster.NodeID `json:"node"`
	At   time.Time      `json:"at"`
}

func (startSent) Name() string     { return "start-sent" }
func (s startSent) String() string { return "the start command of " + s.Node.String() + " has run" }

// startFailed is only written to the journal, and never shown.
// It says that a node did not come back, for which a hook may be to blame.
type startFailed struct {
	Node cluster.NodeID `json:"node"`
}

func (startFailed) Name() string     { return "start-failed" }
func (s startFailed) String() string { return s.Node.String() + " did not come back" }

// hooksGiven is only written to the journal, and never shown.
// It holds the hooks that a resumed run was given, in place of the earlier hooks.
type hooksGiven struct {
	Flags []op.Flag `json:"flags"`
}

func (hooksGiven) Name() string   { return "hooks-given" }
func (hooksGiven) String() string { return "the hooks were given again" }

// LeadersRestored says that nodes lead the partitions again for which they are the first replica.
type LeadersRestored struct {
	Nodes      cluster.NodeIDs `json:"nodes"`
	Partitions int             `json:"partitions"`
}

// Name implements op.Event.
func (LeadersRestored) Name() string { return "leaders-restored" }

func (l LeadersRestored) String() string {
	return fmt.Sprintf("leadership of %s is back on %s", words.Count(l.Partitions, "partition"), l.Nodes)
}

// HookRan says that one of the operator's commands succeeded.
type HookRan struct {
	Node   cluster.NodeID `json:"node"`
	Hook   string         `json:"hook"`
	Output []string       `json:"output"`
	Label  string         `json:"-"`
}

// Name implements op.Event.
func (HookRan) Name() string { return "hook" }

// StepText implements op.StepEvent.
func (h HookRan) StepText() string { return h.Label + ": ran " + h.Hook }

func (h HookRan) String() string {
	if len(h.Output) == 0 {
		return h.StepText()
	}
	return h.StepText() + ": " + h.Output[len(h.Output)-1]
}
