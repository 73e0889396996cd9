package fault

import (
	"context"
	_ "embed" // for real Salt's clock
	"time"

	"brine/scenarios"
	"brine/sim/internal/daemon"
	"brine/sim/internal/deploy"
)

// clock upsets a daemon's wall clock, as a time server or a resumed virtual machine does.
type clock struct {
	daemonScope
	How string        `yaml:"how" enum:"freeze,back,forward" doc:"Stops the clock, or steps it. At the window's end it is set right."`
	By  time.Duration `yaml:"by" min:"1ms" doc:"The length of the step."`
}

func newClock() any { return &clock{How: "freeze"} }

// step is 0 for a freeze.
func (f *clock) step() time.Duration {
	if f.How == "back" {
		return -f.By
	}
	return f.By
}

func (f *clock) Validate(scenario *scenarios.Scenario) error {
	if (f.How == "freeze") != (f.By == 0) {
		return &scenarios.KeyError{Key: "by", Problem: "goes with how: back or how: forward, which need it"}
	}
	return f.daemonScope.Validate(scenario)
}

func (f *clock) Needs(*scenarios.Scenario) deploy.Needs {
	return deploy.Needs{Abilities: []deploy.Ability{deploy.SetClock(f.role())}, Clocks: []deploy.DaemonScope{f.daemons()}}
}

func (f *clock) Inject(ctx context.Context, env *Env) error {
	return env.eachDaemon(f.daemons(), func(d *daemon.Daemon) error {
		return env.inTurn(ctx, "clock of "+d.Name, func(*subject) error {
			setRight, err := env.Deployment.(deploy.Clocks).SetClock(d, f.step(), env.turnWith(env.Life, d))
			if err != nil {
				return err
			}
			env.Hit(hitOn(d, d.Name+": "+f.How))
			<-ctx.Done()
			return setRight()
		})
	})
}
