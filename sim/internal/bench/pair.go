package bench

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"brine/internal/wait"
	"brine/sim/history"
	"brine/sim/internal/run"
)

const (
	maxInFlight = 20_000
	// warmUps is how many submissions let each of a few workers load what it needs, and warmUpLimit how long that may go on.
	warmUps, warmUpLimit = 9, 10 * time.Second
	// A daemon is done with a round once it uses under calmShare of a core for calmFor. It gets calmLimit to be.
	calmFor, calmLimit, calmShare = 10 * time.Millisecond, 500 * time.Millisecond, 0.1
)

// pair is the two sides of a sitting.
type pair struct {
	stages [2]*run.Stage
	mu     sync.Mutex
	turns  map[int]int
	warmed map[string]int
	// lot chooses the core for a load that wants one, and confined says that they are on it.
	lot      int
	confined bool
}

// round is what both sides spent on the same submissions.
type round struct {
	load                 *load
	masterCPU, minionCPU [2]time.Duration
	// waits has each submission's latency on both sides, by workload.
	waits       map[int][][2]time.Duration
	submissions int
	// memory is set in a round of its own, at the end of a sitting.
	memory [2]int64
}

func (p *pair) warmUp(ctx context.Context, l *load) error {
	place, began := l.played, time.Now()
	defer func() { l.played = place }()
	for p.warmed[l.name] < warmUps && time.Since(began) < warmUpLimit {
		played, err := p.play(ctx, l)
		if err != nil {
			return err
		}
		p.warmed[l.name] += played.submissions
	}
	return nil
}

// play sends a load's next slice to both sides, and waits until both are done with it.
func (p *pair) play(ctx context.Context, l *load) (*round, error) {
	r, part := &round{load: l, waits: map[int][][2]time.Duration{}}, l.slices[l.played%len(l.slices)]
	if err := p.confine(l.oneCore); err != nil {
		return nil, fmt.Errorf("putting both sides on one core: %w", err)
	}
	mastersBefore, minionsBefore := p.cpu(l.ofMasters), p.cpu(l.ofMinions)
	calls, going := errgroup.WithContext(ctx)
	calls.SetLimit(maxInFlight)
	began := time.Now()
	for _, workload := range part.callers {
		calls.Go(func() (err error) {
			for err == nil && going.Err() == nil && time.Since(began) < part.length {
				err = p.send(r, workload)
			}
			return err
		})
	}
	for _, send := range part.sends {
		if wait.For(going, send.At-time.Since(began)) != nil {
			break
		}
		calls.Go(func() error { return p.send(r, send.Workload) })
	}
	if err := calls.Wait(); err != nil || ctx.Err() != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	mastersAfter, minionsAfter := p.calm(l.ofMasters), p.calm(l.ofMinions)
	for side := range p.stages {
		r.masterCPU[side], r.minionCPU[side] = mastersAfter[side]-mastersBefore[side], minionsAfter[side]-minionsBefore[side]
	}
	l.played++
	return r, nil
}

func (p *pair) confine(wanted bool) (err error) {
	lot := map[bool]int{true: p.lot, false: -1}[wanted]
	for _, stage := range p.stages {
		for _, d := range stage.Daemons() {
			if tree := d.Tree(); tree != nil && wanted != p.confined {
				err = cmp.Or(err, tree.Confine(lot))
			}
		}
	}
	p.confined = wanted
	return err
}

// send makes one submission on both sides at once. They take turns at being first.
func (p *pair) send(r *round, workload int) error {
	p.mu.Lock()
	turn := p.turns[workload]
	p.turns[workload]++
	p.mu.Unlock()
	var waits [2]time.Duration
	var problems [2]error
	var both sync.WaitGroup
	for i := range p.stages {
		side := (i + turn) % len(p.stages)
		both.Go(func() {
			began := time.Now()
			problems[side] = p.stages[side].Send(workload, turn)
			waits[side] = time.Since(began)
		})
	}
	both.Wait()
	p.mu.Lock()
	defer p.mu.Unlock()
	r.waits[workload], r.submissions = append(r.waits[workload], waits), r.submissions+1
	return failureOf(fmt.Sprint("the workload ", r.load.workloads[workload].Name), problems)
}

func (p *pair) cpu(roles []history.Role) (spent [2]time.Duration) {
	for side, stage := range p.stages {
		for _, d := range stage.Daemons() {
			if tree := d.Tree(); tree != nil && slices.Contains(roles, d.Role) {
				own, _ := tree.CPU() // Bench has made sure that it is on Linux.
				spent[side] += own
			}
		}
	}
	return spent
}

// calm reads the CPU time once the work that follows a reply is done, such as storing a return.
func (p *pair) calm(roles []history.Role) [2]time.Duration {
	before := p.cpu(roles)
	for began := time.Now(); len(roles) > 0; {
		last := time.Now()
		time.Sleep(calmFor)
		after := p.cpu(roles)
		if used := max(after[base]-before[base], after[head]-before[head]); used.Seconds() < calmShare*time.Since(last).Seconds() || time.Since(began) > calmLimit {
			return after
		}
		before = after
	}
	return before
}

// memory counts a page that forked processes share in each of them. Otherwise it would jump by a twentieth
// whenever a worker's garbage collector first touched them all.
func (p *pair) memory() (held [2]int64) {
	for side, stage := range p.stages {
		for _, d := range stage.Daemons() {
			if tree := d.Tree(); tree != nil && slices.Contains(masters, d.Role) {
				processes, _ := tree.Measure()
				for _, process := range processes {
					held[side] += cmp.Or(process.Heap, process.Memory)
				}
			}
		}
	}
	return held
}
