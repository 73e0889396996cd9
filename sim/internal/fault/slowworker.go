package fault

import (
	"context"
	"errors"
	"time"

	"brine/internal/event"
	"brine/sim/history"
	"brine/sim/internal/daemon"
	"brine/sim/internal/deploy"
)

// slowWorker pauses workers, as a call that blocks for long does. It makes no
// outage: to route requests around a busy worker is the promise under test.
type slowWorker struct{ workerScope }

func newSlowWorker() any { return &slowWorker{} }

func (f *slowWorker) Inject(ctx context.Context, env *Env) error {
	end, _ := ctx.Deadline()
	return f.each(env, func(master *daemon.Daemon) error {
		workers, restarts := env.Deployment.(deploy.Workers).Workers(master.Master), -1
		pauseErr := env.inTurn(ctx, master.Name, func(held *subject) error {
			restarts = held.restarts
			hit := event.FaultHit{Subject: master.Subject, Effect: history.Slowed, Hold: max(time.Until(end), 0)}
			return strikeWorkers(env, hit, func() (int, error) { return workers.Pause(f.Count) })
		})
		<-ctx.Done()
		if restarts < 0 {
			return nil
		}
		return errors.Join(pauseErr, env.inTurn(context.WithoutCancel(ctx), master.Name, func(held *subject) error {
			if held.restarts != restarts {
				return nil
			}
			return workers.Resume()
		}))
	})
}
