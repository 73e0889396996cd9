// Package zmtp speaks ZeroMQ's wire protocol on one connection. The handshake
// and the reading of messages are go-zeromq/zmq4's, behind a guard, because on
// its own that library allocates whatever a header claims, panics on a bad
// handshake, mishandles heartbeats and blocks on a peer that does not read.
package zmtp

import (
	"bufio"
	"context"
	"fmt"
	"net"

	"github.com/go-zeromq/zmq4"
	"github.com/go-zeromq/zmq4/security/null"

	"brine/internal/wire/netconn"
	"brine/internal/wire/sendqueue"
)

// Role is a ZeroMQ socket type.
type Role string

// The roles that Salt uses.
const (
	Req    = Role(zmq4.Req)
	Router = Role(zmq4.Router)
	Sub    = Role(zmq4.Sub)
	Pub    = Role(zmq4.Pub)
)

// A Sub sends messages of one of these bytes and a topic prefix. A Pub receives
// them in that form whichever version of the protocol its peer speaks.
const (
	Cancel    = 0
	Subscribe = 1
)

// Options describe our end of a connection.
type Options struct {
	Role     Role
	Identity string
	// MaxMessage bounds a received message, in bytes.
	MaxMessage int
}

// Conn is an established connection. One goroutine must keep calling Receive,
// which also answers the peer's heartbeats. Messages are sent by passing the
// result of Encode to the outbox.
type Conn struct {
	guard   guard
	library *zmq4.Conn
	// peerIdentity is kept so that the rest of the peer's metadata can be freed.
	peerIdentity string
}

// Open shakes hands over conn, writing through outbox. It closes conn if that
// fails or ctx ends first.
func Open(ctx context.Context, conn net.Conn, outbox *sendqueue.Queue, options Options) (*Conn, error) {
	c := &Conn{guard: guard{
		Conn: conn, outbox: outbox,
		budget:     budget{limit: maxCommandSize},
		announce31: options.Role == Router || options.Role == Pub,
	}}
	size := readBufferSize
	if _, inMemory := conn.(lender); inMemory {
		// A buffer saves system calls, and this connection makes none.
		size = greetingSize
	}
	c.guard.stream = bufio.NewReaderSize(conn, size)
	if err := netconn.Within(ctx, conn, func() error { return c.shakeHands(options) }); err != nil {
		return nil, fmt.Errorf("ZeroMQ handshake: %w", err)
	}
	c.peerIdentity = c.library.Peer.Meta[identityProperty]
	c.library.Meta, c.library.Peer.Meta = nil, nil
	c.guard.established, c.guard.budget = true, budget{limit: options.MaxMessage}
	return c, nil
}

func (c *Conn) shakeHands(options Options) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: a malformed READY command: %v", ErrProtocol, cause)
		}
	}()
	c.library, err = zmq4.Open(&c.guard, nullMechanism{null.Security()}, zmq4.SocketType(options.Role),
		zmq4.SocketIdentity(options.Identity), false, nil)
	return err
}

// PeerIdentity returns the name that the peer gave itself, if any.
func (c *Conn) PeerIdentity() string { return c.peerIdentity }

// Buffered reports whether it holds bytes that it has taken from the connection and not yet passed on.
func (c *Conn) Buffered() bool { return c.guard.buffered() }

// Receive returns the frames of the next message. They must not be changed.
func (c *Conn) Receive() ([][]byte, error) {
	if frames := c.guard.borrow(); frames != nil {
		return frames, nil
	}
	message, err := c.library.RecvMsg()
	if err != nil {
		return nil, message.Err()
	}
	return message.Frames, nil
}

// Confirm waits until the peer has read everything sent so far. A peer that speaks only
// ZMTP 3.0 (libzmq before 4.3.3) need not answer pings, so for it Confirm does nothing.
// Call it before the first Receive.
func (c *Conn) Confirm(ctx context.Context) error {
	if c.guard.peerMinor == 0 {
		return nil
	}
	return netconn.Within(ctx, c.guard.Conn, func() error {
		if err := c.guard.outbox.Send(encodeCommand("PING", make([]byte, pingTTLSize))); err != nil {
			return err
		}
		for !c.guard.ponged && c.guard.passing == 0 && c.guard.spooled == nil {
			if err := c.guard.admit(); err != nil {
				return err
			}
		}
		return nil
	})
}
