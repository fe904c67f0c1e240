package main

import (
	"slices"
	"strings"
	"testing"
	"time"

	"kafkaops/internal/cluster"
	"kafkaops/internal/kafka"
	"kafkaops/internal/render"
)

func TestABrokerThatWasNotTimedIsNotCalledQuick(t *testing.T) {
	r := brokersResult{nodes: []nodeReport{
		{Node: cluster.Node{ID: 1, Broker: true}, Vitals: kafka.Vitals{Trips: []time.Duration{time.Millisecond}}},
		{Node: cluster.Node{ID: 2, Broker: true}},
	}}
	var judged []string
	for _, g := range r.gauges() {
		if g.metric == slowMetric {
			judged = append(judged, g.labels...)
		}
	}
	if !slices.Equal(judged, []string{"1"}) {
		t.Errorf("%s is given for brokers %v", slowMetric.name, judged)
	}
}

func TestASizeIsSpeltAsElsewhereAndEndsItsRow(t *testing.T) {
	disk := &cluster.Disk{Sizes: cluster.Sizes{{Topic: "t"}: 43_600_000}, Total: cluster.UnknownSpace}
	r := brokersResult{snapshot: &cluster.Snapshot{}, nodes: []nodeReport{{Node: cluster.Node{ID: 1, Broker: true}, Vitals: kafka.Vitals{Disk: disk}}}}
	var text strings.Builder
	out := render.NewOutput(&text, render.Style{})
	if r.printText(textStreams{out, out}); !strings.HasSuffix(text.String(), "  44 MB\n") {
		t.Errorf("got\n%s", &text)
	}
}
