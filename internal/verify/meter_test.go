package verify

import (
	"testing"
	"time"
)

func TestALongTimelineStaysSmallAndKeepsItsSpike(t *testing.T) {
	const samples = 2*maxSamples + 7
	m := newMeter()
	m.acked(time.Minute)
	for i := range samples {
		m.acked(time.Millisecond)
		m.sample(time.Duration(i+1) * sampleEvery)
	}
	var all Sample
	for _, s := range m.timeline {
		all = all.join(s)
	}
	if len(m.timeline) > maxSamples || all.Acked != samples+1 || all.Ack.Max < 60_000 {
		t.Errorf("%d samples that add up to %+v", len(m.timeline), all)
	}
}
