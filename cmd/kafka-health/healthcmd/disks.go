package healthcmd

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"kafkaops/internal/app"
	"kafkaops/internal/cli"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/health"
	"kafkaops/internal/kafka"
	"kafkaops/internal/words"
)

type disksOptions struct{ limits health.SpaceLimits }

func disksCommand() cli.Command {
	o := &disksOptions{limits: health.DefaultSpaceLimits()}
	return asCheck("disks", cli.Command{
		Name:    "disks",
		Summary: "show how full each log directory is",
		Description: `The figure is for the whole volume that holds the log directory, so other programs' files count too.
Brokers report their volumes from Kafka 3.3 on. On an older release the status is unknown.`,
		Examples: []cli.Example{
			{Comment: "Show every log directory of every broker", Line: "kafka-health disks"},
			{Comment: "Run as a Nagios check, with lower limits", Line: "kafka-health disks --warning 70% --critical 85% -o nagios"},
		},
		Flags: []cli.Flag{
			{Name: "warning", Group: limitsGroup, Aliases: []string{"w"}, Value: cli.Percent(&o.limits.Warning),
				Usage: "the status is warning if a volume is fuller than this"},
			{Name: "critical", Group: limitsGroup, Aliases: []string{"c"}, Value: cli.Percent(&o.limits.Critical),
				Usage: "the status is critical if a volume is fuller than this"},
		},
	}, o.check)
}

type disksResult struct {
	clusterID string
	limits    health.SpaceLimits
	brokers   []brokerLogDirs
	// The findings count toward the status, and the notes do not.
	findings, notes []health.Finding
}

func (o *disksOptions) check(ctx context.Context, t target) (result, error) {
	if o.limits.Warning > o.limits.Critical {
		return nil, fault.New(fault.Usage, "--warning %s is above --critical %s",
			cli.FormatPercent(o.limits.Warning), cli.FormatPercent(o.limits.Critical))
	}
	s, stats, err := t.observeWithStats(ctx)
	if err != nil {
		return nil, err
	}
	r := newDisksResult(t.inv, s, stats, o.limits)
	r.findings = t.addStartHints(s, r.findings)
	return r, nil
}

func newDisksResult(inv *app.Invocation, s *cluster.Snapshot, stats map[cluster.NodeID]*kafka.BrokerStats, limits health.SpaceLimits) disksResult {
	r := disksResult{clusterID: s.ClusterID, limits: limits, findings: health.ControlFindings(s)}
	for _, node := range s.Nodes {
		if !node.Broker {
			continue
		}
		var disk *cluster.Disk
		if answer := stats[node.ID]; answer != nil {
			disk = answer.Disk
		}
		broker := brokerLogDirs{node, health.NewLogDirs(node, disk)}
		r.brokers = append(r.brokers, broker)
		r.findings = slices.Concat(r.findings, broker.fullFindings(inv, limits), broker.notKnownFindings())
		r.notes = slices.Concat(r.notes, broker.cordonNotes(), broker.moveNotes())
	}
	for _, finding := range health.NodeFindings(s) {
		node, _ := s.Node(finding.Node)
		// A controller's state says nothing about log directories, and notKnownFindings has the offline directories.
		if node.Broker && !node.Serving() && finding.Kind != health.LogDirOffline {
			r.findings = append(r.findings, finding)
		}
	}
	return r
}

// notKnownFindings says why figures of a broker are missing. It leaves a broker that is down to [health.NodeFindings].
func (b brokerLogDirs) notKnownFindings() []health.Finding {
	var findings []health.Finding
	add := func(kind health.Kind, status health.Status, state, hint string) {
		findings = append(findings, health.Finding{Kind: kind, Status: status, Node: b.node.ID, Message: b.node.String() + " " + state, Hint: hint})
	}
	if len(b.dirs) == 0 && b.node.Serving() {
		add(health.Incomplete, health.Unknown, "did not describe its log directories", "")
	}
	for _, path := range b.dirs.Paths(health.LogDir.Offline) {
		add(health.LogDirOffline, health.Warning, "has an offline log directory, whose use is not known: "+path, "")
	}
	working := slices.DeleteFunc(slices.Clone(b.dirs), health.LogDir.Offline)
	if paths := working.Paths(func(dir health.LogDir) bool { return !dir.KnowsSpace() }); len(paths) > 0 {
		add(health.SpaceNotKnown, health.Unknown, "does not report the size of the volume of "+words.And(paths),
			"brokers report it from Kafka 3.3; run df on the broker's host")
	}
	if slices.ContainsFunc(working, func(dir health.LogDir) bool { return !dir.KnowsReplicas }) {
		add(health.Incomplete, health.Unknown, "did not list the replicas in its log directories", "")
	}
	return findings
}

// diskCounts counts log directories, but for notDescribed, which counts brokers.
type diskCounts struct{ all, offline, spaceNotKnown, notDescribed int }

func (r disksResult) count() (counts diskCounts) {
	for _, broker := range r.brokers {
		if len(broker.dirs) == 0 {
			counts.notDescribed++
		}
		for _, dir := range broker.dirs {
			counts.all++
			if dir.Offline() {
				counts.offline++
			} else if !dir.KnowsSpace() {
				counts.spaceNotKnown++
			}
		}
	}
	return counts
}

// describeFullest is empty if the use of no log directory is known.
func (r disksResult) describeFullest() (text string) {
	highest := -1.0
	for _, broker := range r.brokers {
		if dir, found := broker.dirs.Fullest(); found && dir.UsedRatio() > highest {
			highest = dir.UsedRatio()
			text = broker.describeUse(dir)
		}
	}
	return text
}

func (r disksResult) verdict() (health.Status, string) {
	status := health.Worst(r.findings)
	counts := r.count()
	fullest := r.describeFullest()
	if status == health.Healthy {
		return status, fmt.Sprintf("%s, and none is more than %s full", words.Count(counts.all, "log directory"), cli.FormatPercent(r.limits.Warning))
	}

	var reasons []string
	switch full := r.countFindings(health.LogDirFull); {
	case full == 1:
		reasons = append(reasons, fullest)
	case full > 1:
		reasons = append(reasons, fmt.Sprintf("%s, and %d more above %s", fullest, full-1, cli.FormatPercent(r.limits.Warning)))
	}
	if counts.offline > 0 {
		reasons = append(reasons, words.Count(counts.offline, "log directory")+" offline")
	}
	if counts.spaceNotKnown > 0 {
		reasons = append(reasons, "the use of "+words.Count(counts.spaceNotKnown, "log directory")+" is not known")
	}
	if counts.notDescribed > 0 {
		reasons = append(reasons, "the log directories of "+words.Count(counts.notDescribed, "broker")+" are not known")
	}
	// The status may come from a finding that none of the counts covers, such as a lost controller.
	worst := r.findings[slices.IndexFunc(r.findings, func(f health.Finding) bool { return f.Status == status })]
	if len(reasons) == 0 || worst.Kind == health.NoController || worst.Kind == health.Incomplete {
		reasons = slices.Insert(reasons, 0, worst.Message)
	}
	return status, strings.Join(reasons, "; ")
}

func (r disksResult) countFindings(kind health.Kind) (count int) {
	for _, finding := range r.findings {
		if finding.Kind == kind {
			count++
		}
	}
	return count
}
