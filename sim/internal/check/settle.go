package check

import (
	"slices"
	"time"

	"brine/internal/event"
	"brine/sim/history"
)

// settlesAfter is how long after a job has ended its acknowledgements may still be coming in.
const settlesAfter = 10 * time.Second

// release keeps a long history small. It forgets a submission of which nothing more can be heard, and folds the jobs that have settled.
func (f *facts) release(e event.Event, s *submission) {
	if _, done := e.(*event.Done); done && s != nil {
		if !s.workload.Publishes && s.workload.Kind != eventsKind {
			delete(f.submissions, s.id)
		} else if s.outcome == history.OK && len(s.targets) > 1 && !f.keepsEachRun && !f.layout.Cluster {
			f.settling = append(f.settling, s)
		}
	}
	for ; len(f.settling) > 0 && f.settling[0].done+settlesAfter < e.Time(); f.settling = f.settling[1:] {
		f.settling[0].fold()
	}
}

// fold lets one run stand for all, if each target ran the job once and returned the same, once. A late copy is still caught, since runOf unfolds it.
func (s *submission) fold() {
	if s.runs == nil || slices.ContainsFunc(s.runs, func(runs []run) bool { return len(runs) != 1 || runs[0].events != 1 || runs[0].executions > 1 }) {
		return
	}
	typical := s.runs[0][0]
	if slices.ContainsFunc(s.runs, func(runs []run) bool {
		own := runs[0]
		return own.jid != typical.jid || own.executions != typical.executions || own.returned != typical.returned || own.seen != typical.seen
	}) {
		return
	}
	s.runs, s.folded = nil, []run{typical}
}
