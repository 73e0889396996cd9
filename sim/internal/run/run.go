// Package run carries out a scenario on a target. It only records: verdicts
// come from the history that it leaves.
package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"brine/internal/event"
	"brine/internal/host/machine"
	"brine/internal/wait"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/deploy"
	"brine/sim/internal/fleet"
	"brine/sim/internal/fleet/agents"
	"brine/sim/internal/observe"
)

const (
	// flushEvery bounds how much of the history a crash can lose.
	flushEvery = 500 * time.Millisecond
	// daemonPatience bounds the wait for a daemon to come up.
	daemonPatience = 2 * time.Minute
	// restSettles lets the processes of the last jobs end before the minions are watched at rest.
	restSettles = time.Second
)

// Execute runs the scenario, and ends the history with how that went. It returns
// an error if brine could not carry the run out, and nil if ctx ended first.
func (r *Run) Execute(ctx context.Context, out event.Recorder) error {
	out = out.Hiding(r.secrets)
	working, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	merger := agents.NewMerger(out, r.Agents.Count)
	stopWatching := merger.Stalls.Watch()
	stopFlushing := wait.Every(flushEvery, func() {
		if err := out.Flush(); err != nil {
			abort(err)
		}
	})
	err := r.phases(working, merger, abort)
	end := &event.Ended{Outcome: history.OK}
	switch {
	case merger.LostAt() != 0:
		end.At, end.Outcome, err = merger.LostAt(), history.Interrupted, nil
	case ctx.Err() != nil:
		if err != nil && !errors.Is(err, context.Canceled) {
			fmt.Fprintln(r.Notices, err)
		}
		end.Outcome, err = history.Interrupted, nil
	case err != nil:
		err = cmp.Or(context.Cause(working), err)
		end.Outcome, end.Error = history.Failed, err.Error()
	}
	stopWatching()
	stopFlushing()
	out.Record(end)
	return cmp.Or(err, out.Flush())
}

func (r *Run) phases(ctx context.Context, merger *agents.Merger, abort context.CancelCauseFunc) (err error) {
	recorder := merger.Local
	begin := func(phase string) { recorder.Record(&event.PhaseBegan{Phase: phase}) }
	going, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	deaths := newDeathWatch(r.scenario.Master.Count, giveUp)

	begin(history.PhaseStart)
	deployment, err := r.Target.Start(going, deploy.Order{
		Scenario: r.scenario, Needs: r.needs, Dir: r.Dir, Recorder: recorder, Patience: daemonPatience, KeyOf: r.keyOf, OnDeath: deaths.onDeath,
	})
	if err != nil {
		return cmp.Or(context.Cause(going), err)
	}
	defer func() { err = errors.Join(err, deployment.Stop()) }()
	sampler := observe.NewSampler(deployment, recorder, memoryGuard(machine.Memory(), abort))
	defer sampler.Stop()
	listener, err := observe.Listen(ctx, deployment.Masters(), r.scenario, r.id, recorder)
	if err != nil {
		return err
	}
	defer listener.Stop()
	minions, err := fleet.New(ctx, fleet.Config{Deployment: deployment, Drivers: r.drivers, Listener: listener, Sampler: sampler, OnProgress: deaths.progressed, Key: r.key, Repertoires: r.learnt.Repertoires, Config: agents.Config{
		Terms:    agents.Terms{Seed: r.Seed, Offer: r.offer, Quirks: r.MinionQuirks, AnswerAll: r.AnswerAll},
		Scenario: r.scenario, Flags: r.Agents, Run: r.id, Dir: r.Dir, Merger: merger, Notices: r.Notices, Abort: abort,
	}})
	if err != nil {
		return err
	}
	defer func() {
		begin(history.PhaseStop)
		listener.Stop()
		minions.Close()
	}()

	begin(history.PhaseFleet)
	if up, err := minions.Start(going); !up {
		return err
	}

	return r.newLoad(ctx, going, minions, deaths, recorder).phases(ctx, begin, sampler)
}

// phases are those that follow once the fleet is up.
func (l *load) phases(ctx context.Context, begin func(phase string), sampler *observe.Sampler) (err error) {
	stopProfiling := l.profile()
	sampler.Sample()
	begin(history.PhaseLoad)
	l.apply()
	// The drain still follows, so that the checks can prove what the deaths cost.
	cutShort := l.cutShort()

	sampler.Sample()
	begin(history.PhaseDrain)
	l.drain()
	sampler.Sample()
	if stopProfiling(); ctx.Err() != nil {
		return ctx.Err()
	}
	if err = l.fleet.Collect(ctx); cutShort != nil {
		return cutShort
	}
	l.audit()

	if l.checks.ProbeFor > 0 && slices.ContainsFunc(l.scenario.Minions, scenarios.Group.Real) && wait.For(ctx, restSettles) == nil {
		begin(history.PhaseQuiet)
		err = errors.Join(err, l.rest(sampler))
	}
	return err
}
