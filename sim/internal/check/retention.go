package check

import (
	"slices"
	"time"

	"brine/internal/event"
	"brine/sim/history"
)

const (
	// sweepTakes is how long, beyond two rounds, a busy master may take to remove a job that is due.
	sweepTakes = time.Minute
	// fileTimeError allows for file systems that keep whole seconds.
	fileTimeError = 2 * time.Second
)

// retentionExam holds each master's job cache to its retention.
type retentionExam struct {
	facts *facts
	found *finding
	// broken has, for each master whose cache had a job that was due, whether it has been found at fault.
	broken map[int]bool
}

func (e *retentionExam) observe(next event.Event) {
	upkeep, master := e.facts.layout.Upkeep, next.About().Master
	judge := func(due, violated bool, format string, age time.Duration) {
		// These faults stop the sweeps, or change a job's age.
		if !due || e.broken[master] || slices.ContainsFunc(e.facts.layout.Faults, func(f history.Fault) bool {
			return f.Kind == "clock" || f.Kind == "master-down" || f.Kind == "limit"
		}) {
			return
		}
		if _, known := e.broken[master]; !known {
			e.found.Examined++
		}
		if e.broken[master] = violated; violated {
			e.found.violated(violation{at: next.Time(), cause: "job-cache"}, format, master, seconds(age), upkeep.JobRetention)
		}
	}
	switch next := next.(type) {
	case *event.JobsCached:
		overdue := next.Oldest - upkeep.JobRetention - 2*upkeep.Round - sweepTakes
		judge(overdue > 0, overdue > 0 && overdue > covered(e.facts.stalls, 1).within(span{next.At - next.Oldest, next.At}),
			"the job cache of master-%d still had a job from %s before, and keep_jobs_seconds is %v", next.Oldest)
	case *event.JobsEvicted:
		judge(e.facts.phases[history.PhaseStop] == 0, next.Youngest < upkeep.JobRetention-fileTimeError,
			"the job cache of master-%d dropped a job within %s, and keep_jobs_seconds is %v", next.Youngest)
	}
}
