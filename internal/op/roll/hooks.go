package roll

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/host"
	"kafkaops/internal/op/watch"
)

// Hooks is what an operator adds to each restart. Any part may be empty.
type Hooks struct {
	// PreStop, PostStop and PostStart run on this host. WhileDown runs on the node's host.
	PreStop, PostStop, WhileDown, PostStart string
	// Expect holds settings that each restarted broker must report.
	Expect map[string]string
}

// Change returns the change that runs the hooks.
func (h Hooks) Change(env Env, checks watch.Checks) Change {
	runner := NewHookRunner(env, checks)
	change := Change{Actions: h.actions()}
	// Every node needs the hooks. Needed serves to check them while the roll is planned.
	change.Needed = func(ctx context.Context, node Node) (bool, error) {
		if h.WhileDown != "" {
			if err := env.Hosts.Check(ctx, node.Site.Target, node.Site.Fill(h.WhileDown)); err != nil {
				return false, node.wrap(err)
			}
		}
		return true, refuseHiddenSettings(ctx, env.Cluster, node, h.Expect)
	}
	if h.PreStop != "" {
		change.BeforeStop = func(ctx context.Context, node Node) error {
			return runner.runHere(ctx, node, "--pre-stop", h.PreStop)
		}
	}
	if h.PostStop != "" {
		change.WhileDownName = "--post-stop"
	}
	if h.WhileDown != "" {
		change.WhileDownName = joinNonEmpty(change.WhileDownName, "--while-down")
	}
	if h.PostStop != "" || h.WhileDown != "" {
		change.WhileDown = func(ctx context.Context, node Node) error {
			if err := runner.runHere(ctx, node, "--post-stop", h.PostStop); err != nil {
				return err
			}
			return runner.RunOnNode(ctx, node, "--while-down", h.WhileDown)
		}
	}
	change.Verify = func(ctx context.Context, node Node) error {
		if err := expectSettings(ctx, env.Cluster, node, h.Expect); err != nil {
			return err
		}
		return runner.runHere(ctx, node, "--post-start", h.PostStart)
	}
	return change
}

func (h Hooks) actions() []Action {
	actions := []Action{
		{"before its stop, on this host", h.PreStop},
		{"once it is down, on this host", h.PostStop},
		{"while it is down, on its host", h.WhileDown},
	}
	for _, key := range slices.Sorted(maps.Keys(h.Expect)) {
		actions = append(actions, Action{"once it is back, it must report", key + "=" + h.Expect[key]})
	}
	actions = append(actions, Action{"once it is back, on this host", h.PostStart})
	return filter(actions, func(action Action) bool { return action.What != "" })
}

// HookRunner runs an operator's commands for a [Change].
type HookRunner struct{ service service }

// NewHookRunner returns a HookRunner whose commands may take as long as the checks let a node take.
func NewHookRunner(env Env, checks watch.Checks) HookRunner {
	return HookRunner{newService(env, Config{Checks: checks})}
}

// RunOnNode runs an operator's command on a node's host. The name is the flag that gave the command.
func (r HookRunner) RunOnNode(ctx context.Context, node Node, name, line string) error {
	return r.run(ctx, node, name, node.Site.Target, host.Command{Line: line})
}

func (r HookRunner) runHere(ctx context.Context, node Node, name, line string) error {
	env := []string{"KAFKAOPS_NODE_ID=" + node.ID.String(), "KAFKAOPS_NODE_HOST=" + node.Site.Target.Name}
	return r.run(ctx, node, name, host.Target{Executor: host.Local}, host.Command{Line: line, Env: env})
}

func (r HookRunner) run(ctx context.Context, node Node, name string, target host.Target, command host.Command) error {
	if command.Line == "" {
		return nil
	}
	command.Line = node.Site.Fill(command.Line)
	result, err := r.service.runAndReport(ctx, target, command, name+" of "+node.String())
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	output := append([]string{}, outputOf(result)...) // The event's JSON holds a list, and never null.
	if result.Status != 0 {
		return fault.New(fault.Failed, "%s exited with %d", name, result.Status).WithDetails(output...)
	}
	r.service.events.Emit(HookRan{Node: node.ID, Hook: name, Output: output, Label: node.String()})
	return nil
}

// refuseHiddenSettings refuses, before any stop, a setting whose value no broker would ever report.
func refuseHiddenSettings(ctx context.Context, c Cluster, node Node, expect map[string]string) error {
	if len(expect) == 0 || !node.Serving() {
		return nil
	}
	keys := slices.Sorted(maps.Keys(expect))
	settings, err := c.BrokerSettings(ctx, node.ID, keys...)
	for _, key := range keys {
		if settings[key].Hidden {
			return fault.New(fault.Usage, "%s does not report the value of %s, so --expect-config cannot check it", node, key).
				WithHint("remove %s from --expect-config", key)
		}
	}
	return err
}

// expectSettings fails unless a broker reports these values. A dedicated controller is not asked.
func expectSettings(ctx context.Context, c Cluster, node Node, expect map[string]string) error {
	if len(expect) == 0 || !node.Broker {
		return nil
	}
	keys := slices.Sorted(maps.Keys(expect))
	settings, err := c.BrokerSettings(ctx, node.ID, keys...)
	if err != nil {
		return err
	}
	for _, key := range keys {
		setting, reported := settings[key]
		if !reported || setting.Hidden {
			return fault.New(fault.Failed, "it does not report %s", key).WithHint("check the key's spelling")
		}
		if strings.TrimSpace(setting.Value) == expect[key] {
			continue
		}
		failed := fault.New(fault.Failed, "it reports %s=%s, not %s", key, setting.Value, expect[key])
		if setting.Source == cluster.FromBroker || setting.Source == cluster.FromCluster {
			return failed.WithHint("a dynamic config overrides the properties file; see it with kafka-configs.sh --describe")
		}
		return failed.WithHint("check the properties file that the service reads, and any --override on its command line")
	}
	return nil
}
