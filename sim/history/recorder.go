package history

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"time"
)

// maxText bounds a record's text, which may come from a daemon's log.
const maxText = 4096

// Recorder writes a history. It is safe for concurrent use. A nil Recorder
// discards everything, for a fleet that runs outside a scenario.
type Recorder struct {
	began time.Time

	mu       sync.Mutex
	out      *bufio.Writer
	line     []byte
	watchers []func(Record)
	err      error
}

// NewRecorder writes the header to out and starts the run's clock.
func NewRecorder(out io.Writer, header Header) (*Recorder, error) {
	r := &Recorder{began: time.Now(), out: bufio.NewWriterSize(out, 64<<10)}
	header.Format, header.Started = Format, r.began.UTC()
	r.err = json.NewEncoder(r.out).Encode(header)
	return r, r.Flush()
}

// Fork returns a recorder on the same clock that writes nothing: only its watchers get its records.
func (r *Recorder) Fork() *Recorder {
	return &Recorder{began: r.began, out: bufio.NewWriter(io.Discard)}
}

// Now reads the run's clock.
func (r *Recorder) Now() time.Duration {
	if r == nil {
		return 0
	}
	return time.Since(r.began)
}

// Record appends a record, stamped with the present unless it has a time.
// A failure to write is kept for Flush.
func (r *Recorder) Record(record Record) {
	if r == nil {
		return
	}
	if len(record.Text) > maxText {
		record.Text = record.Text[:maxText/2] + " … " + record.Text[len(record.Text)-maxText/2:]
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if record.At == 0 {
		record.At = r.Now()
	}
	if r.err == nil {
		r.line = record.appendLine(r.line[:0])
		_, r.err = r.out.Write(r.line)
	}
	for _, watch := range r.watchers {
		watch(record)
	}
}

// Watch passes each later record to watch, one at a time. It must be quick, and must not record.
func (r *Recorder) Watch(watch func(Record)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.watchers = append(r.watchers, watch)
}

// Flush writes out what is buffered, and reports the first failure so far.
func (r *Recorder) Flush() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err == nil {
		r.err = r.out.Flush()
	}
	if r.err != nil {
		return fmt.Errorf("writing the history: %w", r.err)
	}
	return nil
}
