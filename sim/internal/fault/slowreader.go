package fault

import (
	"context"
	"fmt"

	"brine/internal/event"
	"brine/internal/salt/bus"
	"brine/internal/wire/transport"
	"brine/scenarios"
	"brine/sim/internal/daemon"
	"brine/sim/internal/deploy"
	"brine/sim/internal/proxy"
)

// slowReader has subscribers stop reading, as a hung minion or a forgotten event listener does.
type slowReader struct {
	Of      string              `yaml:"of" enum:"publishes,events" doc:"What is left unread: the publish port, or the event bus."`
	Minions scenarios.GroupName `yaml:"minions" doc:"The group that stops reading publishes. By default, one more subscriber joins and never reads."`
	masterScope
}

func newSlowReader() any { return &slowReader{Of: "publishes"} }

func (f *slowReader) scope() linkScope {
	return linkScope{Link: string(deploy.PeerMinions), Minions: f.Minions, masterScope: f.masterScope}
}

func (f *slowReader) Validate(scenario *scenarios.Scenario) error {
	if f.Minions != "" && f.Of == "events" {
		return &scenarios.KeyError{Key: "minions", Problem: "goes with of: publishes, since minions do not read the master's events"}
	}
	return f.scope().Validate(scenario)
}

func (f *slowReader) Needs(scenario *scenarios.Scenario) deploy.Needs {
	if f.Minions != "" {
		return f.scope().Needs(scenario)
	}
	// It would be possible on a running master, and can freeze one.
	return deploy.Need(deploy.Disrupt)
}

func (f *slowReader) Inject(ctx context.Context, env *Env) error {
	if f.Minions != "" {
		f.stallGroup(ctx, env)
		return nil
	}
	return f.each(env, func(master *daemon.Daemon) error {
		return f.addReader(ctx, env, env.Deployment.Masters()[master.Master])
	})
}

func (f *slowReader) stallGroup(ctx context.Context, env *Env) {
	defer env.OutageEnded()
	var heals []func()
	for _, p := range f.scope().paths(env) {
		// The master may drop jobs for these minions, or the minions themselves.
		p.outageStarted(env, true, p.Members)
		heals = append(heals, p.Stall(proxy.Stall{JobsOnly: true, Unread: func(m *proxy.Message) { p.hit(env, m, "") }}))
	}
	<-ctx.Done()
	for _, heal := range heals {
		heal()
	}
}

// subscriber is a connection to the publish port or the bus.
type subscriber struct {
	next  func() error
	close func()
}

// addReader subscribes twice. One subscriber never reads; what its twin gets is what it leaves unread.
func (f *slowReader) addReader(ctx context.Context, env *Env, master *deploy.Master) error {
	slow, err := f.subscribe(ctx, master)
	if err != nil {
		return fmt.Errorf("subscribing to the %s of master %d: %w", f.Of, master.Index, err)
	}
	defer slow.close()
	// The twin is lost with a master that another fault takes down, and so is the slow one.
	if twin, err := f.subscribe(ctx, master); err == nil {
		defer context.AfterFunc(ctx, twin.close)()
		defer twin.close()
		for twin.next() == nil {
			env.Hit(event.FaultHit{Subject: event.Subject{Master: master.Index}, Detail: "one of the " + f.Of})
		}
	}
	<-ctx.Done()
	return nil
}

func (f *slowReader) subscribe(ctx context.Context, master *deploy.Master) (subscriber, error) {
	if f.Of == "events" {
		listener, err := bus.Listen(ctx, master.Bus)
		return subscriber{func() error { _, err := listener.NextPacked(); return err }, listener.Close}, err
	}
	endpoint := transport.Endpoint{Kind: master.Transport, Address: master.Address.Publish()}
	subscription, err := transport.Subscribe(ctx, endpoint, transport.SubscribeOptions{})
	return subscriber{func() error { _, err := subscription.Receive(); return err }, subscription.Close}, err
}
