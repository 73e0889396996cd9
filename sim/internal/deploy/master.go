package deploy

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"

	"brine/internal/host/proc"
	"brine/internal/salt/apiclient"
	"brine/internal/salt/bus"
	"brine/internal/salt/client"
	"brine/internal/salt/realsalt"
	"brine/internal/wire/channel"
	"brine/internal/wire/crypt"
	"brine/internal/wire/transport"
)

// Master is one running master, with the ways to reach it.
type Master struct {
	Index     int
	Transport transport.Kind
	// TLS is nil without it. SSL is then the option by which a minion gets its own.
	TLS *tls.Config
	SSL map[string]string
	// Address is the master's own. Minions use a Route.
	Address Address
	// Client and Bus need LocalClient.
	Client *client.Client
	Bus    bus.Endpoint
	// API is a client that has logged in. It needs API.
	API *apiclient.Client
	// Password is that of every user of an API that brine started.
	Password string
	// Command says how to run "salt", "salt-run" or "salt-key" against it, for proc.Run. It needs SaltCommand.
	Command func(program string, args ...string) (proc.Spec, error)
}

// Guest returns the line of a minion that is no part of the fleet, straight to this master. It makes one try at each sign-in.
func (m *Master) Guest(id string, key *crypt.PrivateKey) *channel.Session {
	options := &channel.Options{Transport: m.Transport, TLS: m.TLS, Cipher: crypt.OAEPSHA1, Signing: crypt.PKCS1SHA1, Shared: &channel.Shared{}}
	return channel.NewSession(&channel.Identity{ID: id, Key: key, Trust: &channel.Trust{}}, channel.Address(m.Address), options, guest{})
}

type guest struct{}

func (guest) SignInPatience() channel.Patience { return channel.Patience{} }
func (guest) SignedIn(error)                   {}
func (guest) Undecodable(error)                {}

// MasterName is what events call the master with that index.
func MasterName(index int) string { return fmt.Sprintf("master-%d", index) }

// Events opens the master's bus, or for a --master its API's stream; ctx bounds only
// the opening. It does not reconnect: after bus.ErrLost, call Events again.
// The caller closes it.
func (m *Master) Events(ctx context.Context) (bus.Source, error) {
	if m.Client == nil {
		return asSource(m.API.Events(ctx))
	}
	return asSource(bus.Listen(ctx, m.Bus))
}

// asSource keeps a nil pointer from becoming a Source that is not nil.
func asSource(source bus.Source, err error) (bus.Source, error) {
	if err != nil {
		return nil, err
	}
	return source, nil
}

// Publish sends a job once, by the local client or else through the API, and leaves the jid to the master.
func (m *Master) Publish(ctx context.Context, job client.Job) (client.Published, error) {
	if m.Client != nil {
		return m.Client.Publish(ctx, job)
	}
	published, _, err := m.API.LocalAsync(ctx, job)
	return published, err
}

func dialable(ctx context.Context, network, address string) error {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return err
	}
	// A polite close would leave a socket in TIME_WAIT, which an old minion's alive check takes for its own connection.
	if socket, ok := conn.(*net.TCPConn); ok {
		_ = socket.SetLinger(0)
	}
	return conn.Close()
}

// Answers makes a request that any master replies to.
func (m *Master) Answers(ctx context.Context) error {
	return realsalt.Answers(ctx, m.Endpoint(m.Address.Ret()))
}

// Endpoint is one of its ports, given as "host:port".
func (m *Master) Endpoint(address string) transport.Endpoint {
	return transport.Endpoint{Kind: m.Transport, Address: address, TLS: m.TLS}
}

// Serves checks all that minions and clients use of a master on this host.
func (m *Master) Serves(ctx context.Context) error {
	if err := m.Answers(ctx); err != nil {
		return err
	}
	if err := dialable(ctx, "tcp", m.Address.Publish()); err != nil {
		return err
	}
	stream, err := m.Events(ctx)
	if err != nil {
		return err
	}
	stream.Close()
	return nil
}

// Opened reports whether the request port takes connections, and sends nothing.
func (m *Master) Opened(ctx context.Context) error { return dialable(ctx, "tcp", m.Address.Ret()) }
