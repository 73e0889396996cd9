package reports

import (
	"time"

	"brine/sim/history"
)

// call is what is known of a submission that has not ended. A time of 0 means not yet.
type call struct {
	due, sent time.Duration
	// answered is when the master's reply to a publish came.
	answered    time.Duration
	minion, jid string
}

// inFlight follows submissions from plan to end, and so holds only those under way.
type inFlight map[int64]call

// observe returns the call that a record is a stage of, or the zero call.
func (f inFlight) observe(record *history.Record) call {
	switch record.Kind {
	case history.Planned:
		f[record.Submission] = call{due: record.At - record.Took, minion: record.Minion}
	case history.Sent, history.Published, history.Done:
	default:
		return call{}
	}
	c, ok := f[record.Submission]
	if !ok {
		return c
	}
	switch record.Kind {
	case history.Sent:
		c.sent = record.At
	case history.Published:
		c.answered, c.jid = record.At, record.JID
	case history.Done:
		delete(f, record.Submission)
		return c
	}
	f[record.Submission] = c
	return c
}
