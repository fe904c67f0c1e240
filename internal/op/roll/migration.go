package roll

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/host/install"
	"kafkaops/internal/op"
)

// migrationGuard keeps a restart from moving a migration from ZooKeeper to KRaft to its next stage. The last stage
// cannot be undone: the migration is finalised as soon as a controller without the flag becomes active.
type migrationGuard struct {
	Env
	nodeTimeout time.Duration
	allowed     MigrationStep

	mu sync.Mutex
	// snapshot is that of the last check of a node's file, or nil. It serves to check the node again once it is down.
	snapshot *cluster.Snapshot
	// processes are kept because only the command line of a process says which file a start will read.
	processes map[cluster.NodeID]*install.Process
	// found is the answer of the controllers' hosts. Their logs are long, so they are read only once.
	found *Migration
}

// MigrationStep is a step of a migration that a roll may take. The zero value is none.
type MigrationStep int

// The steps.
const (
	// ChangeBrokers lets brokers come back in another mode, or with another migration flag.
	ChangeBrokers MigrationStep = iota + 1
	// Finalize lets controllers come back without the migration flag.
	Finalize
)

func newMigrationGuard(env Env, config Config) *migrationGuard {
	return &migrationGuard{Env: env, nodeTimeout: config.nodeTimeout(), allowed: config.MigrationStep, processes: map[cluster.NodeID]*install.Process{}}
}

// newControllers lists the nodes of the config file that are controllers which no broker knows. They are not brokers that are down.
func (g *migrationGuard) newControllers(ctx context.Context, s *cluster.Snapshot) cluster.NodeIDs {
	if s.Mode != cluster.ZooKeeper {
		return nil
	}
	return g.findOnce(ctx, s).NewControllers
}

// checkCopyCannotBegin refuses to stop the last brokers that lack the flag, if they hold nothing.
// The controllers would no longer wait for them, and would take over.
func (g *migrationGuard) checkCopyCannotBegin(s *cluster.Snapshot, wave []Node) error {
	if s.Migration != cluster.SomeBrokersFlagged || g.allowed == ChangeBrokers {
		return nil
	}
	unflagged := s.NodeIDs(func(n cluster.Node) bool { return n.Broker && n.MigrationFlag == cluster.FlagOff })
	isWaitedFor := func(id cluster.NodeID) bool { return !idsOf(wave).Has(id) || !s.HoldsNothing(id) }
	if slices.ContainsFunc(unflagged, isWaitedFor) {
		return nil
	}
	return fault.New(fault.Refused, "stopping %s would let the controllers take over from ZooKeeper, since no other broker lacks the migration flag", names(wave)).
		WithHint("continue the migration with: %s; or revert it with: %s", cluster.MigrateCommand(), cluster.MigrateCommand("--revert"))
}

// checkStop refuses a stop after which the metadata may be copied, or a controller without the flag may become active.
// It needs no host, so it is quick enough for the snapshot on which the stop is sent.
func (g *migrationGuard) checkStop(s *cluster.Snapshot, wave []Node) error {
	if err := g.checkCopyCannotBegin(s, wave); err != nil || g.allowed == Finalize {
		return err
	}
	stopsVoter := slices.ContainsFunc(wave, func(n Node) bool { return n.Voter })
	if !s.Migration.UnderWay() || !stopsVoter {
		return nil
	}
	unflagged := s.NodeIDs(func(n cluster.Node) bool { return n.Voter && n.MigrationFlag == cluster.FlagOff })
	if successors := unflagged.Without(idsOf(wave)...); len(successors) > 0 {
		return unflaggedSuccessor(names(wave), successors[0], "runs")
	}
	return nil
}

// checkRestart is checkStop together with the checks that read files on the hosts.
func (g *migrationGuard) checkRestart(ctx context.Context, s *cluster.Snapshot, node Node) error {
	if err := g.checkStop(s, []Node{node}); err != nil || g.allowed == Finalize {
		return err
	}
	if err := g.checkFile(ctx, s, node); err != nil {
		return err
	}
	if node.Voter && g.findOnce(ctx, s).Stage.UnderWay() {
		return g.checkSuccessors(ctx, node)
	}
	return nil
}

// checkSuccessors is for a voter's stop during a migration. Every other voter must show the flag, on its listener or in its file.
func (g *migrationGuard) checkSuccessors(ctx context.Context, node Node) error {
	s, err := g.Cluster.Observe(ctx, cluster.Query{WaitForControllers: true})
	if err != nil {
		return err
	}
	if s.Migration == cluster.NoMigration {
		return nil
	}
	unproven := s.NodeIDs(func(n cluster.Node) bool { return n.Voter && n.Up() && n.MigrationFlag != cluster.FlagOn })
	others, err := resolveAll(g.Inventory, s, unproven.Without(node.ID))
	if err != nil {
		return err
	}
	for _, other := range others {
		if other.MigrationFlag == cluster.FlagOff {
			return unflaggedSuccessor(node.String(), other.ID, "runs")
		}
		startup, err := g.readStartup(ctx, s, other)
		switch {
		case errors.Is(err, install.ErrNotShown):
			return unreadableFile(other, err)
		case err != nil:
			return other.wrap(err)
		case startup.Flag != cluster.FlagOn:
			return unflaggedSuccessor(node.String(), other.ID, "may run").
				WithDetailf("its listener does not answer, and %s on %s lacks the flag", startup.Process.Properties, other.Where())
		}
	}
	return nil
}

func unflaggedSuccessor(stopping string, successor cluster.NodeID, verb string) *fault.Error {
	restart := fault.Command{"kafka-roll", "--broker-ids", successor.String()}
	return fault.New(fault.Refused, "stopping %s could finalise the migration to KRaft for good: controller %s %s without %s=true, and may become active",
		stopping, successor, verb, cluster.MigrationKey).
		WithHint("put the flag back in the file of controller %s, and restart it with: %s; to finalise on purpose, use kafka-upgrade migrate --finalize", successor, restart)
}

// checkBeforeStart checks the file again, since a hook or a configuration tool may have rewritten it
// while the node was down. A node that stays down can be repaired, and a finalised migration cannot.
func (g *migrationGuard) checkBeforeStart(ctx context.Context, node Node) error {
	s := g.lastSnapshot(ctx)
	var lastErr error
	err := await.Until(ctx, g.nodeTimeout, func() (await.Outcome, error) {
		lastErr = g.checkFile(ctx, s, node)
		if lastErr == nil || fault.Of(lastErr).Kind == fault.Refused {
			return await.Reached, nil
		}
		g.Hosts.Forget(node.Site.Target)
		g.Events.Emit(op.Waiting{For: node.Where() + " to show the settings of " + node.String(), Detail: lastErr.Error()})
		return await.Stuck, nil
	})
	if lastErr == nil {
		return err
	}
	refusal := fault.Of(lastErr)
	return fault.New(fault.Failed, "%s is left down: %w", node, lastErr).
		WithDetails(refusal.Details...).
		WithHint("%s", refusal.Advice()).
		ThenHint("%s", startHint(g.Inventory, node))
}

// lastSnapshot returns the snapshot of the last check. A run that begins with a start has made no check, and takes a snapshot.
func (g *migrationGuard) lastSnapshot(ctx context.Context) *cluster.Snapshot {
	g.mu.Lock()
	last := g.snapshot
	g.mu.Unlock()
	if last != nil {
		return last
	}
	s, err := g.Cluster.Observe(ctx, cluster.Query{})
	if err != nil {
		return &cluster.Snapshot{}
	}
	return s
}

// findOnce is FindMigration, but asks the hosts only once in a run.
func (g *migrationGuard) findOnce(ctx context.Context, s *cluster.Snapshot) Migration {
	if s.Migration != cluster.MigrationNotKnown {
		return Migration{Stage: s.Migration}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.found != nil {
		return *g.found
	}
	// The usual wait for the controllers' listeners is short, and the listeners may only be slow.
	if fuller, err := g.Cluster.Observe(ctx, cluster.Query{Expect: s.AllNodes(), WaitForControllers: true}); err == nil {
		s = fuller
	}
	g.found = new(FindMigration(ctx, g.Hosts, g.Inventory, s))
	if s.Mode == cluster.KRaft {
		g.found.WarnIfUnchecked(g.Events)
	}
	return *g.found
}
