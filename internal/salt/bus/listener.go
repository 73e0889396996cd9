package bus

import (
	"bufio"
	"context"
	"fmt"
	"net"

	"brine/internal/wire/netconn"
	"brine/internal/wire/pack"
)

const readBufferSize = 64 << 10

// Listener is one connection to a bus, and a Source. It does not reconnect.
type Listener struct {
	conn   net.Conn
	stream *bufio.Reader
}

// Listen connects; ctx bounds only that.
func Listen(ctx context.Context, endpoint Endpoint) (*Listener, error) {
	conn, err := endpoint.Dial.Open(ctx, endpoint.Network, endpoint.Pub)
	if err != nil {
		return nil, fmt.Errorf("cannot listen to the event bus: %w", err)
	}
	return &Listener{conn: conn, stream: bufio.NewReaderSize(conn, readBufferSize)}, nil
}

// Next waits for an event. Its error is ErrUndecodable, or ErrLost, which is
// final and also wraps pack.ErrMalformed if the stream itself was corrupt.
func (l *Listener) Next() (Event, error) {
	packed, err := l.NextPacked()
	if err != nil {
		return Event{}, err
	}
	return packed.Decode()
}

// NextPacked is Next for a caller that decodes only some events.
func (l *Listener) NextPacked() (Packed, error) {
	frame, err := readFrame(l.stream)
	if err != nil {
		l.Close()
		l.stream.Reset(l.conn) // What follows a corrupt frame cannot be trusted.
		return Packed{}, fmt.Errorf("%w: %w", ErrLost, err)
	}
	return unframe(frame)
}

// readFrame takes either framing. Late releases of 3006 put a length before what listeners get, too.
func readFrame(stream *bufio.Reader) ([]byte, error) {
	// A map's first byte is 0x80 or above, and that of any allowed length is below.
	const lengthSize, lowestMapCode = 4, 0x80
	if first, err := stream.Peek(1); err == nil && first[0] < lowestMapCode {
		if _, err := stream.Discard(lengthSize); err != nil {
			return nil, netconn.Unexpected(err)
		}
	}
	return pack.ReadRaw(stream, maxFrame)
}

// Close interrupts Next. It may be called from any goroutine, and again.
func (l *Listener) Close() { _ = l.conn.Close() }
