// Package proxy stands between Salt's peers and a master, and does to single
// messages or whole connections what a bad network would.
//
//	peer <-> front (request port) <-> master's request port
//	peer <-> front (publish port) <-> master's publish port
//
// Each connection has its own to the master, and two goroutines. A Rule sees
// only requests, replies and jobs: greetings, subscriptions and heartbeats pass
// by whatever it holds. Only a Stall stops those too.
package proxy

import (
	"context"
	"crypto/tls"
	"log/slog"
	"maps"
	"net"
	"slices"
	"sync"
	"sync/atomic"

	"brine/internal/wire/crypt"
	"brine/internal/wire/multiplex"
	"brine/internal/wire/netconn"
	"brine/internal/wire/transport"
)

// defaultMaxHeld is room for a 64 KiB job on its way to each of 4,000 minions.
const defaultMaxHeld = 256 << 20

// Port is one of the master's ports and the address that stands in for it.
type Port struct{ Front, Back string }

// Options describe the path from one kind of peer to one master.
type Options struct {
	Transport transport.Kind
	// TLS, unless nil, ends at the proxy and starts again from it.
	TLS *tls.Config
	// Opaque is for a link that carries something else than a transport. Stalls and resets reach it, and no Rule does.
	Opaque bool
	// Publish is left empty for peers that do not subscribe.
	Request, Publish Port
	// PrivateKey finds a minion's key, or returns nil. With it the proxy reads the
	// keys in each sign-in reply, and so can tell sealed messages apart.
	PrivateKey func(id string) *crypt.PrivateKey
	// Observe, unless nil, is told of each request that the master answers. It is called concurrently.
	Observe func(Exchange)
	// MaxHeld bounds the bytes that rules may hold back at once. The default is 256 MiB.
	MaxHeld int64

	Dial   netconn.Dial
	Listen netconn.Listen
	Log    *slog.Logger
}

// Proxy is safe for concurrent use.
type Proxy struct {
	options Options
	keys    *keyring
	servers []*netconn.Server
	gateway multiplex.Gateway
	// onward is set once peers connect in memory.
	onward   atomic.Pointer[netconn.Dial]
	held     atomic.Int64
	accepted atomic.Int64
	// active is replaced as a whole, so that passing a message takes no lock.
	active atomic.Pointer[faults]

	mu          sync.Mutex
	connections map[*connection]struct{}
}

// faults are the rules and stalls in force.
type faults struct {
	rules  []*installed
	stalls []*stall
}

// Start listens, and forwards everything until it is told otherwise.
func Start(options Options) (*Proxy, error) {
	if options.MaxHeld == 0 {
		options.MaxHeld = defaultMaxHeld
	}
	options.Log = netconn.Logger(options.Log)
	p := &Proxy{options: options, keys: newKeyring(options.PrivateKey), connections: map[*connection]struct{}{}}
	p.active.Store(&faults{})
	if options.Listen == nil {
		options.Listen = p.gateway.Listen
	}
	for i, port := range []Port{options.Request, options.Publish} {
		if port.Back == "" {
			continue
		}
		listener, err := options.Listen.Open("tcp", port.Front)
		if err != nil {
			p.Close()
			return nil, err
		}
		p.servers = append(p.servers, netconn.Serve(listener, options.Log, func(ctx context.Context, peer net.Conn) {
			p.serve(ctx, peer, port.Back, i == 1)
		}))
	}
	return p, nil
}

// CanGoWithoutSockets is false of one that has a way of its own to the master, as a balancer does.
func (p *Proxy) CanGoWithoutSockets() bool { return p.options.Dial == nil }

// GoWithoutSockets has it reach the master through onward, and returns a way to it in memory, which the caller closes.
func (p *Proxy) GoWithoutSockets(onward netconn.Dial) *multiplex.Session {
	p.onward.Store(&onward)
	return p.gateway.Connect()
}

// Fronts are the addresses at which it listens.
func (p *Proxy) Fronts() []string { return []string{p.options.Request.Front, p.options.Publish.Front} }

// Close ends every connection and waits for their goroutines.
func (p *Proxy) Close() {
	for _, server := range p.servers {
		server.Close()
	}
}

func (p *Proxy) serve(ctx context.Context, peer net.Conn, back string, subscription bool) {
	c := newConnection(ctx, p, peer, subscription)
	defer c.cancel()
	p.mu.Lock()
	p.connections[c] = struct{}{}
	stalls := p.active.Load().stalls
	p.mu.Unlock()
	for _, s := range stalls {
		s.catch(c)
	}
	c.relay(back)
	p.mu.Lock()
	delete(p.connections, c)
	p.mu.Unlock()
}

// change edits a copy of the faults, and returns the connections that were open at that moment.
func (p *Proxy) change(edit func(*faults)) []*connection {
	p.mu.Lock()
	defer p.mu.Unlock()
	old := p.active.Load()
	next := &faults{slices.Clone(old.rules), slices.Clone(old.stalls)}
	edit(next)
	p.active.Store(next)
	return slices.Collect(maps.Keys(p.connections))
}

// Connection is one open connection.
type Connection struct{ inner *connection }

// Connections lists those that are open.
func (p *Proxy) Connections() []Connection {
	p.mu.Lock()
	defer p.mu.Unlock()
	open := make([]Connection, 0, len(p.connections))
	for c := range p.connections {
		open = append(open, Connection{c})
	}
	return open
}

// Subscription reports whether it goes to the publish port.
func (c Connection) Subscription() bool { return c.inner.subscription }

// Minion is whose it is, or "" if nothing on it has said so. That is so for
// libzmq's subscribers, and before version 3 for a connection that fetches files.
func (c Connection) Minion() string { return c.inner.owner() }

// Reset ends it at both ends with a TCP reset. What was on its way is lost.
func (c Connection) Reset() { c.inner.reset() }
