package link

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"syscall"
	"time"
)

var (
	// ErrTooSlow marks every reason for cutting off a peer that does not keep up.
	ErrTooSlow = errors.New("slow reader")
	// ErrBacklog means that more was waiting for the peer than its limits allow.
	ErrBacklog = fmt.Errorf("%w: too far behind", ErrTooSlow)
	// ErrStalled means that the peer took no byte for the whole stall time.
	ErrStalled = fmt.Errorf("%w: stopped reading", ErrTooSlow)
)

// Limits say when a peer is too slow. A zero field takes its default. The
// defaults are far above any burst, which is cheap because peers share the bytes
// of a broadcast; it is the stall time that catches a dead reader.
type Limits struct {
	Messages int           // waiting at once; default 100,000
	Bytes    int           // waiting at once; default 256 MiB
	Stall    time.Duration // without progress while something waits; default 60 s
	// Wait makes the sender wait for a peer at its limits, for as long as it takes,
	// and so lets one slow peer delay all. It exists to reproduce that bug.
	Wait bool
	// Eager has the sender write a small message itself if the socket has room. That
	// saves a goroutine, but would make one who broadcasts wait for every system call.
	Eager bool
}

const smallMessage = 16 << 10

// WithDefaults fills in the zero fields.
func (l Limits) WithDefaults() Limits {
	return Limits{
		Messages: cmp.Or(l.Messages, 100_000),
		Bytes:    cmp.Or(l.Bytes, 256<<20),
		Stall:    cmp.Or(l.Stall, time.Minute),
		Wait:     l.Wait,
		Eager:    l.Eager,
	}
}

// Outbox writes messages to a connection in order without ever blocking the
// sender. It has a goroutine only while there is something to write. No message
// is dropped from a live connection: a peer beyond its limits is disconnected.
type Outbox struct {
	conn   net.Conn
	limits Limits
	// socket is set under Limits.Eager.
	socket syscall.RawConn

	mu       sync.Mutex
	room     sync.Cond
	queue    net.Buffers
	messages int // queued or being written
	bytes    int // likewise
	writing  bool
	err      error
}

// quickWriter is a connection in memory, for which a goroutine would cost far more than the write.
type quickWriter interface{ TryWrite([]byte) bool }

// NewOutbox takes over the writing side of conn.
func NewOutbox(conn net.Conn, limits Limits) *Outbox {
	o := &Outbox{conn: conn, limits: limits.WithDefaults()}
	o.room.L = &o.mu
	if socket, ok := conn.(*net.TCPConn); ok && limits.Eager {
		o.socket, _ = socket.SyscallConn()
	}
	return o
}

// Send queues messages back to back; they must not change afterwards. It returns
// the reason if the connection is closed.
func (o *Outbox) Send(messages ...[]byte) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	for o.err == nil && (o.messages >= o.limits.Messages || o.bytes >= o.limits.Bytes) {
		if o.limits.Wait {
			o.room.Wait()
		} else {
			o.closeLocked(ErrBacklog)
		}
	}
	if o.err != nil {
		return o.err
	}
	if !o.writing && len(messages) == 1 {
		rest := o.writeAtOnce(messages[0])
		if len(rest) == 0 {
			return nil
		}
		messages = [][]byte{rest}
	}
	o.queue = append(o.queue, messages...)
	o.messages += len(messages)
	for _, message := range messages {
		o.bytes += len(message)
	}
	if !o.writing {
		o.writing = true
		go o.drain()
	}
	return nil
}

// writeAtOnce returns what the connection could not take without a wait. An error is left for the next write to find.
func (o *Outbox) writeAtOnce(message []byte) (rest []byte) {
	if quick, ok := o.conn.(quickWriter); ok && quick.TryWrite(message) {
		return nil
	}
	if o.socket != nil && len(message) <= smallMessage {
		_ = o.socket.Control(func(fd uintptr) {
			if written, err := syscall.Write(int(fd), message); err == nil {
				message = message[written:]
			}
		})
	}
	return message
}

// Close closes the connection for reason, unless it is closed already. It
// returns the first reason given: pass it a read error to learn the real cause.
func (o *Outbox) Close(reason error) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closeLocked(reason)
	return o.err
}

func (o *Outbox) closeLocked(reason error) {
	if o.err != nil {
		return
	}
	if errors.Is(reason, ErrTooSlow) {
		reason = fmt.Errorf("%w (%d messages and %d bytes undelivered)", reason, o.messages, o.bytes)
	}
	o.err, o.queue = reason, nil
	_ = o.conn.Close()
	o.room.Broadcast()
}

// batchSize is how many messages one system call takes.
const batchSize = 1024

func (o *Outbox) drain() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.queue) > 0 {
		count := min(len(o.queue), batchSize)
		batch := o.queue[:count:count]
		o.queue = o.queue[count:]
		o.mu.Unlock()
		written, err := o.write(batch)
		o.mu.Lock()
		if err != nil {
			o.closeLocked(err)
		}
		o.messages -= count
		o.bytes -= written
		o.room.Broadcast()
	}
	o.queue, o.writing = nil, false
}

// stallChecks splits the stall time into several writes that must all fail, so
// that a pause of this process is not blamed on the peer.
const stallChecks = 4

func (o *Outbox) write(batch net.Buffers) (int, error) {
	total := 0
	for idle := 0; idle < stallChecks; idle++ {
		_ = o.conn.SetWriteDeadline(time.Now().Add(o.limits.Stall / stallChecks))
		written, err := batch.WriteTo(o.conn)
		total += int(written)
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return total, err
		}
		if written > 0 || o.limits.Wait {
			idle = -1
		}
	}
	return total, ErrStalled
}
