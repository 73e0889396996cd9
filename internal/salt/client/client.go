// Package client is Salt's local client: it sends clear requests to a master's
// request port, and follows their results on the master's event bus.
package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"brine/internal/py/value"
	"brine/internal/salt/bus"
	"brine/internal/wait"
	"brine/internal/wire/pack"
	"brine/internal/wire/transport"
)

const (
	// From 3007 masters refuse a lower version, and earlier ones ignore it.
	protocolVersion = 3
	maxIdle         = 64
	reconnectPause  = 250 * time.Millisecond
)

// Options describe a master. A zero duration takes Salt's default.
type Options struct {
	Master transport.Endpoint
	// Bus is needed only by the calls that wait for results.
	Bus bus.Endpoint
	// Credentials are used by every call that brings none.
	Credentials Credentials
	// Nodegroups is the master's nodegroups option, which clients expand.
	Nodegroups *value.Map

	// RequestTimeout bounds each attempt at a request: 30 s.
	RequestTimeout time.Duration
	// Timeout is how long a job is awaited before its minions are asked about it: 5 s.
	Timeout time.Duration
	// GatherTimeout is how long they then have to answer: 10 s.
	GatherTimeout time.Duration
}

// Client is safe for concurrent use. Each request in flight has a connection of
// its own, and all calls share one listener on the bus. Both connect when needed.
type Client struct {
	options Options
	events  *router

	mu     sync.Mutex
	idle   []*transport.Requester
	closed bool
}

// New returns a client, which the caller closes.
func New(options Options) *Client {
	options.RequestTimeout = cmp.Or(options.RequestTimeout, 30*time.Second)
	options.Timeout = cmp.Or(options.Timeout, 5*time.Second)
	options.GatherTimeout = cmp.Or(options.GatherTimeout, 10*time.Second)
	return &Client{options: options, events: newRouter(options.Bus)}
}

// Close releases the connections. Calls in progress end by their own contexts.
func (c *Client) Close() {
	c.events.close()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, requester := range c.idle {
		requester.Close()
	}
	c.idle, c.closed = nil, true
}

// Send makes one attempt at a clear request and returns the reply, whatever it
// says. Its error is ErrUnreachable, ErrInvalid or ErrUnknown.
func (c *Client) Send(ctx context.Context, load *value.Map) (any, error) {
	body, err := pack.Encode(value.NewMap("enc", "clear", "load", load, "version", protocolVersion))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	ctx, cancel := context.WithTimeout(ctx, c.options.RequestTimeout)
	defer cancel()
	requester := c.borrow()
	packed, err := requester.Request(ctx, body)
	if err != nil {
		// Closing is what tells a master on TCP that this caller has gone.
		requester.Close()
		if errors.Is(err, transport.ErrNotSent) {
			return nil, fmt.Errorf("%w at %s: %w", ErrUnreachable, c.options.Master.Address, err)
		}
		return nil, fmt.Errorf("%w: %w", ErrUnknown, err)
	}
	c.giveBack(requester)
	reply, err := pack.Decode(packed)
	if err != nil {
		return nil, fmt.Errorf("%w: the reply: %w", ErrUnknown, err)
	}
	return reply, nil
}

// ask sends load up to 1+resends times, until the master answers, and passes the
// answer to read. Once an attempt may have been acted on, no later failure can
// claim that nothing ran.
func (c *Client) ask(ctx context.Context, load *value.Map, resends int, read func(reply any) error) error {
	var doubt error
	for attempt := 0; ; attempt++ {
		reply, err := c.Send(ctx, load)
		unanswered := errors.Is(err, ErrUnknown) || errors.Is(err, ErrUnreachable)
		if err == nil {
			err = read(reply)
		}
		if !unanswered || attempt >= resends || wait.For(ctx, reconnectPause) != nil {
			if doubt != nil && NothingRan(err) {
				return fmt.Errorf("%w; and when sent again: %s", doubt, err.Error())
			}
			return err
		}
		if errors.Is(err, ErrUnknown) {
			doubt = err
		}
	}
}

func (c *Client) borrow() *transport.Requester {
	c.mu.Lock()
	defer c.mu.Unlock()
	last := len(c.idle) - 1
	if last < 0 {
		return transport.NewRequester(c.options.Master)
	}
	requester := c.idle[last]
	c.idle = c.idle[:last]
	return requester
}

func (c *Client) giveBack(requester *transport.Requester) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed || len(c.idle) >= maxIdle {
		requester.Close()
		return
	}
	c.idle = append(c.idle, requester)
}
