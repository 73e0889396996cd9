package fault

import (
	"context"
	"sync"
	"time"

	"brine/scenarios"
	"brine/sim/internal/proxy"
)

// bandwidth makes messages queue for a narrow line, which all the connections of a link share.
type bandwidth struct {
	messageScope
	PerSecond scenarios.Size `yaml:"per_second" required:"" min:"1B" doc:"What each link carries in a second, each way. A group's minions share it."`
}

func newBandwidth() any { return &bandwidth{messageScope: newMessageScope()} }

func (f *bandwidth) Inject(ctx context.Context, env *Env) error {
	type line struct {
		path     path
		toMaster bool
	}
	var mu sync.Mutex
	busyUntil := map[line]time.Duration{}
	return f.intercept(ctx, env, func(p path, m *proxy.Message) proxy.Action {
		p.hit(env, m, "")
		mu.Lock()
		defer mu.Unlock()
		now, way := env.Recorder.Now(), line{p, m.Direction == proxy.Request}
		// No window is longer, and the sum cannot overflow.
		const longest = 1000 * time.Hour
		sending := time.Duration(float64(m.Size) / float64(f.PerSecond) * float64(time.Second))
		busyUntil[way] = min(max(busyUntil[way], now)+sending, now+longest)
		return proxy.Action{Delay: busyUntil[way] - now}
	})
}
