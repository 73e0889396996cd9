package fault

import (
	"context"
	"fmt"
	"time"

	"brine/internal/wait"
	"brine/sim/history"
	"brine/sim/internal/target"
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

func (f *killWorker) Prepare(setup *Setup) error { return f.claim(setup, "kill-worker") }

func (f *killWorker) Inject(ctx context.Context, env *Env) error {
	return f.each(env, func(master *target.Master) error {
		workers := crewOf(master)
		err := repeat(ctx, f.Every, func() error {
			return env.withCustody(ctx, master.Daemon.Name, func(*ward) error {
				return strikeWorkers(env, history.Record{Master: master.Index}, func() (int, error) { return workers.kill(f.Count) })
			})
		})
		if err != nil {
			return err
		}
		return env.unlessInterrupted(awaitReplacements(env, master.Daemon.Name, workers))
	})
}

func awaitReplacements(env *Env, master string, workers crew) error {
	for range replacementPatience / replacementPoll {
		short := false
		_ = env.withCustody(env.Life, master, func(*ward) error {
			short = !workers.whole()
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
