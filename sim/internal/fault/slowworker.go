package fault

import (
	"context"
	"errors"
	"time"

	"brine/sim/history"
	"brine/sim/internal/target"
)

// slowWorker pauses workers, as a call that blocks for long does. It makes no
// outage: to route requests around a busy worker is the promise under test.
type slowWorker struct{ workerScope }

func newSlowWorker() any { return &slowWorker{} }

func (f *slowWorker) Prepare(setup *Setup) error { return f.claim(setup, "slow-worker") }

func (f *slowWorker) Inject(ctx context.Context, env *Env) error {
	end, _ := ctx.Deadline()
	return f.each(env, func(master *target.Master) error {
		workers, restarts := crewOf(master), -1
		pauseErr := env.withCustody(ctx, master.Daemon.Name, func(w *ward) error {
			restarts = w.restarts
			hit := history.Record{Master: master.Index, Outcome: history.Slowed, Took: max(time.Until(end), 0)}
			return strikeWorkers(env, hit, func() (int, error) { return workers.pause(f.Count) })
		})
		<-ctx.Done()
		if restarts < 0 {
			return nil
		}
		return errors.Join(pauseErr, env.withCustody(context.WithoutCancel(ctx), master.Daemon.Name, func(w *ward) error {
			if w.restarts != restarts {
				return nil
			}
			return workers.resume()
		}))
	})
}
