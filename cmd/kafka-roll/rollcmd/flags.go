package rollcmd

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"kafkaops/internal/app"
	"kafkaops/internal/cli"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/op/roll"
)

type options struct {
	selection roll.Selection
	gate      *app.Gate
	hooks     roll.Hooks
	settings  settingsOptions
	yelp      yelpOptions

	parallel, maxNodes, rounds int
	holdDown                   time.Duration
	reboot, acceptProtocolBump bool
	rebootCommand              string
	resume, discard, electOnly bool
	start                      []cluster.NodeRef
}

func newOptions() *options {
	return &options{gate: app.NewGate(), parallel: 1, rounds: 1, rebootCommand: "reboot"}
}

const (
	nodesGroup    cli.Group = "Choosing the nodes"
	settingsGroup cli.Group = "Changing settings"
	hooksGroup    cli.Group = "Extra steps for each node"
	repairGroup   cli.Group = "Instead of a new roll"
	yelpGroup     cli.Group = "Discovery files of Yelp's kafka-utils"
)

func (o *options) flags() []cli.Flag {
	protocolBump := cli.Flag{Name: "accept-protocol-bump", Group: cli.SafetyOverrides, Value: cli.Bool(&o.acceptProtocolBump),
		Usage: "allow a restart that raises a broker's protocol version because the version is not pinned; this cannot be undone"}
	return slices.Concat(
		o.nodeFlags(), o.settings.flags(), o.repairFlags(), o.hookFlags(),
		gateFlags(o.gate), []cli.Flag{protocolBump}, o.yelp.flags(&o.selection),
	)
}

func (o *options) nodeFlags() []cli.Flag {
	return nodesGroup.Of([]cli.Flag{
		{Name: "broker-ids", Aliases: []string{"b"}, Value: app.IDs(&o.selection.Only),
			Usage: "restart only these nodes; the safety checks still cover the whole cluster"},
		{Name: "exclude", Value: app.IDs(&o.selection.Exclude), Usage: "do not restart these nodes"},
		{Name: "role", Value: cli.OneOf(&o.selection.Role, cluster.Broker, cluster.Controller), Usage: "restart only the nodes with this role"},
		{Name: "restarted-before", Arg: "TIME", ThisRunOnly: true, Value: cli.Func(o.setRestartedBefore),
			Usage: "restart only the nodes that last started before this time, such as 2026-05-04T13:30:00Z, or 2h for two hours ago"},
		{Name: "max-nodes", ThisRunOnly: true, Value: cli.Int(&o.maxNodes, 1), Usage: "end after this many nodes, and leave the rest for --resume"},
		app.ParallelFlag(&o.parallel),
		{Name: "rounds", Value: cli.Int(&o.rounds, 0), Usage: "do the whole roll this many times; 0 repeats it until you interrupt it"},
	}...)
}

func (o *options) repairFlags() []cli.Flag {
	return repairGroup.Of([]cli.Flag{
		{Name: "resume", ThisRunOnly: true, Value: cli.Bool(&o.resume), Usage: "continue the unfinished roll, with the flags that it had"},
		{Name: "discard", ThisRunOnly: true, NeverSuggested: true, Value: cli.Bool(&o.discard), Usage: "forget the unfinished roll"},
		{Name: "start", ThisRunOnly: true, Value: o.startValue(), Usage: "start these nodes, which are down, and stop nothing"},
		{Name: "elect-only", ThisRunOnly: true, Value: cli.Bool(&o.electOnly), Usage: "elect the preferred leaders, and restart nothing"},
	}...)
}

func (o *options) hookFlags() []cli.Flag {
	return hooksGroup.Of([]cli.Flag{
		{Name: "pre-stop", Arg: "CMD", Value: cli.String(&o.hooks.PreStop), Usage: "run CMD on this host before the node stops"},
		{Name: "post-stop", Arg: "CMD", Value: cli.String(&o.hooks.PostStop), Usage: "run CMD on this host once the node is down"},
		{Name: "while-down", Arg: "CMD", Value: cli.String(&o.hooks.WhileDown), Usage: "run CMD on the node's host while the node is down"},
		{Name: "post-start", Arg: "CMD", Value: cli.String(&o.hooks.PostStart), Usage: "run CMD on this host once the node is back in sync"},
		{Name: "reboot", Value: cli.Bool(&o.reboot), Usage: "reboot each host once its nodes are down"},
		{Name: "reboot-command", Arg: "CMD", Value: cli.String(&o.rebootCommand), Usage: "the command that --reboot runs"},
		{Name: "hold-down", Value: cli.Duration(&o.holdDown), Usage: "keep each node down for this long"},
		{Name: "expect-config", Arg: "KEY=VALUE", Value: cli.Func(o.expect), Usage: "end the roll if a restarted broker does not report this setting"},
	}...)
}

func (o *options) expect(text string) error {
	key, value, found := strings.Cut(text, "=")
	key = strings.TrimSpace(key)
	if !found || key == "" {
		return errors.New("write a setting as KEY=VALUE")
	}
	if o.hooks.Expect == nil {
		o.hooks.Expect = map[string]string{}
	}
	o.hooks.Expect[key] = strings.TrimSpace(value)
	return nil
}

// clockSlack allows for the clock of another host, whose roll may have printed the time.
const clockSlack = time.Minute

func (o *options) setRestartedBefore(text string) error {
	moment, err := time.Parse(time.RFC3339, text)
	if err != nil {
		ago, err := time.ParseDuration(text)
		if err != nil || ago < 0 {
			return fmt.Errorf("%q is neither a time such as 2026-05-04T13:30:00Z nor a duration such as 90m", text)
		}
		moment = time.Now().Add(-ago)
	}
	if time.Until(moment) > clockSlack {
		return fmt.Errorf("%s is in the future, so it would choose every node; check its time zone", text)
	}
	o.selection.RestartedBefore = moment
	return nil
}

// An action is a flag that makes the command do something other than a new roll.
type action struct {
	flag  string
	given bool
	// useless lists the flags that would do nothing beside this flag, and because says why.
	useless []string
	because string
}

func (o *options) actions() []action {
	stopFlags := []string{"max-nodes", "pre-stop", "post-stop", "reboot", "hold-down", "rounds", "restarted-before"}
	return []action{
		{flag: "resume", given: o.resume, useless: []string{"restarted-before"}, because: "goes on with the nodes that the roll began with"},
		{flag: "discard", given: o.discard},
		{flag: "elect-only", given: o.electOnly, useless: append(stopFlags, "parallel", "while-down", "post-start", "expect-config"), because: "restarts nothing"},
		{flag: "start", given: len(o.start) > 0, useless: stopFlags, because: "stops nothing"},
	}
}

func (o *options) check(inv *app.Invocation) error {
	given := slices.DeleteFunc(o.actions(), func(a action) bool { return !a.given })
	if len(given) > 1 {
		return fault.New(fault.Usage, "give only one of --resume, --discard, --start and --elect-only")
	}
	if err := o.settings.check(inv); err != nil {
		return err
	}
	for _, a := range given {
		if at := slices.IndexFunc(rolloutFlags, inv.IsSet); at >= 0 {
			return fault.New(fault.Usage, "--%s cannot be given beside --%s", rolloutFlags[at], a.flag)
		}
		if at := slices.IndexFunc(a.useless, inv.IsSet); at >= 0 {
			return fault.New(fault.Usage, "--%s %s, so --%s would do nothing", a.flag, a.because, a.useless[at])
		}
	}
	switch {
	case inv.IsSet("reboot-command") && !o.reboot && !o.resume:
		return fault.New(fault.Usage, "--reboot-command does nothing without --reboot")
	case inv.IsSet("restarted-before") && o.rounds != 1:
		return fault.New(fault.Usage, "after one round no node is older than --restarted-before, so --rounds would do nothing")
	default:
		return nil
	}
}
