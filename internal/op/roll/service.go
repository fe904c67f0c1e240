package roll

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"kafkaops/internal/fault"
	"kafkaops/internal/host"
	"kafkaops/internal/op"
)

// quickTimeout bounds a command that only reads.
const quickTimeout = 30 * time.Second

// pollCommandEvery is how often a node is checked while a command runs. Most commands end before the first check.
const pollCommandEvery = 3 * time.Second

// service runs commands on the nodes' hosts, and reads what a host shows of Kafka. It asks nothing of the cluster.
type service struct {
	hosts  Hosts
	events op.Sink
	// timeout bounds a command that does real work.
	timeout time.Duration
}

func newService(env Env, config Config) service {
	return service{hosts: env.Hosts, events: env.Events, timeout: config.nodeTimeout()}
}

// serviceState is what a host says about a node's service.
type serviceState int

const (
	unknown serviceState = iota
	running
	notRunning
)

// state runs the status command.
func (sv service) state(ctx context.Context, node Node) serviceState {
	if !node.hasStatusCommand() {
		return unknown
	}
	result, err := sv.runQuickly(ctx, node, host.Command{Line: node.Site.Service.Status})
	switch {
	case err != nil:
		return unknown
	case result.Status == 0:
		return running
	default:
		return notRunning
	}
}

// logs returns the end of a node's log, to go under an error.
func (sv service) logs(ctx context.Context, node Node) []string {
	line := node.Site.Service.Logs
	if line == "" {
		return []string{"(give --logs-command to see its log here)"}
	}
	result, err := sv.runQuickly(ctx, node, host.Command{Line: line})
	if err != nil {
		// A narrow sudoers rule may not cover the command, and the login may not need sudo for it.
		result, err = sv.runQuickly(ctx, node, host.Command{Line: line, Unprivileged: true})
	}
	if err != nil {
		return []string{"(cannot read its log: " + err.Error() + ")"}
	}
	return explainEmptyLog(outputOf(result), line, node.Where())
}

// explainEmptyLog returns the output of a logs command, with advice if that output holds no log.
func explainEmptyLog(lines []string, command, hostName string) []string {
	if len(lines) > 0 && !slices.Contains(lines, emptyJournal) {
		return lines
	}
	lines = filter(lines, func(line string) bool { return line != emptyJournal })
	return append(lines, fmt.Sprintf("(%q shows no log on %s; give a --logs-command that prints Kafka's log)", command, hostName))
}

// emptyJournal is what journalctl prints for a service that logs to a file, or that has another name.
const emptyJournal = "-- No entries --"

// ReadBootID prints a value that Linux chooses anew at each boot.
const ReadBootID = "cat /proc/sys/kernel/random/boot_id"

func (sv service) bootID(ctx context.Context, node Node) (string, error) {
	result, err := sv.runQuickly(ctx, node, host.Command{Line: ReadBootID, Unprivileged: true})
	if err != nil {
		return "", err
	}
	id := strings.TrimSpace(result.Stdout)
	if result.Status != 0 || id == "" {
		return "", fault.New(fault.Refused, "cannot read the boot id of %s, so there would be no proof of its reboot", node.Where()).
			WithDetails(outputOf(result)...)
	}
	return id, nil
}

func (sv service) runQuickly(ctx context.Context, node Node, command host.Command) (host.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, quickTimeout)
	defer cancel()
	return sv.hosts.Run(ctx, node.Site.Target, command)
}

// runAndReport runs a command to its end, and says what it waits for if that takes a while.
func (sv service) runAndReport(ctx context.Context, target host.Target, command host.Command, what string) (host.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, sv.timeout)
	defer cancel()
	background := sv.runInBackground(ctx, target, command)
	for !background.endsWithin(pollCommandEvery) {
		sv.events.Emit(op.Waiting{For: what})
	}
	return background.result, background.err
}

// backgroundCommand is a command that goes on while the roll watches the node.
type backgroundCommand struct {
	// cancel sends the command SIGTERM, and stops waiting for it.
	cancel context.CancelFunc
	done   chan struct{}
	// result and err may be read once done is closed.
	result host.Result
	err    error
}

func (sv service) runInBackground(ctx context.Context, target host.Target, command host.Command) *backgroundCommand {
	ctx, cancel := context.WithCancel(ctx)
	c := &backgroundCommand{cancel: cancel, done: make(chan struct{}), err: host.ErrEndNotSeen}
	go func() {
		defer close(c.done)
		defer cancel()
		c.result, c.err = sv.hosts.Run(ctx, target, command)
	}()
	return c
}

// endsWithin waits for the end of the command, for at most limit.
func (c *backgroundCommand) endsWithin(limit time.Duration) bool {
	select {
	case <-c.done:
		return true
	case <-time.After(limit):
		return false
	}
}

// outputOf returns the last lines that a command printed.
func outputOf(result host.Result) []string {
	const maxLines = 50
	return host.LastLines(result.Stdout+"\n"+result.Stderr, maxLines)
}
