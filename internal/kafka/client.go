// Package kafka is the one place that talks to brokers. Client.Observe takes a
// cluster.Snapshot; the other methods are the few reads and writes that operations need.
// Every request goes to a broker chosen here, under a deadline, and nothing is cached
// but addresses.
package kafka

import (
	"context"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
)

// DefaultTimeout bounds one snapshot or one admin request.
const DefaultTimeout = 10 * time.Second

// secondOpinion is how long silent bootstrap servers are awaited once one has refused settings that have never worked.
const secondOpinion = 2 * time.Second

// Client reaches one cluster. It is safe for concurrent use.
type Client struct {
	lines     *lines
	bootstrap []string
	timeout   time.Duration

	mu sync.Mutex
	// clusterID is the one asked for, or else the first one seen.
	clusterID string
	// brokers outlives a broker's place in Metadata, so that the cluster stays in reach
	// while its only bootstrap server restarts.
	brokers map[cluster.NodeID]endpoint
	intents []Intent
}

type endpoint struct {
	host string
	port int32
	rack string
}

func (e endpoint) address() string { return net.JoinHostPort(e.host, strconv.Itoa(int(e.port))) }

// New checks the options. It does not connect yet.
func New(options Options, timeout time.Duration) (*Client, error) {
	secured, err := options.security()
	if err != nil {
		return nil, err
	}
	// The callers' deadlines rule, so franz-go's own must not end a request sooner.
	patience := min(max(timeout, time.Second), 15*time.Minute)
	return &Client{
		lines:     &lines{security: secured, options: append(connection(secured), kgo.RequestTimeoutOverhead(patience)), idle: map[string][]*kgo.Client{}},
		bootstrap: options.Bootstrap,
		timeout:   timeout,
		clusterID: options.ClusterID,
		brokers:   map[cluster.NodeID]endpoint{},
	}, nil
}

// Close ends the client's connections.
func (c *Client) Close() { c.lines.close() }

// Identify returns the cluster's id.
func (c *Client) Identify(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	entry, err := c.enter(ctx)
	return entry.clusterID, err
}

// roster is one broker's list of the live brokers.
type roster struct {
	from       line
	clusterID  string
	controller cluster.NodeID
	brokers    map[cluster.NodeID]endpoint
}

func newRoster(from line, resp *kmsg.MetadataResponse) roster {
	r := roster{from: from, clusterID: text(resp.ClusterID), controller: cluster.NodeID(resp.ControllerID), brokers: map[cluster.NodeID]endpoint{}}
	for _, broker := range resp.Brokers {
		r.brokers[cluster.NodeID(broker.NodeID)] = endpoint{broker.Host, broker.Port, text(broker.Rack)}
	}
	return r
}

func (r roster) lists(id cluster.NodeID) bool {
	_, listed := r.brokers[id]
	return listed
}

// askRoster sends the cheapest request that proves a broker of this cluster is answering.
func (c *Client) askRoster(ctx context.Context, to line) (roster, error) {
	req := kmsg.NewPtrMetadataRequest()
	req.Topics = []kmsg.MetadataRequestTopic{}
	resp, err := req.RequestWith(ctx, to)
	if err != nil {
		return roster{}, err
	}
	r := newRoster(to, resp)
	if len(r.brokers) == 0 {
		return roster{}, fmt.Errorf("the broker is still starting")
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.clusterID == "" {
		c.clusterID = r.clusterID
	}
	if r.clusterID != c.clusterID {
		return roster{}, fault.New(fault.Refused, "%s belongs to cluster %s, not to %s", to.address, r.clusterID, c.clusterID).
			WithHint("check the bootstrap servers and cluster_id")
	}
	maps.Copy(c.brokers, r.brokers)
	return r, nil
}

// enter asks several addresses at once and returns the first roster, so that a dead or slow
// broker costs nothing.
func (c *Client) enter(ctx context.Context, except ...string) (roster, error) {
	return c.enterBy(ctx, c.newGreetings(), except...)
}

func (c *Client) enterBy(ctx context.Context, greeted *greetings, except ...string) (roster, error) {
	type reply struct {
		address string
		roster  roster
		err     error
	}
	addresses := slices.DeleteFunc(c.entrances(), func(address string) bool { return slices.Contains(except, address) })
	replies := make(chan reply, len(addresses))
	for _, address := range addresses {
		go func() {
			r, err := greeted.roster(ctx, c.lines.to(address))
			replies <- reply{address, r, err}
		}()
	}

	failures := map[string]error{}
	var impatient <-chan time.Time
	for len(failures) < len(addresses) && ctx.Err() == nil {
		select {
		case got := <-replies:
			if got.err == nil {
				return got.roster, nil
			}
			failures[got.address] = got.err
			if impatient == nil && turnedAway(got.err) && len(c.Addresses()) == 0 {
				impatient = time.After(secondOpinion)
			}
		case <-impatient:
			return roster{}, unreachable(addresses, failures)
		case <-ctx.Done():
		}
	}
	if ctx.Err() == context.Canceled {
		return roster{}, ctx.Err()
	}
	return roster{}, unreachable(addresses, failures)
}

// entrances lists the bootstrap servers and a few brokers seen earlier.
func (c *Client) entrances() []string {
	const enough = 5
	c.mu.Lock()
	defer c.mu.Unlock()
	addresses := slices.Clone(c.bootstrap)
	for _, broker := range c.brokers { // in random order, so that no dead few are always chosen
		if len(addresses) < len(c.bootstrap)+enough {
			addresses = append(addresses, broker.address())
		}
	}
	slices.Sort(addresses)
	return slices.Compact(addresses)
}

func unreachable(addresses []string, failures map[string]error) error {
	err := fault.New(fault.Unreachable, "cannot reach the cluster").
		WithHint("check the addresses, and that the brokers are running")
	for _, address := range addresses {
		failure, failed := failures[address]
		if !failed {
			failure = errNoReply
		}
		if known := fault.Of(failure); known.Kind != fault.Failed {
			return known
		}
		err.Details = append(err.Details, address+": "+failure.Error())
	}
	return err
}

// Addresses lists where brokers have been seen.
func (c *Client) Addresses() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var addresses []string
	for _, id := range slices.Sorted(maps.Keys(c.brokers)) {
		addresses = append(addresses, c.brokers[id].address())
	}
	return addresses
}

func (c *Client) knownBrokers() map[cluster.NodeID]endpoint {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.brokers)
}

// endpointOf returns where a broker was last seen.
func (c *Client) endpointOf(id cluster.NodeID) (endpoint, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	at, known := c.brokers[id]
	return at, known
}

func (c *Client) lineTo(id cluster.NodeID) (line, error) {
	at, known := c.endpointOf(id)
	if !known {
		return line{}, fmt.Errorf("broker %s is not in the broker list", id)
	}
	return c.lines.to(at.address()), nil
}

func text(s *string) string {
	if s == nil {
		return ""
	}
	return *s
}
