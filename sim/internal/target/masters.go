package target

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"brine/internal/control"
	"brine/internal/host/ports"
	"brine/internal/py/value"
	"brine/internal/salt/apiclient"
	"brine/internal/salt/realsalt"
	"brine/internal/wire/crypt"
	"brine/internal/wire/transport"
	"brine/sim/history"
)

// apiUser is the one user of the APIs that brine starts.
const apiUser = "brine"

func (r *Running) startManaged(ctx context.Context) error {
	if err := r.makeFolders(); err != nil {
		return err
	}
	r.password = rand.Text()
	if err := r.prepareMasters(); err != nil {
		return err
	}
	if err := r.prepareMinions(); err != nil {
		return err
	}
	starting, ctx := errgroup.WithContext(ctx)
	for _, master := range r.Masters {
		starting.Go(func() error { return master.start(ctx) })
	}
	for _, syndic := range r.syndics {
		starting.Go(func() error { return syndic.master.start(ctx) })
	}
	return starting.Wait()
}

// start starts the API only when its master serves, as its first login goes through a worker.
func (m *Master) start(ctx context.Context) error {
	for _, daemon := range []*Daemon{m.Daemon, m.APIDaemon} {
		if daemon == nil {
			continue
		}
		if err := daemon.Restart(ctx); err != nil {
			return err
		}
	}
	m.Daemon.settle(ctx)
	return ctx.Err()
}

func (r *Running) makeFolders() error {
	run, err := filepath.Abs(r.setup.Dir)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(run, "logs"), 0o755); err != nil {
		return err
	}
	// Stop removes this folder, so it must not be one that was there before.
	dir := filepath.Join(run, "daemons")
	if err := os.Mkdir(dir, 0o700); err != nil {
		return fmt.Errorf("the run's folder is in use, or holds what a killed run left: %w", err)
	}
	r.dir = dir
	return nil
}

func (r *Running) reservePort() (int, error) {
	port, err := ports.Reserve()
	if err != nil {
		return 0, err
	}
	r.onStop(port.Release)
	return port.Number, nil
}

// loopback is the address of a master (lane 0) or of a proxy before it. Masters differ by
// address and share their ports, since old minions take one port for all their masters,
// and tell by the address whether theirs is alive.
func loopback(lane, master int) string {
	return fmt.Sprintf("127.%d.%d.%d", lane/256, lane%256, master+1)
}

func (r *Running) prepareMasters() error {
	shared, err := r.sharedOptions()
	if err != nil {
		return err
	}
	kind, err := transportOf(shared)
	if err != nil {
		return err
	}
	key, err := crypt.GenerateKey()
	if err != nil {
		return err
	}
	var address Address
	if address.RetPort, err = r.reservePort(); err != nil {
		return err
	}
	if address.PublishPort, err = r.reservePort(); err != nil {
		return err
	}
	for index := range max(1, r.setup.Scenario.Master.Count) {
		address.Host = loopback(0, index)
		master := &Master{Index: index, Transport: kind, Address: address, target: r.target, fronts: map[string]Address{}}
		if err := r.prepareMaster(master, shared, key); err != nil {
			return err
		}
		r.Masters = append(r.Masters, master)
	}
	return r.prepareSyndics(shared)
}

// sharedOptions are the options, beyond the base ones, that every master has.
func (r *Running) sharedOptions() (*value.Map, error) {
	t := r.target
	options := t.chosenOptions(r.setup.Scenario)
	for name, v := range r.setup.Scenario.Master.Config.Named() {
		if laid, ok := t.overlay.Lookup(name); ok && !value.Equal(laid, v) {
			t.noticef("%s in %s takes the place of the scenario's %s", name, t.flags.MasterOverlay, value.Repr(v))
		}
	}
	options.Merge(value.Clone(r.setup.MasterConfig), true)
	if t.MinionSalt != nil {
		minion, master := t.MinionSalt.Release.AuthVersion(), 3
		if t.MasterSalt != nil {
			master = t.MasterSalt.Release.AuthVersion()
		}
		if _, chosen := options.Lookup("minimum_auth_version"); minion < master && !chosen {
			options.Set("minimum_auth_version", minion)
		} else if minion > master {
			t.noticef("minions of Salt %s speak a newer protocol than a master of %s, and real ones may fail to sign in", t.MinionSalt.Release, t.MasterSalt.Release)
		}
	}
	return options, r.writeTrees(options)
}

// enlistMaster readies a master's daemon, and returns its options for the caller to add to and write.
func (r *Running) enlistMaster(m *Master, daemon *Daemon, shared *value.Map) (*value.Map, error) {
	if probe, err := net.Listen("tcp", m.Address.Ret()); err != nil {
		return nil, fmt.Errorf("each master needs a loopback address of its own (on macOS: sudo ifconfig lo0 alias %s): %w", m.Address.Host, err)
	} else if err := probe.Close(); err != nil {
		return nil, err
	}
	root, err := r.newRoot(daemon.Name)
	if err != nil {
		return nil, err
	}
	daemon.Root, daemon.Salt, daemon.ready = root, r.target.MasterSalt, m.serves
	if daemon.Salt != nil && m.Transport == transport.TCP {
		// A request that comes before its workers listen can leave 3008 deaf for good.
		daemon.opened = m.opened
	}
	m.Daemon = r.enlist(daemon, "master", root.ConfigDir(), r.target.flags.MasterQuirks)
	options := realsalt.MasterConfig(root, m.Address.PublishPort, m.Address.RetPort).Update(value.Clone(shared))
	return r.finishOptions(options.Set("interface", m.Address.Host), daemon.Salt), nil
}

func (r *Running) prepareMaster(m *Master, shared *value.Map, key *crypt.PrivateKey) error {
	options, err := r.enlistMaster(m, &Daemon{Name: masterName(m.Index), Role: history.RoleMaster, Master: m.Index}, shared)
	if err != nil {
		return err
	}
	root, salt := m.Daemon.Root, m.Daemon.Salt
	if err := writeKey(root, "master", key); err != nil {
		return err
	}
	for _, more := range r.setup.EachMaster {
		options.Merge(more(m.Index), true)
	}
	if hasSyndics(r.setup.Scenario) {
		// A syndic sends each return to the master whose id its job bore.
		options.Set("order_masters", true).Set("master_id", m.Daemon.Name)
	}
	if salt == nil {
		m.ControlSocket = filepath.Join(root.SockDir(), "brine_control.ipc")
		options.Set(control.Option, m.ControlSocket)
		m.Daemon.control = control.Client(m.ControlSocket)
		m.MemorySocket = filepath.Join(root.SockDir(), "brine_memory.ipc")
		m.Daemon.argv = append(m.Daemon.argv, "--memory-socket", m.MemorySocket)
	}
	if hasAPI(r.setup.Scenario) {
		if err := r.prepareAPI(m, options); err != nil {
			return err
		}
	}
	if err := r.routeClients(m, options); err != nil {
		return err
	}
	return realsalt.WriteConfig(root.ConfigDir(), "master", options)
}

func writeKey(root realsalt.Root, name string, key *crypt.PrivateKey) error {
	if err := os.MkdirAll(root.PKIDir(), 0o700); err != nil {
		return err
	}
	path := filepath.Join(root.PKIDir(), name)
	if err := os.WriteFile(path+".pem", key.PEM(), 0o400); err != nil {
		return err
	}
	return os.WriteFile(path+".pub", []byte(key.Public().PEM()), 0o644)
}

// prepareAPI adds the API to the master's options.
func (r *Running) prepareAPI(m *Master, options *value.Map) error {
	port, err := r.reservePort()
	if err != nil {
		return err
	}
	server := r.setup.Scenario.Master.API
	options.Merge(realsalt.APIConfig(server, port, apiUser, r.password), true)
	url := fmt.Sprintf("http://%s:%d", realsalt.Loopback, port)
	if m.API, err = apiclient.New(apiclient.Options{URL: url, Eauth: realsalt.Eauth, Username: apiUser, Password: r.password}); err != nil {
		return err
	}
	front, err := r.route(m, Link{Peer: PeerAPI}, laneAPI)
	if err != nil {
		return err
	}
	if m.Daemon.Salt == nil {
		if front != m.Address {
			options.Set("brine_api_master_address", front.Ret())
		}
		m.Daemon.ready = func(ctx context.Context) error {
			if err := m.serves(ctx); err != nil {
				return err
			}
			return m.API.Login(ctx)
		}
		return nil
	}
	configDir, err := writeClientConfig(m, "api", options, front)
	m.APIDaemon = &Daemon{Name: fmt.Sprintf("api-%d", m.Index), Role: history.RoleAPI, Master: m.Index, Root: m.Daemon.Root, Salt: m.Daemon.Salt}
	m.APIDaemon.ready = m.API.Login
	r.enlist(m.APIDaemon, "api", configDir, nil)
	return err
}
