package verifycmd

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"kafkaops/internal/cli"
	"kafkaops/internal/verify"
)

type options struct {
	verify.Options
	properties []verify.Property
	reportFile string
	// These are switches of KafkaTool's that are accepted, but cannot be honoured.
	sequenceValidation, oauthCallback, oauthAssertion bool
}

func newOptions(mode verify.Mode) *options {
	return &options{sequenceValidation: true, Options: verify.Options{
		Mode:        mode,
		Topics:      verify.Topics{Stem: "my-topic", Count: 1, Partitions: 10, Recreate: true, BatchSize: 500},
		Producers:   1,
		Pace:        verify.Pace{Rate: 1000},
		ReportEvery: 10 * time.Second,
		DrainLimit:  time.Minute,
	}}
}

const (
	topicsGroup  cli.Group = "Topics"
	loadGroup    cli.Group = "Load"
	verdictGroup cli.Group = "End and verdict"
)

// writerFlagNames are the flags that do nothing for a run that only reads.
var writerFlagNames = []string{
	"partitions", "replication-factor", "min-isr", "recreate-topics", "recreate-topics-delay", "recreate-topics-batch-size",
	"producers", "messages-per-second", "burst-messages-per-second", "burst-cycle", "burst-duration", "extra-payload-bytes", "yes",
}

func (o *options) flags() []cli.Flag {
	return slices.Concat(o.topicFlags(), o.loadFlags(), o.verdictFlags(), o.kafkaToolFlags())
}

func (o *options) topicFlags() []cli.Flag {
	topics := &o.Topics
	return topicsGroup.Of([]cli.Flag{
		{Name: "topic-stem", Arg: "NAME", Value: cli.String(&topics.Stem), Usage: "the topics are named NAME-0000, NAME-0001 and so on"},
		{Name: "topics", Value: cli.Int(&topics.Count, 1), Usage: "the number of topics"},
		{Name: "partitions", Value: cli.Int(&topics.Partitions, 1), Usage: "the number of partitions of each topic"},
		{Name: "replication-factor", Value: cli.Int(&topics.ReplicationFactor, 1),
			Usage: "the number of replicas of each partition (default: 3, or fewer on a smaller cluster)"},
		{Name: "min-isr", Value: cli.Int(&topics.MinISR, 1), Usage: "the topics' min.insync.replicas (default: 2, or 1 with one replica)"},
		{Name: "recreate-topics", Value: cli.OptionalBool(&topics.Recreate), Usage: "delete the topics and create them again before the load starts"},
		{Name: "recreate-topics-batch-size", Value: cli.Int(&topics.BatchSize, 1), Usage: "delete or create at most this many topics in one request"},
		{Name: "recreate-topics-delay", Value: cli.Milliseconds(&topics.BatchPause),
			Usage: "wait this long after each batch of topics; a plain number is milliseconds"},
	}...)
}

func (o *options) loadFlags() []cli.Flag {
	pace := &o.Pace
	rate := cli.Func(o.parseRate)
	rate.Default = strconv.Itoa(pace.Rate)
	return loadGroup.Of([]cli.Flag{
		{Name: "config", Aliases: []string{"c"}, Arg: "KEY=VALUE", Value: cli.Func(o.addProperty),
			Usage: "a client setting, by its Java or librdkafka name; repeat the flag for more settings"},
		{Name: "producers", Value: cli.Int(&o.Producers, 1), Usage: "the number of producers; --topics must be a multiple of it"},
		{Name: "messages-per-second", Arg: "N|max", Value: rate, Usage: "how fast each producer writes"},
		{Name: "burst-messages-per-second", Value: cli.Int(&pace.BurstRate, 0), Usage: "how fast each producer writes during a burst"},
		{Name: "burst-cycle", Value: cli.Milliseconds(&pace.BurstCycle), Usage: "start a burst this often; a plain number is milliseconds"},
		{Name: "burst-duration", Value: cli.Milliseconds(&pace.BurstDuration), Usage: "how long a burst lasts; a plain number is milliseconds"},
		{Name: "extra-payload-bytes", Value: cli.Int(&o.ExtraBytes, 0), Usage: "add this many bytes to each record, after its 8-byte counter"},
	}...)
}

func (o *options) verdictFlags() []cli.Flag {
	return verdictGroup.Of([]cli.Flag{
		{Name: "exit-after", Value: cli.Duration(&o.ExitAfter), Usage: "end the load after this long; a plain number is seconds"},
		{Name: "max-stall", Value: cli.PositiveDuration(&o.MaxStall), Usage: "fail if a partition cannot be written or read for longer than this"},
		{Name: "drain-timeout", Value: cli.PositiveDuration(&o.DrainLimit),
			Usage: "before and after the load, give up on a step after this long without progress"},
		{Name: "ledger", Arg: "FILE", Value: cli.String(&o.LedgerFile),
			Usage: "the file of acknowledged records; a run that writes saves it, and consumer checks against it"},
		{Name: "report", Group: cli.Output, Arg: "FILE.html", Value: cli.String(&o.reportFile), Usage: "write the verdict and its charts to this HTML file"},
		{Name: "reporting-cycle", Group: cli.Output, Value: cli.Milliseconds(&o.ReportEvery),
			Usage: "print a progress line this often; a plain number is milliseconds"},
	}...)
}

// kafkaToolFlags exist only so that a command line of KafkaTool's still parses.
func (o *options) kafkaToolFlags() []cli.Flag {
	return []cli.Flag{
		{Name: "enable-sequence-validation", Hidden: true, Value: cli.OptionalBool(&o.sequenceValidation)},
		{Name: "avoid-allocations", Hidden: true, Value: cli.OptionalBool(new(bool))},
		{Name: "statistics-path", Hidden: true, Value: cli.String(new(string))},
		{Name: "set-oauth-token-callback", Hidden: true, Value: cli.OptionalBool(&o.oauthCallback)},
		{Name: "use-client-assertion-for-oauth", Hidden: true, Value: cli.OptionalBool(&o.oauthAssertion)},
	}
}

func (o *options) parseRate(text string) error {
	if text == "max" {
		o.Pace.Rate = verify.Unlimited
		return nil
	}
	rate, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return fmt.Errorf("%q is neither a whole number nor max", text)
	}
	o.Pace.Rate = int(rate)
	return nil
}

// addProperty splits at the first equals sign, as Java does. Its error never shows the text, which may be a password.
func (o *options) addProperty(text string) error {
	key, value, found := strings.Cut(text, "=")
	key = strings.TrimSpace(key)
	if !found || key == "" {
		return errors.New("write a setting as KEY=VALUE")
	}
	o.properties = append(o.properties, verify.Property{Key: key, Value: value})
	return nil
}
