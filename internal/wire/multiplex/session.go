// Package multiplex carries any number of connections over one socket between two of
// brine's own processes. They live in memory, so they take no descriptor or port.
//
// General multiplexers wake a goroutine or two for each write, and may still send
// one that has timed out, which sendqueue.Queue would then repeat. Here a write is a
// copy into a buffer that leaves with many others in one system call.
package multiplex

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"syscall"

	"brine/internal/wire/netconn"
)

// A frame is a kind, a slot, a connection's number and an amount. Only open and data have a body, of that many bytes.
// Long data is kept in its slot at both ends.
const (
	frameOpen = iota // The body is the address.
	frameAccepted
	frameData
	frameRepeat // The data is that in the slot, as it is all through a broadcast.
	frameCredit // The reader has taken that many bytes.
	frameClose  // The amount is an errno, or 0 for an orderly end.

	headerSize = 1 + 1 + 8 + 4
)

const (
	// window is how much one connection may have unread, as a socket's buffers bound it.
	window = 128 << 10
	// maxPending is where writers wait for a session that is not being read. It holds a request from each minion of a large fleet,
	// since a writer that has to wait takes a goroutine.
	maxPending = 64 << 20
	// longFrame is the least data that is worth comparing with what was sent before.
	longFrame = 128
	// slots lets a few broadcasts go on at once, among replies that are each sent once.
	slots = 16
)

// Session is one end. It is safe for concurrent use.
type Session struct {
	socket net.Conn
	ended  chan struct{}
	// received is the reader's. Connections share its data, and never change it.
	received [slots][]byte

	mu      sync.Mutex
	streams map[uint64]*stream // nil once the session has ended
	lastID  uint64
	pending []byte
	sent    [slots]struct {
		data []byte
		// used is the count of long frames at its last use.
		used uint64
	}
	longFrames uint64
	filled     sync.Cond
	emptied    sync.Cond
}

// Answer is called on a goroutine of its own for each connection that the other
// end opens. It calls accept to take the connection, or returns why it will not.
type Answer func(address string, accept func() net.Conn) error

// New takes over a socket. The end that dials has no answer, and the other must not dial.
func New(socket net.Conn, answer Answer) *Session {
	m := &Session{socket: socket, ended: make(chan struct{}), streams: map[uint64]*stream{}}
	m.filled.L, m.emptied.L = &m.mu, &m.mu
	go m.write()
	go func() {
		defer m.Close()
		in := bufio.NewReaderSize(socket, 64<<10)
		for err := error(nil); err == nil; {
			err = m.receive(in, answer)
		}
	}()
	return m
}

// Ended is closed once either end has closed the session.
func (m *Session) Ended() <-chan struct{} { return m.ended }

// Close resets every connection.
func (m *Session) Close() {
	m.mu.Lock()
	streams := m.streams
	m.streams, m.pending = nil, nil
	m.mu.Unlock()
	if streams == nil {
		return
	}
	close(m.ended)
	_ = m.socket.Close()
	m.filled.Broadcast()
	m.emptied.Broadcast()
	for _, s := range streams {
		s.end(syscall.ECONNRESET)
	}
}

// Len is the number of open connections.
func (m *Session) Len() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.streams)
}

// Dial is a netconn.Dial that has the other end make or take the connection.
func (m *Session) Dial(ctx context.Context, _, address string) (net.Conn, error) {
	m.mu.Lock()
	m.lastID++
	s := m.add(m.lastID)
	m.mu.Unlock()
	m.send(frameOpen, s.id, len(address), []byte(address))
	if err := netconn.Within(ctx, s, s.awaitAcceptance); err != nil {
		return nil, fmt.Errorf("dial %s: %w", address, err)
	}
	return s, nil
}

// add needs m.mu.
func (m *Session) add(id uint64) *stream {
	s := &stream{session: m, id: id, credit: window}
	s.changed.L = &s.mu
	if m.streams == nil {
		s.err = syscall.ECONNRESET
	} else {
		m.streams[id] = s
	}
	return s
}

// send waits only with data, so that closing never blocks.
func (m *Session) send(kind byte, id uint64, amount int, body []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for kind == frameData && len(m.pending) >= maxPending {
		m.emptied.Wait()
	}
	// Each waiter wakes the next, since to wake thousands for room that a few will fill costs more than the data.
	if m.queue(kind, id, amount, body); len(m.pending) < maxPending {
		m.emptied.Signal()
	}
}

// trySend sends data unless it would have to wait.
func (m *Session) trySend(id uint64, data []byte) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	room := len(m.pending) < maxPending
	if room {
		m.queue(frameData, id, len(data), data)
	}
	return room
}

// queue needs m.mu.
func (m *Session) queue(kind byte, id uint64, amount int, body []byte) {
	if m.streams == nil {
		return
	}
	slot := 0
	if kind == frameData && amount >= longFrame {
		var known bool
		if slot, known = m.slotFor(body); known {
			kind, body = frameRepeat, nil
		}
	}
	if kind == frameClose {
		delete(m.streams, id)
	}
	m.pending = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(append(m.pending, kind, byte(slot)), id), uint32(amount))
	m.pending = append(m.pending, body...)
	m.filled.Signal()
}

// slotFor finds the slot that has the data, or puts it in the one that was used longest ago. It needs m.mu.
func (m *Session) slotFor(data []byte) (slot int, known bool) {
	m.longFrames++
	for i := range m.sent {
		if known = bytes.Equal(m.sent[i].data, data); known {
			slot = i
			break
		} else if m.sent[i].used < m.sent[slot].used {
			slot = i
		}
	}
	if m.sent[slot].used = m.longFrames; !known {
		m.sent[slot].data = append(m.sent[slot].data[:0], data...)
	}
	return slot, known
}

func (m *Session) write() {
	defer m.Close()
	for batch := []byte(nil); ; {
		m.mu.Lock()
		for len(m.pending) == 0 && m.streams != nil {
			m.filled.Wait()
		}
		batch, m.pending = m.pending, batch[:0]
		m.mu.Unlock()
		m.emptied.Signal()
		if _, err := m.socket.Write(batch); err != nil || len(batch) == 0 {
			return
		}
	}
}

var errProtocol = errors.New("the peer is not a session")

// receive deals with one frame. It never waits for a connection, so none can hold up the others.
func (m *Session) receive(in *bufio.Reader, answer Answer) error {
	kind, id, amount, body, err := m.readFrame(in)
	if err != nil {
		return err
	}
	m.mu.Lock()
	s := m.streams[id]
	opens := kind == frameOpen && s == nil && answer != nil
	if opens {
		s = m.add(id)
	} else if kind == frameClose {
		delete(m.streams, id)
	}
	m.mu.Unlock()
	switch {
	case opens:
		go s.offer(string(body), answer)
	case kind == frameOpen:
		return errProtocol
	case s == nil: // This end has closed it.
	case kind == frameClose && amount == 0:
		s.end(io.EOF)
	case kind == frameClose:
		s.end(syscall.Errno(amount))
	default:
		return s.take(kind, amount, body)
	}
	return nil
}

func (m *Session) readFrame(in *bufio.Reader) (kind byte, id uint64, amount int, body []byte, err error) {
	header, err := in.Peek(headerSize)
	if err != nil {
		return 0, 0, 0, nil, err
	}
	kind, id, amount = header[0], binary.BigEndian.Uint64(header[2:]), int(binary.BigEndian.Uint32(header[10:]))
	slot := header[1]
	switch _, _ = in.Discard(headerSize); {
	case amount > window || kind > frameClose || slot >= slots:
		err = errProtocol
	case kind == frameRepeat:
		body = m.received[slot]
	case kind == frameOpen || kind == frameData:
		body, err = netconn.AppendRead(nil, in, amount)
		if kind == frameData && amount >= longFrame {
			m.received[slot] = body
		}
	}
	return kind, id, amount, body, err
}
