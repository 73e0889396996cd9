package transport

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"

	"brine/internal/py/value"
	"brine/internal/wire/pack"
	"brine/internal/wire/zmtp"
)

// ErrNotSent marks a request that certainly did not reach the master. After any
// other error the master may have acted on it.
var ErrNotSent = errors.New("request not sent")

// Requester sends requests to a master's request port. It is safe for concurrent
// use: on TCP calls share the connection, on ZeroMQ they take turns on it, and
// with WebSockets each in its turn has a new one, as in Salt.
type Requester struct {
	endpoint Endpoint
	// turn is held while connecting and, on ZeroMQ, until the reply.
	turn chan struct{}

	mu      sync.Mutex
	current *exchange
	closed  bool
}

// NewRequester returns a requester that connects when it is first used, and again
// whenever it finds its connection lost.
func NewRequester(endpoint Endpoint) *Requester {
	return &Requester{endpoint: endpoint, turn: make(chan struct{}, 1)}
}

// Request makes one attempt, bounded by ctx, and never resends. Unlike libzmq it
// fails at once if the connection is refused or lost. On ZeroMQ a call that gives
// up closes the connection, as Salt does.
func (r *Requester) Request(ctx context.Context, body []byte) ([]byte, error) {
	select {
	case r.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, fmt.Errorf("%w: %w", ErrNotSent, context.Cause(ctx))
	}
	current, err := r.connection(ctx)
	if r.endpoint.Kind == TCP {
		<-r.turn
	} else {
		defer func() { <-r.turn }()
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	if r.endpoint.Kind == WebSocket {
		defer current.end(net.ErrClosed)
	}
	return current.call(ctx, body)
}

// Close ends the connection and the calls waiting on it. Later calls fail.
func (r *Requester) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	if r.current != nil {
		r.current.end(net.ErrClosed)
	}
}

// connection returns a live connection. The caller holds the turn.
func (r *Requester) connection(ctx context.Context) (*exchange, error) {
	r.mu.Lock()
	current, closed := r.current, r.closed
	r.mu.Unlock()
	switch {
	case closed:
		return nil, net.ErrClosed
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case current != nil && current.alive():
		return current, nil
	}
	peer, err := r.endpoint.connect(ctx, zmtp.Req, "")
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return nil, peer.close(net.ErrClosed)
	}
	r.current = &exchange{conn: peer, waiting: map[int64]chan []byte{}}
	go r.current.deliverReplies()
	return r.current, nil
}

// exchange pairs the requests and replies of one connection.
type exchange struct {
	conn *conn

	mu      sync.Mutex
	lastID  int64 // stays 0 on ZeroMQ, which has one request at a time
	waiting map[int64]chan []byte
	err     error
}

func (e *exchange) alive() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.err == nil
}

func (e *exchange) end(reason error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.err = e.conn.close(reason)
	for _, reply := range e.waiting {
		close(reply)
	}
	clear(e.waiting)
}

func (e *exchange) call(ctx context.Context, body []byte) ([]byte, error) {
	reply := make(chan []byte, 1)
	id, err := e.send(body, reply)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	select {
	case answer, ok := <-reply:
		if !ok {
			return nil, fmt.Errorf("connection lost before the reply: %w", e.conn.close(net.ErrClosed))
		}
		return answer, nil
	case <-ctx.Done():
		if e.claim(id); e.conn.kind != TCP {
			e.end(net.ErrClosed)
		}
		return nil, fmt.Errorf("no reply: %w", context.Cause(ctx))
	}
}

func (e *exchange) send(body []byte, reply chan []byte) (id int64, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	var route []byte // on ZeroMQ, the empty delimiter
	if e.conn.kind == TCP {
		e.lastID++
		if route, err = pack.Encode(value.NewMap("mid", e.lastID)); err != nil {
			return 0, err
		}
	}
	if err := e.conn.send(message{route: [][]byte{route}, body: body}); err != nil {
		return 0, err
	}
	e.waiting[e.lastID] = reply
	return e.lastID, nil
}

// claim removes a call from those waiting, and returns nil if it was not there.
func (e *exchange) claim(id int64) chan []byte {
	e.mu.Lock()
	defer e.mu.Unlock()
	reply := e.waiting[id]
	delete(e.waiting, id)
	return reply
}

// deliverReplies reads even while no call waits, because a master that sends
// heartbeats drops a peer that does not answer them.
func (e *exchange) deliverReplies() {
	for !e.conn.park(e.deliverReplies) {
		m, err := e.conn.receive()
		if err != nil {
			e.end(err)
			return
		}
		var id int64
		if e.conn.kind == TCP {
			// A head without our number matches no call.
			head, _ := pack.DecodeMap(m.route[0])
			id, _ = head.Int("mid")
		}
		if reply := e.claim(id); reply != nil {
			reply <- m.body
		}
	}
}
