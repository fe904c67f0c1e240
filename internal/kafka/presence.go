package kafka

import (
	"context"
	"time"

	"kafkaops/internal/cluster"
)

// presenceTimeout is short because silence is the expected answer.
const presenceTimeout = 2 * time.Second

// Presence looks at one node that should be going away, without the cost of a snapshot.
// When the rest of the cluster cannot be asked, it returns an error and what it learned
// from the node itself.
func (c *Client) Presence(ctx context.Context, node cluster.Node) (cluster.Presence, error) {
	if !node.Broker {
		return c.voterPresence(ctx, node.ID)
	}
	var presence cluster.Presence
	own, err := c.lineTo(node.ID)
	if err == nil {
		direct, cancel := context.WithTimeout(ctx, presenceTimeout)
		defer cancel()
		_, err := c.askRoster(direct, own)
		presence.Answers = err == nil
	}
	ctx, cancel := context.WithTimeout(ctx, presenceTimeout)
	defer cancel()
	peer, err := c.enter(ctx, own.address)
	presence.Listed = peer.lists(node.ID)
	return presence, err
}

func (c *Client) voterPresence(ctx context.Context, id cluster.NodeID) (cluster.Presence, error) {
	ctx, cancel := context.WithTimeout(ctx, presenceTimeout)
	defer cancel()
	entry, err := c.enter(ctx)
	if err != nil {
		return cluster.Presence{}, err
	}
	q, err := askQuorum(ctx, entry.from)
	if err != nil {
		return cluster.Presence{}, err
	}
	// Fetching, not keeping up, is the sign of life.
	silentFor := time.Duration(q.now()-q.voters[id].LastFetchTimestamp) * time.Millisecond
	fetching := q.now() >= 0 && silentFor < defaultFetchTimeout || q.judge(quorumSettings{})[id].Following
	return cluster.Presence{Answers: fetching}, nil
}
