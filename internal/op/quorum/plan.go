package quorum

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/gate"
	"kafkaops/internal/op"
	"kafkaops/internal/words"
)

// Plan is what a run is going to do.
type Plan struct {
	Voters      []Voter         `json:"voters"`
	Steps       []Step          `json:"steps"`
	VotersAfter cluster.NodeIDs `json:"voters_after"`
}

// Name implements op.Event.
func (Plan) Name() string { return "plan" }

func (p Plan) String() string {
	return fmt.Sprintf("%s, after which the voters are %s", words.Count(len(p.Steps), "step"), p.VotersAfter)
}

// Voter is a voter as the plan found it.
type Voter struct {
	ID          cluster.NodeID `json:"id"`
	Address     string         `json:"address"`
	DirectoryID string         `json:"directory_id"`
	State       VoterState     `json:"state"`
}

// VoterState says whether a voter does its job.
type VoterState string

// The states of a voter.
const (
	Leader   VoterState = "leader"
	Follower VoterState = "follower"
	Down     VoterState = "down"
	LostVote VoterState = "lost-vote"
)

// Step is one step of a plan.
type Step struct {
	Action Action         `json:"action"`
	Node   cluster.NodeID `json:"node"`
	What   string         `json:"what"`
	// Edits are those of the new controller's file, and Commands run on a controller's host.
	Edits    []string `json:"edits,omitempty"`
	Commands []string `json:"commands,omitempty"`
}

// plan makes every check that can be made before the first change. A plan without steps has nothing to do.
func (o *operation) plan(ctx context.Context) (Plan, error) {
	s, err := o.observeForChange(ctx)
	if err != nil {
		return Plan{}, err
	}
	if err := o.checkRequest(s); err != nil {
		return Plan{}, err
	}
	voterSteps, after, risks := o.foresee(s)
	if len(risks) > 0 {
		return Plan{}, o.refusal(after, risks, "cannot change the voters")
	}
	brokers, err := o.readBrokerSettings(ctx, s)
	if err != nil {
		return Plan{}, err
	}
	if err := o.completeRequest(s, brokers); err != nil {
		return Plan{}, err
	}
	if err := o.checkBrokersFindQuorum(s, after.Voters(), brokers); err != nil {
		return Plan{}, err
	}
	if err := o.planHosts(ctx, s); err != nil {
		return Plan{}, err
	}
	plan := Plan{Voters: describeVoters(s), Steps: o.describeSteps(s, voterSteps), VotersAfter: after.Voters()}
	o.warn(s, plan)
	if len(plan.Steps) == 0 {
		return plan, nil
	}
	return plan, o.checkACL(ctx)
}

// checkACL tries an election that has no effect, because that needs the same ACL as a change of voters.
func (o *operation) checkACL(ctx context.Context) error {
	err := o.session.Client.MayElect(ctx)
	if err == nil {
		return nil
	}
	if failure := fault.Of(err); failure.Kind == fault.Denied {
		return fault.New(fault.Denied, "this login may not change the voters").WithHint("%s", failure.Advice())
	}
	return fault.Of(err).WithCommand("see what is wrong with", healthCommand)
}

func (o *operation) observeForChange(ctx context.Context) (*cluster.Snapshot, error) {
	s, err := o.session.Client.Observe(ctx, cluster.Query{Expect: slices.Collect(maps.Keys(o.Hosts.Nodes)), ForStop: true})
	if err == nil && len(s.Voters()) > 0 && s.ControlLost == "" {
		o.result.Voters = s.Voters()
	}
	return s, err
}

func (o *operation) checkRequest(s *cluster.Snapshot) error {
	if err := checkCluster(s); err != nil {
		return err
	}
	if risks := gate.QuorumUnsettled(s); len(risks) > 0 {
		return o.refusal(s, risks, "cannot change the voters")
	}
	return o.checkRoles(s)
}

func (o *operation) planHosts(ctx context.Context, s *cluster.Snapshot) error {
	if o.To != nil && !o.newControllerFollows(s) {
		if err := o.planSetUp(ctx, s); err != nil {
			return err
		}
	}
	if o.Retire {
		return o.planRetirement(ctx, s)
	}
	return nil
}

func describeVoters(s *cluster.Snapshot) []Voter {
	var voters []Voter
	for _, id := range s.Voters() {
		node, _ := s.Node(id)
		voter := Voter{ID: id, Address: node.QuorumAddress, DirectoryID: node.DirectoryID.String(), State: Down}
		switch {
		case id == s.Controller:
			voter.State = Leader
		case node.Following:
			voter.State = Follower
		case s.LostItsVote(node):
			voter.State = LostVote
		}
		voters = append(voters, voter)
	}
	return voters
}

func (o *operation) describeSteps(s *cluster.Snapshot, voterSteps []voterStep) []Step {
	var steps []Step
	if p := o.setUp; p != nil && p.HasWork() {
		what := fmt.Sprintf("start %s on %s, with %s", p.Controller, p.Where(), p.File)
		steps = append(steps, Step{Action: SetUp, Node: p.ID, What: what, Edits: p.Edits(), Commands: p.Commands()})
	}
	for _, step := range voterSteps {
		what := fmt.Sprintf("remove controller %s from the voters", step.id)
		switch {
		case step.action == Add:
			what = fmt.Sprintf("add controller %s at %s to the voters, once it keeps up with the leader", step.id, o.To.Address())
		case o.replacesDisk():
			what = fmt.Sprintf("remove the old directory id of controller %s from the voters", step.id)
		case step.id == s.Controller:
			what += "; it is the leader, so the other voters elect a new leader"
		}
		steps = append(steps, Step{Action: step.action, Node: step.id, What: what})
	}
	if c := o.retiring; c != nil {
		what := fmt.Sprintf("stop %s on %s", c, c.Where())
		steps = append(steps, Step{Action: Stop, Node: c.ID, What: what, Commands: []string{c.Site.Service.Stop}})
	}
	return steps
}

func (o *operation) warn(s *cluster.Snapshot, plan Plan) {
	warnf := func(format string, args ...any) { o.session.Events.Emit(op.Warnf(format, args...)) }

	if o.From != nil && !o.replacesDisk() {
		old, _ := s.Node(o.From.ID)
		if !old.Voter {
			warnf("controller %s is not a voter, so it is not removed", o.From.ID)
		}
		// Only releases before 4.0 know the migration flag, and those have no pre-vote.
		if old.Voter && old.Following && !o.Retire && s.KnowsMigrationFlag() {
			warnf("before Kafka 4.0, a removed controller that still runs can force elections; --retire stops it")
		}
	}
	// A mistyped --to would otherwise turn a replacement into a removal without a word.
	if o.To != nil && !o.replacesDisk() && s.Voters().Has(o.To.ID) && len(plan.VotersAfter) < len(plan.Voters) {
		warnf("controller %s is a voter already, so this run adds no voter", o.To.ID)
	}
	switch count := len(plan.VotersAfter); {
	case len(plan.Steps) == 0:
	case count < 3:
		warnf("a quorum of %s is lost while any voter is down", words.Count(count, "voter"))
	case count%2 == 0:
		warnf("a quorum of %d voters survives no more failures than a quorum of %d", count, count-1)
	}
}
