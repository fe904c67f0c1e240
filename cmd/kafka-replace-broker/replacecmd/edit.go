package replacecmd

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"kafkaops/internal/app"
	"kafkaops/internal/cli"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/op/move/planfolder"
	"kafkaops/internal/reassign"
	"kafkaops/internal/textfile"
)

type editOptions struct {
	*options
	demote cluster.NodeIDs
	// newFor maps each old broker to the broker that takes its place.
	newFor map[cluster.NodeID]cluster.NodeID
}

const rewriteGroup cli.Group = "Rewriting a FILE"

func editCommand() cli.Command {
	o := &editOptions{options: newOptions(), newFor: map[cluster.NodeID]cluster.NodeID{}}
	return command(cli.Command{
		Name:    "edit",
		Summary: "edit a plan in your editor, or rewrite a reassignment file",
		Description: `With a DIR, edit opens the plan's phases in $VISUAL or $EDITOR. It saves your changes only if they pass
the check.

With a FILE, edit applies --demote and then --replace, and prints the result. It leaves FILE as it is,
and needs no cluster.`,
		Examples: []cli.Example{
			{Comment: "Open a plan in your editor", Line: "kafka-replace-broker edit replace-103"},
			{Comment: "Put broker 103 last in the output of kafka-reassign-partitions --generate", Line: "kafka-replace-broker edit --demote 103 generated.txt"},
			{Comment: "Put broker 104 in the place of broker 103", Line: "kafka-replace-broker edit --replace 103:104 reassignment.json"},
		},
		Operands: o.operand("DIR|FILE"),
		Flags: append(rewriteGroup.Of([]cli.Flag{
			{Name: "demote", Value: app.IDs(&o.demote), Usage: "put these brokers last in every replica list"},
			{Name: "replace", Arg: "OLD:NEW", Value: cli.Func(o.addPairs),
				Usage: "put broker NEW in the place of broker OLD in every replica list"},
		}...), o.allowFlags()...),
	}, app.ClusterFlagsOnly, func(ctx context.Context, inv *app.Invocation) error {
		if !isFolder(o.path) {
			return o.filter(ctx, inv)
		}
		if len(o.demote)+len(o.newFor) > 0 {
			return fault.New(fault.Usage, "--demote and --replace work on one FILE, and %s is a folder", o.path).
				WithHint("name a reassignment file, or leave out those flags to edit the plan in your editor")
		}
		return o.inEditor(ctx, inv)
	})
}

func (o *editOptions) addPairs(text string) error {
	for pair := range strings.SplitSeq(text, ",") {
		oldText, newText, _ := strings.Cut(pair, ":")
		old, oldErr := strconv.ParseUint(strings.TrimSpace(oldText), 10, 31)
		id, newErr := strconv.ParseUint(strings.TrimSpace(newText), 10, 31)
		if oldErr != nil || newErr != nil {
			return fmt.Errorf("%q is not two broker ids, as in 103:104", pair)
		}
		if _, repeated := o.newFor[cluster.NodeID(old)]; repeated {
			return fmt.Errorf("broker %d is replaced twice", old)
		}
		o.newFor[cluster.NodeID(old)] = cluster.NodeID(id)
	}
	return nil
}

func (o *editOptions) filter(ctx context.Context, inv *app.Invocation) error {
	file, err := readFile(ctx, inv, o.path)
	if err != nil {
		return err
	}
	if len(o.demote) > 0 {
		demoted := file.Demote(o.demote)
		if demoted == 0 {
			inv.Log.Warnf("no replica list has broker %s", o.demote)
		}
	}
	changed, problems := file.Replace(o.newFor)
	if len(problems) > 0 {
		return problems.Err()
	}
	if len(o.newFor) > 0 && changed == 0 {
		inv.Log.Warnf("no replica list has a broker that --replace names")
	}
	_, _ = inv.Out.Write(file.Format()) // Out keeps the error, and reports it when the command ends.
	return nil
}

// inEditor works on copies, so that the plan is never left broken and an edit is never lost.
func (o *editOptions) inEditor(ctx context.Context, inv *app.Invocation) error {
	editor := cmp.Or(inv.Streams.Getenv("VISUAL"), inv.Streams.Getenv("EDITOR"))
	if editor == "" && !inv.Interactive() {
		return fault.New(fault.Usage, "there is no terminal, and neither VISUAL nor EDITOR is set").
			WithHint("run this command in a terminal, or set EDITOR")
	}
	drafts, err := o.copyToDrafts()
	if err != nil {
		return err
	}
	for {
		err := runEditor(inv, cmp.Or(editor, "vi"), drafts)
		if err == nil {
			err = o.saveDrafts(ctx, inv, drafts)
		}
		if err == nil {
			return os.RemoveAll(drafts)
		}
		failure := fault.Of(err).WithDetails("the plan is unchanged, and the edits are kept in " + drafts)
		if !inv.Interactive() || failure.Kind == fault.Interrupted {
			return failure
		}
		inv.Err.Linef("%v", err)
		declined := inv.Confirm(ctx, "Edit it again?")
		if declined != nil {
			return failure
		}
	}
}

// runEditor goes through the shell, since the editor's variable may hold arguments.
func runEditor(inv *app.Invocation, editor, dir string) error {
	cmd := exec.Command("sh", "-c", editor+` "$@"`, "sh", filepath.Join(dir, reassign.MoveFile))
	if demotion := filepath.Join(dir, reassign.DemoteFile); exists(demotion) {
		cmd.Args = append(cmd.Args, demotion)
	}
	cmd.Stdin = inv.Streams.In
	cmd.Stderr = inv.Streams.Err
	// The editor's output must not get into a pipe that expects the result.
	cmd.Stdout = inv.Streams.Err
	if inv.Streams.OutTerminal {
		cmd.Stdout = inv.Streams.Out
	}
	if err := cmd.Run(); err != nil {
		return fault.New(fault.Refused, "the editor failed: %w", err)
	}
	return nil
}

// copyToDrafts returns a new folder with a copy of the plan's files.
func (o *editOptions) copyToDrafts() (string, error) {
	texts := map[string][]byte{}
	for _, name := range []string{reassign.MoveFile, reassign.RollbackFile, reassign.DemoteFile} {
		path := filepath.Join(o.path, name)
		// Only a plan that takes brokers out has a phase one. The check reports it if such a plan lacks the file.
		if name == reassign.DemoteFile && !exists(path) {
			continue
		}
		text, err := textfile.Plan.ReadRaw(path)
		if err != nil {
			return "", fault.New(fault.Usage, "%s is not a plan's folder: %w", o.path, err)
		}
		texts[name] = text
	}
	drafts, err := os.MkdirTemp(o.path, "draft-")
	if err != nil {
		return "", fault.New(fault.Usage, "cannot copy the plan: %w", err)
	}
	for name, text := range texts {
		if err := planfolder.Folder(drafts).Write(name, text); err != nil {
			return "", fault.New(fault.Usage, "cannot copy the plan: %w", err)
		}
	}
	return drafts, nil
}

// saveDrafts replaces the plan's two phases with the drafts, if the drafts pass the check.
func (o *editOptions) saveDrafts(ctx context.Context, inv *app.Invocation, drafts string) error {
	plan, err := planfolder.Folder(drafts).Load()
	if err != nil {
		return err
	}
	overview, err := o.check(ctx, inv, plan)
	if err != nil {
		return err
	}
	err = o.saveIfChanged(reassign.MoveFile, plan.Move)
	if plan.Origin().TakesBrokersOut() {
		err = errors.Join(err, o.saveIfChanged(reassign.DemoteFile, plan.Demote))
	}
	if err != nil {
		return err
	}
	overview.Dir = o.path
	answerWithOverview(inv, overview, "Saved "+o.path+".")
	return nil
}

func (o *editOptions) saveIfChanged(name string, file *reassign.File) error {
	text := file.Format()
	old, _ := textfile.Plan.ReadRaw(filepath.Join(o.path, name)) // A file that cannot be read is replaced.
	if bytes.Equal(old, text) {
		return nil
	}
	return planfolder.Folder(o.path).Write(name, text)
}
