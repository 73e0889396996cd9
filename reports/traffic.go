package reports

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"brine/internal/event"
	"brine/sim/history"
)

// maxChartedWorkloads bounds the memory of a histogram for each bin of each workload.
const maxChartedWorkloads = 16

// traffic gathers the series of a run's submissions and fleet.
type traffic struct {
	grid
	layout    history.Layout
	workloads map[string]*workloadSeries
	open      inFlight
	fleet     fleet
	// waiting and held are mean numbers of requests; the rest are the greatest of each bin.
	waiting, held, lag, stalled, up points
	// hasRequests is set once the history has shown that it has minions' requests. An older one has only returns and submissions.
	hasRequests bool
	// publishes has the workloads whose submissions are no minion's requests.
	publishes map[string]bool
	// firstDue and lastDone bound the submissions.
	firstDue, lastDone time.Duration
}

type workloadSeries struct {
	// latencies are by when submissions were due, and ok and failed by when they ended.
	latencies  []*hdrhistogram.Histogram
	longest    points
	ok, failed points
	whole      *hdrhistogram.Histogram
}

func newTraffic(g grid, layout history.Layout) *traffic {
	t := &traffic{
		grid: g, layout: layout, workloads: map[string]*workloadSeries{}, open: inFlight{}, fleet: newFleet(layout),
		waiting: g.zeros(), held: g.zeros(), lag: g.gaps(), stalled: g.gaps(), up: g.gaps(), firstDue: math.MaxInt64,
	}
	t.publishes = map[string]bool{}
	for _, workload := range layout.Workloads {
		t.publishes[workload.Name] = workload.Publishes
	}
	for _, workload := range t.charted() {
		t.workloads[workload.Name] = &workloadSeries{
			latencies: make([]*hdrhistogram.Histogram, g.bins), longest: g.gaps(), ok: g.zeros(), failed: g.zeros(), whole: newHistogram(3),
		}
	}
	return t
}

func (t *traffic) charted() []history.Workload {
	return t.layout.Workloads[:min(len(t.layout.Workloads), maxChartedWorkloads)]
}

func (t *traffic) observe(e event.Event) {
	call := t.open.observe(e)
	switch e := e.(type) {
	case *event.Sent:
		if call.sent != 0 {
			t.lag.raise(t.bin(call.due), milliseconds(call.sent-call.due))
		}
	case *event.Done:
		t.wait(call, e.At)
		t.firstDue, t.lastDone = min(t.firstDue, e.Due()), max(t.lastDone, e.At)
		if series := t.workloads[e.Workload]; series != nil {
			// The returns of a job for a whole group have each been counted.
			series.add(t.grid, e, t.publishes[e.Workload] && call.minion == "" && e.Outcome == history.OK)
		}
	case *event.OnBus:
		if series := t.workloads[call.workload]; series != nil && t.publishes[call.workload] && call.minion == "" {
			series.addLatency(t.grid, call.due, e.At-call.due)
		}
	case *event.Requested:
		t.hasRequests = true
		t.spread(t.waiting, e.At-e.Wait, e.At, 1)
	case *event.Acknowledged:
		if !t.hasRequests {
			t.spread(t.waiting, e.At-e.Wait, e.At, 1)
		}
	case *event.FaultHit:
		if e.Effect == history.Slowed {
			t.spread(t.held, e.At, e.At+e.Hold, 1)
		}
	case *event.Stalled:
		t.stalled.raise(t.bin(e.At), milliseconds(e.Length))
	case *event.MinionUp, *event.MinionDown:
		t.fleet.observe(e)
		t.up[t.bin(e.Time())] = float64(t.fleet.up)
	}
}

// wait counts a call for as long as it was with the master: a job only until its publish was answered.
func (t *traffic) wait(c call, end time.Duration) {
	if c.answered != 0 {
		end = c.answered
	}
	if c.sent != 0 && (t.publishes[c.workload] || !t.hasRequests) {
		t.spread(t.waiting, c.sent, end, 1)
	}
}

func (t *traffic) finish(end time.Duration) {
	for _, id := range slices.Sorted(maps.Keys(t.open)) {
		t.wait(t.open[id], end)
		t.firstDue, t.lastDone = min(t.firstDue, t.open[id].due), end
	}
	last := 0.0
	for i, up := range t.up {
		if !math.IsNaN(up) {
			last = up
		}
		t.up[i] = last
	}
}

func (w *workloadSeries) add(g grid, done *event.Done, timed bool) {
	ended := w.failed
	if done.Outcome == history.OK {
		ended = w.ok
	}
	ended[g.bin(done.At)] += 1 / g.step.Seconds()
	if done.Outcome != history.Shed && !timed {
		w.addLatency(g, done.Due(), done.Latency)
	}
}

func (w *workloadSeries) addLatency(g grid, due, latency time.Duration) {
	bin := g.bin(due)
	if w.latencies[bin] == nil {
		w.latencies[bin] = newHistogram(2)
	}
	recordLatency(w.latencies[bin], latency)
	recordLatency(w.whole, latency)
	w.longest.raise(bin, milliseconds(latency))
}

func (w *workloadSeries) percentile(g grid, percent float64) points {
	p := g.gaps()
	for i, latencies := range w.latencies {
		if latencies != nil {
			p[i] = min(percentileMS(latencies, percent), w.longest[i])
		}
	}
	return p
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

// fleet counts the planned minions that are subscribed to at least one master.
type fleet struct {
	// masters has, for each minion, a bit for each master that it is subscribed to.
	masters map[string]uint64
	up      int
}

func newFleet(layout history.Layout) fleet {
	f := fleet{masters: map[string]uint64{}}
	for _, group := range layout.Groups {
		for _, id := range group.IDs {
			f.masters[id] = 0
		}
	}
	return f
}

func (f *fleet) observe(change event.Event) {
	about := change.About()
	before, planned := f.masters[about.Minion]
	if !planned {
		return
	}
	bit := uint64(1) << uint(about.Master)
	after := before &^ bit
	if _, up := change.(*event.MinionUp); up {
		after |= bit
	}
	f.masters[about.Minion] = after
	f.up += int(min(after, 1)) - int(min(before, 1))
}
