// Command kafka-health says whether a Kafka cluster is healthy, and whether a node may stop.
package main

import (
	"time"

	"kafkaops/internal/cli"
)

func main() { program().Main() }

func program() *cli.Program {
	return &cli.Program{
		Command:     statusCommand(),
		Commands:    []cli.Command{waitCommand(), canStopCommand(), brokersCommand(), lagCommand(), auditCommand()},
		FailureLine: failureLine,
		Scheme:      cli.Monitoring,
		Statuses: []cli.StatusDoc{
			{Status: cli.StatusOK, Meaning: "healthy"},
			{Status: cli.StatusWarning, Meaning: "warning; for can-stop, no"},
			{Status: cli.StatusCritical, Meaning: "critical, which includes an unreachable cluster and a wait that ran out"},
			{Status: cli.StatusUnknown, Meaning: "unknown: bad usage, access denied or an incomplete answer"},
			{Status: cli.StatusInterrupted, Meaning: "interrupted"},
		},
	}
}

func timeoutFlag(timeout *time.Duration) cli.Flag {
	return cli.Flag{Name: "timeout", Value: cli.PositiveDuration(timeout), Usage: "limit on one check"}
}
