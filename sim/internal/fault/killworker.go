package fault

import (
	"context"
	"fmt"
	"time"

	"brine/internal/wait"
	"brine/sim/internal/daemon"
	"brine/sim/internal/deploy"
)

const (
	// replacementPatience is several of the rounds, 10 s apart, in which Salt looks for dead children.
	replacementPatience = time.Minute
	replacementPoll     = 200 * time.Millisecond
)

// killWorker kills workers, as the kernel does when memory runs out. The master must replace them.
type killWorker struct {
	workerScope
	Every time.Duration `yaml:"every" min:"10ms" doc:"Repeats the kill. By default it happens once, as the window starts."`
}

func newKillWorker() any { return &killWorker{} }

func (f *killWorker) Inject(ctx context.Context, env *Env) error {
	return f.each(env, func(master *daemon.Daemon) error {
		workers := env.Deployment.(deploy.Workers).Workers(master.Master)
		err := repeat(ctx, f.Every, func() error {
			return env.inTurn(ctx, master.Name, func(*subject) error {
				return strikeWorkers(env, hitOn(master, ""), func() (int, error) { return workers.Kill(f.Count) })
			})
		})
		if err != nil {
			return err
		}
		return env.unlessInterrupted(awaitReplacements(env, master.Name, workers))
	})
}

func awaitReplacements(env *Env, master string, workers deploy.WorkerPool) error {
	for range replacementPatience / replacementPoll {
		short := false
		_ = env.inTurn(env.Life, master, func(*subject) error {
			short = !workers.Whole()
			return nil
		})
		if !short {
			return nil
		}
		if err := wait.For(env.Life, replacementPoll); err != nil {
			return err
		}
	}
	return fmt.Errorf("%s had not replaced its killed workers after %v", master, replacementPatience)
}
