package multiplex

import (
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"brine/internal/wait"
)

// stream is one connection of a session.
type stream struct {
	session *Session
	id      uint64

	mu       sync.Mutex
	changed  sync.Cond
	accepted bool
	// unread has what has come, in the pieces that were written. Other streams may share them.
	unread   [][]byte
	buffered int
	// taken has been read and not yet reported to the writer. credit is what may still be written.
	taken, credit   int
	readBy, writeBy time.Time
	// err is why nothing more will come. What is unread can still be read.
	err error
	// parked is the reader, if it waits without a goroutine.
	parked func()
	// unwanted is set while the reader is in Await.
	unwanted func(piece []byte) bool
}

// update changes the stream under its lock, and wakes whoever waits.
func (s *stream) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.changed.Broadcast()
	if s.parked != nil && s.readable() {
		go s.parked()
		s.parked = nil
	}
}

// readable needs s.mu.
func (s *stream) readable() bool { return len(s.unread) > 0 || s.err != nil }

// Park reports whether a read would wait. If so, it will call resume on a new goroutine once one would not.
func (s *stream) Park(resume func()) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.readable() {
		s.parked = resume
	}
	return !s.readable()
}

func (s *stream) end(reason error) {
	s.update(func() {
		if s.err == nil {
			s.err = reason
		}
	})
}

func (s *stream) take(kind byte, amount int, data []byte) (err error) {
	if taken, err := s.takeAwaited(data); taken {
		return err
	}
	s.update(func() {
		switch kind {
		case frameAccepted:
			s.accepted = true
		case frameCredit:
			s.credit += amount
		default:
			err = s.keep(data)
		}
	})
	return err
}

// keep needs s.mu.
func (s *stream) keep(data []byte) error {
	if len(data) == 0 || s.buffered+len(data) > window {
		return errProtocol
	}
	s.unread, s.buffered = append(s.unread, data), s.buffered+len(data)
	return nil
}

func (s *stream) offer(address string, answer Answer) {
	err := answer(address, func() net.Conn {
		s.session.send(frameAccepted, s.id, 0, nil)
		return s
	})
	if err != nil {
		// The number lets the dialler tell a refusal from a lack of descriptors or ports.
		errno := syscall.EHOSTUNREACH
		errors.As(err, &errno)
		s.session.send(frameClose, s.id, int(errno), nil)
	}
}

func (s *stream) awaitAcceptance() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for !s.accepted {
		if s.err != nil {
			return s.err
		}
		s.changed.Wait()
	}
	return nil
}

// wait needs s.mu. It returns after any change, or at once if the deadline has passed.
func (s *stream) wait(deadline time.Time) error {
	if !deadline.IsZero() {
		left := time.Until(deadline)
		if left <= 0 {
			return os.ErrDeadlineExceeded
		}
		defer time.AfterFunc(left, func() { s.update(func() {}) }).Stop()
	}
	s.changed.Wait()
	return nil
}

// Await returns once a read would not wait. Until then each piece that comes is shown to unwanted, which must
// be quick, and is read there and then if that says so. Most publishes are for other minions, and to wake each costs more than to look.
func (s *stream) Await(unwanted func(piece []byte) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unwanted = unwanted
	for err := error(nil); err == nil && !s.readable(); {
		err = s.wait(s.readBy)
	}
	s.unwanted = nil
}

// takeAwaited takes data for a reader that is in Await, and wakes that only once, and in its turn.
func (s *stream) takeAwaited(data []byte) (taken bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case len(data) == 0 || s.unwanted == nil || s.err != nil:
		return false, nil
	case len(s.unread) > 0:
	case s.unwanted(data):
		s.noteTaken(len(data))
		return true, nil
	default:
		wait.InTurn(s.changed.Broadcast)
	}
	return true, s.keep(data)
}

// Peek waits for data, and returns the next piece, which stays valid and must not be changed. See package zmtp.
func (s *stream) Peek() ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.unread) == 0 {
		if s.err != nil {
			return nil, s.err
		}
		if err := s.wait(s.readBy); err != nil {
			return nil, err
		}
	}
	return s.unread[0], nil
}

// Discard takes the first n bytes of what Peek returned.
func (s *stream) Discard(n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.unread) == 0 {
		return // It has been closed since.
	}
	if s.unread[0] = s.unread[0][n:]; len(s.unread[0]) == 0 {
		s.unread = slices.Delete(s.unread, 0, 1)
	}
	s.buffered -= n
	s.noteTaken(n)
}

// noteTaken needs s.mu.
func (s *stream) noteTaken(n int) {
	if s.taken += n; s.taken >= window/2 {
		s.session.send(frameCredit, s.id, s.taken, nil)
		s.taken = 0
	}
}

// Read takes one caller at a time.
func (s *stream) Read(p []byte) (int, error) {
	piece, err := s.Peek()
	n := copy(p, piece)
	if n > 0 {
		s.Discard(n)
	}
	return n, err
}

// Write takes one caller at a time.
func (s *stream) Write(p []byte) (written int, err error) {
	for written < len(p) {
		n, err := s.reserve(len(p) - written)
		if err != nil {
			return written, err
		}
		s.session.send(frameData, s.id, n, p[written:written+n])
		written += n
	}
	return written, nil
}

// TryWrite writes all of p if that takes no waiting, and otherwise nothing. See sendqueue.Queue.
func (s *stream) TryWrite(p []byte) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil || len(p) > s.credit || !s.session.trySend(s.id, p) {
		return false
	}
	s.credit -= len(p)
	return true
}

func (s *stream) reserve(wanted int) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.credit == 0 && s.err == nil {
		if err := s.wait(s.writeBy); err != nil {
			return 0, err
		}
	}
	if errors.Is(s.err, io.EOF) {
		return 0, syscall.EPIPE
	}
	n := min(wanted, s.credit)
	s.credit -= n
	return n, s.err
}

func (s *stream) Close() error {
	s.update(func() {
		if s.err == nil {
			s.session.send(frameClose, s.id, 0, nil)
		}
		s.err, s.unread = net.ErrClosed, nil
	})
	return nil
}

// Both ends are on one host, and a master finds who is connected by address.
func (s *stream) LocalAddr() net.Addr  { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)} }
func (s *stream) RemoteAddr() net.Addr { return s.LocalAddr() }

func (s *stream) SetDeadline(t time.Time) error {
	return errors.Join(s.SetReadDeadline(t), s.SetWriteDeadline(t))
}

func (s *stream) SetReadDeadline(t time.Time) error  { return s.setDeadline(&s.readBy, t) }
func (s *stream) SetWriteDeadline(t time.Time) error { return s.setDeadline(&s.writeBy, t) }

// setDeadline wakes a waiter only for an earlier deadline. For a later one, its timer does.
func (s *stream) setDeadline(deadline *time.Time, t time.Time) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if deadline.IsZero() || t.Before(*deadline) {
		s.changed.Broadcast()
	}
	*deadline = t
	return nil
}
