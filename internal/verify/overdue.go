package verify

import (
	"net"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// overdueCloser closes a producer's connections to a broker that has left a write unanswered for request.timeout.ms,
// as Kafka's own producer does. A broker takes the requests of a connection in turn, and franz-go would wait for each.
// Five requests to a former leader would then stall their partitions for five timeouts, although the new leader is known after one.
type overdueCloser struct {
	timeout time.Duration

	mu      sync.Mutex
	brokers map[net.Conn]int32
}

func newOverdueCloser(timeout time.Duration) *overdueCloser {
	return &overdueCloser{timeout: timeout, brokers: map[net.Conn]int32{}}
}

// OnBrokerConnect implements kgo.HookBrokerConnect.
func (o *overdueCloser) OnBrokerConnect(broker kgo.BrokerMetadata, _ time.Duration, conn net.Conn, err error) {
	if err != nil {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.brokers[conn] = broker.NodeID
}

// OnBrokerDisconnect implements kgo.HookBrokerDisconnect.
func (o *overdueCloser) OnBrokerDisconnect(_ kgo.BrokerMetadata, conn net.Conn) {
	o.mu.Lock()
	defer o.mu.Unlock()
	delete(o.brokers, conn)
}

// OnBrokerE2E implements kgo.HookBrokerE2E. The answer at hand has been read, so only the requests behind it are sent again.
func (o *overdueCloser) OnBrokerE2E(broker kgo.BrokerMetadata, key int16, e2e kgo.BrokerE2E) {
	if kmsg.Key(key) != kmsg.Produce || e2e.DurationE2E() < o.timeout {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	for conn, id := range o.brokers {
		if id == broker.NodeID {
			_ = conn.Close() // franz-go finds the connection closed, whatever this returns.
		}
	}
}
