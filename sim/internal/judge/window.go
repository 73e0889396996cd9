package judge

import (
	"time"

	"brine/internal/event"
	"brine/sim/history"
	"brine/sim/result"
)

// After a fault, a submission is slow if it takes over twice the p99 of those
// that ended before the fault, and over slowFloor. With none of those, over slowDefault.
const (
	slowFloor   = 100 * time.Millisecond
	slowDefault = time.Second
)

// faultCourse follows one fault, and each workload around it.
type faultCourse struct {
	history.Fault
	hits           int64
	started, ended time.Duration
	problem        string
	windows        map[string]*window
}

type window struct {
	before, during, after tally
	slowAbove             time.Duration
	// lastTrouble is when the last failed or slow submission ended, and lastHealthy when the last good one was due.
	lastTrouble, lastTroubleDue, lastHealthy time.Duration
}

func (f *faultCourse) start(at time.Duration) {
	f.started = at
	for _, w := range f.windows {
		if w.slowAbove = slowDefault; w.before.ok > 0 {
			w.slowAbove = max(2*w.before.percentile(99), slowFloor)
		}
	}
}

func (f *faultCourse) add(done *event.Done) {
	w, due := f.windows[done.Workload], done.Due()
	switch {
	case f.started == 0 || done.At < f.started:
		w.before.add(done)
	case f.ended == 0 || due < f.ended:
		w.during.add(done)
	default:
		w.after.add(done)
	}
	switch {
	case f.started == 0:
	case done.Outcome != history.OK || done.Latency > w.slowAbove:
		w.lastTrouble, w.lastTroubleDue = max(w.lastTrouble, done.At), max(w.lastTroubleDue, due)
	default:
		w.lastHealthy = max(w.lastHealthy, due)
	}
}

func (f *faultCourse) result(workloads []history.Workload) result.Fault {
	fault := result.Fault{Name: f.Name, Kind: f.Kind, Hits: f.hits, StartSeconds: f.started.Seconds(), EndSeconds: f.ended.Seconds(), Windows: []result.Window{}}
	for _, workload := range workloads {
		w := f.windows[workload.Name]
		split := result.Window{Workload: workload.Name, Before: w.before.result(), During: w.during.result(), After: w.after.result()}
		if f.ended != 0 && w.lastHealthy > max(f.ended, w.lastTroubleDue) {
			split.RecoverySeconds = new(max(w.lastTrouble-f.ended, 0).Seconds())
		}
		fault.Windows = append(fault.Windows, split)
	}
	return fault
}
