package provision

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/host"
	"kafkaops/internal/host/install"
	"kafkaops/internal/properties"
	"kafkaops/internal/properties/serverconfig"
	"kafkaops/internal/words"
)

// Plan holds the steps that a controller still needs, to run with a file.
type Plan struct {
	*Controller
	Planned *properties.File
	// format is zero for a controller that is formatted.
	format install.ScriptCall
}

// Plan checks all that can be checked before the first step. The flags are added to Kafka's format command.
func (c *Controller) Plan(ctx context.Context, planned *properties.File, formatFlags ...string) (Plan, error) {
	plan, err := c.plan(ctx, planned, formatFlags)
	return plan, c.wrap(err)
}

func (c *Controller) plan(ctx context.Context, planned *properties.File, formatFlags []string) (Plan, error) {
	plan := Plan{Controller: c, Planned: planned}
	if c.Process != nil && plan.EditsFile() {
		return Plan{}, fault.New(fault.Refused, "it runs already on %s, and %s lacks settings that it needs", c.Where(), c.File).
			WithDetails(plan.Edits()...).
			WithHint("stop the controller there, and run this again")
	}
	values := serverconfig.Values(planned.Values())
	for _, file := range append(values.FilesRead(), path.Dir(c.File), path.Dir(values.MetadataDir())) {
		info, err := c.Machine.Stat(ctx, file)
		if err != nil {
			return Plan{}, err
		}
		if !info.Exists {
			return Plan{}, fault.New(fault.Refused, "it needs %s, which does not exist on %s", file, c.Where()).
				WithHint("create that file there, or put another path into %s", c.File)
		}
	}
	isFormatted, err := c.isFormatted(ctx, values.MetadataDir())
	if err != nil || isFormatted {
		return plan, err
	}
	if err := c.checkEmpty(ctx, values.StorageDirs()); err != nil {
		return Plan{}, err
	}
	script, err := c.Machine.FindScript(ctx, c.InstallDir, install.StorageScript)
	// A cluster id may begin with a dash, so it is joined to its flag.
	args := slices.Concat([]string{"format", "--cluster-id=" + c.clusterID, "--config", c.File}, formatFlags)
	plan.format = install.ScriptCall{Path: script, Args: args}
	return plan, err
}

// checkEmpty refuses a directory that is in other use, since the controller's user becomes its owner.
func (c *Controller) checkEmpty(ctx context.Context, dirs []string) error {
	for _, dir := range dirs {
		names, err := c.Machine.ForeignNames(ctx, dir)
		if err != nil {
			return err
		}
		if len(names) > 0 {
			const shown = 3
			return fault.New(fault.Refused, "its storage would be in %s on %s, which holds other files: %s", dir, c.Where(), words.Some(names, shown)).
				WithHint("give the controller a new or empty directory")
		}
	}
	return nil
}

// EditsFile reports whether the plan writes the controller's file.
func (p Plan) EditsFile() bool { return p.Planned.String() != p.Current.String() }

// Formats reports whether the plan formats the controller's storage.
func (p Plan) Formats() bool { return p.format.Path != "" }

// HasWork is false for a controller that runs with the planned file.
func (p Plan) HasWork() bool { return p.Process == nil }

// Edits has a line for each key that changes. It shows no password.
func (p Plan) Edits() []string { return p.Values().EditsTo(p.Planned.Values()) }

// Commands lists the commands that will run on the controller's host.
func (p Plan) Commands() []string {
	var commands []string
	if p.Formats() {
		commands = append(commands, p.format.String())
	}
	if p.HasWork() {
		commands = append(commands, p.Site.Service.Start)
	}
	return commands
}

// Prepare writes the file and formats the storage, as far as the plan needs that. Ctrl-C does not cut either short.
func (p Provisioner) Prepare(ctx context.Context, plan Plan) error {
	if !plan.HasWork() {
		return nil
	}
	if err := p.Guard.Held(ctx); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	if plan.EditsFile() {
		if err := p.writeFile(ctx, plan); err != nil {
			return plan.wrap(err)
		}
	}
	if plan.Formats() {
		if err := p.format(ctx, plan); err != nil {
			return plan.wrap(err)
		}
	}
	// An earlier run may have ended just after its format.
	return plan.wrap(plan.ownStorage(ctx))
}

func (p Provisioner) writeFile(ctx context.Context, plan Plan) error {
	if err := p.announce(plan.Controller, Writing); err != nil {
		return err
	}
	if err := plan.Machine.CreateFile(ctx, plan.File, plan.Owner); err != nil {
		return err
	}
	current, err := plan.Machine.ReadProperties(ctx, plan.File)
	if err != nil {
		return err
	}
	if current.String() != plan.Current.String() {
		return fault.New(fault.Refused, "somebody else has changed %s on %s since the plan was made", plan.File, plan.Where())
	}
	if slices.ContainsFunc(plan.Values().ChangedKeys(plan.Planned.Values()), serverconfig.LooksLikePassword) {
		if err := plan.Machine.Restrict(ctx, plan.File, plan.Owner); err != nil {
			return err
		}
	}
	return plan.Machine.WriteProperties(ctx, plan.File, plan.Planned)
}

func (p Provisioner) format(ctx context.Context, plan Plan) error {
	if err := p.announce(plan.Controller, Formatting); err != nil {
		return err
	}
	values := serverconfig.Values(plan.Planned.Values())
	result, err := plan.Machine.RunScript(ctx, plan.format)
	if err != nil {
		return err
	}
	if result.Status != 0 {
		const shownLines = 5
		output := values.WithoutPasswords(result.Stdout + "\n" + result.Stderr)
		return fault.New(fault.Failed, "%s exited with %d on %s", path.Base(plan.format.Path), result.Status, plan.Where()).
			WithDetails(host.LastLines(host.WithoutStackFrames(output), shownLines)...).
			WithHint("correct the setting that Kafka names in %s, and run this again", plan.File)
	}
	return nil
}

// ownStorage lets the service write to what root has formatted.
func (p Plan) ownStorage(ctx context.Context) error {
	for _, dir := range serverconfig.Values(p.Planned.Values()).StorageDirs() {
		info, err := p.Machine.Stat(ctx, dir)
		if err != nil {
			return err
		}
		if !info.Exists {
			continue
		}
		// A new directory or mount point belongs to root, who does not run Kafka unless root runs the other nodes too.
		owner := info.Owner
		if strings.HasPrefix(owner, "root:") {
			owner = p.Owner
		}
		if err := p.Machine.OwnDir(ctx, dir, owner); err != nil {
			return err
		}
	}
	return nil
}

// Action is something that is done to a controller.
type Action string

// The actions.
const (
	Writing    Action = "writing its file"
	Formatting Action = "formatting its storage"
	Starting   Action = "starting"
	Stopping   Action = "stopping"
	Clearing   Action = "clearing its storage"
)

// Step is the event that comes before each action.
type Step struct {
	Node   cluster.NodeID `json:"node"`
	Host   string         `json:"host"`
	Action Action         `json:"action"`
}

// Name implements op.Event.
func (Step) Name() string { return "controller-step" }
func (s Step) String() string {
	return fmt.Sprintf("controller %s: %s on %s", s.Node, s.Action, s.Host)
}

// announce puts an action into the journal before it is taken.
func (p Provisioner) announce(c *Controller, action Action) error {
	step := Step{Node: c.ID, Host: c.Where(), Action: action}
	if err := p.Guard.Record(step); err != nil {
		return err
	}
	p.Events.Emit(step)
	p.Guard.MarkChanged()
	return nil
}
