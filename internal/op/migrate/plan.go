package migrate

import (
	"context"
	"slices"

	"kafkaops/internal/cluster"
	"kafkaops/internal/op"
	"kafkaops/internal/op/roll"
)

// Plan is every stage that a run will take.
type Plan struct {
	Stages []StagePlan `json:"stages"`
	// Roll is the first roll, or nil. The later rolls use the same commands.
	Roll *roll.Plan `json:"-"`
}

// Name implements op.Event.
func (Plan) Name() string   { return "migration-plan" }
func (Plan) String() string { return "migration plan" }

// StagePlan is what one stage does.
type StagePlan struct {
	Stage  Stage      `json:"stage"`
	OneWay bool       `json:"one_way"`
	What   string     `json:"what"`
	Nodes  []NodePlan `json:"nodes"`
}

// NodePlan is what a stage does to one node.
type NodePlan struct {
	ID   cluster.NodeID `json:"id"`
	Host string         `json:"host"`
	File string         `json:"file"`
	// Edits has a line for each key that changes. It shows no password.
	Edits    []string `json:"edits,omitempty"`
	Commands []string `json:"commands,omitempty"`
}

// step is a stage that is missing.
type step struct {
	StagePlan
	// restarts is nil for a stage without a roll.
	restarts *restarts
	// take is valid only for the first step of a plan. The later steps are planned again once their turn has come.
	take func(context.Context) error
}

const finalizeQuestion = "Finalise the migration? There is no way back to ZooKeeper afterwards."

// approve makes the checks of the first roll, shows all steps, and has them approved.
func (m *migrator) approve(ctx context.Context, s *survey, steps []step) error {
	var plan Plan
	for _, next := range steps {
		plan.Stages = append(plan.Stages, next.StagePlan)
	}
	// A way back must work on a cluster without a controller, or with a node down, which no roll would accept yet.
	at := slices.IndexFunc(steps, func(next step) bool { return next.restarts != nil })
	isStopped := func(c *controller) bool { return c.Formatted && c.Process == nil }
	needsMending := s.snapshot.ControlLost != "" || len(s.brokersAt(isDown)) > 0 || slices.ContainsFunc(s.controllers, isStopped)
	if at >= 0 && (steps[at].Stage != RevertMetadata || !needsMending) {
		var err error
		plan.Roll, err = m.planRoll(ctx, steps[at].restarts)
		if err != nil {
			return err
		}
	}
	m.Display.ShowPlan(plan)
	if m.NoEdit && !m.session.DryRun() {
		if err := requireEdited(steps[0]); err != nil {
			return err
		}
	}

	question := "Go ahead?"
	if steps[0].Stage == Finalize {
		question = finalizeQuestion
	}
	return m.session.Approve(ctx, op.Proposal{Question: question})
}

// requireEdited is for files that another tool owns. It refuses a stage whose edits are not in the files yet.
func requireEdited(next step) error {
	refused := refuse("the stage %s needs edits, and --no-edit makes none", next.Stage).
		WithHint("make those edits with the tool that owns the files, without a restart, and run this again")
	for _, node := range next.Nodes {
		for _, edit := range node.Edits {
			refused = refused.WithDetailf("%s on %s: %s", node.File, node.Host, edit)
		}
	}
	if len(refused.Details) == 0 {
		return nil
	}
	return refused
}
