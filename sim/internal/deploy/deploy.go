// Package deploy provides the masters, APIs and real minions that a run tests. Each way to have
// them is a subpackage. No other code asks which of those it has: a workload, fault or check
// states its Needs, a Target's Offer grants or refuses them, and the Deployment provides them.
package deploy

import (
	"context"
	"fmt"
	"io"
	"net"
	"strconv"
	"time"

	"brine/internal/event"
	"brine/internal/wire/crypt"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/daemon"
)

// Target is a resolved choice of master and minion. Nothing runs until Start.
type Target interface {
	// Info describes it for the history.
	Info() history.Target
	// Offer refuses, as bad input, a scenario whose masters and minions it cannot provide.
	Offer(*scenarios.Scenario) (Offer, error)
	// Start brings up the masters and their APIs, or reaches the running one, and returns once
	// they answer. Ctx bounds only that; on success the caller must call Stop.
	Start(context.Context, Order) (Deployment, error)
}

// Order is what a run asks a target to start.
type Order struct {
	Scenario *scenarios.Scenario
	// Needs must have been granted by the target's Offer.
	Needs
	// Dir is the run's folder. Logs go to Dir/logs. The daemons live in Dir/daemons,
	// which holds private keys and is removed by Stop.
	Dir      string
	Recorder event.Recorder
	// Patience bounds the wait for a daemon to come up.
	Patience time.Duration
	// OnDeath is told of a daemon that ends though no fault stopped it, and of a child that it needs and that crashes.
	OnDeath func(daemon.Death)
	// Quiet leaves out the notes, which another start of the same target will give.
	Quiet bool
	// WithoutTLS is for minions that cannot read the certificates.
	WithoutTLS bool
	// KeyOf gives a simulated minion's key, with which a proxy reads its sign-in.
	KeyOf func(id string) *crypt.PrivateKey
}

// Deployment is a started target. What only some can do is in the interfaces of controls.go.
type Deployment interface {
	Masters() []*Master
	// Routes has a group's way to each of its masters.
	Routes(group string) []Route
	// Daemons lists all that brine starts: masters, APIs, syndics and real minions.
	Daemons() []*daemon.Daemon
	// StartMinions starts the syndics and the real minions, and does not wait for them to sign in.
	StartMinions() error
	// Admit makes the masters accept these public keys, given as PEM by minion id, before the minions
	// sign in. An id that a master knows already is bad input, and then nothing is changed.
	Admit(ctx context.Context, keys map[string]string) error
	// Sample records what the masters and the other daemons use now.
	Sample() (memory int64)
	// Stop takes a last sample and undoes all that Start and Admit did, so stop the minions first.
	Stop() error
}

// Route is where minions find one master.
type Route struct {
	Address
	// Proxied says that a proxy in this process stands at the address.
	Proxied bool
	// MemorySocket is where the master takes connections in memory, if it does.
	MemorySocket string
}

// Address is where a master, or a proxy in front of it, listens.
type Address struct {
	Host    string
	RetPort int
	// PublishPort is 0 for a --master, which tells it to a minion that signs in.
	PublishPort int
}

// Ret is the request port as "host:port".
func (a Address) Ret() string { return net.JoinHostPort(a.Host, strconv.Itoa(a.RetPort)) }

// Publish is the publish port as "host:port".
func (a Address) Publish() string { return net.JoinHostPort(a.Host, strconv.Itoa(a.PublishPort)) }

// Notef tells the user something that does not stop the run.
func Notef(notices io.Writer, format string, args ...any) {
	fmt.Fprintf(notices, "note: "+format+"\n", args...)
}
