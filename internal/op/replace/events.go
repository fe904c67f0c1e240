package replace

import (
	"fmt"

	"kafkaops/internal/cluster"
	"kafkaops/internal/words"
)

// Began names the plan's folder in the journal, so that the same command finds its plan again.
type Began struct {
	Dir string `json:"dir"`
	// Request is a fingerprint of the command's arguments. It is empty if the arguments were only the folder.
	Request string `json:"request,omitempty"`
}

// Name implements op.Event.
func (Began) Name() string     { return "began" }
func (b Began) String() string { return "the plan is in " + b.Dir }

// Demoted ends phase one.
type Demoted struct {
	Brokers cluster.NodeIDs `json:"brokers"`
	// Leading counts the plan's partitions that the brokers still lead.
	Leading int `json:"still_leading"`
}

// Name implements op.Event.
func (Demoted) Name() string { return "demoted" }

func (d Demoted) String() string {
	if d.Leading > 0 {
		return fmt.Sprintf("phase one is done, but %s %s", brokersThat(d.Brokers, "still leads", "still lead"), words.Count(d.Leading, "partition"))
	}
	return fmt.Sprintf("phase one is done: %s none of the plan's partitions", brokersThat(d.Brokers, "leads", "lead"))
}

// Retired says that a broker is stopped, and that the cluster has forgotten it.
type Retired struct {
	Broker cluster.NodeID `json:"broker"`
}

// Name implements op.Event.
func (Retired) Name() string { return "retired" }

func (r Retired) String() string {
	return fmt.Sprintf("broker %s is retired; keep it from starting at boot, and take it out of any config file", r.Broker)
}

// nameBrokers returns "broker 101" or "brokers 101,102".
func nameBrokers(ids cluster.NodeIDs) string {
	return words.Plural(len(ids), "broker") + " " + ids.String()
}

// brokersThat names the brokers before the form of a verb that fits their number.
func brokersThat(ids cluster.NodeIDs, singular, plural string) string {
	if len(ids) == 1 {
		return nameBrokers(ids) + " " + singular
	}
	return nameBrokers(ids) + " " + plural
}
