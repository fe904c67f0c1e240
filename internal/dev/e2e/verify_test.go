package e2e

import (
	"cmp"
	"context"
	"encoding/binary"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// verifyTopic is the first of kafka-verify's topics, unless it is given another stem.
const verifyTopic = "my-topic-0000"

// startVerify starts a light load that reports often. A later flag overrides an earlier one.
func (s *scene) startVerify(mode string, args ...string) *command {
	s.Helper()
	return s.start("kafka-verify", append([]string{mode, "-o", "json", "--messages-per-second", "500", "--reporting-cycle", "200"}, args...)...)
}

// A loadReport is kafka-verify's periodic event.
type loadReport struct {
	Produced, Consumed int64
	NewlyProduced      int64 `json:"newly_produced"`
}

// awaitReport returns the first report from now on that is as wanted.
func (c *command) awaitReport(what string, wanted func(loadReport) bool) loadReport {
	c.s.Helper()
	var report loadReport
	earlier := map[string]bool{}
	for _, e := range c.events() {
		earlier[e.line] = true
	}
	c.awaitEvent(what, func(e event) bool {
		return e.Name == "report" && !earlier[e.line] && e.decode(&report) == nil && wanted(report)
	})
	return report
}

// awaitFlow waits until records that were not yet acked have been acked and read.
func (c *command) awaitFlow() {
	c.s.Helper()
	now := c.awaitReport("an ack", func(r loadReport) bool { return r.NewlyProduced > 0 })
	c.awaitReport("more records to be read", func(r loadReport) bool { return r.Consumed > now.Produced+100 })
}

// endLoad waits for a last flow of records, so that the load has outlived what was done to it.
func (c *command) endLoad() *command {
	c.s.Helper()
	c.awaitFlow()
	c.signal(os.Interrupt)
	return c
}

type loadVerdict struct {
	Verdict, Promise                                                  string
	Sent, Acked, Consumed, Lost, Duplicated, Reordered, Indeterminate int64
	Rate                                                              float64 `json:"messages_per_second"`
	LongestStall                                                      float64 `json:"longest_stall_seconds"`
	LongestStallStep                                                  string  `json:"longest_stall_step"`
	CommandStatus                                                     *int    `json:"command_status"`
	Outages                                                           []struct {
		Broker int32
	} `json:"broker_outages"`
	Classes map[string]struct {
		Count    int64
		Examples []struct{ Note string }
	}
}

func (c *command) wantVerdict(want string) loadVerdict {
	c.s.Helper()
	c.wantStatus(map[string]int{"pass": 0, "fail": 1, "inconclusive": 3}[want])
	var v loadVerdict
	c.s.must(c.result().decode(&v))
	if v.Verdict != want {
		c.s.Fatalf("the verdict is %q, want %q", v.Verdict, want)
	}
	c.s.Logf("%s: acked %d, consumed %d, lost %d, duplicated %d, reordered %d; %.0f a second, longest stall %.1fs",
		v.Verdict, v.Acked, v.Consumed, v.Lost, v.Duplicated, v.Reordered, v.Rate, v.LongestStall)
	return v
}

// wantCleanPass checks for a pass in which every acked record was read once, in order.
func (c *command) wantCleanPass() loadVerdict {
	c.s.Helper()
	v := c.wantVerdict("pass")
	if v.Acked == 0 || v.Consumed != v.Acked || v.Lost+v.Duplicated+v.Reordered+v.Indeterminate != 0 {
		c.s.Errorf("want every record acked and read once, got %+v", v)
	}
	return v
}

func (v loadVerdict) brokersDown() []int32 {
	var ids []int32
	for _, outage := range v.Outages {
		ids = append(ids, outage.Broker)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// A topicContents is what a plain consumer finds in a topic, knowing only that each partition's values count from 0.
type topicContents struct{ distinct, missing, surplus int64 }

// readTopic returns the records that a plain consumer gets up to the logs' ends, less transactions' markers.
func (s *scene) readTopic(topic string, isolation kgo.IsolationLevel) []*kgo.Record {
	s.Helper()
	unread := map[int32]int64{}
	admin := kadm.NewClient(s.newClient())
	s.await("the logs' ends", func() error {
		ends, err := admin.ListEndOffsets(s.Context(), topic)
		ends.Each(func(end kadm.ListedOffset) { unread[end.Partition] = end.Offset })
		return cmp.Or(err, ends.Error())
	})
	maps.DeleteFunc(unread, func(_ int32, end int64) bool { return end == 0 })

	ctx, cancel := context.WithTimeout(s.Context(), time.Minute)
	defer cancel()
	reader := s.newClient(kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(isolation), kgo.KeepControlRecords())
	var records []*kgo.Record
	for len(unread) > 0 {
		fetches := reader.PollFetches(ctx)
		s.must(fetches.Err())
		for _, record := range fetches.Records() {
			if record.Offset+1 >= unread[record.Partition] {
				delete(unread, record.Partition)
			}
			if !record.Attrs.IsControl() {
				records = append(records, record)
			}
		}
	}
	return records
}

func (s *scene) readTopicContents(topic string) topicContents {
	s.Helper()
	type number struct {
		partition int32
		value     int64
	}
	seen := map[number]bool{}
	next := map[int32]int64{}
	records := s.readTopic(topic, kgo.ReadCommitted())
	for _, record := range records {
		n := number{record.Partition, int64(binary.BigEndian.Uint64(record.Value))}
		seen[n] = true
		next[n.partition] = max(next[n.partition], n.value+1)
	}
	var numbered int64
	for _, count := range next {
		numbered += count
	}
	distinct := int64(len(seen))
	return topicContents{distinct: distinct, missing: numbered - distinct, surplus: int64(len(records)) - distinct}
}
