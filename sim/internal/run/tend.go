package run

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"brine/internal/wait"
	"brine/sim/history"
)

const (
	stallTick = 20 * time.Millisecond
	// leastStall is above the lateness of a timer on a machine that is merely in use.
	leastStall = 25 * time.Millisecond
	// flushEvery bounds how much of the history a crash can lose.
	flushEvery = 500 * time.Millisecond
)

// tend watches for stalls and writes the history out, until stop is called. It aborts the run if it cannot write.
func (r *Run) tend(written *history.Recorder, abort context.CancelCauseFunc) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	written.Watch(r.stalls.count)
	var tending sync.WaitGroup
	tending.Go(func() { r.stalls.watch(ctx, r.env.Recorder) })
	tending.Go(func() {
		for wait.For(ctx, flushEvery) == nil {
			if err := written.Flush(); err != nil {
				abort(err)
			}
		}
	})
	return func() {
		cancel()
		tending.Wait()
	}
}

// stallWatch measures the time for which brine did not get to run, so that it is not laid to the target's charge.
type stallWatch struct{ total atomic.Int64 }

func (s *stallWatch) watch(ctx context.Context, recorder *history.Recorder) {
	for last := recorder.Now(); wait.For(ctx, stallTick) == nil; {
		// A goroutine that a timer wakes jumps the queue. Yielding makes it wait as one woken by the network does.
		runtime.Gosched()
		now := recorder.Now()
		if late := now - last - stallTick; late >= leastStall {
			recorder.Record(history.Record{At: now, Kind: history.Stalled, Took: late})
		}
		last = now
	}
}

// count takes stalls from the history, which has those of agents too.
func (s *stallWatch) count(record history.Record) {
	if record.Kind == history.Stalled {
		s.total.Add(int64(record.Took))
	}
}

// allowance is a stretch of time that brine's own stalls do not use up, though they can no more than double it.
type allowance struct {
	stalls        *stallWatch
	began         time.Time
	stalledBefore time.Duration
	length        time.Duration
}

func (s *stallWatch) allow(length time.Duration) allowance {
	// The margin leaves time for the watch to report a stall that has only just ended.
	return allowance{s, time.Now(), time.Duration(s.total.Load()), length + 5*stallTick}
}

func (a allowance) spent() bool {
	stalled := time.Duration(a.stalls.total.Load()) - a.stalledBefore
	return time.Since(a.began)-min(stalled, a.length) > a.length
}

// pollEvery is how often a run looks whether what it waits for has come.
const pollEvery = 50 * time.Millisecond

// until waits for a condition, and reports whether it held before the allowance or ctx ran out.
func (a allowance) until(ctx context.Context, holds func() bool) bool {
	for overdue := 0; !holds(); {
		// Looking twice lets the stall watch speak first after a freeze of the whole process.
		if overdue++; !a.spent() {
			overdue = 0
		}
		if overdue > 1 || wait.For(ctx, pollEvery) != nil {
			return false
		}
	}
	return true
}
