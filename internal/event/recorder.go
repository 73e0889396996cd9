package event

import (
	"time"

	"brine/sim/history"
)

// Recorder writes events to a history, on its clock. It is safe for concurrent use. The zero Recorder discards them.
type Recorder struct{ history *history.Recorder }

// NewRecorder writes to out.
func NewRecorder(out *history.Recorder) Recorder { return Recorder{out} }

// Divert returns a recorder on the same clock that passes each event to take, one at a time, and writes nothing.
func (r Recorder) Divert(take func(Event)) Recorder {
	fork := r.history.Fork()
	fork.Watch(func(record history.Record) { take(Of(&record)) })
	return Recorder{fork}
}

// Now reads the run's clock.
func (r Recorder) Now() time.Duration { return r.history.Now() }

// Record writes an event, stamped with the present unless it has a time.
func (r Recorder) Record(e Event) { r.history.Record(*recordOf(e)) }

// RecordAt gives an event a time, and writes it.
func (r Recorder) RecordAt(at time.Duration, e Event) {
	e.setTime(at)
	r.Record(e)
}

// Flush writes out what is buffered, and reports the first failure so far.
func (r Recorder) Flush() error { return r.history.Flush() }
