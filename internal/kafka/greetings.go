package kafka

import (
	"context"
	"sync"
)

// greetings asks each address for its roster once within one snapshot. A bootstrap server is
// usually a broker too, and asking it again while the first reply is on its way would cost
// another connection.
type greetings struct {
	client *Client
	mu     sync.Mutex
	sent   map[line]*greeting
}

type greeting struct {
	done   chan struct{}
	roster roster
	err    error
}

func (c *Client) newGreetings() *greetings { return &greetings{client: c, sent: map[line]*greeting{}} }

func (gs *greetings) roster(ctx context.Context, to line) (roster, error) {
	g := gs.send(ctx, to)
	select {
	case <-g.done:
		return g.roster, g.err
	case <-ctx.Done():
		return roster{}, plainly(ctx.Err())
	}
}

func (gs *greetings) send(ctx context.Context, to line) *greeting {
	gs.mu.Lock()
	defer gs.mu.Unlock()
	if g, sent := gs.sent[to]; sent {
		return g
	}
	g := &greeting{done: make(chan struct{})}
	gs.sent[to] = g
	go func() {
		defer close(g.done)
		// It outlives its caller's interest, which keeps the connection for the next request.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), gs.client.timeout)
		defer cancel()
		g.roster, g.err = gs.client.askRoster(ctx, to)
	}()
	return g
}
