package run

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"brine/internal/event"
	"brine/internal/wait"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/check"
	"brine/sim/internal/fault"
	"brine/sim/internal/fleet"
	"brine/sim/internal/observe"
	"brine/sim/internal/plan"
	"brine/sim/internal/workload"
)

const (
	// maxInFlight bounds an open loop against a master that has stopped answering.
	maxInFlight = 20_000
	// failurePause keeps a closed loop from spinning on a master that refuses at once.
	failurePause = 100 * time.Millisecond
	// catchingUp is how long after the load's end brine goes on with sends that it is late for.
	catchingUp = 5 * time.Second
	// linger is how long the bus must stay watched once all is in, for a duplicate to show.
	linger = time.Second
	// restLasts is how long real minions are watched with nothing to do.
	restLasts = 3 * time.Second
)

// load sends the submissions of one run, and injects its faults.
type load struct {
	*Run
	fleet    *fleet.Fleet
	faults   *fault.Shared
	recorder event.Recorder
	profiler *observe.Profiler
	// interrupted ends with the run; sending also ends with the drain, through abandon.
	interrupted, sending context.Context
	abandon              context.CancelFunc
	began                time.Time
	beganAt              time.Duration
	// going ends with the run, or when deaths gives up on it. Nothing new is begun after that.
	going  context.Context
	deaths *deathWatch
	// members has, for each workload, its group's ids in the order of their turns.
	members        [][]string
	numbered       atomic.Int64
	inFlight       atomic.Int64
	calls, probing sync.WaitGroup
}

func (r *Run) newLoad(ctx, going context.Context, minions *fleet.Fleet, deaths *deathWatch, recorder event.Recorder) *load {
	l := &load{Run: r, fleet: minions, recorder: recorder, interrupted: ctx, going: going, deaths: deaths}
	l.faults = &fault.Shared{Scenario: r.scenario, Deployment: minions.Deployment, Fleet: minions, Recorder: recorder, Dir: r.Dir, Run: r.id, Life: ctx}
	l.profiler = observe.NewProfiler(r.spy, minions.Deployment.Daemons(), recorder)
	l.sending, l.abandon = context.WithCancel(ctx)
	for _, w := range r.scenario.Workloads {
		inOrder := r.scenario.IDs(w.Minions)
		ids := make([]string, len(inOrder))
		for turn, member := range plan.Members(r.Seed, w, len(ids)) {
			ids[turn] = inOrder[member]
		}
		l.members = append(l.members, ids)
	}
	return l
}

// apply runs the workloads and the faults. From the end of the last fault, minions are pinged for as long as a check asks.
func (l *load) apply() {
	l.deaths.loadBegan()
	l.fleet.Listener.Watch(l.topics())
	l.began, l.beganAt = time.Now(), l.recorder.Now()
	if l.Conduct != nil {
		l.Conduct(&Stage{l})
		return
	}
	var faults sync.WaitGroup
	for _, f := range l.scenario.Faults {
		faults.Go(func() { l.inject(f) })
	}
	l.probing.Go(func() {
		if len(l.scenario.Faults) == 0 {
			l.waitUntil(l.scenario.Duration)
		}
		if faults.Wait(); l.checks.ProbeFor > 0 && l.interrupted.Err() == nil {
			l.fleet.Listener.Probe(l.interrupted, l.checks.ProbeFor, func(allAnswered func() bool) { l.await(check.Probe, l.checks.ProbeFor, allAnswered) })
		}
	})
	l.startClosedLoops()
	l.dispatchOpenLoops()
	l.waitUntil(l.scenario.Duration)
	faults.Wait()
}

// cutShort returns why the load ended early, and says so unless the user ended it.
func (l *load) cutShort() error {
	cause := context.Cause(l.going)
	if cause != nil && l.interrupted.Err() == nil {
		fmt.Fprintln(l.Notices, "The load stops early:", cause)
	}
	return cause
}

// waitUntil reports whether the run is still on at a time of the load.
func (l *load) waitUntil(at time.Duration) bool {
	if early := at - time.Since(l.began); early > 0 {
		return wait.For(l.going, early) == nil
	}
	return l.going.Err() == nil
}

func (l *load) inject(f scenarios.Fault) {
	if !l.waitUntil(f.At) {
		return
	}
	window, cancel := context.WithDeadline(l.interrupted, l.began.Add(f.At+f.For))
	defer cancel()
	l.deaths.faultBegan()
	l.recorder.Record(&event.FaultStarted{Fault: f.Name})
	err := f.Options.(fault.Fault).Inject(window, &fault.Env{Shared: l.faults, Name: f.Name, Random: plan.Random(l.Seed, "fault "+f.Name)})
	ended := &event.FaultEnded{Fault: f.Name}
	if err != nil {
		ended.Error = err.Error()
	}
	l.recorder.Record(ended)
}

func (l *load) dispatchOpenLoops() {
	var unsent int64
	for _, count := range l.sends {
		unsent += count
	}
	var overdue time.Time
	for send := range plan.Sends(l.Seed, l.scenario.Workloads) {
		if !l.waitUntil(send.At) {
			return
		}
		// The time counts from here, so that a machine that was paused can still catch up.
		if overdue.IsZero() && time.Since(l.began) > l.scenario.Duration {
			overdue = time.Now()
		} else if !overdue.IsZero() && time.Since(overdue) > catchingUp {
			l.recorder.Record(&event.FellBehind{Count: unsent})
			return
		}
		unsent--
		s := l.plan(send)
		if l.inFlight.Load() >= maxInFlight {
			l.finish(s, workload.Ending{Outcome: history.Shed, Problem: "brine had too many submissions in flight"})
			continue
		}
		l.inFlight.Add(1)
		l.calls.Go(func() {
			defer l.inFlight.Add(-1)
			l.send(send.Workload, s)
		})
	}
}

func (l *load) startClosedLoops() {
	for i, w := range l.scenario.Workloads {
		var turns atomic.Int64
		for range w.Concurrency {
			l.inFlight.Add(1)
			l.calls.Go(func() {
				defer l.inFlight.Add(-1)
				for due := w.At; due < w.At+w.For && l.waitUntil(due); {
					ending := l.send(i, l.plan(plan.Send{At: due, Workload: i, Turn: int(turns.Add(1) - 1)}))
					if due = max(time.Since(l.began), due+w.Every); ending.Outcome != history.OK {
						due += failurePause
					}
				}
			})
		}
	}
}

func (l *load) plan(send plan.Send) *workload.Submission {
	w, driver, members := l.scenario.Workloads[send.Workload], l.drivers[send.Workload], l.members[send.Workload]
	s := &workload.Submission{Turn: send.Turn, Planned: event.Planned{Subject: event.Subject{Submission: l.numbered.Add(1)}, Workload: w.Name}}
	driver.Plan(s, members[send.Turn%len(members)])
	s.At = l.recorder.Now()
	s.Lag = max(s.At-l.beganAt-send.At, 0)
	if l.recorder.Record(&s.Planned); driver.Via != "" {
		l.faults.JobPlanned(w.Minions, s.Minion)
	}
	return s
}

func (l *load) send(index int, s *workload.Submission) workload.Ending {
	answered := l.catchIfSlow()
	ending := l.fleet.Send(l.sending, index, s)
	answered()
	switch {
	case ending.Outcome == history.OK:
		l.deaths.progressed()
	case l.sending.Err() == nil:
	case l.interrupted.Err() != nil:
		ending = workload.Ending{Outcome: history.Interrupted, Problem: "the run was stopped"}
	default:
		ending = workload.Ending{Outcome: history.Abandoned, Problem: "it had not ended by the end of the drain"}
	}
	l.finish(s, ending)
	return ending
}

func (l *load) finish(s *workload.Submission, ending workload.Ending) {
	now := l.recorder.Now()
	l.recorder.RecordAt(now, &event.Done{
		Subject: event.Subject{Submission: s.Submission}, Workload: s.Workload, Latency: now - s.Due(), Outcome: ending.Outcome, Error: ending.Problem, Fetched: ending.Payload,
	})
}

// drain waits for what is outstanding, and ends early once nothing has been for a while.
func (l *load) drain() {
	var calmSince time.Time
	l.calls.Go(func() {
		if wait.For(l.sending, max(l.scenario.Drain-check.AskingLead, linger)) == nil {
			l.fleet.Listener.AskWhatRuns(l.sending)
		}
	})
	l.await(check.Drain, l.scenario.Drain, func() bool {
		if l.inFlight.Load() > 0 || l.fleet.Listener.Outstanding() > 0 || l.fleet.Unsettled() > 0 || calmSince.IsZero() {
			calmSince = time.Now()
		}
		return time.Since(calmSince) >= linger
	})
	l.abandon()
	l.calls.Wait()
	l.probing.Wait()
}

// audit records what the masters hold, if a check compares that.
func (l *load) audit() {
	if l.checks.Inventory {
		observe.TakeInventory(l.fleet.Deployment, l.recorder, l.Notices)
	}
}

// rest samples the minions while they have nothing to do, and for longer if one is busy and a check wants to know why.
func (l *load) rest(sampler *observe.Sampler) error {
	sampler.Sample()
	err := wait.For(l.interrupted, restLasts)
	sampler.Sample()
	l.await(check.Rest, 0, func() bool { return false })
	l.profiler.CatchMinions(l.interrupted)
	return err
}
