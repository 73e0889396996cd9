package observe

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"brine/internal/event"
	"brine/internal/wait"
)

const (
	stallTick = 20 * time.Millisecond
	// LeastStall is above the lateness of a timer on a machine that is merely in use.
	LeastStall = 25 * time.Millisecond
	// stallsOverlap is how long after a stall another report may still overlap it.
	stallsOverlap = time.Minute
)

// Stalls measures the time for which brine did not get to run, so that it is not laid to the target's charge.
type Stalls struct {
	Recorder event.Recorder

	total atomic.Int64
	mu    sync.Mutex
	// recent are in order, and none overlaps another.
	recent []span
}

type span struct{ from, to time.Duration }

// Watch adds the stalls of this process, until stop is called.
func (s *Stalls) Watch() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var watching sync.WaitGroup
	watching.Go(func() {
		for last := s.Recorder.Now(); wait.For(ctx, stallTick) == nil; {
			// A goroutine that a timer wakes jumps the queue. Yielding makes it wait as one woken by the network does.
			runtime.Gosched()
			wait.Turn()
			now := s.Recorder.Now()
			if now-last-stallTick >= LeastStall {
				s.Add(last+stallTick, now)
			}
			last = now
		}
	})
	return func() {
		cancel()
		watching.Wait()
	}
}

// Add records the parts of a stall that are not recorded already, since a busy host stalls a run and its agents at once.
func (s *Stalls) Add(from, to time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.recent = slices.DeleteFunc(s.recent, func(old span) bool { return old.to < to-stallsOverlap })
	var parts []span
	for _, old := range s.recent {
		parts = append(parts, span{from, min(old.from, to)})
		from = max(from, old.to)
	}
	for _, part := range append(parts, span{from, to}) {
		if part.from < part.to {
			s.Recorder.RecordAt(part.to, &event.Stalled{Length: part.to - part.from})
			s.total.Add(int64(part.to - part.from))
			s.recent = append(s.recent, part)
		}
	}
	slices.SortFunc(s.recent, func(a, b span) int { return cmp.Compare(a.from, b.from) })
}

// pollEvery is how often a run looks whether what it waits for has come.
const pollEvery = 50 * time.Millisecond

// Await waits for a condition, and reports whether it held before ctx ended or the time ran out.
// Stalls do not use that time up, though they can no more than double it.
func (s *Stalls) Await(ctx context.Context, length time.Duration, holds func() bool) bool {
	// The margin leaves time for the watch to report a stall that has only just ended.
	length += 5 * stallTick
	began, before := time.Now(), s.total.Load()
	for overdue := 0; !holds(); {
		// Looking twice lets the watch speak first after a freeze of the whole process.
		if overdue++; time.Since(began)-min(time.Duration(s.total.Load()-before), length) <= length {
			overdue = 0
		}
		if overdue > 1 || wait.For(ctx, pollEvery) != nil {
			return false
		}
	}
	return true
}
