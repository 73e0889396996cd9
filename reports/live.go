package reports

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"brine/internal/event"
	"brine/sim/history"
)

// longestLatency is the top of every histogram, which counts microseconds.
const longestLatency = 48 * time.Hour

func newHistogram(digits int) *hdrhistogram.Histogram {
	return hdrhistogram.New(1, longestLatency.Microseconds(), digits)
}

func recordLatency(h *hdrhistogram.Histogram, took time.Duration) {
	_ = h.RecordValue(min(max(took, 0), longestLatency).Microseconds()) // In range, so it cannot fail.
}

func percentileMS(h *hdrhistogram.Histogram, percent float64) float64 {
	return float64(h.ValueAtPercentile(percent)) / 1000
}

// live is the state of a run in progress. Its size depends on the layout, not on the number of records.
type live struct {
	mu         sync.Mutex
	header     history.Header
	phase      string
	phaseBegan time.Duration
	fleet      fleet
	workloads  map[string]*liveWorkload
	faults     map[string]*liveFault
	violations map[string]int64
}

type liveWorkload struct {
	planned, ok, failed int64
	latencies           *hdrhistogram.Histogram
}

type liveFault struct {
	active bool
	hits   int64
}

func (l *live) begin(header history.Header) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.header, l.phase = header, history.PhaseStart
	l.fleet, l.workloads, l.faults = newFleet(header.Layout), map[string]*liveWorkload{}, map[string]*liveFault{}
	for _, workload := range header.Layout.Workloads {
		l.workloads[workload.Name] = &liveWorkload{latencies: newHistogram(2)}
	}
	for _, fault := range header.Layout.Faults {
		l.faults[fault.Name] = &liveFault{}
	}
}

func (l *live) observe(e event.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch e := e.(type) {
	case *event.PhaseBegan:
		l.phase, l.phaseBegan = e.Phase, e.At
	case *event.MinionUp, *event.MinionDown:
		l.fleet.observe(e)
	case *event.Planned:
		if workload := l.workloads[e.Workload]; workload != nil {
			workload.planned++
		}
	case *event.Done:
		if workload := l.workloads[e.Workload]; workload != nil {
			workload.add(e)
		}
	case *event.FaultStarted:
		l.fault(e.Fault).active = true
	case *event.FaultEnded:
		l.fault(e.Fault).active = false
	case *event.FaultHit:
		l.fault(e.Fault).hits++
	}
}

// fault returns one that counts for nothing if the layout has none of that name.
func (l *live) fault(name string) *liveFault { return cmp.Or(l.faults[name], &liveFault{}) }

func (w *liveWorkload) add(done *event.Done) {
	if done.Outcome == history.OK {
		w.ok++
	} else {
		w.failed++
	}
	if done.Outcome != history.Shed {
		recordLatency(w.latencies, done.Latency)
	}
}

func (l *live) setViolations(counts map[string]int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.violations = maps.Clone(counts)
}

// snapshot is a copy of the state, to be shown without holding up the run.
type snapshot struct {
	title        string
	elapsed      time.Duration
	phase        string
	phaseElapsed time.Duration
	duration     time.Duration
	up, planned  int
	workloads    []workloadSnapshot
	faults       []faultSnapshot
	violations   map[string]int64
}

type workloadSnapshot struct {
	name                 string
	inFlight, ok, failed int64
	p50, p99, longest    float64
}

type faultSnapshot struct {
	name string
	liveFault
}

func (l *live) snapshot(elapsed time.Duration) snapshot {
	l.mu.Lock()
	defer l.mu.Unlock()
	s := snapshot{
		title:   l.header.Scenario + " on " + targetName(l.header.Target, l.header.Repeat.Quirks),
		elapsed: elapsed, phase: l.phase, phaseElapsed: max(elapsed-l.phaseBegan, 0), duration: l.header.Layout.Duration,
		up: l.fleet.up, planned: len(l.fleet.masters), violations: l.violations,
	}
	for _, workload := range l.header.Layout.Workloads {
		w := l.workloads[workload.Name]
		s.workloads = append(s.workloads, workloadSnapshot{
			name: workload.Name, inFlight: w.planned - w.ok - w.failed, ok: w.ok, failed: w.failed,
			p50: percentileMS(w.latencies, 50), p99: percentileMS(w.latencies, 99), longest: percentileMS(w.latencies, 100),
		})
	}
	for _, fault := range l.header.Layout.Faults {
		s.faults = append(s.faults, faultSnapshot{fault.Name, *l.faults[fault.Name]})
	}
	return s
}

func (s snapshot) activeFaults() []string {
	var active []string
	for _, fault := range s.faults {
		if fault.active {
			active = append(active, fault.name+" ("+plural(fault.hits, "hit")+")")
		}
	}
	return active
}

func (s snapshot) violated() []string {
	var violated []string
	for _, check := range slices.Sorted(maps.Keys(s.violations)) {
		if s.violations[check] > 0 {
			violated = append(violated, check+" "+count(s.violations[check]))
		}
	}
	return violated
}
