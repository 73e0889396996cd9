package multiplex

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"brine/internal/wire/netconn"
)

// Gateway lets a server take connections from sessions as well as from the network. It has Close.
type Gateway struct {
	*netconn.Server
	listeners sync.Map // By address.
}

// OpenGateway takes sessions on a Unix socket, in place of one that an earlier process left there.
func OpenGateway(path string, log *slog.Logger) (*Gateway, error) {
	if left, err := os.Lstat(path); err == nil && left.Mode()&os.ModeSocket != 0 {
		_ = os.Remove(path) // Listening reports a failure.
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return nil, err
	}
	socket, err := net.Listen("unix", path)
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	g := &Gateway{}
	g.Server = netconn.Serve(socket, netconn.Logger(log), func(_ context.Context, conn net.Conn) { <-New(conn, g.answer).Ended() })
	return g, nil
}

// Listen is a netconn.Listen whose listeners also get what sessions dial to their address.
func (g *Gateway) Listen(network, address string) (net.Listener, error) {
	bound, err := netconn.Listen(nil).Open(network, address)
	if err != nil {
		return nil, err
	}
	l := &listener{Listener: bound, arrivals: make(chan func() (net.Conn, error))}
	l.open, l.stop = context.WithCancel(context.Background())
	g.listeners.Store(bound.Addr().String(), l)
	go l.acceptFromNetwork()
	return l, nil
}

// Connect returns a session from within this process, for which the zero Gateway will do. The caller closes it.
func (g *Gateway) Connect() *Session {
	near, far := net.Pipe()
	New(far, g.answer)
	return New(near, nil)
}

func (g *Gateway) answer(address string, accept func() net.Conn) error {
	l, listening := g.listeners.Load(address)
	if !listening || !l.(*listener).hand(func() (net.Conn, error) { return accept(), nil }) {
		return syscall.ECONNREFUSED
	}
	return nil
}

type listener struct {
	net.Listener
	arrivals chan func() (net.Conn, error)
	open     context.Context
	stop     context.CancelFunc
}

// hand waits for Accept, and reports whether that came before Close.
func (l *listener) hand(arrival func() (net.Conn, error)) bool {
	select {
	case l.arrivals <- arrival:
		return true
	case <-l.open.Done():
		return false
	}
}

func (l *listener) acceptFromNetwork() {
	for {
		conn, err := l.Listener.Accept()
		if l.hand(func() (net.Conn, error) { return conn, err }) {
			continue
		}
		if err == nil {
			_ = conn.Close()
		}
		return
	}
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case arrival := <-l.arrivals:
		return arrival()
	case <-l.open.Done():
		return nil, net.ErrClosed
	}
}

func (l *listener) Close() error {
	l.stop()
	return l.Listener.Close()
}

// Client dials through the gateway at Path, and makes a new session whenever the last has ended.
type Client struct {
	Path string

	mu      sync.Mutex
	session *Session
}

// Dial is a netconn.Dial.
func (c *Client) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	current, err := c.current(ctx)
	if err != nil {
		return nil, fmt.Errorf("dial %s: %w", address, err)
	}
	return current.Dial(ctx, network, address)
}

func (c *Client) current(ctx context.Context) (*Session, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.session != nil {
		select {
		case <-c.session.Ended():
		default:
			return c.session, nil
		}
	}
	socket, err := new(net.Dialer).DialContext(ctx, "unix", c.Path)
	if err != nil {
		return nil, err
	}
	c.session = New(socket, nil)
	return c.session, nil
}

// Close resets the connections that are open.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.session != nil {
		c.session.Close()
	}
}
