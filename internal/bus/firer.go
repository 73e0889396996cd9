package bus

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"brine/internal/link"
	"brine/internal/value"
)

// Framing is how a bus wants fired events delimited. Our own server takes either.
type Framing string

const (
	// Bare is for Salt before 3008.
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
	return link.Within(ctx, f.conn, func() error {
		_, err := f.conn.Write(frame)
		return err
	})
}

// Close ends the connection. Events already fired still arrive.
func (f *Firer) Close() { _ = f.conn.Close() }

// bareProbeWait is how long the first probe has before the second is fired.
const bareProbeWait = 3 * time.Second

// DetectFraming learns a bus's framing by firing events under brine/probe/ and
// seeing which comes back. The bare one goes first: 3008 ignores it quietly,
// while earlier releases log an error for a prefixed one. On 3008 this takes 3 s.
func DetectFraming(ctx context.Context, endpoint Endpoint) (Framing, error) {
	listener, err := Listen(ctx, endpoint)
	if err != nil {
		return "", err
	}
	defer listener.Close()
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	prefix := "brine/probe/" + rand.Text() + "/"
	probe := func(framing Framing) {
		if err := FireOnce(ctx, endpoint, framing, prefix+string(framing), nil); err != nil {
			fail(err)
		}
	}
	probe(Bare)
	defer time.AfterFunc(bareProbeWait, func() { probe(Prefixed) }).Stop()
	var found Framing
	err = link.Within(ctx, listener.conn, func() error {
		for {
			event, err := listener.NextPacked()
			if errors.Is(err, ErrLost) {
				return err
			}
			if framing, ok := strings.CutPrefix(event.Tag, prefix); ok {
				found = Framing(framing)
				return nil
			}
		}
	})
	return found, err
}

// FireOnce fires one event on a connection of its own.
func FireOnce(ctx context.Context, endpoint Endpoint, framing Framing, tag string, data *value.Map) error {
	firer, err := Connect(ctx, endpoint, framing)
	if err != nil {
		return err
	}
	defer firer.Close()
	return firer.Fire(ctx, tag, data)
}
