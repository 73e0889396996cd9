// Package netconn dials, accepts and reads stream connections, whatever their framing.
package netconn

import (
	"context"
	"io"
	"net"
	"slices"
)

// Dial opens a connection, as net.Dialer.DialContext does. Nil means the real network.
type Dial func(ctx context.Context, network, address string) (net.Conn, error)

// Open calls d, or dials the real network if d is nil.
func (d Dial) Open(ctx context.Context, network, address string) (net.Conn, error) {
	if d == nil {
		return (&net.Dialer{KeepAliveConfig: KeepAlive()}).DialContext(ctx, network, address)
	}
	return d(ctx, network, address)
}

// Listen binds an address, as net.Listen does. Nil means the real network.
type Listen func(network, address string) (net.Listener, error)

// Open calls l, or binds on the real network if l is nil.
func (l Listen) Open(network, address string) (net.Listener, error) {
	if l == nil {
		return (&net.ListenConfig{KeepAliveConfig: KeepAlive()}).Listen(context.Background(), network, address)
	}
	return l(network, address)
}

// Within runs exchange, which reads or writes conn, and closes conn if ctx ends
// first or exchange fails.
func Within(ctx context.Context, conn io.Closer, exchange func() error) error {
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	err := exchange()
	if !stop() {
		err = context.Cause(ctx)
	}
	if err != nil {
		_ = conn.Close()
	}
	return err
}

// readStep keeps a false length from allocating much more than the peer has sent.
const readStep = 1 << 20

// AppendRead appends exactly size bytes of source to data. Use it where the
// peer chose size.
func AppendRead(data []byte, source io.Reader, size int) ([]byte, error) {
	for size > 0 {
		have, step := len(data), min(size, readStep)
		data = slices.Grow(data, step)[:have+step]
		if _, err := io.ReadFull(source, data[have:]); err != nil {
			return nil, Unexpected(err)
		}
		size -= step
	}
	return data, nil
}

// Unexpected turns io.EOF into io.ErrUnexpectedEOF, for a read in mid-message.
func Unexpected(err error) error {
	if err == io.EOF { //nolint:errorlint // Readers return io.EOF itself.
		return io.ErrUnexpectedEOF
	}
	return err
}
