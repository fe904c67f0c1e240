package upgradecmd

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"kafkaops/internal/app"
	"kafkaops/internal/app/change"
	"kafkaops/internal/cli"
	"kafkaops/internal/cli/render"
	"kafkaops/internal/cluster"
	"kafkaops/internal/config"
	"kafkaops/internal/fault"
	"kafkaops/internal/op"
	"kafkaops/internal/op/migrate"
	"kafkaops/internal/op/roll"
)

type migrateOptions struct {
	*options
	controllers      []cluster.ControllerRef
	controllerLogDir string
	until            migrate.Stage
	revert           bool
}

const controllersGroup cli.Group = "The new controllers"

func migrateCommand() cli.Command {
	o := &migrateOptions{options: newOptions()}
	command := cli.Command{
		Name:    "migrate",
		Summary: "move a cluster from ZooKeeper to KRaft, or back",
		Description: `The stages are controllers, metadata, brokers and finalize. Without --finalize, migrate ends after
brokers, and --revert can still take the cluster back to ZooKeeper. To continue after an interruption,
run the same command again, on any admin host.`,
		Examples: []cli.Example{
			{Comment: "Set up three controllers, and run every stage that can be undone", Line: "kafka-upgrade migrate --controller 901@c1:9093,902@c2:9093,903@c3:9093"},
			{Comment: "Go back to ZooKeeper", Line: "kafka-upgrade migrate --revert"},
			{Comment: "Leave ZooKeeper; this cannot be undone", Line: "kafka-upgrade migrate --finalize"},
		},
		Flags: slices.Concat(stepsGroup.Of([]cli.Flag{
			{Name: "controller", Group: controllersGroup, Arg: "ID@HOST:PORT", Value: cli.Func(o.addControllers),
				Usage: "a new controller and the address of its listener; repeat the flag, or put commas between controllers"},
			{Name: "controller-log-dir", Group: controllersGroup, Arg: "PATH", Value: cli.String(&o.controllerLogDir),
				Usage: "where a new controller keeps its metadata (default: controller-{id} beside a broker's log directory)"},
			{Name: "until", Value: cli.OneOf(&o.until, migrate.Controllers, migrate.Metadata, migrate.Brokers),
				Usage: "end after this stage (default: brokers)"},
			{Name: "finalize", Aliases: []string{"finalise"}, NeverSuggested: true, Value: cli.Bool(&o.finalize), Usage: "also run the last stage, which cannot be undone"},
			{Name: "revert", Value: cli.Bool(&o.revert), Usage: "take the cluster back to ZooKeeper"},
		}...), o.commonFlags(), []cli.Flag{o.discardFlag()}),
	}
	return app.Command(command, app.ChangeFlags|app.StateFlags|app.HostFlags, func(ctx context.Context, inv *app.Invocation) error {
		return o.run(ctx, inv, command)
	})
}

func (o *migrateOptions) addControllers(text string) error {
	for item := range strings.SplitSeq(text, ",") {
		ref, err := cluster.ParseControllerRef(item)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(o.controllers, func(other cluster.ControllerRef) bool { return other.ID == ref.ID || other.Address() == ref.Address() }) {
			return fmt.Errorf("%s has the id or the address of another controller", ref)
		}
		o.controllers = append(o.controllers, ref)
	}
	return nil
}

// lastStage also refuses flags that contradict each other.
func (o *migrateOptions) lastStage() (migrate.Stage, error) {
	switch {
	case o.revert && (o.finalize || o.until != ""), o.finalize && o.until != "":
		return "", fault.New(fault.Usage, "give only one of --until, --finalize and --revert")
	case o.controllerLogDir != "" && !path.IsAbs(o.controllerLogDir):
		return "", fault.New(fault.Usage, "--controller-log-dir must be an absolute path")
	case o.finalize:
		return migrate.Finalize, nil
	default:
		return cmp.Or(o.until, migrate.Brokers), nil
	}
}

func (o *migrateOptions) run(ctx context.Context, inv *app.Invocation, command cli.Command) error {
	until, err := o.lastStage()
	if err != nil {
		return err
	}
	return o.withSession(ctx, inv, command, migrate.Operation, func(selected config.Cluster, session *op.Session, display display) error {
		result, err := migrate.Run(ctx, session, migrate.Options{
			Until:            until,
			Revert:           o.revert,
			Controllers:      o.controllers,
			ControllerLogDir: o.controllerLogDir,
			NoEdit:           o.noEdit,
			Discard:          o.discard,
			Inventory:        o.inventory(selected),
			Policy:           o.gate.Policy(selected),
			Checks:           o.gate.Checks,
			Parallel:         o.parallel,
			Display:          migrationDisplay{display},
		})
		return display.events.Finish(migrationResult{
			Changed:   result.Changed,
			DryRun:    inv.DryRun,
			Stages:    render.List(result.Stages),
			Restarted: render.List(result.Restarted),
			summary:   result.Summary.Complete(inv.WriteCommand),
		}, err)
	})
}

type migrationResult struct {
	Changed   bool            `json:"changed"`
	DryRun    bool            `json:"dry_run"`
	Stages    []migrate.Stage `json:"stages"`
	Restarted cluster.NodeIDs `json:"restarted"`
	summary   string
}

func (migrationResult) Name() string { return app.ResultEvent }

func (r migrationResult) String() string {
	if r.DryRun && r.summary == "" {
		return app.DryRunPassed
	}
	return r.summary
}

// migrationDisplay implements migrate.Display.
type migrationDisplay struct{ display }

func (d migrationDisplay) ShowStartPlan(plan roll.StartPlan) { change.ShowStartPlan(d.events, plan) }

func (d migrationDisplay) ShowPlan(plan migrate.Plan) {
	if out := d.events.ShowPlan(plan); out != nil {
		out.Linef("On %s:", d.title)
		for _, stage := range plan.Stages {
			printMigrationStage(out, stage)
		}
	}
	if plan.Roll != nil {
		change.ShowRollPlan(d.events, d.title, plan.Roll, d.checks)
	}
}

// printMigrationStage prints the lines that every node has only once.
func printMigrationStage(out *render.Output, stage migrate.StagePlan) {
	kind := "reversible"
	if stage.OneWay {
		kind = "ONE-WAY"
	}
	out.Linef("Stage %s (%s): %s", stage.Stage, kind, stage.What)
	isShared := func(edit string) bool {
		return len(stage.Nodes) > 1 && !slices.ContainsFunc(stage.Nodes, func(node migrate.NodePlan) bool { return !slices.Contains(node.Edits, edit) })
	}
	for _, node := range stage.Nodes {
		out.Linef("  node %s on %s%s", node.ID, node.Host, strings.TrimSuffix(": "+node.File, ": "))
		for _, edit := range slices.DeleteFunc(slices.Clone(node.Edits), isShared) {
			out.Linef("    %s", edit)
		}
		for _, command := range node.Commands {
			out.Linef("    run: %s", command)
		}
	}
	if len(stage.Nodes) == 0 || !slices.ContainsFunc(stage.Nodes[0].Edits, isShared) {
		return
	}
	out.Linef("  in each of those files:")
	for _, edit := range stage.Nodes[0].Edits {
		if isShared(edit) {
			out.Linef("    %s", edit)
		}
	}
}
