package fault

import (
	"context"

	"brine/scenarios"
	"brine/sim/internal/daemon"
	"brine/sim/internal/deploy"
)

// brokenStderr takes away the reader of a daemon's stderr, as the end of a terminal or a log collector does.
type brokenStderr struct{ daemonScope }

func newBrokenStderr() any { return &brokenStderr{} }

func (f *brokenStderr) Needs(*scenarios.Scenario) deploy.Needs {
	return deploy.Needs{Abilities: []deploy.Ability{deploy.Inspect}, PipedStderr: []deploy.DaemonScope{f.daemons()}}
}

func (f *brokenStderr) Inject(ctx context.Context, env *Env) error {
	return env.eachDaemon(f.daemons(), func(d *daemon.Daemon) error {
		return env.inTurn(ctx, "stderr of "+d.Name, func(*subject) error {
			mend, err := d.BreakStderr()
			if err != nil {
				return err
			}
			env.Hit(hitOn(d, "closed the reader of "+d.Name+"'s stderr"))
			<-ctx.Done()
			return mend()
		})
	})
}
