package quorum

import (
	"fmt"

	"kafkaops/internal/cluster"
)

// began keeps the request, with the addresses that were found, for a later run. It goes only into the journal.
type began struct{ Request }

func (began) Name() string   { return "began" }
func (began) String() string { return "a change of voters began" }

// Phase names the event of a Change.
type Phase string

// The phases. Adding and Removing are in the journal before the request is sent.
const (
	Adding   Phase = "adding-voter"
	Added    Phase = "voter-added"
	Removing Phase = "removing-voter"
	Removed  Phase = "voter-removed"
)

// Change is the event before and after a voter is added or removed.
type Change struct {
	Phase       Phase          `json:"-"`
	Node        cluster.NodeID `json:"node"`
	DirectoryID string         `json:"directory_id"`
}

// Name implements op.Event.
func (c Change) Name() string { return string(c.Phase) }

func (c Change) String() string {
	texts := map[Phase]string{
		Adding:   "adding it to the voters, with directory id " + c.DirectoryID,
		Added:    "added to the voters",
		Removing: "removing it from the voters, with directory id " + c.DirectoryID,
		Removed:  "removed from the voters",
	}
	return fmt.Sprintf("controller %s: %s", c.Node, texts[c.Phase])
}

// Retired says that the old controller's process has gone.
type Retired struct {
	Node cluster.NodeID `json:"node"`
}

// Name implements op.Event.
func (Retired) Name() string     { return "controller-retired" }
func (r Retired) String() string { return fmt.Sprintf("controller %s: stopped", r.Node) }
