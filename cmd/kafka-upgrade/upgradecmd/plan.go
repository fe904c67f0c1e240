package upgradecmd

import (
	"context"
	"slices"

	"kafkaops/internal/app"
	"kafkaops/internal/cli"
	"kafkaops/internal/cli/render"
	"kafkaops/internal/fault"
	"kafkaops/internal/op/upgrade"
	"kafkaops/internal/release"
)

type planDocument struct {
	Schema    int                `json:"schema"`
	ClusterID string             `json:"cluster_id"`
	To        release.Version    `json:"to"`
	Possible  bool               `json:"possible"`
	Stages    []upgrade.Step     `json:"stages"`
	Findings  []findingDocument  `json:"findings"`
	Nodes     []upgrade.HostPlan `json:"nodes"`
	// Path is set if the way to the release leads through a migration from ZooKeeper.
	Path []string `json:"path,omitempty"`
}

type findingDocument struct {
	Check   release.Check `json:"check"`
	Blocks  bool          `json:"blocks"`
	Message string        `json:"message"`
	Hint    string        `json:"hint,omitempty"`
}

func planCommand() cli.Command {
	o := newOptions()
	command := cli.Command{
		Name:        "plan",
		Summary:     "show the stages to a release, and check that nothing blocks them",
		Description: `plan changes nothing. The exit status is 3 if something blocks the upgrade.`,
		Examples: []cli.Example{
			{Comment: "Check the cluster, its hosts and an archive", Line: "kafka-upgrade plan --archive kafka_2.13-3.9.2.tgz"},
			{Comment: "Show the stages to a version before you download it", Line: "kafka-upgrade plan --to 4.1.1"},
		},
		UnusedFlags: append([]string{"state-dir", "no-lock"}, restartFlagNames...),
		Flags:       slices.Concat(o.targetFlags(), []cli.Flag{o.clientsUpgradedFlag()}, o.commonFlags()),
	}
	return app.Command(command, app.HostFlags|app.StateFlags, func(ctx context.Context, inv *app.Invocation) error {
		return o.runPlan(ctx, inv, command)
	})
}

func (o *options) runPlan(ctx context.Context, inv *app.Invocation, command cli.Command) error {
	if o.archive == "" && o.to.IsZero() {
		return fault.New(fault.Usage, "give --to VERSION or --archive FILE|URL")
	}
	target, removeDownload, err := o.openTarget(ctx, inv)
	if err != nil {
		return err
	}
	defer removeDownload()
	return o.withSurveyor(ctx, inv, command, func(surveyor upgrade.Surveyor) error {
		plan, err := surveyor.Plan(ctx, target, o.clientsUpgraded)
		if err != nil {
			return err
		}
		printPlan(inv, newPlanDocument(inv, target.Version, plan))
		inv.MarkResultPrinted()
		return plan.Findings.Err()
	})
}

func newPlanDocument(inv *app.Invocation, to release.Version, plan upgrade.Plan) planDocument {
	findings := []findingDocument{}
	for _, f := range plan.Findings {
		findings = append(findings, findingDocument{Check: f.Check, Blocks: f.Blocks, Message: f.Message, Hint: f.Hint.Complete(inv.WriteCommand)})
	}
	var path []string
	for _, command := range plan.Path {
		path = append(path, commandText(inv, command))
	}
	return planDocument{
		Path:      path,
		Schema:    render.Schema,
		ClusterID: plan.ClusterID,
		To:        to,
		Possible:  plan.Findings.Err() == nil,
		Stages:    plan.Steps,
		Findings:  findings,
		Nodes:     render.List(plan.Hosts),
	}
}

func printPlan(inv *app.Invocation, d planDocument) {
	if inv.Format == cli.JSON {
		inv.Out.JSON(d)
		return
	}
	if len(d.Path) > 0 {
		inv.Out.Linef("Kafka %s has no ZooKeeper mode. These commands lead there, and each makes its own checks:", d.To)
		for i, command := range d.Path {
			inv.Out.Linef("  %d. %s", i+1, inv.AsTyped(command))
		}
		return
	}
	table := inv.Out.Table("STAGE", "KIND", "WHAT")
	for _, step := range d.Stages {
		kind := "not-needed"
		if step.Needed {
			kind = reversibility(step.Stage)
		}
		table.Row(string(step.Stage), kind, step.What)
	}
	table.Print()
	printHosts(inv.Out, d.Nodes)
	for _, finding := range d.Findings {
		label := "warning"
		if finding.Blocks {
			label = "blocks"
		}
		inv.Out.Linef("%s: %s", label, finding.Message)
		if finding.Hint != "" {
			inv.Out.Linef("  hint: %s", inv.AsTyped(finding.Hint))
		}
	}
	if d.Possible {
		inv.Out.Linef("Nothing blocks the upgrade to %s.", d.To)
	}
}
