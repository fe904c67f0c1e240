package cluster

// Group is a consumer group and what it has committed.
type Group struct {
	Name string
	// State is empty before Kafka 2.6, and Protocol before 3.8.
	State, Protocol string
	Committed       map[PartitionID]int64
}

// Consumption is how far each group has read, and how far the logs go.
type Consumption struct {
	Snapshot *Snapshot
	// Groups is sorted by name.
	Groups []Group
	// Ends holds the high watermark of each committed partition whose leader gave it.
	Ends map[PartitionID]int64
}
