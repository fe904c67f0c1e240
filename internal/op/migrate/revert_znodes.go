package migrate

import (
	"context"
	"fmt"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/host/install"
	"kafkaops/internal/words"
)

func (m *migrator) giveControlToZooKeeper(ctx context.Context, shell install.ZooKeeperShell) error {
	// The state is read again, since the controllers may have taken over at the last moment.
	zk, err := shell.Read(ctx)
	if err != nil {
		return err
	}
	if err := m.raiseControllerEpoch(ctx, shell, zk); err != nil {
		return err
	}
	var znodes []string
	if zk.KRaftHasControl {
		znodes = append(znodes, install.ControllerZnode)
	}
	if zk.HasMigration {
		znodes = append(znodes, install.MigrationZnode)
	}
	if len(znodes) == 0 {
		return nil
	}
	m.session.MarkChanged()
	zk, err = shell.Delete(ctx, znodes...)
	if err != nil {
		return err
	}
	if zk.KRaftHasControl || zk.HasMigration {
		return fault.New(fault.Failed, "ZooKeeper still records the migration, so the cluster may have no controller").
			WithHint("delete %s with: %s", znodes, shell.Call())
	}
	m.session.Events.Emit(znodesDeleted{Znodes: znodes})
	return nil
}

// raiseControllerEpoch works around KAFKA-20488. A KRaft controller stamps each partition's znode with its own epoch.
// A ZooKeeper controller with a lower epoch elects no leader for such a partition, so the next restart would take it offline.
func (m *migrator) raiseControllerEpoch(ctx context.Context, shell install.ZooKeeperShell, zk install.ZooKeeperState) error {
	if zk.ControllerEpoch >= zk.KRaftEpoch {
		return nil
	}
	m.session.MarkChanged()
	after, err := shell.SetControllerEpoch(ctx, zk.KRaftEpoch)
	if err != nil {
		return err
	}
	if after.ControllerEpoch < zk.KRaftEpoch {
		return fault.New(fault.Failed, "ZooKeeper did not take a new value for %s, so the cluster still has no controller", install.ControllerEpochZnode).
			WithHint("set that znode to %d with: %s", zk.KRaftEpoch, shell.Call()).
			ThenHint("run this again: %s", cluster.TypedUpgradeCommand())
	}
	m.session.Events.Emit(controllerEpochRaised{From: zk.ControllerEpoch, To: after.ControllerEpoch})
	return nil
}

type controllerEpochRaised struct {
	From int `json:"from"`
	To   int `json:"to"`
}

func (controllerEpochRaised) Name() string { return "controller-epoch-raised" }
func (e controllerEpochRaised) String() string {
	return fmt.Sprintf("raised ZooKeeper's controller epoch from %d to %d, which the KRaft controllers had reached", e.From, e.To)
}

type znodesDeleted struct {
	Znodes []string `json:"znodes"`
}

func (znodesDeleted) Name() string     { return "znodes-deleted" }
func (z znodesDeleted) String() string { return "deleted from ZooKeeper: " + words.And(z.Znodes) }
