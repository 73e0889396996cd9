package zmtp

import (
	"bufio"
	"bytes"
	"fmt"
	"net"

	"brine/internal/wire/netconn"
	"brine/internal/wire/sendqueue"
)

const (
	readBufferSize = 1 << 10
	// The library allocates whatever a header claims, so a frame above this size
	// is shown to it only once it has arrived.
	maxTrustedSize = 64 << 10
	maxPingContext = 16
	pingTTLSize    = 2
)

// guard is the connection as the library sees it. It passes on only frames that
// it has checked, keeps commands to itself, and sends all writes to the outbox.
type guard struct {
	net.Conn
	stream *bufio.Reader
	outbox *sendqueue.Queue
	budget budget

	passing int    // checked bytes that the library may read from stream
	spooled []byte // or else bytes that it reads from here

	announce31  bool
	greeted     bool
	established bool
	ponged      bool
	peerMinor   byte
}

// Write serves the library's side of the handshake.
func (g *guard) Write(p []byte) (int, error) {
	data := bytes.Clone(p)
	if g.announce31 && len(data) == greetingSize {
		// The library speaks 3.0, and the guard adds the commands of 3.1.
		data[minorVersionAt], g.announce31 = 1, false
	}
	return len(p), g.outbox.Send(data)
}

func (g *guard) Read(p []byte) (int, error) {
	for g.passing == 0 && g.spooled == nil {
		if err := g.admit(); err != nil {
			return 0, err
		}
	}
	if g.spooled != nil {
		n := copy(p, g.spooled)
		if g.spooled = g.spooled[n:]; len(g.spooled) == 0 {
			g.spooled = nil
		}
		return n, nil
	}
	n, err := g.stream.Read(p[:min(len(p), g.passing)])
	g.passing -= n
	return n, netconn.Unexpected(err)
}

// admit checks the next frame, and readies it for the library or obeys it.
func (g *guard) admit() error {
	if !g.greeted {
		return g.admitGreeting()
	}
	h, err := g.budget.next(g.stream)
	switch {
	case err != nil:
		return err
	case h.command() && g.established:
		frame, err := netconn.AppendRead(nil, g.stream, h.size+h.bodySize)
		if err != nil {
			return err
		}
		return g.obey(frame[h.size:])
	case h.bodySize > maxTrustedSize:
		g.spooled, err = netconn.AppendRead(nil, g.stream, h.size+h.bodySize)
		return err
	}
	g.passing = h.size + h.bodySize
	return nil
}

func (g *guard) admitGreeting() error {
	// Looking at the first byte alone turns away another protocol at once.
	if first, err := g.stream.Peek(1); err == nil && first[0] != 0xff {
		return fmt.Errorf("%w: the peer does not speak ZeroMQ; do both ends have the same transport?", ErrProtocol)
	}
	greeting, err := g.stream.Peek(greetingSize)
	if err != nil {
		return err
	}
	g.greeted, g.peerMinor, g.passing = true, greeting[minorVersionAt], greetingSize
	return nil
}

func (g *guard) obey(command []byte) error {
	if len(command) == 0 || int(command[0]) >= len(command) {
		return fmt.Errorf("%w: a command without a name", ErrProtocol)
	}
	nameEnd := 1 + int(command[0])
	data := command[nameEnd:]
	switch string(command[1:nameEnd]) {
	case "PING":
		context := data[min(len(data), pingTTLSize):]
		return g.outbox.Send(encodeCommand("PONG", context[:min(len(context), maxPingContext)]))
	case "PONG":
		g.ponged = true
	case "SUBSCRIBE":
		g.spooled = Encode(append([]byte{Subscribe}, data...))
	case "CANCEL":
		g.spooled = Encode(append([]byte{Cancel}, data...))
	}
	return nil
}
