package kafka

import (
	"context"
	"slices"
	"sync"

	"kafkaops/internal/cluster"
)

// RollCall is which brokers answer. Unlike a snapshot, it is cheap and needs no ACL.
type RollCall struct {
	ClusterID string
	// Answers has every broker seen since the client was made.
	Answers map[cluster.NodeID]bool
	// Addresses are those of the brokers that answer.
	Addresses []string
}

// RollCall asks every broker directly. It is an error if none answers, or if one turns the connection away.
func (c *Client) RollCall(ctx context.Context) (RollCall, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	entry, err := c.enter(ctx)
	call := RollCall{ClusterID: entry.clusterID, Answers: map[cluster.NodeID]bool{}}

	var mu sync.Mutex
	var side sync.WaitGroup
	for id, at := range c.knownBrokers() {
		side.Go(func() {
			_, silence := c.askRoster(ctx, c.lines.to(at.address()))
			mu.Lock()
			defer mu.Unlock()
			if call.Answers[id] = silence == nil; silence == nil {
				call.Addresses = append(call.Addresses, at.address())
			} else if turnedAway(silence) {
				err = silence
			}
		})
	}
	side.Wait()
	slices.Sort(call.Addresses)
	return call, err
}

// CheckBootstrap returns the failure of each bootstrap address that does not answer for this cluster.
func (c *Client) CheckBootstrap(ctx context.Context) map[string]error {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	var mu sync.Mutex
	var side sync.WaitGroup
	failures := map[string]error{}
	for _, address := range c.bootstrap {
		side.Go(func() {
			if _, err := c.askRoster(ctx, c.lines.to(address)); err != nil {
				mu.Lock()
				defer mu.Unlock()
				failures[address] = err
			}
		})
	}
	side.Wait()
	return failures
}

// TopicView is what one broker's metadata says of a topic.
type TopicView struct {
	ID         cluster.TopicID
	Partitions int
	Leaderless int
}

// TopicsAt reads the metadata of the broker at an address.
func (c *Client) TopicsAt(ctx context.Context, address string) (map[string]TopicView, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	l, err := readLayout(ctx, c.lines.to(address))
	views := make(map[string]TopicView, len(l.topics))
	for _, p := range l.partitions {
		view := views[p.Topic]
		view.ID, view.Partitions = l.topics[p.Topic].ID, view.Partitions+1
		if p.Leader == cluster.NoNode {
			view.Leaderless++
		}
		views[p.Topic] = view
	}
	return views, failure("read the metadata of "+address, aclDescribeTopics, err)
}
