// Package migrate takes a cluster from ZooKeeper to KRaft, and back.
//
// [Run] surveys the cluster and its hosts, takes the first step that is missing, and surveys again. Nothing but the
// survey says how far a migration is, so any admin host can continue it. Package serverconfig works out the files,
// package provision sets up the controllers, and package roll restarts the nodes.
package migrate

import (
	"context"
	"slices"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/gate"
	"kafkaops/internal/host"
	"kafkaops/internal/kafka"
	"kafkaops/internal/op"
	"kafkaops/internal/op/configure"
	"kafkaops/internal/op/provision"
	"kafkaops/internal/op/roll"
	"kafkaops/internal/op/watch"
)

// Operation names the migration's journal.
const Operation op.Name = "migrate"

// Stage is one step of a migration, or of its way back.
type Stage string

// The stages, in order.
const (
	Controllers Stage = "controllers"
	Metadata    Stage = "metadata"
	Brokers     Stage = "brokers"
	Finalize    Stage = "finalize"
)

// The stages of the way back, in order.
const (
	RevertBrokers     Stage = "revert-brokers"
	RevertControllers Stage = "revert-controllers"
	RevertMetadata    Stage = "revert-metadata"
)

var forwardStages = []Stage{Controllers, Metadata, Brokers, Finalize}

// Options says where to take the cluster, and how.
type Options struct {
	// Until is the last stage to take. Only Finalize here takes the step that cannot be undone.
	Until  Stage
	Revert bool
	// Controllers may be empty once a migration has begun.
	Controllers []cluster.ControllerRef
	// ControllerLogDir is for a controller whose file names none. It may have {id}, and may be empty.
	ControllerLogDir string
	// NoEdit leaves the properties files to the tool that owns them.
	NoEdit bool
	// Discard forgets the restart that an earlier run left unfinished.
	Discard bool

	Inventory host.Inventory
	Policy    gate.Policy
	Checks    watch.Checks
	Parallel  int
	Display   Display
}

// Display shows the operator what is about to be confirmed.
type Display interface {
	ShowPlan(Plan)
	ShowStartPlan(roll.StartPlan)
}

// Result says how far a run got. It is valid beside an error too.
type Result struct {
	Changed bool
	// Stages are those that this run has finished.
	Stages    []Stage
	Restarted cluster.NodeIDs
	// Summary says where the cluster stands, and what may come next.
	Summary fault.Hint
}

// migrator is the state of one Run.
type migrator struct {
	Options
	session     *op.Session
	editor      configure.Editor
	provisioner provision.Provisioner
	result      Result
}

// Run takes every stage that is missing. It shows them all and asks once, and asks again before it finalises.
func Run(ctx context.Context, session *op.Session, options Options) (Result, error) {
	session.Client.Intend(kafka.ToAlterCluster)
	m := &migrator{
		Options: options,
		session: session,
		editor:  configure.Editor{Guard: session, Events: session.Events},
		provisioner: provision.Provisioner{
			Hosts: session.Hosts, Inventory: options.Inventory, ClusterID: session.ClusterID, Guard: session, Events: session.Events,
		},
	}
	err := session.End(op.WithHealthHint(m.run(ctx)))
	m.result.Changed = session.Changed()
	if err != nil && m.result.Changed {
		err = fault.Of(err).ThenHint("continue with: %s", cluster.TypedUpgradeCommand())
	}
	return m.result, err
}

func (m *migrator) run(ctx context.Context) error {
	// Nodes that are down come first, since a cluster that lacks them may be unable to serve the lock.
	if err := m.recoverUnfinished(ctx); err != nil {
		return err
	}
	if err := m.session.CheckUnlocked(ctx); err != nil {
		return err
	}
	s, err := m.surveyAndStart(ctx)
	if err != nil {
		return err
	}
	steps, err := m.plan(ctx, s)
	if err != nil {
		return err
	}
	if len(steps) > 0 {
		if err := m.approve(ctx, s, steps); err != nil {
			return err
		}
	}
	for len(steps) > 0 {
		if err := m.take(ctx, steps[0]); err != nil {
			return err
		}
		// Each stage is proved by what the next survey shows.
		s, err = m.survey(ctx)
		if err != nil {
			return err
		}
		steps, err = m.plan(ctx, s)
		if err != nil {
			return err
		}
	}
	m.result.Summary = m.summarize(s)
	return m.session.Finish()
}

// plan returns the steps that are missing. It changes nothing.
func (m *migrator) plan(ctx context.Context, s *survey) ([]step, error) {
	if m.Revert {
		return m.planRevert(ctx, s)
	}
	return m.planForward(ctx, s)
}

func (m *migrator) take(ctx context.Context, next step) error {
	if slices.Contains(m.result.Stages, next.Stage) {
		return fault.New(fault.Failed, "the stage %s was taken, but the cluster and its hosts do not show it", next.Stage).
			WithHint("if Ansible or Puppet owns the properties files, pause it or use --no-edit")
	}
	if m.NoEdit {
		if err := requireEdited(next); err != nil {
			return err
		}
	}
	if next.Stage == Finalize && len(m.result.Stages) > 0 {
		if err := m.session.Confirm(ctx, finalizeQuestion); err != nil {
			return err
		}
	}
	began := stageBegan{Stage: next.Stage}
	if err := m.session.Record(began); err != nil {
		return err
	}
	m.session.Events.Emit(began)
	if err := next.take(ctx); err != nil {
		return err
	}
	m.result.Stages = append(m.result.Stages, next.Stage)
	m.session.Events.Emit(stageDone{Stage: next.Stage})
	return nil
}

func (m *migrator) summarize(s *survey) fault.Hint {
	back := cluster.MigrateCommand("--revert")
	switch {
	case m.Revert:
		return fault.Hintf("The cluster is on ZooKeeper, and no migration is under way.")
	case s.isFinalized():
		return fault.Hintf("The cluster is on KRaft, and does not need ZooKeeper.")
	case s.allBrokersAre(onKRaft):
		return fault.Hintf("Every broker is on KRaft, and ZooKeeper is kept up to date. Go back with: %s; or end the migration for good with: %s",
			back, cluster.MigrateCommand("--finalize"))
	case s.hasCopied():
		return fault.Hintf("The controllers have copied the metadata, and have taken over. Go on with: %s; or go back with: %s", cluster.MigrateCommand(), back)
	default:
		return fault.Hintf("The controllers run, and wait for the brokers. Go on with: %s; or go back with: %s", cluster.MigrateCommand(), back)
	}
}

func refuse(format string, args ...any) *fault.Error {
	return fault.New(fault.Refused, format, args...)
}

// stageBegan goes into the journal before each stage, so that a later run knows what an unfinished restart was for.
type stageBegan struct {
	Stage Stage `json:"stage"`
}

func (stageBegan) Name() string     { return "stage" }
func (s stageBegan) String() string { return string(s.Stage) + ": beginning" }

type stageDone struct {
	Stage Stage `json:"stage"`
}

func (stageDone) Name() string     { return "stage-done" }
func (s stageDone) String() string { return string(s.Stage) + ": done" }
