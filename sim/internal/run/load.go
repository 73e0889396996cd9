package run

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"brine/internal/wait"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/fault"
	"brine/sim/internal/plan"
	"brine/sim/internal/workload"
)

const (
	// maxInFlight bounds an open loop against a master that has stopped answering.
	maxInFlight = 20_000
	// failurePause keeps a closed loop from spinning on a master that refuses at once.
	failurePause = 100 * time.Millisecond
	// linger is how long the bus must stay watched once all is in, for a duplicate to show.
	linger = time.Second
)

// dispatcher sends the submissions of one run.
type dispatcher struct {
	*Run
	// interrupted ends with the run; sending also ends with the drain.
	interrupted, sending context.Context
	began                time.Time
	beganAt              time.Duration
	// members has, for each workload, its group's ids in the order of their turns.
	members  [][]string
	numbered atomic.Int64
	inFlight atomic.Int64
	calls    sync.WaitGroup
}

// applyLoad runs the workloads and the faults, and then waits for what is outstanding.
func (r *Run) applyLoad(ctx context.Context) {
	sending, abandon := context.WithCancel(ctx)
	defer abandon()
	d := &dispatcher{Run: r, interrupted: ctx, sending: sending}
	for _, w := range r.scenario.Workloads {
		group := r.scenario.Group(w.Minions)
		ids := make([]string, group.Count)
		for turn, member := range plan.Members(r.Seed, w, group.Count) {
			ids[turn] = group.ID(member)
		}
		d.members = append(d.members, ids)
	}
	r.env.Running.Sample()
	r.begin(history.PhaseLoad)
	d.began, d.beganAt = time.Now(), r.env.Recorder.Now()

	var faults, probing sync.WaitGroup
	for _, f := range r.scenario.Faults {
		faults.Go(func() { d.inject(ctx, f) })
	}
	probing.Go(func() {
		if len(r.scenario.Faults) == 0 {
			d.waitUntil(r.scenario.Duration)
		}
		faults.Wait()
		r.probe(ctx)
	})
	d.startClosedLoops()
	d.dispatchOpenLoops()
	d.waitUntil(r.scenario.Duration)
	faults.Wait()

	r.env.Running.Sample()
	r.begin(history.PhaseDrain)
	d.drain(ctx)
	abandon()
	d.calls.Wait()
	probing.Wait()
}

// waitUntil reports whether the run is still on at a time of the load.
func (d *dispatcher) waitUntil(at time.Duration) bool {
	if early := at - time.Since(d.began); early > 0 {
		return wait.For(d.interrupted, early) == nil
	}
	return d.interrupted.Err() == nil
}

func (d *dispatcher) inject(ctx context.Context, f scenarios.Fault) {
	if !d.waitUntil(f.At) {
		return
	}
	window, cancel := context.WithDeadline(ctx, d.began.Add(f.At+f.For))
	defer cancel()
	d.env.Recorder.Record(history.Record{Kind: history.FaultStarted, Name: f.Name})
	err := f.Options.(fault.Fault).Inject(window, &fault.Env{
		Name: f.Name, Setup: d.faults, Running: d.env.Running, Swarm: d.env.Swarm, Run: d.id, Random: plan.Random(d.Seed, "fault "+f.Name), Life: ctx,
	})
	ended := history.Record{Kind: history.FaultEnded, Name: f.Name}
	if err != nil {
		ended.Text = err.Error()
	}
	d.env.Recorder.Record(ended)
}

func (d *dispatcher) dispatchOpenLoops() {
	for send := range plan.Sends(d.Seed, d.scenario.Workloads) {
		if !d.waitUntil(send.At) {
			return
		}
		s := d.plan(send)
		if d.inFlight.Load() >= maxInFlight {
			d.finish(s, workload.Ending{Outcome: history.Shed, Problem: "brine had too many submissions in flight"})
			continue
		}
		d.inFlight.Add(1)
		d.calls.Go(func() {
			defer d.inFlight.Add(-1)
			d.send(send.Workload, s)
		})
	}
}

func (d *dispatcher) startClosedLoops() {
	for i, w := range d.scenario.Workloads {
		var turns atomic.Int64
		for range w.Concurrency {
			d.inFlight.Add(1)
			d.calls.Go(func() {
				defer d.inFlight.Add(-1)
				for due := w.At; due < w.At+w.For && d.waitUntil(due); {
					ending := d.send(i, d.plan(plan.Send{At: due, Workload: i, Turn: int(turns.Add(1) - 1)}))
					if due = time.Since(d.began); ending.Outcome != history.OK {
						due += failurePause
					}
				}
			})
		}
	}
}

func (d *dispatcher) plan(send plan.Send) *workload.Submission {
	s := &workload.Submission{Turn: send.Turn, Record: history.Record{
		Kind: history.Planned, Submission: d.numbered.Add(1), Name: d.scenario.Workloads[send.Workload].Name,
	}}
	members := d.members[send.Workload]
	d.drivers[send.Workload].Plan(s, members[send.Turn%len(members)])
	s.At = d.env.Recorder.Now()
	s.Took = max(s.At-d.beganAt-send.At, 0)
	d.env.Recorder.Record(s.Record)
	return s
}

func (d *dispatcher) send(index int, s *workload.Submission) workload.Ending {
	ending := d.carryOut(d.sending, index, s)
	switch {
	case ending.Outcome == history.OK || d.sending.Err() == nil:
	case d.interrupted.Err() != nil:
		ending = workload.Ending{Outcome: history.Interrupted, Problem: "the run was stopped"}
	default:
		ending = workload.Ending{Outcome: history.Abandoned, Problem: "it had not ended by the end of the drain"}
	}
	d.finish(s, ending)
	return ending
}

func (d *dispatcher) finish(s *workload.Submission, ending workload.Ending) {
	now, due := d.env.Recorder.Now(), s.At-s.Took
	d.env.Recorder.Record(history.Record{
		At: now, Kind: history.Done, Submission: s.Submission, Name: s.Name, Took: now - due,
		Outcome: ending.Outcome, Text: ending.Problem, Payload: ending.Payload,
	})
}

// drain ends early once nothing has been outstanding for a while.
func (d *dispatcher) drain(ctx context.Context) {
	var calmSince time.Time
	d.stalls.allow(d.scenario.Drain).until(ctx, func() bool {
		if d.inFlight.Load() > 0 || d.env.Listener.Outstanding() > 0 || d.unsettled.Load() > 0 || calmSince.IsZero() {
			calmSince = time.Now()
		}
		return time.Since(calmSince) >= linger
	})
}

func (r *Run) countUnsettled(record history.Record) {
	switch {
	case record.Submission == 0:
	case record.Kind == history.Executed:
		r.unsettled.Add(1)
	case record.Kind == history.Acknowledged:
		r.unsettled.Add(-1)
	}
}
