// Package run carries out a scenario on a target. It only records: verdicts
// come from the history that it leaves.
package run

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"

	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/check"
	"brine/sim/internal/fault"
	"brine/sim/internal/listen"
	"brine/sim/internal/marker"
	"brine/sim/internal/shard"
	"brine/sim/internal/swarm"
	"brine/sim/internal/target"
	"brine/sim/internal/workload"
)

// Config is what a run needs besides its scenario.
type Config struct {
	Target *target.Target
	Agents shard.Flags
	// Dir is the run's folder. Nothing is put there before Execute.
	Dir          string
	Seed         int64
	MinionQuirks []string
	AnswerAll    bool
	// Notices gets what the user should know while the run goes on.
	Notices io.Writer
}

// Run is a prepared scenario. It can be executed once.
type Run struct {
	Config
	scenario *scenarios.Scenario
	id       marker.Run
	needs    check.Needs
	start    *target.Setup
	faults   *fault.Setup
	drivers  []*workload.Driver

	env    workload.Env
	stalls stallWatch
	// merger and agents are nil unless agents have the simulated minions.
	merger *shard.Merger
	agents *shard.Fleet
	// unsettled counts the jobs that simulated minions have begun and not yet handed over.
	unsettled atomic.Int64
}

// Prepare refuses, as bad input, what the target cannot do. It starts no daemon and makes no load.
func Prepare(scenario *scenarios.Scenario, config Config) (*Run, error) {
	r := &Run{
		Config: config, scenario: scenario, id: marker.Run("brine-" + strings.ToLower(rand.Text()[:10])),
		needs: check.NeedsOf(scenario.Checks), start: target.NewSetup(scenario, config.Dir, nil),
	}
	r.start.ExactSamples = r.needs.Samples
	r.faults = &fault.Setup{Target: r.Target, Start: r.start}
	if err := cmp.Or(r.Target.Check(scenario), r.refuseBlindChecks()); err != nil {
		return nil, err
	}
	for _, w := range scenario.Workloads {
		driver, err := w.Options.(workload.Workload).Prepare(&workload.Setup{
			Workload: w, Group: *scenario.Group(w.Minions), Seed: r.Seed, Run: r.id, Needs: r.needs, Target: r.Target, Start: r.start,
		})
		if err != nil {
			return nil, err
		}
		r.drivers = append(r.drivers, driver)
	}
	return r, cmp.Or(r.refuseForAgents(), r.leastRoom().fitsIn(roomAt(config.Dir)))
}

func (r *Run) refuseBlindChecks() error {
	if r.needs.Inventory {
		if err := r.Target.Require("the check agreement"); err != nil {
			return err
		}
	}
	if r.needs.Samples && !r.Target.Can.Observe {
		return cmp.Or(r.Target.Require("the check bounded"), errors.New("the check bounded needs Linux, to sample processes"))
	}
	return nil
}

// Execute runs the scenario, and ends the history with how that went. It returns
// an error if brine could not carry the run out, and nil if ctx ended first.
func (r *Run) Execute(ctx context.Context, recorder *history.Recorder) error {
	local := recorder
	if r.Agents.Count > 0 {
		r.merger = shard.NewMerger(recorder)
		local = r.merger.Local
	}
	r.env.Recorder, r.start.Recorder = local, local
	recorder.Watch(r.countUnsettled)
	working, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	stopTending := r.tend(recorder, abort)
	err := r.execute(working, abort)
	end := history.Record{Kind: history.Ended, Outcome: history.OK}
	switch {
	case r.merger.LostAt() != 0:
		end.At, end.Outcome, err = r.merger.LostAt(), history.Interrupted, nil
	case ctx.Err() != nil:
		if err != nil && !errors.Is(err, context.Canceled) {
			fmt.Fprintln(r.Notices, err)
		}
		end.Outcome, err = history.Interrupted, nil
	case err != nil:
		err = cmp.Or(context.Cause(working), err)
		end.Outcome, end.Text = history.Failed, err.Error()
	}
	stopTending()
	recorder.Record(end)
	return cmp.Or(err, recorder.Flush())
}

func (r *Run) execute(ctx context.Context, abort context.CancelCauseFunc) (err error) {
	r.begin(history.PhaseStart)
	defer r.faults.Close()
	for _, f := range r.scenario.Faults {
		if err := f.Options.(fault.Fault).Prepare(r.faults); err != nil {
			return err
		}
	}
	if r.merger != nil {
		if err := r.openAgents(ctx, abort); err != nil {
			return err
		}
		defer r.agents.Close()
	}
	if r.env.Running, err = r.Target.Start(ctx, r.start); err != nil {
		return err
	}
	wires := r.newWiring(abort)
	defer wires.Close()
	defer func() { err = errors.Join(err, r.env.Running.Stop()) }()
	fleet := r.swarmConfig(ctx, wires.Dial)
	if r.env.Swarm, err = swarm.New(fleet); err != nil {
		return err
	}
	defer r.env.Swarm.Close()
	if err := r.connectFleet(fleet, wires); err != nil {
		return err
	}
	if r.agents != nil {
		defer r.agents.Stop()
	}
	r.faults.Meet(r.env.Swarm)
	buses := make([]listen.Open, len(r.env.Running.Masters))
	for i, master := range r.env.Running.Masters {
		buses[i] = master.Events
	}
	if r.env.Listener, err = listen.Start(ctx, buses, r.scenario.Minions, r.id, r.env.Recorder); err != nil {
		return err
	}
	defer r.env.Listener.Stop()
	defer r.begin(history.PhaseStop)

	r.begin(history.PhaseFleet)
	if up, err := r.bringUpFleet(ctx); err != nil || !up {
		return err
	}
	r.applyLoad(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return r.lookBack(ctx)
}

func (r *Run) begin(phase string) {
	r.env.Recorder.Record(history.Record{Kind: history.PhaseBegan, Name: phase})
}
