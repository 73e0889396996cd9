package fault

import (
	"context"
	"slices"
	"time"

	"brine/internal/event"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/proxy"
)

// reset ends connections abruptly, as a restarted load balancer does. With a request
// or a direction it strikes as such a message passes, and otherwise at whatever is open.
type reset struct {
	messageScope
	Every time.Duration `yaml:"every" min:"10ms" doc:"Repeats the reset of open connections. By default it happens once, as the window starts."`
}

func newReset() any { return &reset{messageScope: newMessageScope()} }

func (f *reset) byMessage() bool { return f.Request != "" || f.Direction != "" }

func (f *reset) Validate(scenario *scenarios.Scenario) error {
	if f.Every > 0 && f.byMessage() {
		return &scenarios.KeyError{Key: "every", Problem: "does not go with request or direction, where each chosen message brings a reset"}
	}
	return f.messageScope.Validate(scenario)
}

func (f *reset) Inject(ctx context.Context, env *Env) error {
	if f.byMessage() {
		return f.intercept(ctx, env, func(p path, m *proxy.Message) proxy.Action {
			p.hit(env, m, "")
			p.lost(env, m)
			if m.Direction == proxy.Job {
				p.unsubscribed(env, []string{p.whose(m.Subject().Minion).Minion})
			}
			return proxy.Action{Reset: true}
		})
	}
	chance := f.newLottery(env)
	return repeat(ctx, f.Every, func() error {
		for _, p := range f.paths(env) {
			p.reset(env, slices.DeleteFunc(p.Connections(), func(proxy.Connection) bool { return !chance.draw() }))
		}
		return nil
	})
}

func (p path) reset(env *Env, connections []proxy.Connection) {
	var subscribers []string
	for _, c := range connections {
		p.hitConnection(env, c)
		if c.Subscription() {
			subscribers = append(subscribers, p.whose(c.Minion()).Minion)
		} else {
			env.Recorder.Record(&event.Hindered{Subject: p.whose(c.Minion()), Fault: env.Name, Link: p.lane(false), Effect: history.Lost})
		}
		c.Reset()
	}
	if len(subscribers) > 0 {
		p.unsubscribed(env, subscribers)
	}
}

// unsubscribed records an outage of no length. Checks then excuse the jobs that these minions miss until they are back.
func (p path) unsubscribed(env *Env, minions []string) {
	if slices.Contains(minions, "") {
		minions = p.Members
	}
	p.outageStarted(env, true, minions)
	env.OutageEnded()
}
