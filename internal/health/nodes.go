package health

import (
	"fmt"
	"strings"
	"time"

	"kafkaops/internal/cluster"
)

// Kind names a finding for scripts.
type Kind string

// The kinds of finding.
const (
	NodeDown      Kind = "node-down"
	StaleBroker   Kind = "stale-registration"
	NodeSilent    Kind = "node-not-answering"
	SlowBroker    Kind = "slow-broker"
	VoterBehind   Kind = "controller-not-following"
	LogDirOffline Kind = "log-dir-offline"
	NoController  Kind = "no-controller"
	Incomplete    Kind = "incomplete-view"
	BuiltAtMinISR Kind = "built-at-min-isr"
	Reassigning   Kind = "reassigning"
)

// Finding is something wrong, or worth a note, that is not one partition's problem.
type Finding struct {
	Kind    Kind
	Status  Status
	Node    cluster.NodeID
	Message string
	Hint    string
}

// Worst returns the worst status among findings.
func Worst(findings []Finding) (worst Status) {
	for _, finding := range findings {
		worst = max(worst, finding.Status)
	}
	return worst
}

// ControlFindings reports what makes the whole snapshot unreliable.
func ControlFindings(s *cluster.Snapshot) []Finding {
	var findings []Finding
	if s.ControlLost != "" {
		findings = append(findings, Finding{Kind: NoController, Status: Critical, Node: cluster.NoNode, Message: s.ControlLost})
	}
	for _, gap := range s.Gaps {
		finding := Finding{Kind: Incomplete, Status: Unknown, Node: cluster.NoNode, Message: gap.Reason}
		if gap.Needs != "" {
			finding.Hint = "grant this login " + gap.Needs
		}
		findings = append(findings, finding)
	}
	return findings
}

// NodeFindings reports each node that does not do all of its job.
func NodeFindings(s *cluster.Snapshot) []Finding {
	var findings []Finding
	for _, node := range s.Nodes {
		add := func(kind Kind, format string, args ...any) {
			message := node.String() + " " + fmt.Sprintf(format, args...)
			findings = append(findings, Finding{Kind: kind, Status: Warning, Node: node.ID, Message: message})
		}
		switch {
		case node.Stale && s.HoldsNothing(node.ID):
			add(StaleBroker, "is down and holds nothing, but is still registered: start it, or unregister it")
		case node.Broker && !node.Listed:
			add(NodeDown, "is down")
			if s.OnlyExpected(node) {
				findings[len(findings)-1].Hint = "it holds nothing, but the config file lists it; if it is gone for good, take it out of that file's nodes"
			}
		case node.Broker && !node.Answers:
			add(NodeSilent, "is listed but does not answer: %s", node.Silence)
		case node.Voter && !node.Following && s.ControlLost == "":
			add(VoterBehind, "is down or not following the quorum's leader: %s", describeLag(node.Lag))
		}
		if len(node.OfflineDirs) > 0 {
			add(LogDirOffline, "has an offline log folder: %s", strings.Join(node.OfflineDirs, ", "))
		}
	}
	return findings
}

func describeLag(lag cluster.VoterLag) string {
	if !lag.Seen {
		return "it has never caught up with this leader"
	}
	return fmt.Sprintf("it lags by %s and %d records", lag.Time.Round(100*time.Millisecond), lag.Records)
}
