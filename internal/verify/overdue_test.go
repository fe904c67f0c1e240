package verify

import (
	"net"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestOnlyAnOverdueWriteClosesAConnection(t *testing.T) {
	closer := newOverdueCloser(10 * time.Second)
	slow := kgo.BrokerMetadata{NodeID: 101}
	toSlow, _ := net.Pipe()
	toOther, _ := net.Pipe()
	closer.OnBrokerConnect(slow, 0, toSlow, nil)
	closer.OnBrokerConnect(kgo.BrokerMetadata{NodeID: 102}, 0, toOther, nil)
	isOpen := func(conn net.Conn) bool { return conn.SetDeadline(time.Time{}) == nil }

	closer.OnBrokerE2E(slow, kmsg.Produce.Int16(), kgo.BrokerE2E{ReadWait: 9 * time.Second})
	closer.OnBrokerE2E(slow, kmsg.Metadata.Int16(), kgo.BrokerE2E{ReadWait: time.Minute})
	if !isOpen(toSlow) {
		t.Fatal("the connection was closed, although no write was overdue")
	}
	closer.OnBrokerE2E(slow, kmsg.Produce.Int16(), kgo.BrokerE2E{ReadWait: 10 * time.Second})
	if isOpen(toSlow) || !isOpen(toOther) {
		t.Errorf("open to the slow broker: %t; open to the other broker: %t", isOpen(toSlow), isOpen(toOther))
	}
}
