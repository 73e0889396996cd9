package master

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"

	"brine/internal/control"
	"brine/internal/host/atomicfile"
	"brine/internal/salt/bus"
	"brine/internal/wire/crypt"
	"brine/internal/wire/netconn"
	"brine/internal/wire/transport"
	"brine/master/internal/admin"
	"brine/master/internal/jobs"
	"brine/master/internal/keys"
	"brine/master/internal/miniondata"
	"brine/master/internal/targets"
	"brine/master/internal/trust"
)

// start serves the bus first, which fails if another master uses these folders,
// and the request port last, so that a client that can connect finds all in place.
func (m *Master) start(listen netconn.Listen) error {
	m.nextJID = m.quirks.jids(m.clock.Now)
	m.workers = m.quirks.dispatcher()(m.ctx, m.settings.workers)
	steps := []func() error{
		m.serveBus, m.openStores,
		func() error { return m.servePublishes(listen) },
		m.writeRunFiles, m.serveControl, m.startReactor,
		func() error { return m.serveRequests(listen) },
		m.serveAPI,
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	m.background.Go(m.maintain)
	return nil
}

// bind takes a port before anything serves it, so that its number is known even if the option is 0.
func (m *Master) bind(listen netconn.Listen, option string, port int) (transport.Binding, net.Addr, error) {
	listener, err := listen.Open("tcp", net.JoinHostPort(m.settings.host, strconv.Itoa(port)))
	if err != nil {
		return transport.Binding{}, nil, fmt.Errorf("%s: %w", option, err)
	}
	m.atClose(func() { _ = listener.Close() })
	bound := func(string, string) (net.Listener, error) { return m.quirks.listener(listener, &m.leaked), nil }
	return transport.Binding{Kind: m.settings.transport, Listen: bound, TLS: m.settings.tls, Log: m.log}, listener.Addr(), nil
}

func (m *Master) openStores() (err error) {
	s := &m.settings
	if m.keys, err = keys.Open(s.pkiDir); err != nil {
		return err
	}
	if m.data, err = miniondata.Open(s.cacheDir); err != nil {
		return fmt.Errorf("cachedir: %w", err)
	}
	if m.jobs, err = jobs.Open(filepath.Join(s.cacheDir, "jobs"), s.hash, s.keepReturns); err != nil {
		return fmt.Errorf("cachedir: %w", err)
	}
	m.targets = targets.Resolver{Keys: m.keys, Nodegroups: s.nodegroups}
	if s.keepMinionData {
		m.targets.Data = m.data
	}
	m.keyAdmin = s.keyAdmin(m.keys, m.data, m.fire, m.rotateKey)
	runners := admin.Runners{Jobs: m.jobs, Keys: m.keyAdmin, Ask: m.ask, Present: m.present}
	m.wheel, m.runners, m.commands = m.keyAdmin.Wheel(), runners.Functions(), m.minionCommands()
	return nil
}

func (m *Master) openAuthority() (err error) {
	s := &m.settings
	config := trust.Config{
		Keys: m.keys, Policy: s.autoKeys, OpenMode: s.openMode,
		PublishPort: s.publishPort, SignPublishes: s.signPublishes,
		SessionDir: filepath.Join(s.cacheDir, "sessions"), SessionLife: s.sessionLife,
		RequestLife: s.requestLife, Now: m.clock.Now, Log: m.log,
	}
	if config.Key, err = crypt.LoadOrCreateKey(s.pkiDir, "master", s.keyBits); err != nil {
		return err
	}
	if s.signingKeyName != "" {
		if config.SigningKey, err = crypt.LoadOrCreateKey(s.pkiDir, s.signingKeyName, s.keyBits); err != nil {
			return err
		}
	}
	// The shared key is new anyway.
	keys.TakeRotationRequest(s.cacheDir)
	m.authority, err = trust.New(config)
	return err
}

// writeRunFiles writes what Salt's own tools look for.
func (m *Master) writeRunFiles() error {
	s := &m.settings
	if err := os.MkdirAll(filepath.Dir(s.pidFile), 0o750); err != nil {
		return fmt.Errorf("pidfile: %w", err)
	}
	m.atClose(func() { _ = os.Remove(s.pidFile) })
	return errors.Join(
		os.MkdirAll(filepath.Join(s.cacheDir, "proc"), 0o750), // for salt-run
		atomicfile.Write(s.pidFile, []byte(strconv.Itoa(os.Getpid())), 0o644),
		atomicfile.Write(filepath.Join(s.cacheDir, ".root_key"), []byte(s.rootKey), 0o600),
		atomicfile.Write(filepath.Join(s.cacheDir, "."+s.user+"_key"), []byte(s.rootKey), 0o600),
		// Salt's client takes this name for a sign that a master is running, and never opens it.
		atomicfile.Write(filepath.Join(s.sockDir, "publish_pull.ipc"), nil, 0o600),
	)
}

func (m *Master) serveBus() (err error) {
	if err := os.MkdirAll(m.settings.sockDir, 0o750); err != nil {
		return fmt.Errorf("sock_dir: %w", err)
	}
	options := bus.ServerOptions{MaxEventSize: m.settings.maxEventSize, Limits: m.quirks.subscriberLimits(), Log: m.log}
	options.SharedMark = m.quirks.sharedEventMark()
	if m.events, err = bus.Serve(m.settings.bus, options); err != nil {
		return fmt.Errorf("event bus: %w", err)
	}
	m.atClose(m.events.Close)
	return nil
}

func (m *Master) servePublishes(listen netconn.Listen) error {
	binding, address, err := m.bind(listen, "publish_port", m.settings.publishPort)
	if err != nil {
		return err
	}
	if bound, ok := address.(*net.TCPAddr); ok {
		m.settings.publishPort = bound.Port
	}
	if err := m.openAuthority(); err != nil {
		return err
	}
	binding.Limits = m.quirks.subscriberLimits()
	options := transport.PublisherOptions{Filtering: m.settings.filtering, Identify: m.authority.Identify}
	if m.publisher, err = transport.ServePublishes(binding, options); err == nil {
		m.atClose(m.publisher.Close)
	}
	return err
}

func (m *Master) serveRequests(listen netconn.Listen) error {
	binding, address, err := m.bind(listen, "ret_port", m.settings.requestPort)
	if err != nil {
		return err
	}
	m.requestAddr = address
	server, err := transport.ServeRequests(binding, m.receive)
	if err == nil {
		m.atClose(server.Close)
	}
	return err
}

func (m *Master) serveControl() error {
	path := m.settings.controlSocket
	if path == "" {
		return nil
	}
	if left, err := os.Lstat(path); err == nil && left.Mode()&os.ModeSocket != 0 {
		_ = os.Remove(path) // Listening reports a failure.
	}
	listener, err := net.Listen("unix", path)
	if err == nil {
		m.atClose(control.Serve(listener, control.Target{Workers: m.workers, Clock: m.clock, RotateKey: m.rotateKey}, m.log).Close)
		err = os.Chmod(path, 0o600)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", control.Option, err)
	}
	return nil
}
