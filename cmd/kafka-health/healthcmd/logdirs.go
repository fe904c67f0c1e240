package healthcmd

// The checks brokers and disks say the same about a log directory.

import (
	"fmt"

	"kafkaops/internal/app"
	"kafkaops/internal/cluster"
	"kafkaops/internal/health"
	"kafkaops/internal/words"
)

// brokerLogDirs is a broker with its log directories.
type brokerLogDirs struct {
	node cluster.Node
	dirs health.LogDirs
}

func formatUse(dir health.LogDir) string { return fmt.Sprintf("%d%%", dir.UsedPercent()) }

func (b brokerLogDirs) describeUse(dir health.LogDir) string {
	return fmt.Sprintf("log directory %s of %s is %s full", dir.Path, b.node, formatUse(dir))
}

// fullFindings reports each log directory that is above a limit.
func (b brokerLogDirs) fullFindings(inv *app.Invocation, limits health.SpaceLimits) []health.Finding {
	var findings []health.Finding
	for _, dir := range b.dirs {
		if limits.IsFull(dir) {
			findings = append(findings, health.Finding{
				Kind: health.LogDirFull, Status: limits.Status(dir), Node: b.node.ID,
				Message: b.describeUse(dir) + ", with " + words.Size(dir.UsableBytes) + " free",
				Hint:    b.hintToMakeRoom(inv, limits),
			})
		}
	}
	return findings
}

func (b brokerLogDirs) hintToMakeRoom(inv *app.Invocation, limits health.SpaceLimits) string {
	if b.dirs.HasRoom(limits) {
		return "move replicas to the broker's other log directories: " +
			inv.OtherCommandLine("kafka-replace-broker", "rebalance", "--disks", "--brokers", b.node.ID.String())
	}
	return "move replicas to other brokers: " + inv.OtherCommandLine("kafka-replace-broker", "rebalance")
}

// cordonNotes names the broker if all of it is cordoned, and otherwise each log directory that is cordoned.
func (b brokerLogDirs) cordonNotes() []health.Finding {
	note := func(subject string) health.Finding {
		return health.Finding{Kind: health.Cordoned, Node: b.node.ID, Message: subject + " is cordoned, so it gets no new replicas"}
	}
	if b.dirs.Cordon() == cluster.Cordoned {
		return []health.Finding{note(b.node.String())}
	}
	var notes []health.Finding
	for _, dir := range b.dirs {
		if dir.Cordon == cluster.Cordoned {
			notes = append(notes, note("log directory "+dir.Path+" of "+b.node.String()))
		}
	}
	return notes
}

// moveNotes reports each log directory that has future replicas.
func (b brokerLogDirs) moveNotes() []health.Finding {
	var notes []health.Finding
	for _, dir := range b.dirs {
		var names []string
		for _, replica := range dir.FutureReplicas {
			names = append(names, replica.String())
		}
		if len(names) > 0 {
			message := fmt.Sprintf("%s is moving %s to log directory %s, and has copied %s: %s",
				b.node, words.Count(len(names), "replica"), dir.Path, words.Size(dir.FutureBytes()), words.Some(names, 3))
			notes = append(notes, health.Finding{Kind: health.FutureReplicas, Node: b.node.ID, Message: message})
		}
	}
	return notes
}
