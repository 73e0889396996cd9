// Package fleet is a run's minions, wherever they are: simulated in this process, simulated in agents, or real.
package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"brine/internal/salt/trace"
	"brine/internal/wire/crypt"
	"brine/sim/history"
	"brine/sim/internal/deploy"
	"brine/sim/internal/fleet/agents"
	"brine/sim/internal/fleet/swarm"
	"brine/sim/internal/fleet/wiring"
	"brine/sim/internal/observe"
	"brine/sim/internal/workload"
)

// Config is what a fleet is made from.
type Config struct {
	agents.Config
	Deployment deploy.Deployment
	Drivers    []*workload.Driver
	Listener   *observe.Listener
	Sampler    *observe.Sampler
	// Key and Repertoires are those of swarm.Config.
	Key         *crypt.PrivateKey
	Repertoires map[string]trace.Repertoire
	// OnProgress, if set, is told whenever the fleet has come further up.
	OnProgress func()
}

// part is the minions of one kind.
type part interface {
	// Start returns once every minion is up.
	Start(context.Context) error
	// Progress says how far that has come.
	Progress() swarm.Progress
}

// Member is one minion, to a fault that takes it down.
type Member interface {
	Kill()
	Stop()
	Restart(context.Context) error
	Freeze() error
	Thaw() error
}

// Fleet is safe for concurrent use.
type Fleet struct {
	Config
	// Swarm runs the simulated minions, unless agents do. It has then only vetted the groups' options.
	Swarm     *swarm.Swarm
	simulated simulated
	real      *realMinions
	wires     *wiring.Wiring
	env       workload.Env
}

// New makes the way to the masters, and starts no minion. On success the caller must call Close.
func New(ctx context.Context, config Config) (*Fleet, error) {
	f := &Fleet{Config: config, real: &realMinions{Config: config}}
	if err := f.placeSimulated(ctx); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// Close stops the simulated minions. The real ones end with the deployment.
func (f *Fleet) Close() {
	if f.simulated != nil {
		f.simulated.Close()
	}
	// The child processes that hold sockets end with the wires.
	f.Sampler.Sample()
	f.wires.Close()
}

var errStuck = errors.New("no more minions came up")

// Start reports whether every minion came up. A fleet that gets stuck is no
// error of brine's: the run is inconclusive, and the history shows how far it got.
func (f *Fleet) Start(ctx context.Context) (bool, error) {
	starting, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	var guard sync.WaitGroup
	guard.Go(func() {
		for last := f.progress(); f.Merger.Stalls.Await(starting, f.Scenario.Startup, func() bool { return f.progress() > last }); {
			if last = f.progress(); f.OnProgress != nil {
				f.OnProgress()
			}
		}
		giveUp(errStuck)
	})
	all, joint := errgroup.WithContext(starting)
	for _, part := range f.parts() {
		all.Go(func() error { return part.Start(joint) })
	}
	err := all.Wait()
	cause := context.Cause(starting)
	giveUp(nil)
	guard.Wait()
	switch {
	case err == nil:
		return true, nil
	case errors.Is(cause, errStuck):
		fmt.Fprintf(f.Notices, "No minion has come up for %v, so the run stops: %v\n", f.Scenario.Startup, err)
		return false, nil
	}
	return false, cmp.Or(cause, err)
}

func (f *Fleet) parts() []part { return []part{f.real, f.simulated} }

func (f *Fleet) progress() (steps int) {
	for _, part := range f.parts() {
		progress := part.Progress()
		steps += progress.Keyed + progress.Ready
	}
	return steps
}

// Member returns the minion with this id.
func (f *Fleet) Member(id string) Member {
	if minion := f.real.daemon(id); minion != nil {
		return minion
	}
	return simulatedMember{f.simulated, id}
}

// Sabotage has decide say what a simulated minion does with each job. Nil ends that.
func (f *Fleet) Sabotage(id string, decide swarm.Saboteur) { f.simulated.Sabotage(id, decide) }

// Send carries out a submission of the workload with that index, from wherever its minion is.
func (f *Fleet) Send(ctx context.Context, index int, s *workload.Submission) (ending workload.Ending) {
	driver := f.Drivers[index]
	if driver.FiresEvent {
		f.Listener.Expect(s.Submission, []string{s.Minion}, observe.Wanted{})
	}
	if driver.ByMember || driver.Joins {
		ending = f.simulated.Send(ctx, index, s)
	} else {
		ending = driver.Send(ctx, &f.env, s)
	}
	if driver.FiresEvent && ending.Outcome != history.OK {
		f.Listener.Forget(s.Submission)
	}
	return ending
}

// Unsettled counts the run's jobs that simulated minions have begun and not yet handed over.
func (f *Fleet) Unsettled() int { return f.simulated.Progress().Unsettled }

// Collect has the workloads record what can be learnt only once the load is over.
func (f *Fleet) Collect(ctx context.Context) error {
	return errors.Join(f.simulated.Collect(ctx), workload.Collect(f.Drivers, &f.env))
}
