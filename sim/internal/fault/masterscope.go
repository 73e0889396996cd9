package fault

import (
	"context"
	"fmt"
	"slices"
	"time"

	"brine/internal/wait"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/daemon"
	"brine/sim/internal/deploy"
)

// masterScope chooses the masters that a fault acts on.
type masterScope struct {
	Masters []int `yaml:"masters" min:"0" doc:"The masters, counted from 0. By default, all."`
}

func (s masterScope) Validate(scenario *scenarios.Scenario) error {
	if len(s.Masters) > 0 && slices.Max(s.Masters) >= scenario.Master.Count {
		problem := fmt.Sprintf("there is no master %d: master.count is %d, and they count from 0", slices.Max(s.Masters), scenario.Master.Count)
		return &scenarios.KeyError{Key: "masters", Problem: problem}
	}
	return nil
}

// Needs refuses a master that is not brine's to disturb.
func (masterScope) Needs(*scenarios.Scenario) deploy.Needs { return deploy.Need(deploy.Disrupt) }

// each acts on the chosen masters at once, and waits for all.
func (s masterScope) each(env *Env, act func(*daemon.Daemon) error) error {
	return env.eachDaemon(deploy.DaemonScope{Role: history.RoleMaster, Masters: s.Masters}, act)
}

// repeat strikes as the window starts, and after each pause if there is one. It returns when ctx ends or a strike fails.
func repeat(ctx context.Context, pause time.Duration, strike func() error) error {
	for again := true; again; again = pause > 0 && wait.For(ctx, pause) == nil {
		if err := strike(); err != nil {
			return err
		}
	}
	<-ctx.Done()
	return nil
}
