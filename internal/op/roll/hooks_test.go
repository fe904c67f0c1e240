package roll_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"kafkaops/internal/dev/sim"
	"kafkaops/internal/fault"
	"kafkaops/internal/op/roll"
)

func TestHooksRunInOrderAndKnowTheirNode(t *testing.T) {
	simulate(t, kraft(), func(r *rig) {
		r.Select.Only = ids{102}
		r.useHooks(roll.Hooks{PreStop: "true pre", PostStop: "true post", WhileDown: "true {id}", PostStart: "true up"})
		var ran []string
		r.sim.Before(func(call sim.Call) error {
			if call.Op == sim.Custom {
				ran = append(ran, fmt.Sprintf("%s on %s %v, down [%s]", call.Command.Line, call.Node, call.Command.Env, r.sim.Down()))
			}
			return nil
		})
		r.succeeds(102)
		r.wantSaid("broker 102: finished the work before its start: --post-stop and --while-down")
		const here = " on -1 [KAFKAOPS_NODE_ID=102 KAFKAOPS_NODE_HOST=host-102], down "
		if want := []string{"true pre" + here + "[]", "true post" + here + "[102]", "true 102 on 102 [], down [102]", "true up" + here + "[]"}; !slices.Equal(ran, want) {
			r.Errorf("ran %q, want %q", ran, want)
		}
	})
}

func TestFailedHookHaltsWithTheNodeUp(t *testing.T) {
	simulate(t, kraft(), func(r *rig) {
		r.useHooks(roll.Hooks{PreStop: "false"})
		r.refuses(fault.Refused, "--pre-stop exited with 1", "it went wrong")
	})
	for name, hooks := range map[string]roll.Hooks{"--post-stop": {PostStop: "false"}, "--while-down": {WhileDown: "false"}, "--post-start": {PostStart: "false"}} {
		simulate(t, kraft(), func(r *rig) {
			r.useHooks(hooks)
			r.fails(fault.Failed, name+" exited with 1")
			r.wantSent(ids{101}, ids{101})
		})
	}
}

func TestGateIsAskedAgainAfterThePreStopHook(t *testing.T) {
	simulate(t, kraft(), func(r *rig) {
		r.useHooks(roll.Hooks{PreStop: "true"})
		r.sim.Before(func(call sim.Call) error {
			if call.Op == sim.Custom {
				r.sim.Crash(103)
			}
			return nil
		})
		r.refuses(fault.Refused, "broker 103")
	})
}

func TestUnexpectedSettingHaltsAndTheResumeRestartsThatNodeAgain(t *testing.T) {
	simulate(t, kraft(), func(r *rig) {
		tool := r.tool(func(s *setup) {
			s.Select.Only = ids{101, 2}
			s.useHooks(roll.Hooks{Expect: map[string]string{"num.io.threads": "16"}})
		})
		for value, complaint := range []string{"does not report num.io.threads", "reports num.io.threads=1, not 16"} {
			if value > 0 {
				r.sim.SetInstall(101, sim.Install{Properties: map[string]string{"num.io.threads": "1"}})
			}
			_, err := tool.launch(nil)
			r.wantError(err, fault.Failed, complaint)
			r.wantSaid("broker 101: failed the check after its restart: it " + complaint)
		}
		r.sim.SetInstall(101, sim.Install{Properties: map[string]string{"num.io.threads": "16"}})
		tool.completes()
		r.wantSent(ids{101, 101, 101, 2}, ids{101, 101, 101, 2})
	})
}

func TestSecretCannotBeExpected(t *testing.T) {
	simulate(t, kraft(), func(r *rig) {
		r.useHooks(roll.Hooks{Expect: map[string]string{"ssl.key.password": "x"}})
		r.refuses(fault.Usage, "--expect-config cannot check it")
	})
}

func TestHoldDownLastsUntilItsEndOrAnInterrupt(t *testing.T) {
	simulate(t, kraft(), func(r *rig) {
		r.Select.Only, r.HoldDown = ids{101}, time.Hour
		r.succeeds(101)
		r.wantBetween("the start", r.sentAt(sim.Start, 101), time.Hour, time.Hour+10*time.Second)
	})
	simulate(t, kraft(), func(r *rig) {
		r.HoldDown = time.Hour
		time.AfterFunc(time.Minute, r.interrupt)
		r.fails(fault.Interrupted)
		r.wantSent(ids{101}, ids{101})
		r.wantBetween("the start", r.sentAt(sim.Start, 101), time.Minute, time.Minute)
	})
}
