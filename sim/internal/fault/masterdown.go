package fault

import (
	"context"

	"brine/sim/history"
	"brine/sim/internal/target"
)

// masterDown takes masters away, as a crash, an upgrade or a hung host does. The
// jobs that minions are running live on, so their returns are still owed.
type masterDown struct {
	masterScope
	downtime
	Permanent bool `yaml:"permanent" doc:"The master stays down for the rest of the run, so that minions must do without it."`
}

func newMasterDown() any { return &masterDown{downtime: newDowntime()} }

func (f *masterDown) Prepare(setup *Setup) error { return f.claim(setup, "master-down") }

func (f *masterDown) Inject(ctx context.Context, env *Env) error {
	if !f.Permanent {
		defer env.OutageEnded()
	}
	return f.each(env, func(master *target.Master) error {
		return env.withCustody(ctx, master.Daemon.Name, func(w *ward) error {
			where := history.Record{Master: master.Index}
			env.OutageStarted(where)
			if err := f.takeDown(env, master.Daemon, where); err != nil {
				return err
			}
			<-ctx.Done()
			if w.lost = f.Permanent; w.lost {
				return nil
			}
			if !f.freezes() {
				env.Rekeyed(master.Index)
			}
			return f.bringBack(env, master.Daemon, w)
		})
	})
}
