package fault

import (
	"context"

	"brine/sim/internal/target"
)

// brokenStderr takes away the reader of a daemon's stderr, as the end of a terminal or a log collector does.
type brokenStderr struct{ daemonScope }

func newBrokenStderr() any { return &brokenStderr{} }

func (f *brokenStderr) Prepare(setup *Setup) error {
	f.beforeStart(setup, func(daemon *target.Daemon) { daemon.PipeStderr = true })
	return claimProcesses(setup, "broken-stderr")
}

func (f *brokenStderr) Inject(ctx context.Context, env *Env) error {
	return f.eachDaemon(env, func(daemon *target.Daemon) error {
		return env.withCustody(ctx, "stderr of "+daemon.Name, func(*ward) error {
			mend, err := daemon.BreakStderr()
			if err != nil {
				return err
			}
			env.Hit(hitOn(daemon, "closed the reader of "+daemon.Name+"'s stderr"))
			<-ctx.Done()
			return mend()
		})
	})
}
