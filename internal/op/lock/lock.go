// Package lock allows one operation at a time on a cluster, whichever hosts they run from.
//
// The lock is membership of a consumer group. Each run offers a protocol of its own, and a group
// admits only members that share one, so the first to join keeps out the rest. Kafka stores the
// group, which carries the lock through its coordinator's restart, and ends the membership when
// the heartbeats stop.
package lock

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkaops/internal/await"
	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
)

// Group is the consumer group on which a login needs Read.
const Group = "kafkaops-lock"

const (
	protocolType   = "kafkaops"
	sessionTimeout = 20 * time.Second
	heartbeatEvery = 2 * time.Second
	leaveEvery     = 100 * time.Millisecond
	requestTimeout = 4 * time.Second
	// acquireLimit covers the creation of the offsets topic and a coordinator's change.
	acquireLimit = 15 * time.Second
	// replicaLagLimit is how long Kafka lets a follower hold up writes, unless it is told otherwise.
	replicaLagLimit = 30 * time.Second
)

// ErrUnavailable is a lock that the cluster cannot serve now, which says nothing of who holds it.
var ErrUnavailable = errors.New("the cluster cannot serve the lock")

// unavailable rewords the errors that every restart of the coordinator brings, because Kafka's wording suggests a fault.
func unavailable(cause error) error {
	switch {
	case errors.Is(cause, kerr.NotCoordinator) || errors.Is(cause, kerr.CoordinatorLoadInProgress):
		return fmt.Errorf("%w: it is moving to another broker", ErrUnavailable)
	case errors.Is(cause, kerr.CoordinatorNotAvailable):
		return fmt.Errorf("%w: its group has no working coordinator", ErrUnavailable)
	default:
		return fmt.Errorf("%w: %w", ErrUnavailable, cause)
	}
}

// Cluster finds the group's coordinator, and shows why there is none that works.
type Cluster interface {
	Coordinator(ctx context.Context, group string) (kmsg.Requestor, error)
	HasGroups(context.Context) (bool, error)
	Observe(context.Context, cluster.Query) (*cluster.Snapshot, error)
	BrokerSettings(ctx context.Context, id cluster.NodeID, keys ...string) (cluster.Settings, error)
}

// Lock is a lock that was acquired.
type Lock struct {
	cluster    Cluster
	me         Holder
	protocol   string
	stop       context.CancelFunc
	heartbeats sync.WaitGroup

	mu         sync.Mutex
	member     string
	generation int32
	lost       error
}

// Denial is the refusal of a login that may not join the group.
func Denial() error {
	return fault.New(fault.Denied, "this login may not take the cluster's lock").WithHint("grant this login Read on the group %s", Group)
}

// CheckUnlocked refuses if the lock is known to be held by another, and changes nothing. It is no proof
// that the lock can be had.
func CheckUnlocked(ctx context.Context, c Cluster, me Holder) error {
	hasGroups, err := c.HasGroups(ctx)
	if err != nil || !hasGroups {
		return nil
	}
	holder, _, err := findHolder(ctx, c)
	switch {
	case errors.Is(err, kerr.GroupAuthorizationFailed):
		return Denial()
	case err != nil || holder.Command == "" || holder.isDeadFor(me):
		return nil
	default:
		return holder.Refusal()
	}
}

// Held asks the cluster, now, whether the lock is still ours. An error that wraps ErrUnavailable
// may pass with time. Any other error means that the lock is lost for good.
func (l *Lock) Held(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.lost != nil {
		return l.lost
	}
	err := l.heartbeat(ctx)
	if errors.Is(err, kerr.RebalanceInProgress) {
		err = l.join(ctx)
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, kerr.UnknownMemberID) || errors.Is(err, kerr.IllegalGeneration) || errors.Is(err, kerr.InconsistentGroupProtocol):
		l.lost = fault.New(fault.Refused, "the cluster's lock was lost, so somebody else may be changing the cluster").
			WithHint("that happens when this host sleeps or is cut off for %s; a new run takes the lock again, or says who has it", sessionTimeout)
		return l.lost
	default:
		return unavailable(err)
	}
}

// Release gives the lock up. If the cluster does not hear of it, the lock frees itself.
func (l *Lock) Release(ctx context.Context) {
	l.stop()
	l.heartbeats.Wait()
	l.mu.Lock()
	defer l.mu.Unlock()
	// A roll ends by restoring leaders, which can move the coordinator at this very moment.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
	defer cancel()
	for !l.leave(ctx, l.member) {
		if await.Sleep(ctx, leaveEvery) != nil {
			return
		}
	}
}
