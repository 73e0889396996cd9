package fault

import (
	"context"
	"time"

	"brine/internal/wait"
	"brine/scenarios"
	"brine/sim/history"
)

// slowPillar holds renders in the master's workers, as a slow database behind an external pillar does.
type slowPillar struct {
	Minions scenarios.GroupName `yaml:"minions" doc:"The group whose renders are delayed. By default, all."`
	Delay   time.Duration       `yaml:"delay" required:"" min:"1ms" max:"24h" doc:"How long each render is held. The end of the window releases it sooner."`
}

func newSlowPillar() any { return &slowPillar{} }

func (*slowPillar) Prepare(setup *Setup) error {
	if err := setup.Target.Require("the fault slow-pillar"); err != nil {
		return err
	}
	_, err := Shared(setup, openGate)
	return err
}

func (f *slowPillar) Inject(ctx context.Context, env *Env) error {
	gate, err := Shared(env.Setup, openGate)
	if err != nil {
		return err
	}
	delayed := map[string]bool{}
	for _, id := range env.IDs(f.Minions) {
		delayed[id] = true
	}
	gate.during(ctx, func(render render) {
		if !delayed[render.minion] {
			return
		}
		delay := f.Delay
		if end, ok := ctx.Deadline(); ok {
			delay = min(delay, time.Until(end))
		}
		if delay > 0 {
			env.Hit(history.Record{Took: delay, Master: render.master, Minion: render.minion, Outcome: history.Slowed})
			_ = wait.For(ctx, delay)
		}
	})
	return nil
}
