package judge

import (
	"time"

	"brine/sim/history"
	"brine/sim/result"
)

// load follows the workloads and faults, to tell whether they were applied as planned.
type load struct {
	layout    history.Layout
	workloads map[string]*workloadCourse
	faults    map[string]*faultCourse
	// pending has the submissions that have not ended.
	pending map[int64]pending
	maxLag  time.Duration
}

type pending struct {
	due      time.Duration
	workload *workloadCourse
}

type workloadCourse struct {
	tally
	planned, shed, timedOut int64
	// reached is set once the master has shown that it takes this workload's submissions.
	reached    bool
	firstError string
}

func newLoad(layout history.Layout) *load {
	l := &load{layout: layout, workloads: map[string]*workloadCourse{}, faults: map[string]*faultCourse{}, pending: map[int64]pending{}}
	for _, fault := range layout.Faults {
		l.faults[fault.Name] = &faultCourse{Fault: fault, windows: map[string]*window{}}
	}
	for _, workload := range layout.Workloads {
		l.workloads[workload.Name] = &workloadCourse{}
		for _, fault := range l.faults {
			fault.windows[workload.Name] = &window{}
		}
	}
	return l
}

func (l *load) observe(record *history.Record) {
	switch record.Kind {
	case history.FaultStarted, history.FaultHit, history.FaultEnded:
		if fault := l.faults[record.Name]; fault != nil {
			fault.observe(record)
		}
	case history.Planned:
		if w := l.workloads[record.Name]; w != nil {
			w.planned++
			l.pending[record.Submission] = pending{record.At - record.Took, w}
		}
	case history.Sent:
		if p, ok := l.pending[record.Submission]; ok {
			l.maxLag = max(l.maxLag, record.At-p.due)
		}
	case history.Published, history.OnBus:
		if p, ok := l.pending[record.Submission]; ok {
			p.workload.reached = true
		}
	case history.Done:
		if w := l.workloads[record.Name]; w != nil {
			delete(l.pending, record.Submission)
			w.add(record)
			for _, fault := range l.faults {
				fault.add(record)
			}
		}
	}
}

func (w *workloadCourse) add(done *history.Record) {
	w.tally.add(done)
	switch done.Outcome {
	case history.OK:
		w.reached = true
	case history.Shed:
		w.shed++
	case history.Unknown, history.Abandoned:
		w.timedOut++
	}
	if done.Outcome != history.OK && w.firstError == "" {
		w.firstError = done.Text
	}
}

func (l *load) report(r *result.Result) {
	r.Generator.MaxLagMS = milliseconds(l.maxLag)
	r.Workloads, r.Faults = []result.Workload{}, []result.Fault{}
	ran := r.Complete && r.Minions.Ready == r.Minions.Planned
	for _, workload := range l.layout.Workloads {
		w := l.workloads[workload.Name]
		planned := max(workload.Planned, w.planned)
		r.Workloads = append(r.Workloads, result.Workload{Name: workload.Name, Kind: workload.Kind, Planned: planned, Tally: w.result(), FirstError: w.firstError})
		switch unsent := planned - w.ok - w.failed + w.shed; {
		case !ran:
		case unsent > 0:
			doubt(r, "brine did not carry out %d of the %d submissions of %s", unsent, planned, workload.Name)
		case planned == 0:
			doubt(r, "the workload %s sent nothing", workload.Name)
		case !w.reached && (w.timedOut == 0 || len(l.faults) == 0):
			doubt(r, "no submission of %s got through: %s", workload.Name, w.firstError)
		}
	}
	for _, planned := range l.layout.Faults {
		fault := l.faults[planned.Name]
		r.Faults = append(r.Faults, fault.result(l.layout.Workloads))
		switch {
		case fault.problem != "":
			doubt(r, "the fault %s went wrong: %s", fault.Name, fault.problem)
		case fault.hits == 0 && ran:
			doubt(r, "the fault %s never hit anything", fault.Name)
		}
	}
}
