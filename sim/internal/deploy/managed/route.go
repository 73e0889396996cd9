package managed

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"brine/internal/event"
	"brine/internal/exit"
	"brine/internal/host/proc"
	"brine/internal/py/value"
	"brine/internal/salt/client"
	"brine/internal/salt/realsalt"
	"brine/internal/salt/saltconf"
	"brine/internal/wire/crypt"
	"brine/internal/wire/relay"
	"brine/scenarios"
	"brine/sim/internal/deploy"
	"brine/sim/internal/proxy"
)

// Each peer has a lane of loopback addresses for its proxies; see loopback.
const (
	laneAPI = iota + 1
	laneCLI
	laneClient
	laneFirstGroup
)

func (d *deployment) Links() []*deploy.Link { return slices.Clone(d.links) }

// route puts a proxy on a link if the run needs one there, and returns the address that the link's peer should use. A proxy
// has its master's ports on another loopback address, because a minion takes the publish port from the master's signed reply.
func (d *deployment) route(m *master, link *deploy.Link, lane int) (front deploy.Address, err error) {
	link.Master, front = m.Index, m.Address
	if balances := link.Peer == deploy.PeerMinions && d.clustered(); !balances && !d.needsProxy(link) {
		return front, nil
	}
	front.Host = loopback(lane, m.Index)
	options := proxy.Options{Transport: m.Transport, TLS: m.TLS, Request: proxy.Port{Front: front.Ret(), Back: m.Address.Ret()}}
	if link.Peer == deploy.PeerMinions {
		link.Members = d.order.Scenario.Group(scenarios.GroupName(link.Group)).IDs()
		options.Publish, options.PrivateKey = proxy.Port{Front: front.Publish(), Back: m.Address.Publish()}, d.privateKey
		if d.clustered() {
			options.Dial = d.balance()
		} else if d.presence {
			options.Dial = relay.FromSources(0)
		}
		if d.order.Scenario.Group(scenarios.GroupName(link.Group)).Real() {
			options.Observe = func(seen proxy.Exchange) {
				d.order.Recorder.Record(&event.Requested{
					Subject: event.Subject{Master: m.Index, Minion: seen.Minion}, Command: seen.Command(),
					Part: d.order.Recorder.Redact(event.PartOf(seen.Path())), Wait: seen.Wait,
				})
			}
		}
	}
	return front, d.startProxy(link, options)
}

func (d *deployment) needsProxy(link *deploy.Link) bool {
	return slices.ContainsFunc(d.order.Links, func(scope deploy.LinkScope) bool { return scope.Includes(link) })
}

func (d *deployment) startProxy(link *deploy.Link, options proxy.Options) (err error) {
	if link.Proxy, err = proxy.Start(options); err != nil {
		return fmt.Errorf("a proxy needs the loopback address %s, which on macOS must be added to lo0 first: %w", options.Request.Front, err)
	}
	d.links = append(d.links, link)
	d.onStop(link.Close)
	return nil
}

func (d *deployment) privateKey(id string) *crypt.PrivateKey {
	for _, each := range d.Daemons() {
		// A syndic signs in under its own name.
		if each.Group != "" && cmp.Or(each.Minion, each.Name) == id {
			pem, _ := os.ReadFile(filepath.Join(each.Root.PKIDir(), "minion.pem"))
			// Without the key its requests are unreadable, which a fault that needs them reports.
			key, _ := crypt.ParsePrivateKey(pem)
			return key
		}
	}
	return d.order.KeyOf(id)
}

// entrances are the masters that minions know of. For a cluster that is one, whose proxies are the balancer.
func (d *deployment) entrances() []*master {
	if d.clustered() {
		return d.masters[:1]
	}
	return d.masters
}

func (d *deployment) routeMinions() (err error) {
	for _, m := range d.entrances() {
		for i, group := range d.order.Scenario.Minions {
			if m.fronts[group.Name], err = d.route(m, &deploy.Link{Peer: deploy.PeerMinions, Group: group.Name}, laneFirstGroup+i); err != nil {
				return err
			}
		}
	}
	return nil
}

// routeClients settles how commands and the local client reach a master.
func (d *deployment) routeClients(m *master, options *value.Map) error {
	front, err := d.route(m, &deploy.Link{Peer: deploy.PeerCLI}, laneCLI)
	if err != nil {
		return err
	}
	cliConfig, err := writeClientConfig(m, "cli", options, front)
	if err != nil {
		return err
	}
	m.Command = func(program string, args ...string) (proc.Spec, error) {
		return d.command(m.salt.Load(), program, append([]string{"-c", cliConfig}, args...))
	}
	if front, err = d.route(m, &deploy.Link{Peer: deploy.PeerClient}, laneClient); err != nil {
		return err
	}
	local := client.FromConfig(saltconf.FromMap(saltconf.Master, "the master's options", options))
	local.Master.Address = front.Ret()
	m.Client, m.Bus = client.New(local), local.Bus
	d.onStop(m.Client.Close)
	return nil
}

// writeClientConfig writes a copy of the master's options for a local client, which
// connects to whatever address the option "interface" gives, and returns its folder.
func writeClientConfig(m *master, name string, options *value.Map, front deploy.Address) (string, error) {
	dir := filepath.Join(m.daemon.Root.Dir, "etc-"+name)
	return dir, realsalt.WriteConfig(dir, "master", value.Clone(options).Set("interface", front.Host))
}

// command gives `brine exec` and `brine key` for the built-in master, which has no salt-run.
func (t *target) command(salt *realsalt.Install, program string, args []string) (proc.Spec, error) {
	if salt != nil {
		return proc.Spec{Argv: salt.Command(program, args...), Env: salt.Env}, nil
	}
	command, ok := map[string]string{"salt": "exec", "salt-key": "key"}[program]
	if !ok {
		return proc.Spec{}, exit.Badf("the built-in master has no %s command", program)
	}
	quirks := slices.DeleteFunc(slices.Clone(t.flags.MasterQuirks), func(quirk string) bool { return command != "exec" || quirk != client.ResendWithoutJID })
	argv, err := t.builtin(command, quirks, args...)
	return proc.Spec{Argv: argv}, err
}
