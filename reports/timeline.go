package reports

import (
	"cmp"
	"math"
	"slices"
	"time"

	"brine/internal/event"
	"brine/sim/result"
)

// Bounds on what a page tells of violations.
const (
	maxTimelines = 40
	maxStages    = 24
	logsBefore   = 4
	logsAfter    = 6
	maxLogText   = 1500
	// logMargin is how far outside a timeline a log line still counts as around it.
	logMargin = 5 * time.Second
)

// timeline gathers what the history says about one violation.
type timeline struct {
	example result.Example
	at      time.Duration
	// stages are the submission's events; with no submission, those of the minion or jid.
	stages  []event.Event
	omitted int
	// earlier holds the last log lines up to the violation, and later the first after it.
	earlier, later []event.Event
}

// timelines routes each event to the few timelines that want it.
type timelines struct {
	all []*timeline
	// ofCheck has, for each check, the timelines of its first examples.
	ofCheck      [][]*timeline
	bySubmission map[int64][]*timeline
	byJID        map[string][]*timeline
	byMinion     map[string][]*timeline
}

// newTimelines shares the allowance of timelines evenly among the checks that failed.
func newTimelines(checks []result.Check) *timelines {
	t := &timelines{ofCheck: make([][]*timeline, len(checks)), bySubmission: map[int64][]*timeline{}, byJID: map[string][]*timeline{}, byMinion: map[string][]*timeline{}}
	for round := range maxTimelines {
		for i, check := range checks {
			if round < len(check.Examples) && len(t.all) < maxTimelines {
				t.ofCheck[i] = append(t.ofCheck[i], t.add(check.Examples[round]))
			}
		}
	}
	return t
}

func (t *timelines) add(example result.Example) *timeline {
	line := &timeline{example: example, at: fromSeconds(example.AtSeconds)}
	t.all = append(t.all, line)
	if example.JID != "" {
		t.byJID[example.JID] = append(t.byJID[example.JID], line)
	}
	if example.Submission != 0 {
		t.bySubmission[example.Submission] = append(t.bySubmission[example.Submission], line)
	} else if example.Minion != "" {
		t.byMinion[example.Minion] = append(t.byMinion[example.Minion], line)
	}
	return line
}

func fromSeconds(s float64) time.Duration { return time.Duration(math.Round(s * float64(time.Second))) }

func (t *timelines) observe(e event.Event) {
	switch e.(type) {
	case *event.Sampled, *event.Unknown:
		return
	case *event.Logged, *event.Died:
		for _, line := range t.all {
			line.log(e)
		}
		return
	}
	about := e.About()
	for _, line := range t.bySubmission[about.Submission] {
		if line.stage(e) && about.JID != "" && !slices.Contains(t.byJID[about.JID], line) {
			t.byJID[about.JID] = append(t.byJID[about.JID], line)
		}
	}
	// An event that names another submission is not this one's, even under the same jid.
	for _, line := range t.byJID[about.JID] {
		if about.Submission == 0 && line.example.Submission != 0 {
			line.stage(e)
		}
	}
	for _, line := range t.byMinion[about.Minion] {
		line.minionEvent(e)
	}
}

func (l *timeline) concerns(e event.Event) bool {
	return e.About().Minion == "" || l.example.Minion == "" || e.About().Minion == l.example.Minion
}

// stage keeps an event of the submission if there is room, which there always is for its end.
func (l *timeline) stage(e event.Event) (kept bool) {
	planned, ending := false, false
	switch e.(type) {
	case *event.Planned:
		planned = true
	case *event.Done, *event.Shown, *event.Published:
		ending = true
	}
	if !l.concerns(e) && !planned {
		return false
	}
	if len(l.stages) >= maxStages || (len(l.stages) >= maxStages-3 && !ending) {
		l.omitted++
		return false
	}
	l.stages = append(l.stages, e)
	return true
}

// minionEvent keeps what a minion did last before the violation, and first after it.
func (l *timeline) minionEvent(e event.Event) {
	switch {
	case e.Time() <= l.at:
		l.stages = keepLast(l.stages, e, maxStages/2)
	case len(l.stages) < maxStages:
		l.stages = append(l.stages, e)
	}
}

func (l *timeline) log(e event.Event) {
	switch {
	case !l.concerns(e):
	case e.Time() <= l.at:
		l.earlier = keepLast(l.earlier, e, logsBefore)
	case len(l.later) < logsAfter:
		l.later = append(l.later, e)
	}
}

func keepLast(events []event.Event, e event.Event, most int) []event.Event {
	return append(slices.Delete(events, 0, max(len(events)-most+1, 0)), e)
}

// events merges the stages with the log lines and fault events that lie around them, in the order of time.
func (l *timeline) events(faults []result.Fault) []event.Event {
	events := slices.Clone(l.stages)
	from, to := l.at, l.at
	for _, e := range events {
		from, to = min(from, shownAt(e)), max(to, shownAt(e))
	}
	for _, logged := range slices.Concat(l.earlier, l.later) {
		// A minion that has gone silent may have said why long before.
		if (logged.Time() >= from-logMargin || logged.About().Minion != "" && l.example.Submission == 0) && logged.Time() <= to+logMargin {
			events = append(events, logged)
		}
	}
	for _, fault := range faults[:min(len(faults), maxStages/2)] {
		started, ended := &event.FaultStarted{Fault: fault.Name}, &event.FaultEnded{Fault: fault.Name}
		started.At, ended.At = fromSeconds(fault.StartSeconds), fromSeconds(fault.EndSeconds)
		if started.At == 0 || started.At > to || (ended.At != 0 && ended.At < from) {
			continue
		}
		if events = append(events, started); ended.At != 0 && ended.At <= to {
			events = append(events, ended)
		}
	}
	slices.SortStableFunc(events, func(a, b event.Event) int { return cmp.Compare(shownAt(a), shownAt(b)) })
	return events
}

// shownAt puts a plan at the time for which it was made.
func shownAt(e event.Event) time.Duration {
	if planned, ok := e.(*event.Planned); ok {
		return planned.Due()
	}
	return e.Time()
}
