package sim

import (
	"context"
	"fmt"
	"strings"
	"time"

	"kafkaops/internal/await"
	"kafkaops/internal/fault"
	"kafkaops/internal/host"
	"kafkaops/internal/roll"
)

var commands = map[string]Op{
	host.DefaultStop: Stop, host.DefaultStart: Start, host.DefaultStatus: Status,
	host.DefaultLogs: Logs, roll.ListProcesses: Processes,
}

// NoStatus is an inventory whose service has a stop and a start command and no other.
func NoStatus() host.Inventory {
	// Any line but the default one turns the default status command off.
	return host.Inventory{Cluster: host.Settings{Service: host.Service{Stop: host.DefaultStop + " "}}}
}

// Run runs one of the default service commands, or roll.ListProcesses.
func (c *Cluster) Run(ctx context.Context, target host.Target, command host.Command) (host.Result, error) {
	op := commands[strings.TrimSpace(command.Line)]
	n, faults, err := c.connect(ctx, target, op, !command.Unprivileged)
	if err != nil {
		return host.Result{}, err
	}
	result := c.execute(n, op)
	if op != "" && faults.LoseSession == op {
		return host.Result{}, fmt.Errorf("%w on %s: connection lost", host.ErrEndNotSeen, n.host)
	}
	for op == Stop && !faults.StopReturnsEarly && c.stopping(n) {
		if err := await.Sleep(ctx, 100*time.Millisecond); err != nil {
			return host.Result{}, fmt.Errorf("%w on %s: %w", host.ErrEndNotSeen, n.host, err)
		}
	}
	return result, nil
}

// Check tries the login and sudo.
func (c *Cluster) Check(ctx context.Context, target host.Target, lines ...string) error {
	_, _, err := c.connect(ctx, target, Check, len(lines) > 0)
	return err
}

// Forget does nothing, since the model keeps no connections.
func (c *Cluster) Forget(host.Target) {}

func (c *Cluster) connect(ctx context.Context, target host.Target, op Op, sudo bool) (*node, Faults, error) {
	n := c.byHost[target.Name]
	if n == nil {
		return nil, Faults{}, fault.New(fault.Unreachable, "no such host: %s", target.Name)
	}
	if err := c.enter(ctx, Call{Op: op, Node: n.id}); err != nil {
		return nil, Faults{}, err
	}
	unlock := c.lock()
	faults := n.faults
	unlock()
	switch {
	case faults.Unreachable:
		_ = await.Sleep(ctx, c.timing.Timeout) // it fails either way
		return nil, faults, fault.New(fault.Unreachable, "cannot reach %s", n.host)
	case faults.SudoRefused && sudo:
		return nil, faults, fault.New(fault.Refused, "sudo on %s wants a password", n.host)
	}
	return n, faults, nil
}

func (c *Cluster) stopping(n *node) bool {
	defer c.lock()()
	return n.stopAsked
}

func (c *Cluster) execute(n *node, op Op) host.Result {
	defer c.lock()()
	switch op {
	case Stop:
		c.record(op, n.id)
		if !n.faults.StopDoesNothing {
			c.auditStop(n)
			c.stop(n)
			c.govern()
		}
	case Start:
		c.record(op, n.id)
		c.auditStart(n)
		if n.faults.StartFails {
			return host.Result{Status: 1, Stderr: "Job for kafka.service failed"}
		}
		c.start(n)
	case Status:
		if n.phase == down || n.stopAsked && n.faults.InactiveWhileStopping {
			return host.Result{Status: 3}
		}
	case Logs:
		return host.Result{Stdout: n.log}
	case Processes:
		if n.phase == down || n.faults.HideProcesses {
			return host.Result{Status: 1}
		}
		return host.Result{Stdout: fmt.Sprintln(n.pid)}
	default:
		return host.Result{Status: 127, Stderr: "command not found"}
	}
	return host.Result{}
}
