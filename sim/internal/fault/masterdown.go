package fault

import (
	"context"

	"brine/internal/event"
	"brine/internal/salt/realsalt"
	"brine/scenarios"
	"brine/sim/internal/daemon"
	"brine/sim/internal/deploy"
)

// masterDown takes masters away, as a crash, an upgrade or a hung host does. The
// jobs that minions are running live on, so their returns are still owed.
type masterDown struct {
	masterScope
	downtime
	Permanent bool   `yaml:"permanent" doc:"The master stays down for the rest of the run, so that minions must do without it."`
	Release   string `yaml:"release" doc:"The master comes back on this release of Salt, such as 3008.3, as in an upgrade."`
}

func (f *masterDown) Validate(scenario *scenarios.Scenario) error {
	if f.Release != "" && (f.Permanent || f.freezes()) {
		return &scenarios.KeyError{Key: "release", Problem: "needs a master that is started again, which permanent and freeze rule out"}
	} else if _, err := realsalt.ParseRelease(f.Release); f.Release != "" && err != nil {
		return &scenarios.KeyError{Key: "release", Problem: err.Error()}
	}
	return f.masterScope.Validate(scenario)
}

func (f *masterDown) Needs(scenario *scenarios.Scenario) deploy.Needs {
	if f.Release == "" {
		return f.masterScope.Needs(scenario)
	}
	return deploy.Needs{Abilities: []deploy.Ability{deploy.Upgrade}, Releases: []string{f.Release}, When: " with a release"}
}

func newMasterDown() any { return &masterDown{downtime: newDowntime()} }

func (f *masterDown) Inject(ctx context.Context, env *Env) error {
	if !f.Permanent {
		defer env.OutageEnded()
	}
	if f.freezes() {
		env.clusterCut()
	}
	sequel := ""
	if f.Release != "" {
		sequel = ", to come back on Salt " + f.Release
	}
	return f.each(env, func(master *daemon.Daemon) error {
		return env.inTurn(ctx, master.Name, func(held *subject) error {
			env.OutageStarted(event.OutageStarted{Subject: master.Subject})
			if err := f.takeDown(env, master, master.Subject, sequel); err != nil {
				return err
			}
			<-ctx.Done()
			if held.lost = f.Permanent; held.lost {
				return nil
			}
			if !f.freezes() {
				env.Rekeyed(master)
			}
			if f.Release != "" {
				env.Deployment.(deploy.Upgrader).Upgrade(master.Master, f.Release)
			}
			return f.bringBack(env, master, held)
		})
	})
}
