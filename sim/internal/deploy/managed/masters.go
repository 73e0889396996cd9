package managed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"brine/internal/control"
	"brine/internal/event"
	"brine/internal/host/ports"
	"brine/internal/py/value"
	"brine/internal/salt/apiclient"
	"brine/internal/salt/client"
	"brine/internal/salt/realsalt"
	"brine/internal/salt/saltconf"
	"brine/internal/wire/crypt"
	"brine/internal/wire/transport"
	"brine/sim/history"
	"brine/sim/internal/daemon"
	"brine/sim/internal/deploy"
)

// master is a deploy.Master with its daemons.
type master struct {
	deploy.Master
	// apiDaemon is set only for real salt-api: the built-in API is part of its master.
	daemon, apiDaemon *daemon.Daemon
	// control and memorySocket are set for the built-in master.
	control      control.Client
	memorySocket string
	// pkiDir holds the minions' keys.
	pkiDir string
	// salt is what it runs now, and nil for the built-in master.
	salt atomic.Pointer[realsalt.Install]
	// fronts are where groups of minions connect, by group name: to the master or to a proxy.
	fronts map[string]deploy.Address
}

func (d *deployment) start(ctx context.Context) error {
	if err := cmp.Or(d.installUpgrades(ctx), d.makeFolders()); err != nil {
		return err
	}
	if err := d.prepareMasters(); err != nil {
		return err
	}
	if err := cmp.Or(d.prepareMinions(), d.admitAbsent(ctx)); err != nil {
		return err
	}
	starting, ctx := errgroup.WithContext(ctx)
	for _, m := range d.masters {
		starting.Go(func() error { return d.startMaster(ctx, m) })
		if d.clustered() {
			m.awaitOpening(ctx)
		}
	}
	for _, syndic := range d.syndics {
		starting.Go(func() error { return d.startMaster(ctx, syndic.master) })
	}
	return starting.Wait()
}

// startMaster starts the API only when its master serves, as its first login goes through a worker.
func (d *deployment) startMaster(ctx context.Context, m *master) error {
	if err := d.fetchBackends(ctx, m); err != nil {
		return err
	}
	err := m.daemon.Restart(ctx)
	if err == nil && m.apiDaemon != nil {
		err = m.apiDaemon.Restart(ctx)
	}
	if err == nil && d.masterSalt != nil {
		m.daemon.Settle(ctx)
	}
	return cmp.Or(err, ctx.Err())
}

func (d *deployment) makeFolders() error {
	run, err := filepath.Abs(d.order.Dir)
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
	d.dir = dir
	return nil
}

func (d *deployment) reservePort() (int, error) {
	port, err := ports.Reserve()
	if err != nil {
		return 0, err
	}
	d.onStop(port.Release)
	return port.Number, nil
}

// loopback is the address of a master (lane 0) or of a proxy before it. Masters differ by
// address and share their ports, since old minions take one port for all their masters,
// and tell by the address whether theirs is alive.
func loopback(lane, master int) string {
	return fmt.Sprintf("127.%d.%d.%d", lane/256, lane%256, master+1)
}

func (d *deployment) prepareMasters() error {
	shared, err := d.sharedOptions()
	if err != nil {
		return err
	}
	kind, err := transportOf(shared)
	if err != nil {
		return err
	}
	if d.presence = shared.Bool("presence_events"); shared.Has("ssl") {
		if d.ssl, err = d.secure(shared); err != nil {
			return err
		}
	}
	if d.clustered() {
		if err := d.choosePoolPorts(); err != nil {
			return err
		}
	}
	// Hot masters share a key pair, and the peers of a cluster each have their own.
	newKey := sync.OnceValues(crypt.GenerateKey)
	if d.clustered() {
		newKey = crypt.GenerateKey
	}
	var address deploy.Address
	if address.RetPort, err = d.reservePort(); err != nil {
		return err
	}
	if address.PublishPort, err = d.reservePort(); err != nil {
		return err
	}
	for index := range max(1, d.order.Scenario.Master.Count) {
		address.Host = cmp.Or(d.flags.MasterListen, loopback(0, index))
		m := &master{Master: deploy.Master{Index: index, Transport: kind, Address: address}, fronts: map[string]deploy.Address{}}
		key, err := newKey()
		if err == nil {
			err = d.prepareMaster(m, shared, key)
		}
		if err != nil {
			return err
		}
		d.masters = append(d.masters, m)
	}
	if err := d.routeMinions(); err != nil {
		return err
	}
	return d.prepareSyndics(shared)
}

// sharedOptions are the options, beyond the base ones, that every master has.
func (d *deployment) sharedOptions() (*value.Map, error) {
	t := d.target
	options := t.chosenOptions(d.order.Scenario)
	options.Merge(value.Clone(d.order.MasterConfig), true)
	if t.private() {
		refuseStrangers(options)
	}
	if d.order.WithoutTLS {
		options.Delete("ssl")
	}
	if d.order.Scenario.Master.API != "cherrypy" {
		options.Delete("rest_cherrypy")
	}
	if t.minionSalt != nil {
		minion, master := t.minionSalt.Release.AuthVersion(), 3
		if t.masterSalt != nil {
			master = t.masterSalt.Release.AuthVersion()
		}
		if _, chosen := options.Lookup("minimum_auth_version"); minion < master && !chosen {
			options.Set("minimum_auth_version", minion)
		} else if minion > master {
			deploy.Notef(t.notices, "minions of Salt %s speak a newer protocol than a master of %s, and real ones may fail to sign in", t.minionSalt.Release, t.masterSalt.Release)
		}
	}
	return options, d.writeTrees(options)
}

// enlistMaster readies a master's daemon, and returns its options for the caller to add to and write.
func (d *deployment) enlistMaster(m *master, made *daemon.Daemon, shared *value.Map) (*value.Map, error) {
	if probe, err := net.Listen("tcp", m.Address.Ret()); err != nil {
		return nil, fmt.Errorf("each master needs a loopback address of its own (on macOS: sudo ifconfig lo0 alias %s): %w", m.Address.Host, err)
	} else if err := probe.Close(); err != nil {
		return nil, err
	}
	root, err := d.newRoot(made.Name)
	if err != nil {
		return nil, err
	}
	m.daemon, m.pkiDir, made.Root, made.Ready = made, root.PKIDir(), root, m.Serves
	m.TLS, m.SSL = saltconf.FromMap(saltconf.Master, "", shared).TLS(), d.ssl
	if m.salt.Store(d.masterSalt); d.masterSalt != nil && !m.Transport.IsZeroMQ() {
		// A request that comes before its workers listen can leave 3008 deaf for good.
		made.Opened = m.Opened
	}
	options := realsalt.MasterConfig(root, m.Address.PublishPort, m.Address.RetPort).Update(value.Clone(shared))
	return d.finishOptions(options.Set("interface", m.Address.Host), d.masterSalt), d.enlist(made, d.masterSalt, "master", root.ConfigDir(), d.flags.MasterQuirks)
}

func (d *deployment) prepareMaster(m *master, shared *value.Map, key *crypt.PrivateKey) error {
	made := &daemon.Daemon{Name: deploy.MasterName(m.Index), Role: history.RoleMaster, Subject: event.Subject{Master: m.Index}, ServesAPI: d.masterSalt == nil}
	made.FollowsJobs = d.order.ExactSamples && d.upkeepOf(shared).JobRetention > 0
	options, err := d.enlistMaster(m, made, shared)
	if err != nil {
		return err
	}
	root := made.Root
	if err := realsalt.WriteKey(root, "master", key); err != nil {
		return err
	}
	if d.uses(deploy.HoldRenders) {
		if err := d.openGate(m, options); err != nil {
			return err
		}
	}
	if d.uses(deploy.HoldGuests) && !d.private() {
		if err := d.holdGuests(m, options); err != nil {
			return err
		}
	}
	if d.uses(deploy.RotateKey) && d.masterSalt != nil {
		d.allowRotation(m, options)
	}
	if d.clustered() {
		if err := d.joinCluster(m, options); err != nil {
			return err
		}
	}
	if hasSyndics(d.order.Scenario) {
		// A syndic sends each return to the master whose id its job bore.
		options.Set("order_masters", true).Set("master_id", m.daemon.Name)
	}
	if d.masterSalt == nil {
		m.control, m.memorySocket = control.Client(filepath.Join(root.SockDir(), "brine_control.ipc")), filepath.Join(root.SockDir(), "brine_memory.ipc")
		options.Set(control.Option, string(m.control))
		made.Goroutines, made.Argv = m.control.Goroutines, append(made.Argv, "--memory-socket", m.memorySocket)
	}
	if deploy.HasAPI(d.order.Scenario) {
		if err := d.prepareAPI(m, options); err != nil {
			return err
		}
	}
	if err := d.routeClients(m, options); err != nil {
		return err
	}
	return realsalt.WriteConfig(root.ConfigDir(), "master", options)
}

// prepareAPI adds the API to the master's options.
func (d *deployment) prepareAPI(m *master, options *value.Map) error {
	port, err := d.reservePort()
	if err != nil {
		return err
	}
	server := d.order.Scenario.Master.API
	options.Merge(realsalt.APIConfig(server, port, deploy.APIUser, d.password), true)
	url := fmt.Sprintf("http://%s:%d", realsalt.Loopback, port)
	m.Password = d.password
	if m.API, err = apiclient.New(apiclient.Options{URL: url, Eauth: realsalt.Eauth, Username: deploy.APIUser, Password: d.password}); err != nil {
		return err
	}
	front, err := d.route(m, &deploy.Link{Peer: deploy.PeerAPI}, laneAPI)
	if err != nil {
		return err
	}
	if d.masterSalt == nil {
		if front != m.Address {
			options.Set("brine_api_master_address", front.Ret())
		}
		m.daemon.Ready = func(ctx context.Context) error {
			if err := m.Serves(ctx); err != nil {
				return err
			}
			return m.API.Login(ctx)
		}
		return nil
	}
	if m.Transport == transport.WebSocket {
		deploy.Notef(d.notices, "salt-api takes a master on ws for down unless sock_dir has a workers.ipc, so brine puts one there; the scenario ws-api shows that")
		if err := realsalt.WriteTree(m.daemon.Root.SockDir(), map[string]string{"workers.ipc": ""}); err != nil {
			return err
		}
	}
	configDir, err := writeClientConfig(m, "api", options, front)
	m.apiDaemon = &daemon.Daemon{Name: fmt.Sprintf("api-%d", m.Index), Role: history.RoleAPI, Subject: m.daemon.Subject, Root: m.daemon.Root, Ready: apiReady(m.API)}
	return cmp.Or(err, d.enlist(m.apiDaemon, d.masterSalt, "api", configDir, nil))
}

// apiReady tells an API that turns the login down from one that is not there yet.
func apiReady(api *apiclient.Client) func(context.Context) error {
	return func(ctx context.Context) error {
		err := api.Login(ctx)
		if err != nil && ctx.Err() == nil && !errors.Is(err, client.ErrUnreachable) {
			return fmt.Errorf("%w: %w; its master's log may say why", daemon.ErrRefuses, err)
		}
		return err
	}
}
