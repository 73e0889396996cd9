package core

import (
	"context"
	"errors"
	"math"

	"brine/internal/py/value"
	"brine/minion/internal/job"
	"brine/minion/internal/schedule"
)

// ErrNoSchedule means that a minion has no job that comes again and again.
var ErrNoSchedule = errors.New("the minion has no schedule and no mine functions, in its options or its pillar")

// JobError is a job that ran, and did not succeed.
type JobError struct{ job.Result }

func (*JobError) Error() string { return "the job failed" }

// RunUnasked runs a function as a schedule would, with no publish. It returns when the master has the return.
func (l Line) RunUnasked(ctx context.Context, function string, arg []any) error {
	return l.runEntry(ctx, &schedule.Entry{Name: "brine", Function: function, Arg: arg, ReturnJID: "req"})
}

// RunScheduled runs one of the minion's scheduled jobs out of turn. Over successive turns, each comes as often as its period has it.
func (l Line) RunScheduled(ctx context.Context, turn int) error {
	entries, _ := schedule.Parse(l.link.wantedSchedule()) // The scheduler has logged what is wrong.
	var total float64
	for _, entry := range entries {
		total += entry.Frequency()
	}
	// Steps of the golden ratio keep to the shares more closely than random draws would.
	_, place := math.Modf(float64(turn) * math.Phi)
	place *= total
	for _, entry := range entries {
		if place -= entry.Frequency(); place < 0 {
			return l.runEntry(ctx, entry)
		}
	}
	return ErrNoSchedule
}

func (l Line) runEntry(ctx context.Context, entry *schedule.Entry) error {
	t := l.link.taskFor(entry)
	t.reported = make(chan error, 1)
	l.link.minion.admit(t)
	select {
	case err := <-t.reported:
		return err
	case <-l.link.life.Done():
		return errors.Join(ErrNotConnected, l.link.life.Err())
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l *link) taskFor(entry *schedule.Entry) *task {
	load := value.NewMap("fun", entry.Function, "arg", entry.Arg, "schedule", entry.Name)
	if entry.Metadata != nil {
		load.Set("metadata", entry.Metadata)
	}
	return l.ownTask(load, entry.ReturnJID)
}

// tellEnd passes on how the job ended, or why its return did not get through.
func (t *task) tellEnd(ended outcome, err error) {
	if err == nil && !ended.Success {
		err = &JobError{ended.Result}
	}
	if t.reported != nil {
		t.reported <- err
	}
}
