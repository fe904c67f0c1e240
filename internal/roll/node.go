package roll

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"strings"
	"time"

	"kafkaops/internal/cluster"
	"kafkaops/internal/host"
)

// Node is a cluster's node together with the way to reach its host.
type Node struct {
	cluster.Node
	Site host.Node
}

// Where names the node's host.
func (n Node) Where() string { return cmp.Or(n.Site.Target.Name, "this host") }

func (n Node) step(phase Phase) Step {
	return Step{Phase: phase, Node: n.ID, Host: n.Where(), Label: n.String()}
}

func (n Node) wrap(err error) error { return fmt.Errorf("%s: %w", n, err) }

func idsOf(nodes []Node) cluster.NodeIDs {
	ids := make(cluster.NodeIDs, len(nodes))
	for i, node := range nodes {
		ids[i] = node.ID
	}
	return ids
}

func names(nodes []Node) string {
	labels := make([]string, len(nodes))
	for i, node := range nodes {
		labels[i] = node.String()
	}
	return strings.Join(labels, " and ")
}

// quickCommand bounds a command that only looks.
const quickCommand = 30 * time.Second

func (r *Roller) run(ctx context.Context, node Node, command host.Command, limit time.Duration) (host.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return r.Hosts.Run(ctx, node.Site.Target, command)
}

// state is what the status command says.
type state int

const (
	unknown state = iota
	running
	notRunning
)

func (r *Roller) state(ctx context.Context, node Node) state {
	if node.Site.Service.Status == "" {
		return unknown
	}
	switch result, err := r.run(ctx, node, host.Command{Line: node.Site.Service.Status}, quickCommand); {
	case err != nil:
		return unknown
	case result.Status == 0:
		return running
	default:
		return notRunning
	}
}

// ListProcesses prints the ids of Kafka's JVMs. The brackets keep it from finding its own shell.
const ListProcesses = `pgrep -f '[j]ava.* (kafka\.Kafka|io\.confluent\.support\.metrics\.SupportedKafka) '`

// processes lists the Kafka processes on a node's host, where that can be done without sudo.
// A status command is not always enough: systemd calls a unit inactive while it is still stopping.
func (r *Roller) processes(ctx context.Context, node Node) []string {
	ids, _ := r.listProcesses(ctx, node)
	return ids
}

func (r *Roller) listProcesses(ctx context.Context, node Node) (ids []string, known bool) {
	isHere := node.Host == "localhost" || net.ParseIP(node.Host).IsLoopback()
	if node.Site.Target.Executor == host.Local && !isHere {
		return nil, false
	}
	result, err := r.run(ctx, node, host.Command{Line: ListProcesses, Unprivileged: true}, quickCommand)
	if err != nil || result.Status > 1 { // 1 means that there are none
		return nil, false
	}
	return strings.Fields(result.Stdout), true
}

// logs returns the end of a node's log, to go under an error.
func (r *Roller) logs(ctx context.Context, node Node) []string {
	line := node.Site.Service.Logs
	if line == "" {
		return []string{"(give --logs-command to see its log here)"}
	}
	result, err := r.run(ctx, node, host.Command{Line: line}, quickCommand)
	if err != nil {
		// A narrow sudoers rule may not cover it, and the login may not need one.
		result, err = r.run(ctx, node, host.Command{Line: line, Unprivileged: true}, quickCommand)
	}
	if err != nil {
		return []string{"(cannot read its log: " + err.Error() + ")"}
	}
	return lastLines(result)
}

func lastLines(result host.Result) []string {
	const most = 50
	lines := strings.FieldsFunc(result.Stdout+"\n"+result.Stderr, func(r rune) bool { return r == '\n' || r == '\r' })
	return lines[max(0, len(lines)-most):]
}
