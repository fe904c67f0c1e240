package migrate

import (
	"context"
	"encoding/json"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/host/install"
	"kafkaops/internal/op/provision"
	"kafkaops/internal/properties"
)

const recordVersion = 1

// record lies beside each broker's file, with that file's owner and mode. It holds what the cluster cannot show, so that
// any admin host can go on or go back, and so that the old passwords stay on the broker's host.
type record struct {
	Version   int            `json:"version"`
	ClusterID string         `json:"cluster_id"`
	Node      cluster.NodeID `json:"node"`
	// Controllers is needed before the brokers know the controllers. Brokers is needed for a broker that is down.
	Controllers []recordedController `json:"controllers"`
	Brokers     []recordedBroker     `json:"brokers"`
	// ZooKeeperFile is the broker's file for ZooKeeper alone.
	ZooKeeperFile []byte `json:"zookeeper_file"`
}

type recordedController struct {
	cluster.ControllerRef
	provision.Layout
}

type recordedBroker struct {
	ID   cluster.NodeID `json:"id"`
	Host string         `json:"host"`
	File string         `json:"file"`
}

// readRecord returns nil if there is no record, or if it came with the copy of another node's disk.
func (b *broker) readRecord(ctx context.Context, clusterID string) (*record, error) {
	text, err := b.file.Host.ReadBeside(ctx, b.file.Path, install.MigrationRecordSuffix)
	if err != nil || text == "" {
		return nil, err
	}
	name := b.file.Path + install.MigrationRecordSuffix
	var r record
	// The parser's error is not shown, because it could quote a password.
	if json.Unmarshal([]byte(text), &r) != nil || r.Version < 1 {
		return nil, refuse("%s on %s is damaged", name, b.Where()).
			WithHint("remove that file; --revert then takes the settings for ZooKeeper from the controllers")
	}
	if r.Version > recordVersion {
		return nil, refuse("%s on %s has version %d, which a later release wrote", name, b.Where(), r.Version).WithHint("use that release")
	}
	if r.Node != b.ID || r.ClusterID != clusterID {
		return nil, nil
	}
	return &r, nil
}

// writeRecords brings every broker's record up to date. It comes before the changes of each stage that leads away from ZooKeeper.
func (m *migrator) writeRecords(ctx context.Context, s *survey) error {
	shared := record{Version: recordVersion, ClusterID: m.session.ClusterID}
	for _, c := range s.controllers {
		shared.Controllers = append(shared.Controllers, recordedController{ControllerRef: c.ControllerRef, Layout: c.Layout})
	}
	for _, b := range s.brokers {
		shared.Brokers = append(shared.Brokers, recordedBroker{ID: b.ID, Host: b.Host, File: b.file.Path})
	}
	if err := m.session.Held(ctx); err != nil {
		return err
	}
	m.session.MarkChanged()
	return await.EachNamed(s.brokers, await.NoLimit, func(b *broker) error {
		own := shared
		own.Node = b.ID
		own.ZooKeeperFile = []byte(s.fileFor(b, onZooKeeper).String())
		text, err := json.MarshalIndent(own, "", "  ")
		if err != nil {
			return err
		}
		return b.file.Host.WriteBeside(context.WithoutCancel(ctx), b.file.Path, install.MigrationRecordSuffix, string(text)+"\n")
	})
}

func (m *migrator) removeRecords(ctx context.Context, s *survey) error {
	m.session.MarkChanged()
	return await.EachNamed(s.brokers, await.NoLimit, func(b *broker) error {
		return b.file.Host.RemoveBeside(ctx, b.file.Path, install.MigrationRecordSuffix)
	})
}

// zooKeeperFile returns nil if the broker has no record.
func (b *broker) zooKeeperFile() *properties.File {
	if b.record == nil {
		return nil
	}
	return properties.Parse(string(b.record.ZooKeeperFile))
}
