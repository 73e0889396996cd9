package observe

import "context"

// maxExpected bounds what is remembered of submissions whose returns never came.
const maxExpected = 100_000

// Expectation is the returns that one submission should bring to the bus.
type Expectation struct {
	listener *Listener
	complete chan struct{}
	// missing, failed and reason are guarded by the listener's lock.
	missing map[string]struct{}
	failed  []string
	reason  string
}

// Expect must be called before the submission is sent, so that no return is missed.
func (l *Listener) Expect(submission int64, minions []string) *Expectation {
	e := &Expectation{listener: l, complete: make(chan struct{}), missing: make(map[string]struct{}, len(minions))}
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

// Outstanding counts the submissions that still lack a return.
func (l *Listener) Outstanding() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.expected)
}

func (l *Listener) fulfil(submission int64, minion string, succeeded bool, reason string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	e := l.expected[submission]
	if e == nil {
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
