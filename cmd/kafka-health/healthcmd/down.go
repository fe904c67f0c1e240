package healthcmd

// Every check says the same about a node that is down: where it is, and how to start it.

import (
	"cmp"
	"slices"
	"strings"

	"kafkaops/internal/cluster"
	"kafkaops/internal/health"
)

// hostOf returns the host that the cluster knows, or else the host in the config file. It is empty if neither has a host.
func (t target) hostOf(node cluster.Node) string {
	// An error means that no host is known, and then the name is empty.
	configured, _ := t.Hosts.Resolve(node.ID, node.Host, !node.Broker)
	return cmp.Or(node.Host, configured.Target.Name)
}

// needsHost reports whether kafka-roll has to be told where a node is.
func (t target) needsHost(node cluster.Node) bool {
	_, err := t.Hosts.Resolve(node.ID, node.Host, !node.Broker)
	return err != nil
}

// fillInHosts gives each node the config file's host, if the cluster has forgotten where the node is.
func (t target) fillInHosts(s *cluster.Snapshot) {
	for i, node := range s.Nodes {
		s.Nodes[i].Host = t.hostOf(node)
	}
}

// addStartHints adds the host, the rack and the start command to each finding about a node that may be stopped.
func (t target) addStartHints(s *cluster.Snapshot, findings []health.Finding) []health.Finding {
	findings = slices.Clone(findings)
	for i, finding := range findings {
		node, _ := s.Node(finding.Node)
		switch {
		case finding.MayBeStopped():
			findings[i].Message += " (" + t.describeLocation(node) + ")"
			findings[i].Hint = joinHints(t.startHint(s, adviceToStart(finding.Kind), node.ID), finding.Hint)
			if finding.Kind == health.VoterBehind && !node.Broker && s.QuorumIsDynamic() {
				findings[i].Hint += "; if its disk is new, format and start it: " + t.giveVoteBackLine(node)
			}
		case finding.Kind == health.LostVote:
			findings[i].Hint = "make it a voter again: " + t.giveVoteBackLine(node)
		case finding.Kind == health.NoController && s.Mode == cluster.KRaft && len(s.Voters()) > 0:
			// Without a quorum, nothing shows which voters are down. The command names all, and skips the voters that are running.
			findings[i].Hint = t.startHint(s, "start the controllers that are down", s.Voters()...)
		}
	}
	return findings
}

func (t target) giveVoteBackLine(voter cluster.Node) string {
	id := voter.ID.String()
	return t.inv.OtherCommandLine("kafka-replace-broker", "controller", "--from", id, "--to", id)
}

func adviceToStart(kind health.Kind) string {
	if kind == health.NodeSilent || kind == health.VoterBehind {
		return "if its process has ended, start it"
	}
	return "start it"
}

func (t target) describeLocation(node cluster.Node) string {
	place := "host " + cmp.Or(t.hostOf(node), "not known")
	if node.Rack != "" {
		place += ", rack " + node.Rack
	}
	return place
}

func (t target) startHint(s *cluster.Snapshot, advice string, ids ...cluster.NodeID) string {
	refs := cluster.Refs(ids...)
	var aboutHost string
	for i, id := range ids {
		if node, _ := s.Node(id); t.needsHost(node) {
			refs[i].Host = cluster.UnknownHost
			aboutHost = ", with the node's host in place of HOST"
		}
	}
	start := cluster.StartCommand(refs...)
	return advice + aboutHost + ": " + t.inv.OtherCommandLine(start[0], start[1:]...)
}

// gateFindings lists the findings that can fail the gate's health check. The gate uses their messages as its reasons.
func gateFindings(s *cluster.Snapshot) []health.Finding {
	findings := slices.Concat(health.ControlFindings(s), health.NodeFindings(s))
	return slices.DeleteFunc(findings, func(f health.Finding) bool { return f.Kind == health.StaleBroker })
}

func joinHints(hints ...string) string {
	return strings.Join(slices.DeleteFunc(hints, func(hint string) bool { return hint == "" }), "; ")
}
