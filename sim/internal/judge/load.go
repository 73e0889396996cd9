package judge

import (
	"cmp"
	"time"

	"brine/internal/event"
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
	// fanOuts has the jobs that go to a whole group, also once they have ended.
	fanOuts map[int64]pending
	maxLag  time.Duration
}

type pending struct {
	due time.Duration
	// master is the one that took a job for a whole group.
	master   int
	workload *workloadCourse
}

type workloadCourse struct {
	tally
	// eachMinion is nil unless its jobs can go to several.
	eachMinion              *tally
	planned, shed, timedOut int64
	// reached is set once the master has shown that it takes this workload's submissions.
	reached    bool
	firstError string
}

func newLoad(layout history.Layout) *load {
	l := &load{layout: layout, workloads: map[string]*workloadCourse{}, faults: map[string]*faultCourse{}, pending: map[int64]pending{}, fanOuts: map[int64]pending{}}
	for _, fault := range layout.Faults {
		l.faults[fault.Name] = &faultCourse{Fault: fault, windows: map[string]*window{}}
	}
	for _, workload := range layout.Workloads {
		l.workloads[workload.Name] = &workloadCourse{}
		if workload.Publishes {
			l.workloads[workload.Name].eachMinion = &tally{}
		}
		for _, fault := range l.faults {
			fault.windows[workload.Name] = &window{}
		}
	}
	return l
}

// fault returns one that counts for nothing if the layout has none of that name.
func (l *load) fault(name string) *faultCourse { return cmp.Or(l.faults[name], &faultCourse{}) }

func (l *load) observe(e event.Event) {
	switch e := e.(type) {
	case *event.FaultStarted:
		l.fault(e.Fault).start(e.At)
	case *event.FaultHit:
		l.fault(e.Fault).hits++
	case *event.FaultEnded:
		l.fault(e.Fault).ended, l.fault(e.Fault).problem = e.At, e.Error
	case *event.Planned:
		if w := l.workloads[e.Workload]; w != nil {
			w.planned++
			if l.pending[e.Submission] = (pending{due: e.Due(), workload: w}); w.eachMinion != nil && e.Minion == "" {
				l.fanOuts[e.Submission] = l.pending[e.Submission]
			}
		}
	case *event.Sent:
		if p, ok := l.pending[e.Submission]; ok {
			l.maxLag = max(l.maxLag, e.At-p.due)
		}
		if job, ok := l.fanOuts[e.Submission]; ok {
			job.master = e.Master
			l.fanOuts[e.Submission] = job
		}
	case *event.Published, *event.OnBus:
		if p, ok := l.pending[e.About().Submission]; ok {
			p.workload.reached = true
		}
		l.timeReturn(e)
	case *event.Done:
		if w := l.workloads[e.Workload]; w != nil {
			delete(l.pending, e.Submission)
			w.add(e)
			for _, fault := range l.faults {
				fault.add(e)
			}
		}
	}
}

func (l *load) timeReturn(e event.Event) {
	seen, isReturn := e.(*event.OnBus)
	if job, ok := l.fanOuts[e.About().Submission]; ok && isReturn && (!l.layout.Cluster || seen.Master == job.master) {
		ended := &event.Done{Outcome: history.OK, Latency: seen.At - job.due}
		if seen.Outcome == history.Failed {
			ended.Outcome = history.Failed
		}
		job.workload.eachMinion.add(ended)
	}
}

func (w *workloadCourse) add(done *event.Done) {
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
		w.firstError = done.Error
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
		if each := w.eachMinion; each != nil && each.ok+each.failed > w.planned {
			r.Workloads[len(r.Workloads)-1].EachMinion = new(each.result())
		}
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
