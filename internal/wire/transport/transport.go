// Package transport carries Salt's envelopes over ZeroMQ, TCP or WebSockets, at both ends.
//
// Every body that goes in or comes out is one packed msgpack value, the same on
// every transport. Received bodies are unchecked: decode them with package pack.
//
//	minion or client     master
//	Requester         -> RequestServer  (ret_port)
//	Subscription      <- Publisher      (publish_port)
package transport

import (
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/tls"
	"encoding/hex"
	"fmt"
	"log/slog"
	"net"
	"time"

	"brine/internal/wire/netconn"
	"brine/internal/wire/sendqueue"
	"brine/internal/wire/zmtp"
)

// Kind is a value of Salt's transport option. The zero Kind means ZeroMQ.
type Kind string

// The transports that brine speaks.
const (
	ZeroMQ    Kind = "zeromq"
	TCP       Kind = "tcp"
	WebSocket Kind = "ws"
)

// ParseKind reads Salt's transport option.
func ParseKind(name string) (Kind, error) {
	if kind := cmp.Or(Kind(name), ZeroMQ); kind == ZeroMQ || kind == TCP || kind == WebSocket {
		return kind, nil
	}
	return "", fmt.Errorf("transport %q is not supported: use zeromq, tcp or ws", name)
}

// IsZeroMQ is also true of the zero Kind.
func (k Kind) IsZeroMQ() bool { return k != TCP && k != WebSocket }

// MaxMessage bounds a request, reply or publish, in bytes.
const MaxMessage = 128 << 20

const (
	handshakeTimeout = 30 * time.Second
	broadcastTopic   = "broadcast"
)

// Dial replaces the network. Nil means the real one. A replacement's connections must support deadlines.
type Dial = netconn.Dial

// Listen is to a master what Dial is to its peers.
type Listen = netconn.Listen

// Endpoint is one of a master's ports, as a client sees it.
type Endpoint struct {
	Kind    Kind
	Address string // host:port
	Dial    Dial
	// TLS may be nil.
	TLS *tls.Config
}

func (e Endpoint) connect(ctx context.Context, role zmtp.Role, identity string) (*conn, error) {
	socket, err := e.Dial.Open(ctx, "tcp", e.Address)
	if err == nil && e.TLS != nil {
		secured := TLSClient(socket, e.Address, e.TLS)
		socket, err = secured, netconn.Within(ctx, socket, secured.Handshake)
	}
	if err != nil {
		return nil, err
	}
	return open(ctx, socket, e.Kind, sendqueue.Limits{Eager: true}, zmtp.Options{Role: role, Identity: identity, MaxMessage: MaxMessage})
}

// TLSClient expects the certificate of the host in address, as Salt does.
func TLSClient(socket net.Conn, address string, config *tls.Config) *tls.Conn {
	config = config.Clone()
	config.ServerName, _, _ = net.SplitHostPort(address)
	return tls.Client(socket, config)
}

// Binding is one of a master's ports, as the master sees it.
type Binding struct {
	Kind    Kind
	Address string // host:port; port 0 picks a free one
	Listen  Listen
	// TLS may be nil.
	TLS *tls.Config
	// Limits say when a peer reads too slowly and is cut off.
	Limits sendqueue.Limits
	// Log, which may be nil, is told why each peer was cut off.
	Log *slog.Logger
}

// serve binds the port. For each peer that completes its handshake it runs
// session, which returns the error that ended it.
func (b Binding) serve(options zmtp.Options, session func(context.Context, *conn) error) (*netconn.Server, error) {
	listener, err := b.Listen.Open("tcp", b.Address)
	if err != nil {
		return nil, err
	}
	log := netconn.Logger(b.Log)
	return netconn.Serve(listener, log, func(ctx context.Context, socket net.Conn) {
		if b.TLS != nil {
			socket = tls.Server(socket, b.TLS)
		}
		greeting, cancel := context.WithTimeout(ctx, handshakeTimeout)
		var peer *conn
		var err error
		if secured, ok := socket.(*tls.Conn); ok {
			err = secured.HandshakeContext(greeting)
		}
		if err == nil {
			peer, err = open(greeting, socket, b.Kind, b.Limits, options)
		}
		cancel()
		if err == nil {
			err = session(ctx, peer)
		}
		if ctx.Err() == nil && !netconn.Departed(err) {
			log.Warn("cut off a peer", "port", listener.Addr().String(), "peer", socket.RemoteAddr().String(), "reason", err)
		}
	}), nil
}

// topicOf returns a minion's own topic under zmq_filtering.
func topicOf(id string) string {
	sum := sha1.Sum([]byte(id))
	return hex.EncodeToString(sum[:])
}
