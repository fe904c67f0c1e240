package roll

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"kafkaops/internal/cluster"
	"kafkaops/internal/journal"
)

// History is what a journal says about its latest round.
type History struct {
	Round
	nodes map[cluster.NodeID]*nodeHistory
}

type nodeHistory struct {
	phase  Phase
	before census
	// These say which parts of the restart have been seen through.
	stopped, changed, rebooted bool
}

// Fold replays a journal. Events that are not a roll's are left to whoever wrote them.
func Fold(entries []journal.Entry) (History, error) {
	h := History{nodes: map[cluster.NodeID]*nodeHistory{}}
	for i, entry := range entries {
		var err error
		if _, isStep := phrases[Phase(entry.Event)]; isStep {
			step := Step{Phase: Phase(entry.Event)}
			err = json.Unmarshal(entry.Data, &step)
			h.apply(step)
		} else if entry.Event == (Round{}).Name() {
			h = History{nodes: map[cluster.NodeID]*nodeHistory{}}
			err = json.Unmarshal(entry.Data, &h.Round)
		}
		if err != nil {
			return h, fmt.Errorf("line %d of the journal is damaged: %w", i+2, err)
		}
	}
	return h, nil
}

func (h History) apply(step Step) {
	n := h.nodes[step.Node]
	if n == nil || step.Phase == Stopping {
		n = &nodeHistory{before: census{ids: step.Processes, nodeLived: len(step.Processes) > 0, bootID: step.BootID, protocol: step.Protocol}}
		h.nodes[step.Node] = n
	}
	n.phase = step.Phase
	n.stopped = (n.stopped || step.Phase == Stopped) && step.Phase != Rejected
	n.changed = (n.changed || step.Phase == Changed) && step.Phase != Undoing
	n.rebooted = n.rebooted || step.Phase == Rebooted
}

// Finished lists the nodes that need nothing more.
func (h History) Finished() cluster.NodeIDs { return h.in(func(p Phase) bool { return p == Finished }) }

// Open lists the nodes whose restart was begun and not finished. They may be down.
func (h History) Open() cluster.NodeIDs { return h.in(func(p Phase) bool { return p != Finished }) }

// Remaining lists the round's nodes that are not finished.
func (h History) Remaining() cluster.NodeIDs { return h.Selected.Without(h.Finished()...) }

func (h History) in(keep func(Phase) bool) cluster.NodeIDs {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(h.nodes)), func(id cluster.NodeID) bool { return !keep(h.nodes[id].phase) })
}

// coversHost reports whether ids are all the nodes that were to stop for one host's reboot.
func (h History) coversHost(ids cluster.NodeIDs) bool {
	boot := h.nodes[ids[0]].before.bootID
	for id, n := range h.nodes {
		if n.before.bootID == boot && !ids.Has(id) {
			return false
		}
	}
	return boot != ""
}

// snapshot stands in for the cluster as it was when the round began.
func (h History) snapshot() *cluster.Snapshot {
	s := &cluster.Snapshot{}
	for _, m := range h.Members {
		s.Nodes = append(s.Nodes, cluster.Node{ID: m.ID, Host: m.Host, Broker: m.Broker, Voter: m.Voter, Listed: m.Up, Answers: m.Up, Following: m.Up})
	}
	return s
}

func newRound(number int, plan *Plan) Round {
	round := Round{Number: number, Selected: slices.Concat(plan.Waves...)}
	for _, node := range plan.Snapshot.Nodes {
		if node.Stale {
			continue
		}
		round.Members = append(round.Members, Member{node.ID, node.Host, node.Broker, node.Voter, node.Up()})
	}
	return round
}
