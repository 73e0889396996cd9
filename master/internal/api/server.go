// Package api is the master's HTTP API, with the routes of Salt's rest_cherrypy.
//
// Like salt-api it is only a client of the master, through the request port and
// the event bus. It holds no key and no session: each request carries its caller's
// token or password, and the master decides what they may do.
package api

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"brine/internal/salt/bus"
	"brine/internal/salt/client"
	"brine/internal/salt/saltconf"
	"brine/internal/wire/netconn"
)

const (
	maxStreams = 256
	// peerTimeout is how long a caller may take to send a request, or leave an answer unread.
	peerTimeout = time.Minute
	// closeGrace is how long interrupted calls have to tell their callers so.
	closeGrace = 2 * time.Second
)

// Options may all be left zero.
type Options struct {
	// NewJID should be the master's own source of jids, so that none is used twice.
	NewJID func() string
	Quirks Quirks
	Dial   netconn.Dial
	Listen netconn.Listen
	Log    *slog.Logger
}

// Server serves each of rest_cherrypy and rest_tornado that is configured.
type Server struct {
	options       Options
	sections      []settings
	clientOptions client.Options
	// masterAddress is brine_api_master_address.
	masterAddress string
	runnerTimeout time.Duration

	master *client.Client
	events bus.Endpoint
	// calls and streams hold one item for each that is being served.
	calls, streams chan struct{}

	stop      context.CancelCauseFunc
	listeners []net.Listener
	servers   []*http.Server
	serving   sync.WaitGroup
}

// New reads the API's options, and leaves their mistakes for config.Err. Without
// a section for the API, the server serves nothing.
func New(config *saltconf.Config, options Options) *Server {
	options.Log = netconn.Logger(options.Log)
	if options.NewJID == nil {
		options.NewJID = new(client.JIDs).Next
	}
	s := &Server{
		options:       options,
		masterAddress: config.String("brine_api_master_address", ""),
		runnerTimeout: config.Seconds("rest_timeout", 5*time.Minute),
		calls:         make(chan struct{}, config.IntBetween("brine_api_max_requests", defaultMaxRequests, 1, 1_000_000)),
		streams:       make(chan struct{}, maxStreams),
	}
	if _, _, err := net.SplitHostPort(s.masterAddress); err != nil && s.masterAddress != "" {
		config.Failf("brine_api_master_address", "must be host:port")
	}
	config.Ignore("netapi_enable_clients", "netapi_allow_raw_shell", "publish_timeout", "api_logfile", "api_pidfile")
	for _, name := range []string{cherrypySection, tornadoSection} {
		if config.Has(name) {
			s.sections = append(s.sections, readSettings(config, name, options.Log))
			s.clientOptions = client.FromConfig(config)
		}
	}
	// The API must never act with the master's own key.
	s.clientOptions.Credentials = client.Credentials{}
	return s
}

// Start binds the API's ports. It reaches the master at requestPort, unless
// brine_api_master_address names another address, and at the bus events.
func (s *Server) Start(requestPort net.Addr, events bus.Endpoint) error {
	s.events = events
	s.clientOptions.Bus, s.clientOptions.Master.Dial = events, s.options.Dial
	s.clientOptions.Master.Address = s.masterAddress
	if s.masterAddress == "" {
		s.clientOptions.Master.Address = client.LocalAddress(requestPort.String())
	}
	s.master = client.New(s.clientOptions)
	var life context.Context
	life, s.stop = context.WithCancelCause(context.Background())
	for _, section := range s.sections {
		listener, err := s.options.Listen.Open("tcp", section.address)
		if err != nil {
			s.Close()
			return fmt.Errorf("cannot serve the API: %w", err)
		}
		s.serve(life, listener, section)
	}
	return nil
}

func (s *Server) serve(life context.Context, listener net.Listener, section settings) {
	if section.tls != nil {
		listener = tls.NewListener(listener, section.tls)
	}
	server := &http.Server{
		Handler:           newHandler(s, section),
		BaseContext:       func(net.Listener) context.Context { return life },
		ReadHeaderTimeout: peerTimeout,
		IdleTimeout:       peerTimeout,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(s.options.Log.Handler(), slog.LevelInfo),
	}
	s.listeners, s.servers = append(s.listeners, listener), append(s.servers, server)
	s.options.Log.Info("Serving the API", "address", listener.Addr().String(), "tls", section.tls != nil)
	s.serving.Go(func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			s.options.Log.Error("The API has stopped", "error", err)
		}
	})
}

// Addrs returns the bound addresses, rest_cherrypy's first.
func (s *Server) Addrs() []net.Addr {
	var addresses []net.Addr
	for _, listener := range s.listeners {
		addresses = append(addresses, listener.Addr())
	}
	return addresses
}

// Close stops the API, if it was started. Calls in progress are told that their outcome is unknown.
func (s *Server) Close() {
	if s.master == nil {
		return
	}
	s.stop(errors.New("the master is stopping"))
	grace, cancel := context.WithTimeout(context.Background(), closeGrace)
	defer cancel()
	for _, server := range s.servers {
		if server.Shutdown(grace) != nil {
			_ = server.Close()
		}
	}
	s.serving.Wait()
	s.master.Close()
}
