// Package wiring connects a fleet of simulated minions that may be too large for
// one process's descriptors, or for one address's ports.
//
// The minions always live in this process. Only their connections move: into
// memory, for the built-in master, or out to child processes that hold the sockets.
package wiring

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"syscall"

	"brine/internal/host/proc"
	"brine/internal/wire/multiplex"
	"brine/internal/wire/netconn"
	"brine/internal/wire/relay"
	"brine/sim/internal/proxy"
)

// spare descriptors are for sign-ins, jobs' own connections, and the rest of brine.
const spare = 256

// Config says what ways there are to the masters.
type Config struct {
	// Gateways has, by host, the socket of each master that takes connections in memory.
	Gateways map[string]string
	// Proxies are those that the fleet passes through.
	Proxies []*proxy.Proxy
	// InMemory uses the gateways even for a fleet that has no need of them.
	InMemory bool
	// Notices is told if the connections move. It may be nil.
	Notices io.Writer
	// OnRelay, unless nil, is told of each child process.
	OnRelay func(name string, tree *proc.Tree)
	// OnLoss is called if a child process ends, with all its minions' connections.
	OnLoss func(error)
}

// Need is what a fleet holds at rest.
type Need struct {
	Minions int
	// Descriptors is the number of its connections, and OfProxies that of the sockets which proxies in this process add.
	Descriptors, OfProxies int
	// Hosts are the masters'.
	Hosts []string
}

// Wiring is the way from a fleet to its masters. Call Provide before Dial, and Close at the end.
type Wiring struct {
	config  Config
	dial    netconn.Dial
	closers []func()
}

// New starts nothing.
func New(config Config) *Wiring { return &Wiring{config: config} }

// Dial is a netconn.Dial.
func (w *Wiring) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	return w.dial(ctx, network, address)
}

// Close resets the connections that have moved, and ends the child processes.
func (w *Wiring) Close() {
	for _, undo := range w.closers {
		undo()
	}
}

// Provide chooses how to connect a fleet, or says what the machine lacks for it.
func (w *Wiring) Provide(need Need) error {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return fmt.Errorf("reading the limit on open files: %w", err)
	}
	files := int(min(limit.Cur, 1<<30))
	chosen, err := choose(need, w.config, room{files: files, ports: relay.LocalPorts(), sources: relay.HasLoopbackSources})
	switch {
	case err != nil:
		return err
	case chosen.inMemory:
		if !w.config.InMemory {
			w.noticef("%d minions need more than the limit of %d open files, so they connect in memory and not over TCP", need.Minions, files)
		}
		w.dial = w.throughGateways()
	case chosen.relays > 0:
		w.noticef("%d minions need more than the limit of %d open files, so %d child processes hold their sockets", need.Minions, files, chosen.relays)
		w.dial, err = w.throughRelays(chosen)
	default:
		w.dial = relay.FromSources(chosen.sources)
	}
	if chosen.proxiesInMemory && err == nil {
		w.dial = w.throughProxies(w.dial)
	}
	return err
}

// throughProxies leaves a proxied connection only the socket, if any, that it would have had without the proxy.
func (w *Wiring) throughProxies(onward netconn.Dial) netconn.Dial {
	sessions := map[string]*multiplex.Session{}
	for _, p := range w.config.Proxies {
		session := p.GoWithoutSockets(onward)
		w.closers = append(w.closers, session.Close)
		for _, front := range p.Fronts() {
			sessions[front] = session
		}
	}
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		if session := sessions[address]; session != nil {
			return session.Dial(ctx, network, address)
		}
		return onward(ctx, network, address)
	}
}

func (w *Wiring) noticef(format string, args ...any) {
	if w.config.Notices != nil {
		fmt.Fprintf(w.config.Notices, "note: "+format+"\n", args...)
	}
}

func (w *Wiring) throughGateways() netconn.Dial {
	clients := map[string]*multiplex.Client{}
	for host, path := range w.config.Gateways {
		clients[host] = &multiplex.Client{Path: path}
		w.closers = append(w.closers, clients[host].Close)
	}
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		host, _, _ := net.SplitHostPort(address)
		if client := clients[host]; client != nil {
			return client.Dial(ctx, network, address)
		}
		return nil, errors.New("no master takes connections in memory at " + address)
	}
}
