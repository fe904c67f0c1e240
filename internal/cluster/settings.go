package cluster

import "kafkaops/internal/release"

// Source is where a setting's value comes from.
type Source string

// The sources. Each source overrides the sources after it.
const (
	FromTopic   Source = "topic"
	FromBroker  Source = "broker"
	FromCluster Source = "cluster"
	FromFile    Source = "file"
	FromDefault Source = "default"
)

// Settings that both a broker and a topic can have.
const (
	MinISRKey          = "min.insync.replicas"
	UncleanElectionKey = "unclean.leader.election.enable"
)

// ControlledShutdownKey is the setting by which a broker hands over its leaders before it stops.
const ControlledShutdownKey = "controlled.shutdown.enable"

// A throttle needs both a rate on a broker and a list of replicas on a topic.
const (
	LeaderRateKey   = "leader.replication.throttled.rate"
	FollowerRateKey = "follower.replication.throttled.rate"
	LeaderListKey   = "leader.replication.throttled.replicas"
	FollowerListKey = "follower.replication.throttled.replicas"
)

// LogDirRateKey is the broker's limit on moves between its log directories. It needs no list of replicas.
const LogDirRateKey = "replica.alter.log.dirs.io.max.bytes.per.second"

// Settings are a broker's or a topic's settings, by key.
type Settings map[string]Setting

// Setting is a value in force.
type Setting struct {
	Value  string
	Source Source
	// Hidden says that the broker withholds the value, as it does for passwords and unknown keys.
	Hidden bool
	Type   SettingType
	// Dynamic says that a broker takes a new value without a restart.
	Dynamic bool
	// Layers holds the value from each source that gives a value. The value in force is first.
	Layers []Layer
}

// SettingType says how Kafka reads a value.
type SettingType int8

// The types of settings.
const (
	// TypeNotGiven is for a broker before Kafka 2.6, whose reply has no types.
	TypeNotGiven SettingType = iota
	// TypeUnknown is for a key that Kafka does not know, such as a plugin's key.
	TypeUnknown
	TypeText
	TypeBoolean
	TypeNumber
	TypeList
)

// Layer is the value that one source gives.
type Layer struct {
	// Key is the setting's own key, or a synonym of that key.
	Key    string
	Value  string
	Source Source
}

// From returns the value that a source gives, whether or not that value is in force.
func (s Setting) From(source Source) (string, bool) {
	for _, layer := range s.Layers {
		if layer.Source == source {
			return layer.Value, true
		}
	}
	if s.Source != source {
		return "", false
	}
	return s.Value, true
}

// SeriesOfZooKeeperBroker reads a broker's release from the default of its protocol version.
// That default is the newest version that the binary has, and it shows even when the file pins an older version.
func SeriesOfZooKeeperBroker(settings Settings) (release.Series, error) {
	newest, _ := settings[release.ProtocolKey].From(FromDefault)
	return release.ParseSeries(newest)
}

// Changes are new values for settings, by key.
type Changes map[string]string

// Unset is the change that removes a setting, so that the next source's value applies.
const Unset = ""
