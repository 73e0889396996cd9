package fault

import (
	"context"
	"time"

	"brine/sim/internal/proxy"
)

// latency holds messages back, as a long or congested route does.
type latency struct {
	messageScope
	Delay  time.Duration `yaml:"delay" required:"" min:"1ms" max:"24h" doc:"How long each message is held. The end of the window releases it sooner."`
	Jitter time.Duration `yaml:"jitter" max:"24h" doc:"Up to this much more, drawn evenly for each message."`
}

func newLatency() any { return &latency{messageScope: newMessageScope()} }

func (f *latency) Inject(ctx context.Context, env *Env) error {
	jitter := newDice(env)
	return f.intercept(ctx, env, func(p path, m *proxy.Message) proxy.Action {
		p.hit(env, m, "")
		return proxy.Action{Delay: f.Delay + time.Duration(jitter.roll()*float64(f.Jitter))}
	})
}
