package target

import (
	"path/filepath"

	"brine/internal/py/value"
	"brine/internal/salt/client"
	"brine/internal/salt/realsalt"
	"brine/internal/salt/saltconf"
)

// Each peer has a lane of loopback addresses for its proxies; see loopback.
const (
	laneAPI = iota + 1
	laneCLI
	laneClient
	laneFirstGroup
)

// route offers a link to Setup.Route, and returns the address that its peer should use.
func (r *Running) route(m *Master, link Link, lane int) (Address, error) {
	if r.setup.Route == nil {
		return m.Address, nil
	}
	link.Master, link.Transport, link.Front, link.Back = m.Index, m.Transport, m.Address, m.Address
	link.Front.Host = loopback(lane, m.Index)
	if taken, err := r.setup.Route(link); err != nil || !taken {
		return m.Address, err
	}
	return link.Front, nil
}

// routeClients settles how minions, commands and the local client reach a master.
func (r *Running) routeClients(m *Master, options *value.Map) error {
	for i, group := range r.setup.Scenario.Minions {
		front, err := r.route(m, Link{Peer: PeerMinions, Group: group.Name}, laneFirstGroup+i)
		if err != nil {
			return err
		}
		m.fronts[group.Name] = front
	}
	front, err := r.route(m, Link{Peer: PeerCLI}, laneCLI)
	if err != nil {
		return err
	}
	if m.cliConfig, err = writeClientConfig(m, "cli", options, front); err != nil {
		return err
	}
	if front, err = r.route(m, Link{Peer: PeerClient}, laneClient); err != nil {
		return err
	}
	local := client.FromConfig(saltconf.FromMap(saltconf.Master, "the master's options", options))
	local.Master.Address = front.Ret()
	m.Client, m.Bus = client.New(local), local.Bus
	r.onStop(m.Client.Close)
	return nil
}

// writeClientConfig writes a copy of the master's options for a local client, which
// connects to whatever address the option "interface" gives, and returns its folder.
func writeClientConfig(m *Master, name string, options *value.Map, front Address) (string, error) {
	dir := filepath.Join(m.Daemon.Root.Dir, "etc-"+name)
	return dir, realsalt.WriteConfig(dir, "master", value.Clone(options).Set("interface", front.Host))
}
