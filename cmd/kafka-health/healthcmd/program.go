// Package healthcmd holds the flags, the help and the output of kafka-health. Each check returns a
// result, which can print itself as text, as JSON, for Nagios and for Prometheus.
package healthcmd

import (
	"time"

	"kafkaops/internal/cli"
)

// Program returns kafka-health with every flag at its default. Each run needs a new Program.
func Program() *cli.Program {
	return &cli.Program{
		Command:     statusCommand(),
		Commands:    []cli.Command{waitCommand(), canStopCommand(), brokersCommand(), disksCommand(), lagCommand(), auditCommand()},
		FailureLine: failureLine,
		Scheme:      cli.Monitoring,
		Statuses: []cli.StatusDoc{
			{Status: cli.StatusOK, Meaning: "healthy"},
			{Status: cli.StatusWarning, Meaning: "warning; from can-stop, the nodes may not stop"},
			{Status: cli.StatusCritical, Meaning: "critical; also if the cluster cannot be reached, or if wait runs out of time or cannot succeed"},
			{Status: cli.StatusUnknown, Meaning: "unknown: bad usage, access denied, an incomplete answer or a result that could not be written"},
			{Status: cli.StatusInterrupted, Meaning: "interrupted"},
		},
	}
}

// The groups of flags that several subcommands have.
const (
	scopeGroup  cli.Group = "What to check"
	limitsGroup cli.Group = "Limits"
)

func timeoutFlag(timeout *time.Duration) cli.Flag {
	return cli.Flag{Name: "timeout", Group: limitsGroup, Value: cli.PositiveDuration(timeout),
		Usage: "give up on a check that takes longer than this"}
}
