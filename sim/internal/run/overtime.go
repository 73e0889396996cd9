package run

import (
	"errors"
	"time"

	"brine/internal/event"
	"brine/sim/history"
	"brine/sim/internal/check"
	"brine/sim/internal/deploy"
)

const (
	// maxOvertime is the most by which a wait is drawn out for a daemon's timer, or for a job that is running.
	maxOvertime = 2 * time.Minute
	// leastReviewGap and reviewShare keep the reading of a long history from adding much to the load.
	leastReviewGap, reviewShare = 2 * time.Second, 10
)

// await waits until done holds or length has passed, and then on for as long as that would let a check decide.
func (l *load) await(wait check.Wait, length time.Duration, done func() bool) {
	stalls, horizon := &l.fleet.Merger.Stalls, time.Duration(0)
	for told := ""; !stalls.Await(l.interrupted, length, done) && l.interrupted.Err() == nil; {
		now := l.recorder.Now()
		if horizon == 0 {
			horizon = now + maxOvertime
		}
		more, err := l.review(wait, now, horizon)
		if err != nil {
			deploy.Notef(l.Notices, "brine cannot tell whether to wait longer: %v", err)
		}
		if more.Until <= now || now >= horizon {
			return
		}
		if more.Why != told {
			told = more.Why
			deploy.Notef(l.Notices, "brine waits longer, since %s", told)
		}
		length = min(more.Until-l.recorder.Now(), max(leastReviewGap, reviewShare*(l.recorder.Now()-now)))
	}
}

// review has the checks go through the history so far, so that the run waits for exactly what they will ask.
func (l *load) review(wait check.Wait, now, horizon time.Duration) (check.Overtime, error) {
	flushErr := l.fleet.Merger.Flush()
	file, err := history.Open(l.Dir)
	if err != nil {
		return check.Overtime{}, err
	}
	defer file.Close()
	reader, err := history.NewReader(file)
	if err != nil {
		return check.Overtime{}, err
	}
	panel := check.NewPanel(reader.Header.Layout, l.scenario.Checks)
	if err := errors.Join(flushErr, event.Each(reader, panel.Observe)); err != nil {
		return check.Overtime{}, err
	}
	return panel.Overtime(wait, now, horizon), nil
}
