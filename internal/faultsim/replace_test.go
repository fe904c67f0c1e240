package faultsim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"kafkaops/internal/cluster"
	"kafkaops/internal/gate"
	"kafkaops/internal/reassign"
	"kafkaops/internal/replace"
	"kafkaops/internal/roll"
)

var errRegret = errors.New("the operator has had second thoughts")

// replaceTask is also the folder that holds its plan.
type replaceTask struct {
	*world
	files     map[string][]byte
	regretted bool
}

func (t *replaceTask) Save(plan reassign.Plan) error {
	if t.isDead() {
		return errKilled
	}
	t.files = map[string][]byte{}
	for name, f := range plan.ByName() {
		t.files[name] = f.Format()
	}
	return nil
}

func (t *replaceTask) WantedRate() (replace.Rate, bool) { return 0, false }

func (t *replaceTask) load() reassign.Plan {
	plan := reassign.NewPlan(reassign.Origin{})
	for name, f := range plan.ByName() {
		*f = *must(reassign.Parse(name, t.files[name]))
	}
	return plan
}

func (t *replaceTask) run(ctx context.Context) error {
	if t.regretted {
		return t.command(ctx, t.callOff)
	}
	if t.job == replacement || t.job == retirement {
		return t.command(ctx, t.apply)
	}
	limited, cancel := context.WithTimeout(ctx, t.regret)
	defer cancel()
	err := t.command(limited, t.apply)
	if t.regretted = t.files != nil; t.regretted {
		return errRegret
	}
	return cmp.Or(err, errRegret)
}

func (t *replaceTask) command(ctx context.Context, do func(context.Context, *replace.Replacer, reassign.Checker) error) error {
	old := cluster.NodeIDs{t.old}
	s, err := replace.Look(ctx, t, old)
	if err != nil {
		return err
	}
	if t.files == nil {
		plan, _, err := reassign.Make(s, reassign.Usage{}, reassign.Request{From: old, To: t.nodes[len(t.nodes)-1:]})
		if err == nil {
			err = t.Save(plan)
		}
		if err != nil {
			return err
		}
	}
	_, throttles, err := replace.Fold(t.Journal())
	if err != nil {
		return err
	}
	r := &replace.Replacer{Cluster: t, Events: t, Guard: t, Store: t, Plan: t.load(), Throttles: throttles, Rate: 1 << 20, MaxMoves: 4, StallLimit: patience}
	err = do(ctx, r, reassign.Checker{Snapshot: s})
	_, tidyErr := r.Tidy(ctx)
	return cmp.Or(err, tidyErr)
}

func (t *replaceTask) apply(ctx context.Context, r *replace.Replacer, checker reassign.Checker) error {
	if err := checker.Forward(r.Plan).Err(); err != nil {
		return err
	}
	if _, err := r.Demote(ctx); err != nil {
		return err
	}
	s, err := r.Move(ctx)
	switch {
	case err != nil:
		return err
	case t.job == retirement:
		return r.Retire(ctx, s, &roll.Roller{
			Cluster: t, Hosts: t, Events: t, Guard: t, AcceptProtocolBump: true,
			Policy: gate.Policy{AllowDegraded: true}, Checks: roll.Checks{Count: 1, Interval: time.Second, Limit: patience},
		})
	case len(replace.Holdings(s, cluster.NodeIDs{t.old})) > 0:
		return errors.New("some partitions have no live in-sync copy")
	}
	return nil
}

func (t *replaceTask) callOff(ctx context.Context, r *replace.Replacer, checker reassign.Checker) error {
	if t.job == cancellation {
		return r.Cancel(ctx)
	}
	if err := checker.Backward(r.Plan).Err(); err != nil {
		return err
	}
	return r.Rollback(ctx)
}

func (t *replaceTask) undone() error {
	s := t.look()
	left := s.PartitionIDs(func(p *cluster.Partition) bool {
		return p.Moving() || p.Replicas.Has(t.old) && (t.job == replacement || t.job == retirement) ||
			p.Replicas.Has(t.nodes[len(t.nodes)-1]) && t.job == rollback
	})
	if len(left) > 0 {
		return fmt.Errorf("%v is not in place", left)
	}
	return nil
}
