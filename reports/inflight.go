package reports

import (
	"time"

	"brine/internal/event"
)

// call is what is known of a submission that has not ended. A time of 0 means not yet.
type call struct {
	due, sent time.Duration
	// answered is when the master's reply to a publish came.
	answered              time.Duration
	workload, minion, jid string
}

// inFlight follows submissions from plan to end, and so holds only those under way.
type inFlight map[int64]call

// observe returns what is known of the call that an event is about, or the zero call.
func (f inFlight) observe(e event.Event) call {
	id := e.About().Submission
	c, open := f[id]
	switch e := e.(type) {
	case *event.Planned:
		c, open = call{due: e.Due(), workload: e.Workload, minion: e.Minion}, true
	case *event.Sent:
		c.sent = e.At
	case *event.Published:
		c.answered, c.jid = e.At, e.JID
	case *event.Done:
		delete(f, id)
		return c
	default:
		return c
	}
	if open {
		f[id] = c
	}
	return f[id]
}
