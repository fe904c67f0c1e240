package roll

import (
	"fmt"

	"kafkaops/internal/cluster"
	"kafkaops/internal/words"
)

// Phase is a point in one node's restart.
type Phase string

// The phases, in order.
const (
	Stopping Phase = "stopping"
	Stopped  Phase = "stopped"
	Starting Phase = "starting"
	Rejoined Phase = "rejoined"
	Finished Phase = "finished"
)

// Step says that a node reached a phase.
type Step struct {
	Phase Phase          `json:"-"`
	Node  cluster.NodeID `json:"node"`
	Host  string         `json:"host"`
	Label string         `json:"-"`
}

// Name implements operation.Event.
func (s Step) Name() string { return string(s.Phase) }

func (s Step) String() string {
	return s.Label + ": " + map[Phase]string{
		Stopping: "stopping on " + s.Host,
		Stopped:  "seen down",
		Starting: "starting",
		Rejoined: "back and in sync",
		Finished: "done",
	}[s.Phase]
}

// LeadersRestored says that nodes lead the partitions again for which they are the first replica.
type LeadersRestored struct {
	Nodes      cluster.NodeIDs `json:"nodes"`
	Partitions int             `json:"partitions"`
}

// Name implements operation.Event.
func (LeadersRestored) Name() string { return "leaders-restored" }

func (l LeadersRestored) String() string {
	return fmt.Sprintf("leadership of %s is back on %s", words.Count(l.Partitions, "partition"), l.Nodes)
}
