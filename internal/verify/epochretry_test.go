package verify

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestAPartitionThatStaysOfflineEarnsOnlyAFewRetries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var retries atomic.Int32
		retrier := &epochRetrier{retry: func() { retries.Add(1) }}
		answer := func(key kmsg.Key, thenWait time.Duration) {
			retrier.OnBrokerE2E(kgo.BrokerMetadata{}, key.Int16(), kgo.BrokerE2E{})
			time.Sleep(thenWait)
		}
		answer(kmsg.Fetch, time.Second)
		if got := retries.Load(); got != 0 {
			t.Errorf("a fetch caused %d retries", got)
		}
		for window := int32(1); window <= 3; window++ {
			for range epochWindow / (250 * time.Millisecond) {
				answer(kmsg.OffsetForLeaderEpoch, 250*time.Millisecond)
			}
			if got := retries.Load(); got != window*epochRetries {
				t.Errorf("%d windows of refusals caused %d retries, want %d in each", window, got, epochRetries)
			}
		}
	})
}
