package fault

import (
	"context"

	"brine/sim/internal/proxy"
)

// drop loses whole messages, as a full queue in ZeroMQ does. Neither end is told.
type drop struct{ messageScope }

func newDrop() any { return &drop{newMessageScope()} }

func (f *drop) Inject(ctx context.Context, env *Env) error {
	return f.intercept(ctx, env, func(p path, m *proxy.Message) proxy.Action {
		p.hit(env, m, "")
		p.lost(env, m)
		return proxy.Action{Drop: true}
	})
}
