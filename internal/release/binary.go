package release

import "kafkaops/internal/cluster"

// SeriesOfKRaftNode goes by the newest metadata.version that a node's binary supports.
// It is zero for a node that gave none, or is newer than the table.
func SeriesOfKRaftNode(supported Levels) Series { return SeriesOfLevel(supported[MetadataVersion]) }

// SeriesOfZooKeeperBroker goes by the default protocol, which is the binary's newest and shows beneath a pin.
func SeriesOfZooKeeperBroker(settings cluster.Settings) (Series, error) {
	newest, _ := settings[ProtocolKey].From(cluster.FromDefault)
	return ParseSeries(newest)
}
