// Package planfolder keeps a reassignment plan on disk. A [Folder] holds the plan's files, and beside
// them what a move.Mover shares with other processes and hosts.
package planfolder

import (
	"bytes"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"kafkaops/internal/fault"
	"kafkaops/internal/reassign"
	"kafkaops/internal/textfile"
)

// Folder holds a plan's files. It is a move.Store.
type Folder string

func (f Folder) path(name string) string { return filepath.Join(string(f), filepath.Base(name)) }

// HasPlan reports whether any of a plan's files is there.
func (f Folder) HasPlan() bool {
	for _, file := range reassign.NewPlan(reassign.Origin{}).Files() {
		if _, err := os.Lstat(f.path(file.Name)); err == nil {
			return true
		}
	}
	return false
}

// Load reads the whole plan. If only the moves can be read, it returns them together with the error.
func (f Folder) Load() (reassign.Plan, error) {
	plan, err := f.LoadMoves()
	if err != nil {
		return plan, err
	}
	for _, file := range plan.Files() {
		if file.Unreadable != nil {
			return plan, file.Unreadable
		}
	}
	return plan, nil
}

// LoadMoves needs only the file of the moves. An empty file that is marked Unreadable stands in for any other file.
func (f Folder) LoadMoves() (reassign.Plan, error) {
	moves, err := ReadFile(f.path(reassign.MoveFile))
	if err != nil {
		return reassign.Plan{}, err
	}
	optional := func(name string) *reassign.File {
		file, err := ReadFile(f.path(name))
		if err != nil {
			return &reassign.File{Name: f.path(name), Unreadable: err}
		}
		return file
	}
	plan := reassign.Plan{Demote: &reassign.File{Name: f.path(reassign.DemoteFile)}, Move: moves, Rollback: optional(reassign.RollbackFile)}
	if plan.Origin().TakesBrokersOut() {
		plan.Demote = optional(reassign.DemoteFile)
	}
	return plan, nil
}

// ReadFile reads one reassignment file.
func ReadFile(path string) (*reassign.File, error) {
	text, err := textfile.Plan.Read(path)
	if err != nil {
		return nil, fault.Of(err).WithKind(fault.Usage)
	}
	return reassign.Parse(path, text)
}

// Holds reports whether the folder has exactly this plan.
func (f Folder) Holds(plan reassign.Plan) bool {
	for name, file := range plan.ByName() {
		text, err := textfile.Plan.ReadRaw(f.path(name))
		if err != nil || !bytes.Equal(text, file.Format()) {
			return false
		}
	}
	return true
}

// Save writes each file whole or not at all. The moves come first and the rollback last. A partition
// that is in any file counts as planned, so a kill between two files must not leave a partition without its move.
func (f Folder) Save(plan reassign.Plan) error {
	for _, name := range []string{reassign.MoveFile, reassign.DemoteFile, reassign.RollbackFile} {
		var err error
		if file := plan.ByName()[name]; file != nil {
			err = f.Write(name, file.Format())
		} else {
			err = f.remove(name) // It would be an earlier plan's.
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Write replaces one of the folder's files.
func (f Folder) Write(name string, text []byte) error {
	if err := textfile.Plan.CheckSize(int64(len(text))); err != nil {
		return fault.New(fault.Refused, "cannot save %s: %w", f.path(name), err).
			WithHint("make several smaller plans, each for some of the topics")
	}
	err := os.MkdirAll(string(f), 0o755)
	if err == nil {
		err = renameio.WriteFile(f.path(name), text, 0o644, renameio.WithTempDir(string(f)))
	}
	if err != nil {
		return fault.New(fault.Refused, "cannot save the plan: %w", err).
			WithHint("check that you may write to %s, and that its disk has free space", string(f))
	}
	return nil
}
