package transport

import (
	"context"
	"net"
	"sync/atomic"
	"time"

	"brine/internal/wire/netconn"
	"brine/internal/wire/zmtp"
)

// maxUnanswered is how many requests of one connection may await their replies
// before the server stops reading it.
const maxUnanswered = 256

// Request is one request to a master. Its handler must call Reply or Drop once,
// from any goroutine and at any time.
type Request struct {
	Body     []byte
	Received time.Time

	caller   *caller
	route    [][]byte
	finished atomic.Bool
}

type caller struct {
	conn       *conn
	ctx        context.Context
	unanswered chan struct{}
}

// Reply sends the packed body. It never blocks, and does nothing if the caller has gone.
func (r *Request) Reply(body []byte) {
	if r.finish() {
		// The connection's reader reports why a send failed.
		_ = r.caller.conn.send(message{route: r.route, body: body})
	}
}

// Drop leaves the request without an answer.
func (r *Request) Drop() { r.finish() }

func (r *Request) finish() bool {
	first := r.finished.CompareAndSwap(false, true)
	if first {
		<-r.caller.unanswered
	}
	return first
}

// Context ends when the caller's connection does.
func (r *Request) Context() context.Context { return r.caller.ctx }

// Gone reports whether the caller has closed its connection. At the price of a
// system call it is more current than Context, which matters just after a pause.
func (r *Request) Gone() bool {
	return r.caller.ctx.Err() != nil || netconn.HungUp(r.caller.conn.socket)
}

// Peer returns the caller's address.
func (r *Request) Peer() net.Addr { return r.caller.conn.socket.RemoteAddr() }

// RequestServer is a master's request port. It has Addr and Close.
type RequestServer struct{ *netconn.Server }

// ServeRequests binds the port and passes each request to handle, on the
// goroutine that reads its connection. While handle blocks, that one connection
// is not read, which is the way to push back; work belongs elsewhere. Close waits
// for handle, so it must not block for ever.
func ServeRequests(binding Binding, handle func(*Request)) (*RequestServer, error) {
	binding.Limits.Eager = true
	options := zmtp.Options{Role: zmtp.Router, MaxMessage: MaxMessage}
	server, err := binding.serve(options, func(ctx context.Context, peer *conn) error {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		from := &caller{conn: peer, ctx: ctx, unanswered: make(chan struct{}, maxUnanswered)}
		for {
			m, err := peer.receive()
			if err != nil {
				return err
			}
			select {
			case from.unanswered <- struct{}{}:
				handle(&Request{Body: m.body, Received: time.Now(), caller: from, route: m.route})
			case <-ctx.Done():
				return peer.close(net.ErrClosed)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return &RequestServer{server}, nil
}
