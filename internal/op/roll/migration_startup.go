package roll

import (
	"context"
	"errors"
	"slices"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/host/install"
)

// checkFile refuses a node whose file would move a migration to another stage.
// A snapshot without nodes means that no broker answers.
func (g *migrationGuard) checkFile(ctx context.Context, s *cluster.Snapshot, node Node) error {
	g.mu.Lock()
	g.snapshot = s
	g.mu.Unlock()
	isAllowed := g.allowed == Finalize || g.allowed == ChangeBrokers && node.Broker && !node.Voter
	if isAllowed || !canChangeMigration(s, node) {
		return nil
	}
	startup, readErr := g.readStartup(ctx, s, node)
	if readErr != nil && !errors.Is(readErr, install.ErrNotShown) {
		return node.wrap(readErr)
	}
	if !node.Voter && !startup.IsController {
		return checkBrokerFile(s, node, startup, readErr)
	}
	if !node.Voter && s.Mode == cluster.ZooKeeper {
		return fault.New(fault.Refused, "node %s is a KRaft controller that no broker knows yet: %s", node.ID, cluster.ControllersStarted.Describe()).
			WithCommand("start it with", cluster.MigrateCommand("--until", "controllers"))
	}
	if startup.Flag == cluster.FlagOn {
		return nil
	}
	if s.Voters().Has(node.ID) {
		found := g.findOnce(ctx, s)
		if found.Stage == cluster.MigrationNotKnown && readErr == nil {
			// The file of a controller that is down may have been found only now, and it names the metadata log.
			if state, _ := hostOf(g.Hosts, node).ReadMigrationState(ctx, startup); state.UnderWay() {
				found.Stage = cluster.AllBrokersOnKRaft
			}
		}
		if found.Stage == cluster.MigrationNotKnown && g.brokerRecordsMigration(ctx, s) {
			found.Stage = cluster.AllBrokersOnKRaft
		}
		return checkUnflaggedController(found, node, startup, readErr)
	}
	// The cluster does not show the quorum, so this controller's own host is all there is to ask.
	node.Voter = true
	alone := &cluster.Snapshot{ClusterID: s.ClusterID, Migration: cluster.MigrationNotKnown, Nodes: []cluster.Node{node.Node}}
	return checkUnflaggedController(FindMigration(ctx, g.Hosts, g.Inventory, alone), node, startup, readErr)
}

// canChangeMigration is false on most clusters, which saves reading the node's file.
func canChangeMigration(s *cluster.Snapshot, node Node) bool {
	switch {
	case node.MigrationFlag == cluster.FlagUnsupported || !s.CanMigrate():
		return false
	case len(s.Nodes) == 0 || s.Migration != cluster.NoMigration:
		return true
	default:
		return s.Mode == cluster.ZooKeeper && s.KnowsMigrationFlag()
	}
}

// checkUnflaggedController is for a controller whose file lacks the flag, or cannot be read.
func checkUnflaggedController(m Migration, node Node, startup install.Startup, readErr error) error {
	switch {
	case m.Stage.UnderWay() && readErr != nil:
		return unreadableFile(node, readErr)
	case m.Stage.UnderWay():
		return fault.New(fault.Refused, "a start of %s would finalise the migration from ZooKeeper to KRaft for good: %s on %s does not set %s=true",
			node, startup.Process.Properties, node.Where(), cluster.MigrationKey).
			WithDetails("to finalise on purpose, use kafka-upgrade migrate --finalize").
			WithHint("put %s=true back in that file", cluster.MigrationKey)
	case m.Suspected:
		return fault.New(fault.Refused, "a start of %s may finalise a migration from ZooKeeper to KRaft for good: a controller's file sets zookeeper.connect, but not %s=true",
			node, cluster.MigrationKey).WithDetails(m.Doubts...).
			WithHint("if the migration was finalised, remove zookeeper.connect from the controllers' files; if not, put %s=true back", cluster.MigrationKey)
	default:
		return nil
	}
}

// checkBrokerFile wants a broker to come back as it runs now. A broker that is down must match any broker that runs.
func checkBrokerFile(s *cluster.Snapshot, node Node, startup install.Startup, readErr error) error {
	if readErr != nil {
		if s.Migration.UnderWay() {
			return unreadableFile(node, readErr)
		}
		return nil
	}
	models := []cluster.Node{node.Node}
	if node.Mode == "" {
		models = filter(s.Nodes, func(n cluster.Node) bool { return n.Broker && n.Mode != "" })
	}
	matches := func(n cluster.Node) bool {
		sameFlag := (n.MigrationFlag == cluster.FlagOn) == (startup.Flag == cluster.FlagOn)
		return n.Mode == startup.Mode && (n.Mode == cluster.KRaft || sameFlag)
	}
	if len(models) == 0 || slices.ContainsFunc(models, matches) {
		return nil
	}
	return fault.New(fault.Refused, "a start of %s would be a step of a migration between ZooKeeper and KRaft: %s on %s is for %s",
		node, startup.Process.Properties, node.Where(), describeBrokerMode(startup.Mode, startup.Flag)).
		WithHint("if kafka-upgrade migrate was interrupted, run it again; otherwise change that file back to %s", describeBrokerMode(models[0].Mode, models[0].MigrationFlag))
}

func describeBrokerMode(mode cluster.Mode, flag cluster.MigrationFlag) string {
	switch {
	case mode == cluster.KRaft:
		return "KRaft mode"
	case flag == cluster.FlagOn:
		return "ZooKeeper mode with " + cluster.MigrationKey + "=true"
	default:
		return "ZooKeeper mode without " + cluster.MigrationKey + "=true"
	}
}

func unreadableFile(node Node, cause error) error {
	return fault.New(fault.Refused, "a migration from ZooKeeper to KRaft is under way, and it is not known with which settings %s would start: %v", node, cause).
		WithHint("set install.properties in the config file to a file that the login can read on %s", node.Where())
}

// readStartup reads the file from which a node would start. It works after the stop too, since it remembers the node's process.
func (g *migrationGuard) readStartup(ctx context.Context, s *cluster.Snapshot, node Node) (install.Startup, error) {
	machine := hostOf(g.Hosts, node)
	g.mu.Lock()
	process := g.processes[node.ID]
	g.mu.Unlock()
	if process != nil {
		return machine.ReadStartup(ctx, process)
	}
	startup, err := machine.FindStartupForRestart(ctx, install.IdentityOf(s.ClusterID, node.Node), node.Site.Install.Properties)
	if errors.Is(err, install.ErrNotShown) && node.Site.Install.Properties == "" {
		if file := g.findFileLikeBrokers(ctx, s, node); file != "" {
			startup, err = machine.ReadStartup(ctx, &install.Process{Properties: file})
		}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.processes[node.ID] = startup.Process
	return startup, err
}

// findFileLikeBrokers is for a node that is down. It returns the path of a running broker's file, if
// the file of that name on the node's host is proved to be the node's own. Otherwise it returns "".
func (g *migrationGuard) findFileLikeBrokers(ctx context.Context, s *cluster.Snapshot, node Node) string {
	_, file := g.findAnyBrokersFile(ctx, s, node.ID)
	if file == "" {
		return ""
	}
	ownership, err := hostOf(g.Hosts, node).Identify(ctx, install.IdentityOf(s.ClusterID, node.Node), &install.Process{Properties: file})
	if err != nil || ownership.Owner != install.ThisNode {
		return ""
	}
	return file
}

// brokerRecordsMigration looks for the record that kafka-upgrade migrate keeps until the migration has ended.
func (g *migrationGuard) brokerRecordsMigration(ctx context.Context, s *cluster.Snapshot) bool {
	machine, file := g.findAnyBrokersFile(ctx, s, cluster.NoNode)
	if file == "" {
		return false
	}
	record, _ := machine.ReadBeside(ctx, file, install.MigrationRecordSuffix) // A record that cannot be read shows nothing.
	return record != ""
}

// findAnyBrokersFile returns no file if the host of no running broker shows one.
func (g *migrationGuard) findAnyBrokersFile(ctx context.Context, s *cluster.Snapshot, except cluster.NodeID) (machine install.Host, file string) {
	brokers, err := resolveAll(g.Inventory, s, s.NodeIDs(cluster.Node.Serving).Without(except))
	if err != nil {
		return install.Host{}, ""
	}
	for _, broker := range brokers {
		machine = hostOf(g.Hosts, broker)
		if startup, err := machine.FindStartup(ctx, install.IdentityOf(s.ClusterID, broker.Node), ""); err == nil {
			return machine, startup.Process.Properties
		}
	}
	return install.Host{}, ""
}
