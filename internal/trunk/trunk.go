// Package trunk carries any number of connections over one socket between two of
// brine's own processes. They live in memory, so they take no descriptor or port.
//
// General multiplexers wake a goroutine or two for each write, and may still send
// one that has timed out, which link.Outbox would then repeat. Here a write is a
// copy into a buffer that leaves with many others in one system call.
package trunk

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

	"brine/internal/link"
)

// A frame is a kind, a connection's number and an amount. Only open and data have a body, of that many bytes.
const (
	frameOpen = iota // The body is the address.
	frameAccepted
	frameData
	frameRepeat // The data is that of the last long frame, as it is all through a broadcast.
	frameCredit // The reader has taken that many bytes.
	frameClose  // The amount is an errno, or 0 for an orderly end.

	headerSize = 1 + 8 + 4
)

const (
	// window is how much one connection may have unread, as a socket's buffers bound it.
	window = 128 << 10
	// maxPending is where writers wait for a trunk that is not being read.
	maxPending = 4 << 20
	// longFrame is the least data that is worth comparing with the last.
	longFrame = 128
)

// Trunk is one end. It is safe for concurrent use.
type Trunk struct {
	socket net.Conn
	ended  chan struct{}
	// lastReceived is the reader's. Connections share it, and never change it.
	lastReceived []byte

	mu       sync.Mutex
	streams  map[uint64]*stream // nil once the trunk has ended
	lastID   uint64
	pending  []byte
	lastSent []byte
	filled   sync.Cond
	emptied  sync.Cond
}

// Answer is called on a goroutine of its own for each connection that the other
// end opens. It calls accept to take the connection, or returns why it will not.
type Answer func(address string, accept func() net.Conn) error

// New takes over a socket. The end that dials has no answer, and the other must not dial.
func New(socket net.Conn, answer Answer) *Trunk {
	t := &Trunk{socket: socket, ended: make(chan struct{}), streams: map[uint64]*stream{}}
	t.filled.L, t.emptied.L = &t.mu, &t.mu
	go t.write()
	go func() {
		defer t.Close()
		in := bufio.NewReaderSize(socket, 64<<10)
		for err := error(nil); err == nil; {
			err = t.receive(in, answer)
		}
	}()
	return t
}

// Ended is closed once either end has closed the trunk.
func (t *Trunk) Ended() <-chan struct{} { return t.ended }

// Close resets every connection.
func (t *Trunk) Close() {
	t.mu.Lock()
	streams := t.streams
	t.streams, t.pending = nil, nil
	t.mu.Unlock()
	if streams == nil {
		return
	}
	close(t.ended)
	_ = t.socket.Close()
	t.filled.Broadcast()
	t.emptied.Broadcast()
	for _, s := range streams {
		s.end(syscall.ECONNRESET)
	}
}

// Len is the number of open connections.
func (t *Trunk) Len() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.streams)
}

// Dial is a link.Dial that has the other end make or take the connection.
func (t *Trunk) Dial(ctx context.Context, _, address string) (net.Conn, error) {
	t.mu.Lock()
	t.lastID++
	s := t.add(t.lastID)
	t.mu.Unlock()
	t.send(frameOpen, s.id, len(address), []byte(address))
	if err := link.Within(ctx, s, s.awaitAcceptance); err != nil {
		return nil, fmt.Errorf("dial %s: %w", address, err)
	}
	return s, nil
}

// add needs t.mu.
func (t *Trunk) add(id uint64) *stream {
	s := &stream{trunk: t, id: id, credit: window}
	s.changed.L = &s.mu
	if t.streams == nil {
		s.err = syscall.ECONNRESET
	} else {
		t.streams[id] = s
	}
	return s
}

// send waits only with data, so that closing never blocks.
func (t *Trunk) send(kind byte, id uint64, amount int, body []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for kind == frameData && len(t.pending) >= maxPending {
		t.emptied.Wait()
	}
	t.queue(kind, id, amount, body)
}

// trySend sends data unless it would have to wait.
func (t *Trunk) trySend(id uint64, data []byte) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	room := len(t.pending) < maxPending
	if room {
		t.queue(frameData, id, len(data), data)
	}
	return room
}

// queue needs t.mu.
func (t *Trunk) queue(kind byte, id uint64, amount int, body []byte) {
	if t.streams == nil {
		return
	}
	if kind == frameData && amount >= longFrame {
		if bytes.Equal(body, t.lastSent) {
			kind, body = frameRepeat, nil
		} else {
			t.lastSent = append(t.lastSent[:0], body...)
		}
	}
	if kind == frameClose {
		delete(t.streams, id)
	}
	t.pending = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(append(t.pending, kind), id), uint32(amount))
	t.pending = append(t.pending, body...)
	t.filled.Signal()
}

func (t *Trunk) write() {
	defer t.Close()
	for batch := []byte(nil); ; {
		t.mu.Lock()
		for len(t.pending) == 0 && t.streams != nil {
			t.filled.Wait()
		}
		batch, t.pending = t.pending, batch[:0]
		t.mu.Unlock()
		t.emptied.Broadcast()
		if _, err := t.socket.Write(batch); err != nil || len(batch) == 0 {
			return
		}
	}
}

var errProtocol = errors.New("the peer is not a trunk")

// receive deals with one frame. It never waits for a connection, so none can hold up the others.
func (t *Trunk) receive(in *bufio.Reader, answer Answer) error {
	kind, id, amount, body, err := t.readFrame(in)
	if err != nil {
		return err
	}
	t.mu.Lock()
	s := t.streams[id]
	opens := kind == frameOpen && s == nil && answer != nil
	if opens {
		s = t.add(id)
	} else if kind == frameClose {
		delete(t.streams, id)
	}
	t.mu.Unlock()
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

func (t *Trunk) readFrame(in *bufio.Reader) (kind byte, id uint64, amount int, body []byte, err error) {
	header, err := in.Peek(headerSize)
	if err != nil {
		return 0, 0, 0, nil, err
	}
	kind, id, amount = header[0], binary.BigEndian.Uint64(header[1:]), int(binary.BigEndian.Uint32(header[9:]))
	switch _, _ = in.Discard(headerSize); {
	case amount > window || kind > frameClose:
		err = errProtocol
	case kind == frameRepeat:
		body = t.lastReceived
	case kind == frameOpen || kind == frameData:
		body, err = link.AppendRead(nil, in, amount)
		if kind == frameData && amount >= longFrame {
			t.lastReceived = body
		}
	}
	return kind, id, amount, body, err
}
