package fault

import (
	"context"

	"brine/internal/event"
	"brine/sim/internal/daemon"
)

// masterDown takes masters away, as a crash, an upgrade or a hung host does. The
// jobs that minions are running live on, so their returns are still owed.
type masterDown struct {
	masterScope
	downtime
	Permanent bool `yaml:"permanent" doc:"The master stays down for the rest of the run, so that minions must do without it."`
}

func newMasterDown() any { return &masterDown{downtime: newDowntime()} }

func (f *masterDown) Inject(ctx context.Context, env *Env) error {
	if !f.Permanent {
		defer env.OutageEnded()
	}
	return f.each(env, func(master *daemon.Daemon) error {
		return env.inTurn(ctx, master.Name, func(held *subject) error {
			env.OutageStarted(event.OutageStarted{Subject: master.Subject})
			if err := f.takeDown(env, master, master.Subject); err != nil {
				return err
			}
			<-ctx.Done()
			if held.lost = f.Permanent; held.lost {
				return nil
			}
			if !f.freezes() {
				env.Rekeyed(master)
			}
			return f.bringBack(env, master, held)
		})
	})
}
