package app

import (
	"time"

	"kafkaops/internal/cli"
	"kafkaops/internal/config"
	"kafkaops/internal/gate"
	"kafkaops/internal/op/watch"
)

// Gate holds the flags that say when a node may stop.
type Gate struct {
	Checks watch.Checks
	policy gate.Policy
}

// NewGate returns the defaults.
func NewGate() *Gate {
	return &Gate{Checks: watch.Checks{Count: 12, Interval: 10 * time.Second, Limit: 10 * time.Minute}}
}

// Flags returns every gate flag of a command that rolls.
func (g *Gate) Flags() []cli.Flag {
	return append(g.CheckFlags("unhealthy-time-limit"), g.PolicyFlags()...)
}

// CheckFlags returns the flags that pace the health checks. Commands differ in what they call the limit.
func (g *Gate) CheckFlags(limitName string) []cli.Flag {
	return HealthCheckGroup.Of([]cli.Flag{
		{Name: "check-count", Value: cli.Int(&g.Checks.Count, 1), Usage: "the cluster counts as healthy after this many good checks in a row"},
		{Name: "check-interval", Value: cli.PositiveDuration(&g.Checks.Interval), Usage: "the time between two health checks"},
		{Name: limitName, Value: cli.Duration(&g.Checks.Limit), Usage: "give up if the cluster stays unhealthy this long without progress"},
	}...)
}

// PolicyFlags returns the exceptions that can be asked for.
func (g *Gate) PolicyFlags() []cli.Flag {
	return []cli.Flag{
		g.AcceptDowntimeFlag(),
		{Name: "allow-degraded", Group: cli.SafetyOverrides, Value: cli.Bool(&g.policy.AllowDegraded),
			Usage: "allow a stop on an unhealthy cluster, if the stop makes no partition worse"},
		{Name: "accept-last-copy-restart", Group: cli.SafetyOverrides, Value: IDs(&g.policy.AcceptLastCopy),
			Usage: "allow these brokers to stop even if they hold a partition's only in-sync replica"},
	}
}

// AcceptDowntimeFlag returns the one exception that bears on a health check too.
func (g *Gate) AcceptDowntimeFlag() cli.Flag {
	return cli.Flag{Name: "accept-downtime", Group: cli.SafetyOverrides, Arg: "TOPIC_REGEX", Value: Topics(&g.policy.AcceptDowntime),
		Usage: "accept that these topics may be unavailable while a broker is down"}
}

// Policy returns the exceptions, with the config file's where no flag gave any.
func (g *Gate) Policy(selected config.Cluster) gate.Policy {
	policy := g.policy
	if policy.AcceptDowntime.Empty() {
		policy.AcceptDowntime = selected.AcceptDowntime
	}
	return policy
}

// ParallelFlag returns the flag that sets the size of a roll's waves.
func ParallelFlag(size *int) cli.Flag {
	return cli.Flag{Name: "parallel", Value: cli.Int(size, 1), Usage: "stop up to this many brokers together, if they share no partition"}
}
