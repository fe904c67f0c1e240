package verify

import (
	"fmt"
	"regexp"
	"time"

	"kafkaops/internal/fault"
)

// Mode says whether this process writes, reads, or does both.
type Mode string

// The modes, which are the subcommands.
const (
	ProducerConsumer Mode = "producer-consumer"
	Producer         Mode = "producer"
	Consumer         Mode = "consumer"
)

func (m Mode) writes() bool    { return m != Consumer }
func (m Mode) readsLive() bool { return m != Producer }

// Options describes a load.
type Options struct {
	Mode       Mode
	Topics     Topics
	Producers  int
	Pace       Pace
	ExtraBytes int
	Settings   Settings

	// ExitAfter is how long records are sent. Zero means no limit.
	ExitAfter time.Duration
	// MaxStall is the longest stall that does not fail the load. Zero means no limit.
	MaxStall time.Duration
	// DrainLimit limits each wait before and after the load. Only time without progress counts.
	DrainLimit  time.Duration
	ReportEvery time.Duration
	// LedgerFile is read in Consumer mode, and written in the other modes.
	LedgerFile string
	// StateDir is where the runs on this host keep their locks.
	StateDir string
}

// Topics describes the topics of a load.
type Topics struct {
	Stem       string
	Count      int
	Partitions int
	// If ReplicationFactor or MinISR is zero, a value is chosen to suit the cluster.
	ReplicationFactor int
	MinISR            int
	Recreate          bool
	BatchSize         int
	BatchPause        time.Duration
}

// Names returns the topics' names, in the same form as KafkaTool's.
func (t Topics) Names() []string {
	names := make([]string, t.Count)
	for i := range names {
		names[i] = fmt.Sprintf("%s-%04d", t.Stem, i)
	}
	return names
}

const (
	maxPartitions = 1_000_000
	maxExtraBytes = 64 << 20
)

var legalStem = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,240}$`)

// check refuses options that are wrong for any cluster.
func (o Options) check() error {
	usage := func(format string, args ...any) *fault.Error { return fault.New(fault.Usage, format, args...) }
	t := o.Topics
	pace := o.Pace
	switch {
	case !legalStem.MatchString(t.Stem):
		return usage("--topic-stem %q is not a legal topic name", t.Stem).
			WithHint("use up to 240 letters, digits, dots, dashes and underscores")
	case t.Count > maxPartitions/t.Partitions:
		return usage("%d topics of %d partitions are more than the limit of %d partitions", t.Count, t.Partitions, maxPartitions).
			WithHint("lower --topics or --partitions")
	case !o.Mode.writes():
		return nil
	case t.Count%o.Producers != 0:
		return usage("--producers %d does not divide --topics %d", o.Producers, t.Count).
			WithHint("give --topics a multiple of --producers, because each producer writes an equal share of the topics")
	case t.ReplicationFactor > 0 && t.MinISR > t.ReplicationFactor:
		return usage("--min-isr %d is more than --replication-factor %d, so no write could succeed", t.MinISR, t.ReplicationFactor).
			WithHint("give --min-isr %d or less", t.ReplicationFactor)
	case o.ExtraBytes > maxExtraBytes:
		return usage("--extra-payload-bytes must be at most %d", maxExtraBytes)
	case pace.BurstCycle > 0 && pace.BurstDuration > pace.BurstCycle:
		return usage("--burst-duration is longer than --burst-cycle").WithHint("shorten --burst-duration, or lengthen --burst-cycle; a bare number is milliseconds")
	case pace.BurstCycle > 0 && pace.Rate == Unlimited:
		return usage("bursts need a rate, not --messages-per-second max").
			WithHint("give --messages-per-second a number, or leave out --burst-cycle")
	}
	return nil
}
