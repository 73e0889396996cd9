package reports

import (
	"cmp"
	"math"
	"slices"
	"time"

	"brine/sim/history"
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
	// stages are the submission's records; with no submission, those of the minion or jid.
	stages  []history.Record
	omitted int
	// earlier holds the last log lines up to the violation, and later the first after it.
	earlier, later []history.Record
}

// timelines routes each record to the few timelines that want it.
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

func (t *timelines) observe(record *history.Record) {
	if record.Kind == history.Sampled || len(t.all) == 0 {
		return
	}
	if record.Kind == history.Logged || record.Kind == history.Died {
		for _, line := range t.all {
			line.log(record)
		}
		return
	}
	for _, line := range t.bySubmission[record.Submission] {
		if line.stage(record) && record.JID != "" && !slices.Contains(t.byJID[record.JID], line) {
			t.byJID[record.JID] = append(t.byJID[record.JID], line)
		}
	}
	// A record that names another submission is not this one's, even under the same jid.
	for _, line := range t.byJID[record.JID] {
		if record.Submission == 0 && line.example.Submission != 0 {
			line.stage(record)
		}
	}
	for _, line := range t.byMinion[record.Minion] {
		line.minionEvent(record)
	}
}

func (l *timeline) concerns(record *history.Record) bool {
	return record.Minion == "" || l.example.Minion == "" || record.Minion == l.example.Minion
}

// stage keeps a record of the submission if there is room, which there always is for its end.
func (l *timeline) stage(record *history.Record) (kept bool) {
	if !l.concerns(record) && record.Kind != history.Planned {
		return false
	}
	ending := record.Kind == history.Done || record.Kind == history.Shown || record.Kind == history.Published
	if len(l.stages) >= maxStages || (len(l.stages) >= maxStages-3 && !ending) {
		l.omitted++
		return false
	}
	l.stages = append(l.stages, *record)
	return true
}

// minionEvent keeps what a minion did last before the violation, and first after it.
func (l *timeline) minionEvent(record *history.Record) {
	switch {
	case record.At <= l.at:
		l.stages = keepLast(l.stages, record, maxStages/2)
	case len(l.stages) < maxStages:
		l.stages = append(l.stages, *record)
	}
}

func (l *timeline) log(record *history.Record) {
	switch {
	case !l.concerns(record):
	case record.At <= l.at:
		l.earlier = keepLast(l.earlier, record, logsBefore)
	case len(l.later) < logsAfter:
		l.later = append(l.later, *record)
	}
}

func keepLast(records []history.Record, record *history.Record, most int) []history.Record {
	return append(slices.Delete(records, 0, max(len(records)-most+1, 0)), *record)
}

// records merges the stages with the log lines and fault events that lie around them, in the order of time.
func (l *timeline) records(faults []result.Fault) []history.Record {
	records := slices.Clone(l.stages)
	from, to := l.at, l.at
	for i := range records {
		if records[i].Kind == history.Planned {
			records[i].At -= records[i].Took
		}
		from, to = min(from, records[i].At), max(to, records[i].At)
	}
	for _, logged := range slices.Concat(l.earlier, l.later) {
		// A minion that has gone silent may have said why long before.
		if (logged.At >= from-logMargin || logged.Minion != "" && l.example.Submission == 0) && logged.At <= to+logMargin {
			records = append(records, logged)
		}
	}
	for _, fault := range faults[:min(len(faults), maxStages/2)] {
		started, ended := fromSeconds(fault.StartSeconds), fromSeconds(fault.EndSeconds)
		if started == 0 || started > to || (ended != 0 && ended < from) {
			continue
		}
		records = append(records, history.Record{At: started, Kind: history.FaultStarted, Name: fault.Name})
		if ended != 0 && ended <= to {
			records = append(records, history.Record{At: ended, Kind: history.FaultEnded, Name: fault.Name})
		}
	}
	slices.SortStableFunc(records, func(a, b history.Record) int { return cmp.Compare(a.At, b.At) })
	return records
}
