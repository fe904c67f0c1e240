package replacecmd

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"kafkaops/internal/app"
	"kafkaops/internal/app/change"
	"kafkaops/internal/cli"
	"kafkaops/internal/cli/render"
	"kafkaops/internal/cluster"
	"kafkaops/internal/host"
	"kafkaops/internal/op/quorum"
)

type controllerOptions struct {
	quorum.Options
	install host.Install
}

const votersGroup cli.Group = "Changing the voters"

func controllerCommand() cli.Command {
	o := &controllerOptions{Options: quorum.Options{StallLimit: 2 * time.Minute}}
	return command(cli.Command{
		Name:     "controller",
		Summary:  "add, remove or replace a voter of a dynamic KRaft quorum",
		Synopsis: []string{"kafka-replace-broker controller [--from ID] [--to ID[@HOST:PORT]] [--retire] [FLAGS]"},
		Description: `--to alone adds a voter. --from alone removes a voter. Both together replace a voter.

If the new controller is not running, the command writes its properties file, formats its storage and
starts it. The command refuses any change that would leave the quorum without a live majority. To
continue after an interruption, run the same command again.`,
		Examples: []cli.Example{
			{Comment: "Replace controller 901 with a new controller, and stop 901", Line: "kafka-replace-broker controller --from 901 --to 904@c4.example:9093 --retire"},
			{Comment: "Add a voter", Line: "kafka-replace-broker controller --to 904@c4.example:9093"},
			{Comment: "Make controller 903 a voter again after it got a new disk", Line: "kafka-replace-broker controller --from 903 --to 903"},
		},
		Flags: votersGroup.Of([]cli.Flag{
			{Name: "from", Arg: "ID[@HOST]", Value: cli.Func(o.parseFrom), Usage: "the voter to remove"},
			{Name: "to", Arg: "ID[@HOST:PORT]", Value: cli.Func(o.parseTo), Usage: "the controller to add, with the address of its controller listener"},
			{Name: "retire", Value: cli.Bool(&o.Retire), Usage: "at the end, stop the controller that --from names"},
			{Name: "stall-timeout", Value: cli.PositiveDuration(&o.StallLimit), Usage: "give up after this long without progress"},
			{Name: "install-link", Group: app.InstallGroup, Arg: "PATH", Value: cli.String(&o.install.Link),
				Usage: "the path of Kafka on the controller's host (default: the same as on a running voter)"},
			{Name: "server-properties", Group: app.InstallGroup, Arg: "PATH", Value: cli.String(&o.install.Properties),
				Usage: "the path of the controller's properties file (default: the same as on a running voter)"},
		}...),
	}, changeFlags|app.HostFlags, o.run)
}

func (o *controllerOptions) parseFrom(text string) error {
	if o.From != nil {
		return errOneVoter
	}
	idText, hostName, hasHost := strings.Cut(text, "@")
	id, err := app.ParseID(idText)
	if err != nil {
		return err
	}
	// ssh would read a leading dash as a flag.
	if hasHost && (hostName == "" || strings.HasPrefix(hostName, "-") || strings.ContainsAny(hostName, ", \t\r\n@/")) {
		return fmt.Errorf("%q is not ID@HOST, as in 901@c1.example", text)
	}
	o.From = &cluster.NodeRef{ID: id, Host: hostName}
	return nil
}

var errOneVoter = errors.New("name only one controller in each run")

func (o *controllerOptions) parseTo(text string) error {
	if o.To != nil {
		return errOneVoter
	}
	if strings.Contains(text, "@") {
		ref, err := cluster.ParseControllerRef(text)
		o.To = &ref
		return err
	}
	id, err := app.ParseID(text)
	o.To = &cluster.ControllerRef{ID: id}
	return err
}

func (o *controllerOptions) run(ctx context.Context, inv *app.Invocation) error {
	if err := o.Check(); err != nil {
		return err
	}
	events := app.NewEvents(inv)
	selected, session, err := change.Open(ctx, inv, events, change.Options{Operation: quorum.Operation, Subcommand: "controller"})
	if err != nil {
		return err
	}
	defer session.Close(ctx)

	o.Hosts = selected.Hosts
	o.Hosts.Flags.Install = o.install
	o.ContinueFlags = inv.Typed("stall-timeout", "install-link", "server-properties")
	o.Show = func(plan quorum.Plan) {
		if out := events.ShowPlan(plan); out != nil {
			out.Linef("On %s:", app.Title(selected, session.ClusterID))
			printVoterPlan(out, plan)
		}
	}
	result, err := quorum.Run(ctx, session, o.Options)
	return events.Finish(voterResultEvent{result}, err)
}

func printVoterPlan(out *render.Output, plan quorum.Plan) {
	table := out.Table("VOTER", "ADDRESS", "DIRECTORY", "STATE")
	for _, voter := range plan.Voters {
		table.Row(voter.ID.String(), voter.Address, voter.DirectoryID, string(voter.State))
	}
	table.Print()
	for i, step := range plan.Steps {
		out.Linef("%d. %s", i+1, step.What)
		for _, edit := range step.Edits {
			out.Linef("     %s", edit)
		}
		for _, line := range step.Commands {
			out.Linef("     run: %s", line)
		}
	}
	out.Linef("The voters will be %s.", plan.VotersAfter)
}

// voterResultEvent is the last event of a change of voters.
type voterResultEvent struct{ quorum.Result }

func (voterResultEvent) Name() string { return app.ResultEvent }

func (r voterResultEvent) String() string {
	if r.Summary == "" {
		return app.DryRunPassed
	}
	return r.Summary
}
