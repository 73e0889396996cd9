package bus

import (
	"context"
	"encoding/binary"
	"fmt"
	"net"

	"brine/internal/py/value"
	"brine/internal/wire/netconn"
)

// Framing is how a bus wants fired events delimited. Our own server takes either.
type Framing string

const (
	// Bare is for Salt before 3008, but for the late releases of 3006 and 3007.
	Bare Framing = "bare"
	// Prefixed puts four bytes of length before each event, as 3008 requires.
	Prefixed Framing = "prefixed"
)

// Firer is one connection for firing events. It is safe for concurrent use, and
// does not reconnect: after an error in writing, connect again.
type Firer struct {
	conn    net.Conn
	framing Framing
}

// Connect opens a Firer; ctx bounds only that.
func Connect(ctx context.Context, endpoint Endpoint, framing Framing) (*Firer, error) {
	conn, err := endpoint.Dial.Open(ctx, endpoint.Network, endpoint.Pull)
	if err != nil {
		return nil, fmt.Errorf("cannot fire events: %w", err)
	}
	return &Firer{conn: conn, framing: framing}, nil
}

// Fire sends an event, stamped and trimmed as Salt would. Nothing acknowledges it.
func (f *Firer) Fire(ctx context.Context, tag string, data *value.Map) error {
	event, err := stamp(tag, data)
	if err != nil {
		return err
	}
	if event, err = event.trim(DefaultMaxEventSize); err != nil {
		return err
	}
	frame := event.frame()
	if len(frame) > maxFrame {
		return fmt.Errorf("event %.200q has %d bytes, and the limit is %d", tag, len(frame), maxFrame)
	}
	if f.framing == Prefixed {
		frame = append(binary.BigEndian.AppendUint32(nil, uint32(len(frame))), frame...)
	}
	return netconn.Within(ctx, f.conn, func() error {
		_, err := f.conn.Write(frame)
		return err
	})
}

// Close ends the connection. Events already fired still arrive.
func (f *Firer) Close() { _ = f.conn.Close() }

// FireOnce fires one event on a connection of its own.
func FireOnce(ctx context.Context, endpoint Endpoint, framing Framing, tag string, data *value.Map) error {
	firer, err := Connect(ctx, endpoint, framing)
	if err != nil {
		return err
	}
	defer firer.Close()
	return firer.Fire(ctx, tag, data)
}
