package health

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kafkaops/internal/cluster"
	"kafkaops/internal/words"
)

// Kind names a finding for scripts.
type Kind string

// The kinds of finding.
const (
	NodeDown      Kind = "node-down"
	StaleBroker   Kind = "stale-registration"
	NodeSilent    Kind = "node-not-answering"
	NoListener    Kind = "listener-missing"
	SlowBroker    Kind = "slow-broker"
	VoterBehind   Kind = "controller-not-following"
	LogDirOffline Kind = "log-dir-offline"
	NoController  Kind = "no-controller"
	Incomplete    Kind = "incomplete-view"
	BuiltAtMinISR Kind = "built-at-min-isr"
	MinISRCapped  Kind = "min-isr-capped"
	Reassigning   Kind = "reassigning"
	Migrating     Kind = "migration"
	NotInCluster  Kind = "node-not-in-cluster"

	LostVote Kind = "controller-lost-vote"
	Standby  Kind = "controller-not-voting"

	LogDirFull     Kind = "log-dir-full"
	SpaceNotKnown  Kind = "log-dir-use-unknown"
	Cordoned       Kind = "cordoned"
	FutureReplicas Kind = "future-replicas"
)

// Finding is something wrong, or worth a note, that is not one partition's problem.
type Finding struct {
	Kind    Kind
	Status  Status
	Node    cluster.NodeID
	Message string
	Hint    string
	// Headline is a short form of Message, for the first line of a report. It is empty if Message is short.
	Headline string
}

// Summarize names the worst findings in one line, and counts the rest.
func Summarize(findings []Finding) string {
	const mostNamed = 3
	worstFirst := slices.Clone(findings)
	slices.SortStableFunc(worstFirst, func(a, b Finding) int { return cmp.Compare(b.Status, a.Status) })
	var headlines []string
	for _, finding := range worstFirst {
		headline := cmp.Or(finding.Headline, finding.Message)
		if !slices.Contains(headlines, headline) {
			headlines = append(headlines, headline)
		}
	}
	if rest := len(headlines) - mostNamed; rest > 0 {
		headlines = append(headlines[:mostNamed], "and "+words.Count(rest, "more problem"))
	}
	return strings.Join(headlines, "; ")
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
		findings = append(findings, Finding{
			Kind: NoController, Status: Critical, Node: cluster.NoNode,
			Message: s.ControlLost, Headline: "the cluster has no working controller",
		})
	}
	for _, gap := range s.Gaps {
		finding := Finding{Kind: Incomplete, Status: Unknown, Node: cluster.NoNode, Message: gap.Reason, Headline: "the check is incomplete"}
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
		if finding, found := availabilityFinding(s, node); found {
			findings = append(findings, finding)
		}
		if offline := node.OfflineDirs(); len(offline) > 0 {
			findings = append(findings, nodeWarning(node, LogDirOffline, "has an offline log directory: "+strings.Join(offline, ", ")))
		}
	}
	return findings
}

// availabilityFinding gives the first reason why a node is not up.
func availabilityFinding(s *cluster.Snapshot, node cluster.Node) (finding Finding, found bool) {
	switch {
	case node.Stale && s.HoldsNothing(node.ID):
		finding = nodeWarning(node, StaleBroker, "is down and holds nothing, but is still registered: start it, or unregister it")
	case node.LacksListener:
		finding = nodeWarning(node, NoListener, "is running, but has no listener with the name of the one that this client uses")
		finding.Headline = node.String() + " lacks the listener that this command uses"
		finding.Hint = "add that listener to its listeners and advertised.listeners, or use a listener that every broker has"
	case s.MayBeNewController(node):
		finding = Finding{
			Kind: NotInCluster, Status: Warning, Node: node.ID,
			Message: "node " + node.ID.String() + " is in the config file, but no broker knows it",
			Hint: "it is a broker that is not running and holds nothing, or a new controller for a migration to KRaft; " +
				"if it is gone for good, remove it from the nodes in the config file",
		}
	case node.Broker && !node.Listed:
		finding = nodeWarning(node, NodeDown, "is down")
		if s.OnlyExpected(node) {
			finding.Hint = "it holds nothing, but the config file lists it; if it is gone for good, remove it from the nodes in the config file"
		}
	case node.Broker && !node.Answers:
		finding = nodeWarning(node, NodeSilent, "is listed but does not answer: "+node.NoAnswerReason)
		finding.Headline = node.String() + " does not answer"
		if strings.Contains(node.NoAnswerReason, "connection refused") {
			finding.Headline = node.String() + " refuses connections"
		}
	case node.QuorumUnseen:
		// migrationNotes says what is known about such a voter.
		return Finding{}, false
	case s.LostItsVote(node):
		finding = nodeWarning(node, LostVote, "no longer votes: it runs with a new metadata directory, and the quorum still counts the old directory")
	case node.Voter && !node.Following && s.ControlLost == "":
		finding = nodeWarning(node, VoterBehind, "is down or not following the quorum's leader: "+node.Lag.Describe())
	default:
		return Finding{}, false
	}
	return finding, true
}

// nodeWarning takes the headline from the part of state before its first colon.
func nodeWarning(node cluster.Node, kind Kind, state string) Finding {
	message := node.String() + " " + state
	headline, _, _ := strings.Cut(message, ":")
	return Finding{Kind: kind, Status: Warning, Node: node.ID, Message: message, Headline: headline}
}

// migrationNotes says that a migration is under way, and which controllers cannot be seen because of it.
func migrationNotes(s *cluster.Snapshot) []Finding {
	if !s.Migration.UnderWay() {
		return nil
	}
	notes := []Finding{{Kind: Migrating, Node: cluster.NoNode, Message: s.Migration.Describe()}}
	for _, node := range s.Nodes {
		if node.Unseen() {
			notes = append(notes, Finding{
				Kind: Migrating, Node: node.ID,
				Message: fmt.Sprintf("it is not known whether %s runs: %s", node, node.NoAnswerReason),
				Hint:    "its listener may be closed to this host; brokers in ZooKeeper mode cannot describe the quorum",
			})
		}
	}
	return notes
}

// StandbyNotes names the controllers that follow the quorum, but are not among its voters.
func StandbyNotes(s *cluster.Snapshot) []Finding {
	var notes []Finding
	for _, observer := range s.Standbys() {
		_, isNode := s.Node(observer.ID)
		note := Finding{Kind: Standby, Node: observer.ID, Message: fmt.Sprintf("controller %s follows the quorum, but does not vote", observer.ID)}
		if !isNode {
			note.Hint = fmt.Sprintf("rolls and upgrades leave it out until its host is under [clusters.NAME.nodes.%s] in the config file", observer.ID)
		}
		notes = append(notes, note)
	}
	return notes
}
