package channel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	"brine/internal/py/value"
	"brine/internal/wait"
	"brine/internal/wire/pack"
	"brine/internal/wire/transport"
)

// Patience says how long to wait for an answer. The zero Patience makes one
// try, which only the context bounds.
type Patience struct {
	// Timeout bounds each try.
	Timeout time.Duration
	// Tries is how often the request may be sent.
	Tries int
	// Redial, if positive, hides a broken link as Salt's sockets do: a try lasts
	// its whole Timeout, and dials at this interval until the request has left.
	Redial time.Duration
	// Repeats is how often a sealed request is made again after it or its reply was garbled.
	// The master may have served it each time.
	Repeats int
	// Pause comes before the first repeat, and doubles for each further one.
	Pause time.Duration
}

// Request is one that went to the master, and had its reply after Wait, or with Err none.
type Request struct {
	Command string
	// Path is the file or folder that it is about, if there is one.
	Path string
	Wait time.Duration
	Err  error
}

// PathOf picks a Request's Path from its fields.
func PathOf(fields *value.Map) string { return cmp.Or(fields.Text("path"), fields.Text("prefix")) }

// Witness is an Owner that hears of each request, and of each copy of one.
type Witness interface{ Requested(Request) }

// Conn is a connection to the request port. It dials when first used and again
// after a failure. It is safe for concurrent use; on ZeroMQ requests take turns.
type Conn struct {
	session   *Session
	requester *transport.Requester
}

// Conn returns a new connection, which the caller must close.
func (s *Session) Conn() *Conn {
	return &Conn{session: s, requester: transport.NewRequester(s.endpoint(s.address.RetPort))}
}

// Close ends the connection and the requests on it.
func (c *Conn) Close() { c.requester.Close() }

func (s *Session) endpoint(port int) transport.Endpoint {
	address := net.JoinHostPort(s.address.Host, strconv.Itoa(port))
	return transport.Endpoint{Kind: s.options.Transport, Address: address, Dial: s.options.Dial, TLS: s.options.TLS}
}

// exchange sends an envelope until it is answered or patience runs out.
func (c *Conn) exchange(ctx context.Context, asked Request, envelope *value.Map, patience Patience) (any, error) {
	body, err := pack.Encode(envelope)
	if err != nil {
		return nil, err
	}
	if len(body) > transport.MaxMessage {
		return nil, fmt.Errorf("%w: %d bytes, and the limit is %d", ErrTooLarge, len(body), transport.MaxMessage)
	}
	var reply []byte
	for tries := 0; tries == 0 || (err != nil && tries < patience.Tries && ctx.Err() == nil); tries++ {
		began := time.Now()
		reply, err = c.try(ctx, body, patience)
		if witness, listens := c.session.owner.(Witness); listens && !errors.Is(err, transport.ErrNotSent) {
			asked.Wait, asked.Err = time.Since(began), err
			witness.Requested(asked)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoAnswer, err)
	}
	answer, err := pack.Decode(reply)
	if err != nil {
		return nil, c.session.undecodable("a reply", err)
	}
	return answer, nil
}

func (c *Conn) try(ctx context.Context, body []byte, patience Patience) ([]byte, error) {
	if patience.Timeout <= 0 {
		return c.requester.Request(ctx, body)
	}
	ctx, cancel := context.WithTimeout(ctx, patience.Timeout)
	defer cancel()
	for {
		reply, err := c.requester.Request(ctx, body)
		if err == nil || patience.Redial <= 0 {
			return reply, err
		}
		if !errors.Is(err, transport.ErrNotSent) {
			<-ctx.Done()
		}
		if wait.For(ctx, patience.Redial) != nil {
			return nil, err
		}
	}
}
