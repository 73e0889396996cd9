package fault

import (
	"context"

	"brine/sim/internal/proxy"
)

// blackhole lets nothing through, heartbeats included, and tells neither end, as a dead router does.
type blackhole struct{ linkScope }

func newBlackhole() any { return &blackhole{newLinkScope()} }

func (f *blackhole) Inject(ctx context.Context, env *Env) error {
	defer env.OutageEnded()
	var heals []func()
	for _, p := range f.paths(env) {
		p.outageStarted(env, false, p.Members)
		heals = append(heals, p.Stall(proxy.Stall{Caught: func(c proxy.Connection) { p.hitConnection(env, c) }}))
	}
	<-ctx.Done()
	for _, heal := range heals {
		heal()
	}
	return nil
}
