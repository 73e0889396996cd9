package fault

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"brine/internal/wait"
	"brine/scenarios"
	"brine/sim/internal/target"
)

// masterScope chooses the masters that a fault acts on.
type masterScope struct {
	Masters []int `yaml:"masters" min:"0" doc:"The masters, counted from 0. By default, all."`
}

func (s masterScope) reaches(master int) bool {
	return len(s.Masters) == 0 || slices.Contains(s.Masters, master)
}

func (s masterScope) Validate(scenario *scenarios.Scenario) error {
	if len(s.Masters) > 0 && slices.Max(s.Masters) >= scenario.Master.Count {
		problem := fmt.Sprintf("there is no master %d: master.count is %d, and they count from 0", slices.Max(s.Masters), scenario.Master.Count)
		return &scenarios.KeyError{Key: "masters", Problem: problem}
	}
	return nil
}

// claim refuses a master that is not brine's to disturb, for the fault of that kind.
func (masterScope) claim(setup *Setup, kind string) error {
	if err := setup.Target.Require("the fault " + kind); err != nil {
		return err
	}
	_, err := Shared(setup, newCustody)
	return err
}

// each acts on the chosen masters at once, and waits for all.
func (s masterScope) each(env *Env, act func(*target.Master) error) error {
	var masters errgroup.Group
	for _, master := range env.Running.Masters {
		if s.reaches(master.Index) {
			masters.Go(func() error { return act(master) })
		}
	}
	return masters.Wait()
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
