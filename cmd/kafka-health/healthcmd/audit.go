package healthcmd

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"kafkaops/internal/audit"
	"kafkaops/internal/cli"
	"kafkaops/internal/cluster"
	"kafkaops/internal/health"
	"kafkaops/internal/words"
)

type auditOptions struct{ ignore []audit.Check }

func auditCommand() cli.Command {
	o := &auditOptions{}
	ignore := cli.Func(o.parseIgnore)
	ignore.Choices = checkNames(audit.Checks())
	return asCheck("audit", cli.Command{
		Name:        "audit",
		Summary:     "find what would cause trouble in the next restart, and print the fixes",
		Description: `The audit changes nothing. It prints the commands for you to run.`,
		Examples: []cli.Example{
			{Comment: "Look for risks before a rolling restart", Line: "kafka-health audit"},
			{Comment: "From cron: audit a small test cluster, and print only if there are findings", Line: "kafka-health audit -q --ignore few-voters,few-replicas"},
		},
		VerboseUsage: "print every finding, and shorten nothing",
		Flags: []cli.Flag{
			{Name: "ignore", Group: scopeGroup, Arg: "CHECK", Value: ignore, Usage: "skip these checks; put commas between their names"},
		},
	}, o.check)
}

func checkNames(checks []audit.Check) []string {
	names := make([]string, len(checks))
	for i, check := range checks {
		names[i] = string(check)
	}
	return names
}

func (o *auditOptions) parseIgnore(text string) error {
	for name := range strings.SplitSeq(text, ",") {
		check := audit.Check(strings.TrimSpace(name))
		if !slices.Contains(audit.Checks(), check) {
			return fmt.Errorf("%q is not a check; the checks are %s", check, words.And(checkNames(audit.Checks())))
		}
		if !slices.Contains(o.ignore, check) {
			o.ignore = append(o.ignore, check)
		}
	}
	return nil
}

type auditResult struct {
	audit.Report
	snapshot   *cluster.Snapshot
	ignored    []audit.Check
	connection audit.Connection
	verbose    bool
}

func (o *auditOptions) check(ctx context.Context, t target) (result, error) {
	facts, err := t.client.AuditFacts(ctx, cluster.Query{Expect: t.Expected()})
	if err != nil {
		return nil, err
	}
	facts.NeedHost = facts.Snapshot.NodeIDs(t.needsHost)
	t.fillInHosts(facts.Snapshot)
	connection := audit.Connection{Bootstrap: t.Kafka.Bootstrap, CommandConfig: t.CommandConfig, SuiteCommand: t.inv.OtherCommandLine}
	return auditResult{audit.Run(facts, o.ignore...), facts.Snapshot, o.ignore, connection, t.inv.Verbose}, nil
}

var severityStatus = map[audit.Severity]health.Status{audit.Warning: health.Warning, audit.Critical: health.Critical}

// verdict is unknown for an incomplete audit even if a finding is critical, unlike the status check's verdict.
// A finding can stay for a long time, and must not hide that the audit can no longer see the whole cluster.
func (r auditResult) verdict() (health.Status, string) {
	found := words.Count(len(r.Findings), "finding")
	if critical := r.Count(audit.Finding.IsCritical); critical > 0 {
		found += fmt.Sprintf(", %d critical", critical)
	}
	switch {
	case len(r.Gaps) > 0:
		return health.Unknown, "the audit is incomplete; " + found + " so far"
	case len(r.Findings) > 0:
		return severityStatus[r.Findings[0].Severity], found
	default:
		brokers := len(r.snapshot.NodeIDs(cluster.Node.Serving))
		return health.Healthy, fmt.Sprintf("no findings in %s and %s", words.Count(brokers, "broker"), words.Count(len(r.snapshot.Topics), "topic"))
	}
}
