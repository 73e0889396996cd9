package observe

import (
	"context"

	"brine/internal/event"
)

// maxExpected bounds what is remembered of submissions whose returns never came.
const maxExpected = 100_000

// Expectation is the returns that one submission should bring to the bus.
type Expectation struct {
	listener *Listener
	complete chan struct{}
	Wanted
	// missing, failed and reason are guarded by the listener's lock.
	missing map[string]struct{}
	failed  []string
	reason  string
}

// Wanted narrows what fulfils an expectation.
type Wanted struct {
	// Master is the peer of a cluster whose bus counts.
	Master int
	// OnlyReturns passes over the numbered event that sets the job off.
	OnlyReturns bool
	// Judge, unless nil, is shown each result and says whether it counts as a success.
	Judge func(about event.Subject, result any, succeeded bool) bool
}

type returnOf struct {
	submission int64
	minion     string
}

// Expect must be called before the submission is sent, so that no return is missed.
func (l *Listener) Expect(submission int64, minions []string, wanted Wanted) *Expectation {
	e := &Expectation{listener: l, Wanted: wanted, complete: make(chan struct{}), missing: make(map[string]struct{}, len(minions))}
	for _, id := range minions {
		e.missing[id] = struct{}{}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.expected) >= maxExpected {
		l.forgetOldest(submission)
	}
	l.expected[submission] = e
	return e
}

// forgetOldest makes room. The checks still count those returns: they read the history.
func (l *Listener) forgetOldest(newest int64) {
	for submission := range l.expected {
		if submission < newest-maxExpected/2 {
			delete(l.expected, submission)
		}
	}
}

// Forget stops expecting the returns of a submission that was not published.
func (l *Listener) Forget(submission int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.expected, submission)
}

// Outstanding counts the submissions that still lack a return on some bus, and the counted events that are still too few.
func (l *Listener) Outstanding() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	lacking := len(l.expected) + len(l.copies)
	for i, count := range l.counts {
		lacking += max(l.topics.Counted[i].Least-count, 0)
	}
	return lacking
}

func (l *Listener) judgeOf(about event.Subject) func(event.Subject, any, bool) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if e := l.expected[about.Submission]; e != nil {
		return e.Judge
	}
	return nil
}

func (l *Listener) fulfil(about event.Subject, succeeded bool, reason string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	submission, minion := about.Submission, about.Minion
	if key := (returnOf{submission, minion}); l.clustered && submission != 0 && about.JID != "" && (len(l.copies) < maxExpected || l.copies[key] > 0) {
		if l.copies[key]++; l.copies[key] == len(l.masters) {
			delete(l.copies, key)
		}
	}
	e := l.expected[submission]
	if e == nil || (about.JID == "" && e.OnlyReturns) || (about.JID != "" && l.clustered && about.Master != e.Master) {
		return
	}
	if _, missing := e.missing[minion]; missing && !succeeded {
		if e.failed = append(e.failed, minion); e.reason == "" {
			e.reason = minion + " returned " + reason
		}
	}
	if delete(e.missing, minion); len(e.missing) == 0 {
		delete(l.expected, submission)
		close(e.complete)
	}
}

// Wait returns when every minion has returned or ctx has ended, with those
// that are missing and those whose job failed.
func (e *Expectation) Wait(ctx context.Context) (missing, failed []string) {
	select {
	case <-e.complete:
	case <-ctx.Done():
	}
	e.listener.mu.Lock()
	defer e.listener.mu.Unlock()
	for id := range e.missing {
		missing = append(missing, id)
	}
	return missing, append(failed, e.failed...)
}

// Reason says what the first minion whose job failed returned. It is empty if none has failed.
func (e *Expectation) Reason() string {
	e.listener.mu.Lock()
	defer e.listener.mu.Unlock()
	return e.reason
}
