package verify

import (
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// epochRetryDelay is retry.backoff.ms of Kafka's own consumer.
	epochRetryDelay = 100 * time.Millisecond
	// Retries are limited to epochRetries in each epochWindow, because each also cancels the fetches from the other brokers.
	epochRetries = 20
	epochWindow  = 15 * time.Second
)

// epochRetrier keeps a consumer from reporting a stall of its own making. After a change of leader, franz-go asks the
// new leader whether the log was truncated. If that broker does not yet know that it leads, franz-go pauses for a fixed
// second. The hook cannot see the answer, so it ends any such pause shortly after each answer.
type epochRetrier struct {
	// retry makes the client repeat the questions that are still open.
	retry func()

	mu          sync.Mutex
	windowBegan time.Time
	retries     int
	isDue       bool
}

// OnNewClient implements kgo.HookNewClient. Any change of the assignment ends the pause, even a change that removes nothing.
func (e *epochRetrier) OnNewClient(client *kgo.Client) {
	e.retry = func() { client.RemoveConsumePartitions(map[string][]int32{"": {0}}) }
}

// OnBrokerE2E implements kgo.HookBrokerE2E.
func (e *epochRetrier) OnBrokerE2E(_ kgo.BrokerMetadata, key int16, e2e kgo.BrokerE2E) {
	if kmsg.Key(key) != kmsg.OffsetForLeaderEpoch || e2e.Err() != nil {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if time.Since(e.windowBegan) >= epochWindow {
		e.windowBegan = time.Now()
		e.retries = 0
	}
	if e.isDue || e.retries == epochRetries {
		return
	}
	e.retries++
	e.isDue = true
	time.AfterFunc(epochRetryDelay, e.retryNow)
}

func (e *epochRetrier) retryNow() {
	e.mu.Lock()
	e.isDue = false
	e.mu.Unlock()
	e.retry()
}
