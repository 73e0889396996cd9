package event

import (
	"time"

	"brine/sim/history"
)

// Recorder writes events to a history, on its clock. It is safe for concurrent use. The zero Recorder discards them.
type Recorder struct {
	history *history.Recorder
	secrets Secrets
}

// Secrets are what must not reach a history.
type Secrets interface{ Redact(text string) string }

// Hiding returns a recorder that takes secrets out of each event's text.
func (r Recorder) Hiding(secrets Secrets) Recorder { return Recorder{r.history, secrets} }

// Redact takes the secrets out of a text that is to be shortened, after which they could not be found.
func (r Recorder) Redact(text string) string {
	if r.secrets == nil || text == "" {
		return text
	}
	return r.secrets.Redact(text)
}

// NewRecorder writes to out.
func NewRecorder(out *history.Recorder) Recorder { return Recorder{history: out} }

// Divert returns a recorder on the same clock that passes each event to take, one at a time, and writes nothing.
func (r Recorder) Divert(take func(Event)) Recorder {
	fork := r.history.Fork()
	fork.Watch(func(record history.Record) { take(Of(&record)) })
	return Recorder{fork, r.secrets}
}

// Now reads the run's clock.
func (r Recorder) Now() time.Duration { return r.history.Now() }

// Record writes an event, stamped with the present unless it has a time.
func (r Recorder) Record(e Event) {
	record := recordOf(e)
	// A request's part is a name from the file server, and the most frequent text by far.
	if _, named := e.(*Requested); !named {
		record.Text, record.Expected, record.Observed = r.Redact(record.Text), r.Redact(record.Expected), r.Redact(record.Observed)
	}
	r.history.Record(record)
}

// RecordAt gives an event a time, and writes it.
func (r Recorder) RecordAt(at time.Duration, e Event) {
	e.setTime(at)
	r.Record(e)
}

// Flush writes out what is buffered, and reports the first failure so far.
func (r Recorder) Flush() error { return r.history.Flush() }
