package observe

import (
	"slices"
	"sync"
	"time"

	"brine/internal/salt/bus"
)

// maxTranscribed bounds a transcript, which has room for some sixty jobs on a few thousand minions.
const maxTranscribed = 500_000

// Heard is an event of Salt's, with its place on the bus and the time at which it came.
type Heard struct {
	bus.Event
	Number int
	At     time.Duration
}

// Transcript keeps what the first master's bus carries, for a workload that looks at more than returns.
type Transcript struct {
	mu     sync.Mutex
	topics func(bus.Event) []string
	heard  map[string][]Heard
	count  int
}

// Transcribe files each event under its topics, until stop is called. There is one transcript at a time.
func (l *Listener) Transcribe(topics func(bus.Event) []string) (_ *Transcript, stop func()) {
	set := func(t *Transcript) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.transcript = t
	}
	t := &Transcript{topics: topics, heard: map[string][]Heard{}}
	set(t)
	return t, func() { set(nil) }
}

func (l *Listener) transcribe(fired bus.Event, isStart bool) {
	l.mu.Lock()
	t := l.transcript
	if isStart {
		l.starts[fired.Data.Text("id")]++
	}
	if l.mu.Unlock(); t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, topic := range t.topics(fired) {
		if t.count++; t.count <= maxTranscribed {
			t.heard[topic] = append(t.heard[topic], Heard{fired, t.count, l.recorder.Now()})
		}
	}
}

// Starts counts a minion's start events since the run began.
func (l *Listener) Starts(minion string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.starts[minion]
}

// On lists the events of a topic so far, in order. Read only.
func (t *Transcript) On(topic string) []Heard {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clip(t.heard[topic])
}

// Overflowed reports whether events have been left out.
func (t *Transcript) Overflowed() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.count > maxTranscribed
}
