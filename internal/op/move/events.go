package move

import (
	"fmt"

	"kafkaops/internal/words"
)

// Submitted says that a batch of moves was asked for.
type Submitted struct {
	Partitions []string `json:"partitions"`
}

// Name implements op.Event.
func (Submitted) Name() string { return "moving" }

func (s Submitted) String() string {
	return "moving " + words.Count(len(s.Partitions), "partition") + ": " + words.Some(s.Partitions, 5)
}

// Moved says that every partition of a file is where the file wants it.
type Moved struct {
	Partitions int `json:"partitions"`
	// ByThisRun is the count of the closing sentence. An earlier run, or phase one, may have placed the other partitions.
	ByThisRun int `json:"-"`
}

// Name implements op.Event.
func (Moved) Name() string { return "moved" }

func (m Moved) String() string {
	inPlace := words.Count(m.Partitions, "partition") + " in place"
	if m.ByThisRun >= m.Partitions {
		return inPlace
	}
	return fmt.Sprintf("%s: this run moved %d, and did not need to move the other %d", inPlace, m.ByThisRun, m.Partitions-m.ByThisRun)
}

// Cancelled says that moves in flight were cancelled.
type Cancelled struct {
	Partitions int `json:"partitions"`
}

// Name implements op.Event.
func (Cancelled) Name() string     { return "cancelled" }
func (c Cancelled) String() string { return "cancelled " + words.Count(c.Partitions, "move") }
