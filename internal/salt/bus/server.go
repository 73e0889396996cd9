package bus

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"sync"

	"brine/internal/py/value"
	"brine/internal/wire/netconn"
	"brine/internal/wire/sendqueue"
)

// ServerOptions may all be left zero.
type ServerOptions struct {
	// MaxEventSize is max_event_size.
	MaxEventSize int
	// Limits say when a listener reads too slowly and is cut off.
	Limits sendqueue.Limits
	// SharedMark, if positive, discards an event for every listener while any one has
	// this many waiting. It exists to reproduce that bug.
	SharedMark int
	// Log is told why each peer was cut off.
	Log *slog.Logger
}

// Server is a bus. All its listeners see events in the same order.
type Server struct {
	options   ServerOptions
	pub, pull *netconn.Server
	doorway   *doorway

	mu        sync.Mutex
	listeners map[net.Conn]*sendqueue.Queue
}

// Serve binds both sockets, replacing any that a dead process left behind. Their
// folder must exist.
func Serve(endpoint Endpoint, options ServerOptions) (*Server, error) {
	options.MaxEventSize, options.Log = cmp.Or(options.MaxEventSize, DefaultMaxEventSize), netconn.Logger(options.Log)
	pub, err := bind(endpoint.Network, endpoint.Pub)
	if err != nil {
		return nil, err
	}
	pull, err := bind(endpoint.Network, endpoint.Pull)
	if err != nil {
		_ = pub.Close()
		return nil, err
	}
	s := &Server{options: options, listeners: map[net.Conn]*sendqueue.Queue{}}
	if s.doorway, err = newDoorway(pub.(socket), &s.mu, s.add); err != nil {
		return nil, errors.Join(err, pub.Close(), pull.Close())
	}
	s.pub = netconn.Serve(s.doorway, options.Log, s.watch)
	s.pull = netconn.Serve(pull, options.Log, s.relay)
	return s, nil
}

// maxSocketPath is the longest path of a Unix socket on Linux.
const maxSocketPath = 107

func bind(network, address string) (net.Listener, error) {
	if network != "unix" {
		return netconn.Listen(nil).Open(network, address)
	}
	if len(address) > maxSocketPath {
		return nil, fmt.Errorf("the socket path %s is over %d bytes: shorten sock_dir or root_dir", address, maxSocketPath)
	}
	if conn, err := net.Dial(network, address); err == nil {
		_ = conn.Close()
		return nil, fmt.Errorf("another process is serving the event bus at %s", address)
	}
	if info, err := os.Lstat(address); err == nil && info.Mode().Type() == os.ModeSocket {
		_ = os.Remove(address) // Listen reports it if the file is still there.
	}
	listener, err := net.Listen(network, address)
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(address, 0o600); err != nil {
		_ = listener.Close()
		return nil, err
	}
	return listener, nil
}

// Endpoint returns where the bus was bound.
func (s *Server) Endpoint() Endpoint {
	return Endpoint{Network: s.pub.Addr().Network(), Pub: s.pub.Addr().String(), Pull: s.pull.Addr().String()}
}

// Fire stamps an event, trims it and sends it to every listener. It waits for no
// reader, and neither changes nor keeps data.
func (s *Server) Fire(tag string, data *value.Map) error {
	event, err := stamp(tag, data)
	if err != nil {
		return err
	}
	return s.send(event)
}

func (s *Server) send(event Packed) error {
	if s.Listeners() == 0 {
		return nil
	}
	event, err := event.trim(s.options.MaxEventSize)
	if err != nil {
		return err
	}
	frame := event.frame()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pastSharedMark() {
		return nil
	}
	for _, listener := range s.listeners {
		_ = listener.Send(frame) // watch reports why a send failed.
	}
	return nil
}

// pastSharedMark needs mu.
func (s *Server) pastSharedMark() bool {
	if s.options.SharedMark <= 0 {
		return false
	}
	for _, listener := range s.listeners {
		if listener.Backlog() >= s.options.SharedMark {
			return true
		}
	}
	return false
}

// Listeners returns how many listeners are connected.
func (s *Server) Listeners() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.doorway.awaitArrivals()
	return len(s.listeners)
}

// Close disconnects everyone and removes the sockets.
func (s *Server) Close() {
	s.pub.Close()
	s.pull.Close()
}

// add needs mu.
func (s *Server) add(conn net.Conn) { s.listeners[conn] = sendqueue.New(conn, s.options.Limits) }

// watch waits for a listener's connection to end.
func (s *Server) watch(_ context.Context, conn net.Conn) {
	s.mu.Lock()
	outbox := s.listeners[conn]
	s.mu.Unlock()
	_, err := io.Copy(io.Discard, conn)
	err = outbox.Close(cmp.Or(err, io.EOF))
	s.mu.Lock()
	delete(s.listeners, conn)
	s.mu.Unlock()
	if errors.Is(err, sendqueue.ErrTooSlow) {
		s.options.Log.Warn("cut off an event listener", "reason", err)
	}
}

// relay passes on the events that one connection fires.
func (s *Server) relay(_ context.Context, conn net.Conn) {
	stream := bufio.NewReader(conn)
	for {
		event, err := readFired(stream)
		if err == nil {
			err = s.send(event)
		}
		if err != nil {
			if !netconn.Departed(err) {
				s.options.Log.Warn("cut off a sender of events", "reason", err)
			}
			return
		}
	}
}

// readFired reads an event in either framing, and refuses one that listeners could not decode.
func readFired(stream *bufio.Reader) (Packed, error) {
	frame, err := readFrame(stream)
	if err != nil {
		return Packed{}, err
	}
	event, err := unframe(frame)
	if err == nil {
		_, err = event.Decode()
	}
	return event, err
}
