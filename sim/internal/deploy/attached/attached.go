// Package attached reaches a master that was running already, and may be in production.
package attached

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"

	"brine/internal/event"
	"brine/internal/exit"
	"brine/internal/host/proc"
	"brine/internal/salt/apiclient"
	"brine/internal/salt/client"
	"brine/internal/salt/saltconf"
	"brine/internal/wire/transport"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/daemon"
	"brine/sim/internal/deploy"
)

// target is a master that may be in production.
type target struct {
	flags   deploy.Flags
	notices io.Writer
	// config is that of a --master-config, and api the client of an --api. At least one is set.
	config *saltconf.Config
	api    *apiclient.Client
}

// Resolve reads the configuration and the credentials that the flags lead to. It makes no request.
func Resolve(flags deploy.Flags, notices io.Writer) (_ deploy.Target, err error) {
	t := &target{flags: flags, notices: notices}
	if flags.API != "" {
		t.api, err = newAPIClient(flags.API)
	}
	if flags.MasterConfig != "" && err == nil {
		t.config, err = loadRunningConfig(flags.MasterConfig)
	}
	return t, err
}

func (*target) Info() history.Target { return history.Target{Kind: "attached"} }

func (t *target) Offer(scenario *scenarios.Scenario) (deploy.Offer, error) {
	offer := deploy.Offer{Abilities: map[deploy.Ability]string{}, Callers: deploy.CallerTimersOf(nil)}
	allow := func(ability deploy.Ability, allowed bool) {
		if allowed {
			offer.Abilities[ability] = ""
		}
	}
	if allow(deploy.API, t.api != nil); t.config != nil {
		_, missing := exec.LookPath("salt")
		allow(deploy.LocalClient, true)
		allow(deploy.SaltCommand, missing == nil)
		offer.MinionRelease = releaseToPlay(t.config)
		allow(deploy.Sample, runningPID(t.config) != 0)
		offer.Workers, offer.Callers = deploy.WorkerCount(t.config.All(), nil), deploy.CallerTimersOf(t.config.All())
		for name, v := range t.config.All().Named() {
			offer.Options = append(offer.Options, deploy.ShowOption("master", name, v, t.config.Source(name)))
		}
	}
	if names := scenario.Master.Config.Names(); len(names) > 0 {
		deploy.Notef(t.notices, "a running master keeps its own options, so the scenario's are not applied: %s", strings.Join(names, ", "))
	}
	refuse := func(what string) error { return offer.Grant(what, deploy.Need(deploy.Configure)) }
	for _, group := range scenario.Minions {
		if group.Syndic {
			return offer, refuse("the group " + group.Name + ", with a syndic,")
		} else if group.Real() {
			return offer, refuse("the group " + group.Name + ", of kind real,")
		}
	}
	switch {
	case scenario.Master.Count > 1:
		return offer, refuse("master.count above 1")
	case len(scenario.Files)+len(scenario.Pillar) > 0:
		return offer, refuse("a scenario with files or pillar of its own")
	case deploy.HasAPI(scenario) && t.api == nil:
		return offer, exit.Badf("the scenario needs salt-api: give the running master's with --api URL")
	}
	return offer, nil
}

// deployment has no daemons, and changes nothing on the master but the keys of the run's own minions.
type deployment struct {
	*target
	order  deploy.Order
	master *deploy.Master
	keys   keyKeeper
}

func (t *target) Start(ctx context.Context, order deploy.Order) (deploy.Deployment, error) {
	if names := order.Scenario.Master.Config.Names(); len(names) > 0 {
		deploy.Notef(t.notices, "the running master keeps its own options; the scenario's are not applied: %s", strings.Join(names, ", "))
	}
	ctx, cancel := context.WithTimeout(ctx, attachTimeout)
	defer cancel()
	if t.api != nil {
		if err := t.api.Login(ctx); err != nil {
			return nil, fmt.Errorf("logging in to %s as %s: %w", t.flags.API, os.Getenv(deploy.UserVariable), err)
		}
	}
	d := &deployment{target: t, order: order, master: &deploy.Master{API: t.api, Command: t.command}}
	if t.config != nil {
		return d, d.reachLocal(ctx)
	}
	return d, d.reachRemote(ctx)
}

func (d *deployment) reachRemote(ctx context.Context) error {
	m := d.master
	m.Transport, _ = transport.ParseKind(cmp.Or(d.flags.Transport, string(transport.ZeroMQ)))
	m.Address = deploy.Address{Host: d.flags.Master, RetPort: cmp.Or(d.flags.RetPort, 4506)}
	if err := m.Answers(ctx); err != nil {
		return fmt.Errorf("no master answers at %s over %s (see --ret-port and --transport): %w", m.Address.Ret(), m.Transport, err)
	}
	d.keys = &apiKeys{api: m.API, notices: d.notices, added: map[string]string{}}
	return nil
}

func (d *deployment) reachLocal(ctx context.Context) error {
	m, local := d.master, client.FromConfig(d.config)
	host, _, err := net.SplitHostPort(local.Master.Address)
	if err != nil {
		return err
	}
	m.Transport, m.Bus, m.Client = local.Master.Kind, local.Bus, client.New(local)
	if m.TLS = local.Master.TLS; m.TLS != nil {
		// Simulated minions show the master's own certificate, as its commands do.
		m.SSL = map[string]string{}
		for _, name := range []string{"certfile", "keyfile", "ca_certs"} {
			m.SSL[name] = d.config.Map("ssl").Text(name)
		}
	}
	m.Address = deploy.Address{Host: host, RetPort: d.config.Port("ret_port", 4506), PublishPort: d.config.Port("publish_port", 4505)}
	if err := m.Serves(ctx); err != nil {
		return fmt.Errorf("the master of %s does not answer at %s: %w", d.config.Dir(), m.Address.Ret(), err)
	}
	if _, err := os.ReadFile(local.Credentials.KeyFile); err != nil {
		return fmt.Errorf("cannot read the master's key for local clients; run brine as the master's user: %w", err)
	}
	d.keys = newFolderKeys(d.config)
	return nil
}

func (t *target) command(program string, args ...string) (proc.Spec, error) {
	path, err := exec.LookPath(program)
	if err != nil || t.config == nil {
		return proc.Spec{}, exit.Badf("running %s against a running master needs --master-config, and %s on PATH", program, program)
	}
	return proc.Spec{Argv: append([]string{path, "-c", t.config.Dir()}, args...)}, nil
}

func (d *deployment) Masters() []*deploy.Master { return []*deploy.Master{d.master} }
func (d *deployment) Routes(string) []deploy.Route {
	return []deploy.Route{{Address: d.master.Address}}
}
func (*deployment) Daemons() []*daemon.Daemon { return nil }
func (*deployment) StartMinions() error       { return nil }

// Sample leaves out the cache, which on a live master may be huge, and is not brine's to walk each second.
// It counts no memory, since the master is not the run's.
func (d *deployment) Sample() int64 {
	if d.config == nil {
		return 0
	}
	if pid := runningPID(d.config); pid != 0 {
		processes, _ := proc.MeasureFrom(pid)
		daemon.RecordSamples(d.order.Recorder, event.Sampled{Daemon: deploy.MasterName(0)}, processes, history.Usage{Role: history.RoleMaster})
	}
	return 0
}

func (d *deployment) Stop() error {
	if d.Sample(); d.master.Client != nil {
		d.master.Client.Close()
	}
	return d.removeKeys()
}
