package reports

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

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

func (t *traffic) observe(record *history.Record) {
	call := t.open.observe(record)
	switch record.Kind {
	case history.Sent:
		if call.sent != 0 {
			t.lag.raise(t.bin(call.due), milliseconds(call.sent-call.due))
		}
	case history.Done:
		t.wait(call, record.At)
		t.firstDue, t.lastDone = min(t.firstDue, record.At-record.Took), max(t.lastDone, record.At)
		if series := t.workloads[record.Name]; series != nil {
			series.add(t.grid, record)
		}
	case history.Acknowledged:
		t.spread(t.waiting, record.At-record.Took, record.At, 1)
	case history.FaultHit:
		if record.Outcome == history.Slowed {
			t.spread(t.held, record.At, record.At+record.Took, 1)
		}
	case history.Stalled:
		t.stalled.raise(t.bin(record.At), milliseconds(record.Took))
	case history.MinionUp, history.MinionDown:
		t.fleet.observe(record)
		t.up[t.bin(record.At)] = float64(t.fleet.up)
	}
}

// wait counts a call for as long as it was with the master: a job only until its publish was answered.
func (t *traffic) wait(c call, end time.Duration) {
	if c.answered != 0 {
		end = c.answered
	}
	if c.sent != 0 {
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

func (w *workloadSeries) add(g grid, done *history.Record) {
	ended := w.failed
	if done.Outcome == history.OK {
		ended = w.ok
	}
	ended[g.bin(done.At)] += 1 / g.step.Seconds()
	if done.Outcome == history.Shed {
		return
	}
	bin := g.bin(done.At - done.Took)
	if w.latencies[bin] == nil {
		w.latencies[bin] = newHistogram(2)
	}
	recordLatency(w.latencies[bin], done.Took)
	recordLatency(w.whole, done.Took)
	w.longest.raise(bin, milliseconds(done.Took))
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

func (f *fleet) observe(record *history.Record) {
	before, planned := f.masters[record.Minion]
	if !planned {
		return
	}
	bit := uint64(1) << uint(record.Master)
	after := before &^ bit
	if record.Kind == history.MinionUp {
		after |= bit
	}
	f.masters[record.Minion] = after
	f.up += int(min(after, 1)) - int(min(before, 1))
}
