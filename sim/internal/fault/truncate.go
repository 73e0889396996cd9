package fault

import (
	"context"

	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/proxy"
)

// truncate cuts messages short. The receiver must reject each, and go on.
type truncate struct {
	messageScope
	Keep scenarios.Percent `yaml:"keep" max:"99%" doc:"How much of each message arrives."`
}

func newTruncate() any { return &truncate{messageScope: newMessageScope(), Keep: 0.5} }

func (f *truncate) Inject(ctx context.Context, env *Env) error {
	return f.intercept(ctx, env, func(p path, m *proxy.Message) proxy.Action {
		p.hit(env, m, history.Damaged)
		p.lost(env, m)
		return proxy.Action{Cut: 1 - float64(f.Keep)}
	})
}
