package migrate

import (
	"context"
	"slices"
	"strings"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/host"
	"kafkaops/internal/host/install"
	"kafkaops/internal/op"
	"kafkaops/internal/properties"
	"kafkaops/internal/properties/serverconfig"
	"kafkaops/internal/release"
	"kafkaops/internal/words"
)

// bridgeRelease is the last release with ZooKeeper, and the one that Kafka's guide to the migration asks for.
var bridgeRelease = release.LastWithZooKeeper.Series()

// checkReleases refuses a broker in ZooKeeper mode whose release or protocol is not the bridge release's.
func checkReleases(ctx context.Context, c op.Client, s *cluster.Snapshot) error {
	for _, node := range s.Nodes {
		if !node.Serving() || node.Mode == cluster.KRaft {
			continue
		}
		settings, err := c.BrokerSettings(ctx, node.ID, release.ProtocolKey)
		if err != nil {
			return err
		}
		series, _ := cluster.SeriesOfZooKeeperBroker(settings)
		protocol, _ := release.ParseSeries(settings[release.ProtocolKey].Value)
		// A migration that was begun by hand on an earlier release can still be taken on, or back.
		if !s.Migration.UnderWay() && (series != bridgeRelease || protocol != bridgeRelease) {
			return refuse("%s runs Kafka %s with the protocol %s, and a migration needs both at %s", node, series, protocol, bridgeRelease).
				WithCommand("see the stages of that upgrade with", fault.Command{"kafka-upgrade", "plan", "--to", release.LastWithZooKeeper.String()})
		}
	}
	return nil
}

// refuseMissingBroker is for a broker that this command cannot start. The controllers would wait for it for ever.
func (m *migrator) refuseMissingBroker(s *cluster.Snapshot, node cluster.Node) *fault.Error {
	held := s.PartitionIDs(func(p *cluster.Partition) bool { return p.Replicas.Has(node.ID) })
	drain := fault.Command{"kafka-replace-broker", "run", "--from", node.ID.String()}
	return refuse("%s does not answer, and a migration needs every broker that holds a replica", node).
		WithDetailf("it holds %s: %s", words.Count(len(held), "partition"), words.Some(cluster.PartitionNames(held), 10)).
		WithHint("start it with: %s; if it is gone for good, move its replicas with: %s", cluster.StartCommand(m.Inventory.RefOf(node)), drain)
}

// checkNotFinalizing refuses while a controller could become active without the flag, which would end the migration for good.
func (s *survey) checkNotFinalizing() error {
	for _, c := range s.controllers {
		if !c.Formatted || c.Values().HasMigrationFlag() && c.flag != cluster.FlagOff {
			continue
		}
		refused := refuse("%s runs, or would start, without %s=true, and would finalise the migration once it is active", c, cluster.MigrationKey).
			WithDetails("to finalise on purpose, give --finalize").
			WithHint("put that setting and the zookeeper keys back into %s on %s", c.File, c.Where())
		if c.flag == cluster.FlagOff {
			return refused.ThenHint("restart it with: %s", fault.Command{"kafka-roll", "--broker-ids", c.ID.String()})
		}
		return refused
	}
	return nil
}

// checkNotFinalizedEarly is for a controller that has become active without the flag while brokers were still on ZooKeeper.
// Its metadata is the only current one, so it must not be cleared. No roll is safe either, since those brokers hear of no change.
func (s *survey) checkNotFinalizedEarly(zk install.ZooKeeperState) error {
	if s.state() != install.Finalized || !zk.KRaftHasControl || !zk.Copied {
		return nil
	}
	refused := refuse("a controller without %s=true has finalised the migration, and the brokers in ZooKeeper mode get no more metadata updates", cluster.MigrationKey).
		WithHint("ZooKeeper is out of date, so there is no way back; make these edits, and restart those brokers by hand, one after another")
	for _, b := range s.brokersAt(isDown, onZooKeeper, flagged) {
		for _, edit := range s.editFor(b, onKRaft).nodePlan().Edits {
			refused = refused.WithDetailf("%s on %s: %s", b.file.Path, b.Where(), edit)
		}
	}
	return refused
}

// checkAgreesWithZooKeeper refuses to go on with what an earlier attempt has left. Controllers with an old copy would put old
// metadata in place of the cluster's. New controllers beside an old /migration would take the cluster to be empty.
func (s *survey) checkAgreesWithZooKeeper(zk install.ZooKeeperState) error {
	if err := s.checkNotFinalizedEarly(zk); err != nil {
		return err
	}
	back := cluster.MigrateCommand("--revert")
	anyUnformatted := slices.ContainsFunc(s.controllers, func(c *controller) bool { return !c.Formatted })
	anyFormatted := slices.ContainsFunc(s.controllers, func(c *controller) bool { return c.Formatted })
	switch state := s.state(); {
	case state == install.NeverMigrated || state == install.Finalized:
		return refuse("the controllers have run without %s=true, so they are a KRaft cluster of their own", cluster.MigrationKey).
			WithCommand("clear their storage with", append(back, s.controllerFlags()...))
	case s.hasCopied() && (!zk.KRaftHasControl || !zk.HasMigration || len(s.brokersAt(onZooKeeper)) > 0):
		return refuse("the controllers hold a copy of the metadata that ZooKeeper no longer follows").
			WithCommand("finish the way back with", append(back, s.controllerFlags()...))
	case zk.Copied && (anyUnformatted || !s.hasCopied()), zk.HasMigration && !anyFormatted, zk.KRaftHasControl && !anyFormatted:
		return refuse("ZooKeeper records a migration that the controllers do not all have").
			WithCommand("finish the way back, and begin again, with", back)
	}
	return nil
}

func (s *survey) controllerFlags() []string {
	var flags []string
	for _, c := range s.controllers {
		flags = append(flags, "--controller", c.ControllerRef.String())
	}
	return flags
}

// zooKeeperShell runs on a broker's host. That broker's file may be for KRaft by now, so the address comes from its file for ZooKeeper.
func (m *migrator) zooKeeperShell(ctx context.Context, s *survey) (install.ZooKeeperShell, error) {
	b := s.runningBroker()
	values := serverconfig.Values(s.fileFor(b, onZooKeeper).Values())
	shell := install.ZooKeeperShell{Host: b.file.Host, Connect: values[serverconfig.ZooKeeperConnectKey], ClusterID: m.session.ClusterID}
	if b.file.Process != nil {
		shell.LoginFlag = b.file.Process.LoginFlag
	}
	installDir := b.installDir()
	usesTLS := values["zookeeper.ssl.client.enable"] == "true"
	switch {
	case usesTLS && b.values().IsKRaft() && len(s.controllers) > 0:
		// Only the controllers' files still have the keys for TLS.
		c := s.controllers[0]
		shell.Host = c.Machine
		shell.TLSFile = c.File
		installDir = c.InstallDir
	case usesTLS:
		shell.TLSFile = b.file.Path
	}
	if installDir == "" || shell.Connect == "" {
		return shell, refuse("%s does not show where Kafka is installed, or where ZooKeeper is", b).
			WithHint("give --install-link, and see that %s sets %s", b.file.Path, serverconfig.ZooKeeperConnectKey)
	}
	var err error
	shell.Script, err = shell.Host.FindScript(ctx, installDir, install.ZooKeeperScript)
	return shell, err
}

// checkBrokerFile has the broker's own Kafka parse a planned file, and refuses what would keep the edit from taking effect.
func (m *migrator) checkBrokerFile(ctx context.Context, b *broker, planned *properties.File) error {
	values := serverconfig.Values(planned.Values())
	for _, key := range b.values().ChangedKeys(values) {
		if err := b.file.CheckNotOverridden(key); err != nil {
			return err
		}
	}
	if !m.NoEdit {
		if err := b.file.CheckEditable(ctx); err != nil {
			return err
		}
	}
	// A config provider may need a file or a variable that only the service has.
	if b.file.Process == nil || values.UsesProvider() {
		return nil
	}
	verdict, err := b.file.Host.Parse(ctx, b.file.Process, b.file.Process.WithOverrides(planned))
	if err != nil || verdict.Rejection == "" {
		return err
	}
	return refuse("its Kafka would not start with the file that the migration needs: %s", values.WithoutPasswords(verdict.Rejection)).
		WithHint("correct the setting that Kafka names in %s on %s", b.file.Path, b.Where())
}

// checkDistinct refuses a controller whose stop command would stop a broker too.
func (s *survey) checkDistinct() error {
	var sites []host.Node
	for _, b := range s.brokers {
		sites = append(sites, b.Site)
	}
	for _, c := range s.controllers {
		sites = append(sites, c.Site)
	}
	return host.CheckDistinct(sites)
}

// checkBesideLogDirs refuses storage in a log directory of a broker on the same host. That broker would take it for a partition.
func (s *survey) checkBesideLogDirs(c *controller, values serverconfig.Values) error {
	for _, b := range s.brokers {
		for _, logDir := range b.values().LogDirs() {
			isInside := func(dir string) bool { return strings.HasPrefix(dir+"/", logDir+"/") }
			if b.Site.Target.Name == c.Site.Target.Name && slices.ContainsFunc(values.StorageDirs(), isInside) {
				return refuse("%s would have its storage in %s, which is a log directory of %s", c, logDir, b).
					WithHint("give --controller-log-dir a directory beside that log directory")
			}
		}
	}
	return nil
}

// checkControllerReleases refuses another release than the brokers'.
func (s *survey) checkControllerReleases(ctx context.Context) error {
	return await.EachNamed(s.controllers, await.NoLimit, func(c *controller) error {
		version, err := c.Machine.InstalledVersion(ctx, install.JarFolders(c.InstallDir))
		if err != nil || c.Formatted || version.IsZero() || version.Series() == bridgeRelease {
			return err
		}
		return refuse("%s on %s is Kafka %s, and a migration needs %s", c.InstallDir, c.Where(), version, bridgeRelease).
			WithHint("install the brokers' release there")
	})
}

// warnOfRisks says what the operator should know before the first change.
func (m *migrator) warnOfRisks(s *survey) {
	if count := len(s.controllers); count < 3 {
		m.session.Events.Emit(op.Warnf("with %s, the cluster has no active controller while a controller restarts; three controllers are usual", words.Count(count, "controller")))
	}
	if slices.ContainsFunc(s.brokers, func(b *broker) bool { return len(b.LogDirs) > 1 }) {
		m.session.Events.Emit(op.Warnf("until a broker with several log directories is on KRaft, the failure of one log directory stops the broker"))
	}
	if s.runningBroker().file.Process != nil && s.runningBroker().file.Process.LoginFlag != "" {
		m.session.Events.Emit(op.Warnf("the brokers' service gives Java a JAAS file; the controllers' service may need the same, to log in to ZooKeeper"))
	}
}
