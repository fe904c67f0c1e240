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
		for range 60 {
			answer(kmsg.OffsetForLeaderEpoch, time.Second)
		}
		if got := retries.Load(); got != epochRetries {
			t.Errorf("a minute of refusals caused %d retries, want %d", got, epochRetries)
		}
		time.Sleep(time.Minute)
		answer(kmsg.OffsetForLeaderEpoch, time.Second)
		if got := retries.Load(); got != epochRetries+1 {
			t.Errorf("the next change of leader caused %d retries, want 1", got-epochRetries)
		}
	})
}
