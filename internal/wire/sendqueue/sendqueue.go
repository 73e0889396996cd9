// Package sendqueue bounds what waits to be written to a peer that reads slowly.
package sendqueue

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

// Queue writes messages to a connection in order without ever blocking the
// sender. It has a goroutine only while there is something to write. No message
// is dropped from a live connection: a peer beyond its limits is disconnected.
type Queue struct {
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

// New takes over the writing side of conn.
func New(conn net.Conn, limits Limits) *Queue {
	q := &Queue{conn: conn, limits: limits.WithDefaults()}
	q.room.L = &q.mu
	if socket, ok := conn.(*net.TCPConn); ok && limits.Eager {
		q.socket, _ = socket.SyscallConn()
	}
	return q
}

// Send queues messages back to back; they must not change afterwards. It returns
// the reason if the connection is closed.
func (q *Queue) Send(messages ...[]byte) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.err == nil && (q.messages >= q.limits.Messages || q.bytes >= q.limits.Bytes) {
		if q.limits.Wait {
			q.room.Wait()
		} else {
			q.closeLocked(ErrBacklog)
		}
	}
	if q.err != nil {
		return q.err
	}
	if !q.writing && len(messages) == 1 {
		rest := q.writeAtOnce(messages[0])
		if len(rest) == 0 {
			return nil
		}
		messages = [][]byte{rest}
	}
	q.queue = append(q.queue, messages...)
	q.messages += len(messages)
	for _, message := range messages {
		q.bytes += len(message)
	}
	if !q.writing {
		q.writing = true
		go q.drain()
	}
	return nil
}

// writeAtOnce returns what the connection could not take without a wait. An error is left for the next write to find.
func (q *Queue) writeAtOnce(message []byte) (rest []byte) {
	if quick, ok := q.conn.(quickWriter); ok && quick.TryWrite(message) {
		return nil
	}
	if q.socket != nil && len(message) <= smallMessage {
		_ = q.socket.Control(func(fd uintptr) {
			if written, err := syscall.Write(int(fd), message); err == nil {
				message = message[written:]
			}
		})
	}
	return message
}

// Close closes the connection for reason, unless it is closed already. It
// returns the first reason given: pass it a read error to learn the real cause.
func (q *Queue) Close(reason error) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closeLocked(reason)
	return q.err
}

func (q *Queue) closeLocked(reason error) {
	if q.err != nil {
		return
	}
	if errors.Is(reason, ErrTooSlow) {
		reason = fmt.Errorf("%w (%d messages and %d bytes undelivered)", reason, q.messages, q.bytes)
	}
	q.err, q.queue = reason, nil
	_ = q.conn.Close()
	q.room.Broadcast()
}

// batchSize is how many messages one system call takes.
const batchSize = 1024

func (q *Queue) drain() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.queue) > 0 {
		count := min(len(q.queue), batchSize)
		batch := q.queue[:count:count]
		q.queue = q.queue[count:]
		q.mu.Unlock()
		written, err := q.write(batch)
		q.mu.Lock()
		if err != nil {
			q.closeLocked(err)
		}
		q.messages -= count
		q.bytes -= written
		q.room.Broadcast()
	}
	q.queue, q.writing = nil, false
}

// stallChecks splits the stall time into several writes that must all fail, so
// that a pause of this process is not blamed on the peer.
const stallChecks = 4

func (q *Queue) write(batch net.Buffers) (int, error) {
	total := 0
	for idle := 0; idle < stallChecks; idle++ {
		_ = q.conn.SetWriteDeadline(time.Now().Add(q.limits.Stall / stallChecks))
		written, err := batch.WriteTo(q.conn)
		total += int(written)
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return total, err
		}
		if written > 0 || q.limits.Wait {
			idle = -1
		}
	}
	return total, ErrStalled
}

// Backlog returns how many messages the peer has yet to take.
func (q *Queue) Backlog() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.messages
}
