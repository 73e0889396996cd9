// Package master is a Salt master. Real minions and Salt's own tools work
// against it unchanged, and it keeps every promise that brine checks unless a
// quirk is switched on. docs/master.md lists what it supports.
package master

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"runtime"
	"slices"
	"sync"
	"time"

	"brine/internal/exit"
	"brine/internal/py/value"
	"brine/internal/salt/bus"
	"brine/internal/salt/saltconf"
	"brine/internal/wire/netconn"
	"brine/internal/wire/transport"
	"brine/master/internal/admin"
	"brine/master/internal/api"
	"brine/master/internal/clock"
	"brine/master/internal/dispatch"
	"brine/master/internal/eauth"
	"brine/master/internal/jobs"
	"brine/master/internal/keys"
	"brine/master/internal/miniondata"
	"brine/master/internal/targets"
	"brine/master/internal/trust"
)

// Config holds Salt's master options. Make one with LoadConfig.
type Config = saltconf.Config

// LoadConfig reads the master file and the master.d folder in dir, unless dir is "", and then
// sets the options, which have Salt's names and any values that encoding/json can write.
func LoadConfig(dir string, options map[string]any) (*Config, error) {
	return saltconf.LoadWith(dir, saltconf.Master, options)
}

// CheckConfig returns the mistakes for which Start would refuse the options, and starts nothing.
func CheckConfig(config *Config) error {
	return (&Master{log: netconn.Logger(nil), clock: clock.New(time.Now)}).configure(Options{Config: config})
}

// Options describe a master.
type Options struct {
	Config *Config
	// Quirks holds names from Quirks.
	Quirks []string
	// Log may be nil.
	Log *slog.Logger
	// Listen binds the request and publish ports. Nil means the real network.
	Listen netconn.Listen
}

// Master is a running master.
type Master struct {
	settings settings
	quirks   quirkSet
	log      *slog.Logger
	clock    *clock.Clock

	ctx  context.Context
	stop context.CancelFunc
	// closers undo, from last to first, what Start did.
	closers    []func()
	closing    sync.Once
	background sync.WaitGroup

	keys      *keys.Store
	data      *miniondata.Store
	jobs      *jobs.Cache
	targets   targets.Resolver
	authority *trust.Authority
	eauth     *eauth.Service
	keyAdmin  *admin.Keys
	commands  map[string]command
	runners   admin.Functions
	wheel     admin.Functions

	events      *bus.Server
	publisher   *transport.Publisher
	workers     *dispatch.Pool
	requestAddr net.Addr
	api         *api.Server

	nextJID func() string
	// publishing keeps jobs in the order of their serial numbers, and apart from key rotations.
	publishing sync.Mutex
	// announced holds the returns that were fired although the job cache cannot vouch for them.
	announced *jobs.Recent
	waiting   waiters
	// signing bounds the pillars being sealed at once, so that the workers keep their share of CPU.
	signing     chan struct{}
	runnerSlots chan struct{}
	leaked      leaked
}

const (
	announcedReturns = 1 << 14
	mostRunners      = 1024
)

// Start returns a master that is ready for minions. A mistake in the options is
// an error with the exit code for bad input.
func Start(options Options) (*Master, error) {
	if options.Config == nil {
		return nil, exit.Badf("the master has no Config; make one with LoadConfig")
	}
	m := &Master{
		log:         netconn.Logger(options.Log),
		clock:       clock.New(time.Now),
		announced:   jobs.NewRecent(announcedReturns),
		signing:     make(chan struct{}, runtime.GOMAXPROCS(0)),
		runnerSlots: make(chan struct{}, mostRunners),
	}
	if err := m.configure(options); err != nil {
		return nil, err
	}
	m.ctx, m.stop = context.WithCancel(context.Background())
	if err := m.start(options.Listen); err != nil {
		m.Close()
		return nil, err
	}
	m.log.Info("The master is ready", "requests", m.RequestAddr(), "publishes", m.PublishAddr(), "transport", m.settings.transport)
	return m, nil
}

// RequestAddr returns where ret_port is bound.
func (m *Master) RequestAddr() net.Addr { return m.requestAddr }

// PublishAddr returns where publish_port is bound.
func (m *Master) PublishAddr() net.Addr { return m.publisher.Addr() }

// Close stops the master and waits for all that it started. It may be called again.
func (m *Master) Close() {
	m.closing.Do(func() {
		m.stop()
		for _, undo := range slices.Backward(m.closers) {
			undo()
		}
		if m.workers != nil {
			m.workers.Wait()
		}
		m.background.Wait()
		m.leaked.release()
	})
}

func (m *Master) atClose(undo func()) { m.closers = append(m.closers, undo) }

// fire puts an event on the bus.
func (m *Master) fire(tag string, data *value.Map) {
	m.report("Cannot fire the event "+tag, m.events.Fire(tag, data))
}

// report logs an error, if there is one, that no caller is waiting to hear of.
func (m *Master) report(what string, err error) {
	if err != nil && !errors.Is(err, context.Canceled) {
		m.log.Error(fmt.Sprintf("%s: %v", what, err))
	}
}
