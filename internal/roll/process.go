package roll

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"

	"kafkaops/internal/host"
	"kafkaops/internal/release"
)

// state is what a host says about a node's process.
type state int

const (
	unknown state = iota
	running
	notRunning
)

// state asks the status command.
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

// errNoList tells a host that has no way to list processes from one that did not answer.
var errNoList = errors.New("processes cannot be listed")

// processes lists the Kafka processes on a node's host, where that can be done without sudo.
// A status command is not always enough: systemd calls a unit inactive while it is still stopping.
func (r *Roller) processes(ctx context.Context, node Node) ([]string, error) {
	isHere := node.Host == "localhost" || net.ParseIP(node.Host).IsLoopback()
	if node.Site.Target.Executor == host.Local && !isHere {
		return nil, errNoList
	}
	result, err := r.run(ctx, node, host.Command{Line: ListProcesses, Unprivileged: true}, quickCommand)
	if err != nil {
		return nil, err
	}
	if result.Status > 1 { // 1 means that there are none
		return nil, errNoList
	}
	return strings.Fields(result.Stdout), nil
}

// census is the Kafka processes on a node's host just before its stop. Other nodes may share
// the host, so it cannot say which one is the node's, only that one has gone or come.
type census struct {
	ids []string
	// nodeLived says that the node had a process at all.
	nodeLived bool
	// bootID is set for a reboot, and protocol for a ZooKeeper-mode broker.
	bootID   string
	protocol release.Series
}

// stillLives reports whether the node's old process may still be there.
func (r *Roller) stillLives(ctx context.Context, node Node, before census) bool {
	if !before.nodeLived || len(before.ids) == 0 {
		return false
	}
	now, err := r.processes(ctx, node)
	return err != nil || allAmong(before.ids, now)
}

// launched says whether a start command whose end was not seen has taken effect.
func (r *Roller) launched(ctx context.Context, node Node, before census) state {
	if node.Site.Service.Status != "" {
		return r.state(ctx, node)
	}
	switch now, err := r.processes(ctx, node); {
	case err != nil && !errors.Is(err, errNoList):
		return unknown
	case allAmong(now, before.ids):
		// Also where nothing can be seen: a second start does less harm than none.
		return notRunning
	default:
		return running
	}
}

func allAmong(ids, others []string) bool {
	return !slices.ContainsFunc(ids, func(id string) bool { return !slices.Contains(others, id) })
}
