package cluster

import (
	"slices"
	"strconv"
	"strings"
)

// NodeID is a broker's or a controller's id.
type NodeID int32

// NoNode is the leader of a partition or quorum that has none.
const NoNode NodeID = -1

func (id NodeID) String() string { return strconv.Itoa(int(id)) }

// NodeIDs is an ordered list of nodes, such as a replica list.
type NodeIDs []NodeID

// Has reports whether id is in the list.
func (ids NodeIDs) Has(id NodeID) bool { return slices.Contains(ids, id) }

// Without returns the list less the others, in the same order.
func (ids NodeIDs) Without(others ...NodeID) NodeIDs {
	return slices.DeleteFunc(slices.Clone(ids), NodeIDs(others).Has)
}

// String joins the ids with commas, as Kafka's tools and our flags do.
func (ids NodeIDs) String() string {
	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = id.String()
	}
	return strings.Join(texts, ",")
}
