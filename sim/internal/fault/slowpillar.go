package fault

import (
	"context"
	"time"

	"brine/internal/event"
	"brine/internal/wait"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/deploy"
)

// slowPillar holds renders in the master's workers, as a slow database behind an external pillar does.
type slowPillar struct {
	Minions scenarios.GroupName `yaml:"minions" doc:"The group whose renders are delayed. By default, all."`
	Delay   time.Duration       `yaml:"delay" required:"" min:"1ms" max:"24h" doc:"How long each render is held. The end of the window releases it sooner."`
}

func newSlowPillar() any { return &slowPillar{} }

func (*slowPillar) Needs(*scenarios.Scenario) deploy.Needs { return deploy.Need(deploy.HoldRenders) }

func (f *slowPillar) Inject(ctx context.Context, env *Env) error {
	delayed := map[string]bool{}
	for _, id := range env.Scenario.IDs(f.Minions) {
		delayed[id] = true
	}
	env.Deployment.(deploy.RenderHolder).HoldRenders(ctx, func(master int, minion string) {
		if !delayed[minion] {
			return
		}
		delay := f.Delay
		if end, ok := ctx.Deadline(); ok {
			delay = min(delay, time.Until(end))
		}
		if delay > 0 {
			env.Hit(event.FaultHit{Subject: event.Subject{Master: master, Minion: minion}, Effect: history.Slowed, Hold: delay})
			_ = wait.For(ctx, delay)
		}
	})
	return nil
}
