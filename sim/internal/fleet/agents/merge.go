package agents

import (
	"maps"
	"slices"
	"sync"
	"time"

	"brine/internal/event"
	"brine/sim/internal/observe"
)

// Merger makes one history of the run's own records and its agents'.
//
// Checks need a cause to be written before its effect. What the run does is written at once,
// and so before any agent can tell of it. What the run observes is held until every agent's
// records up to that moment are in. That order rests on no clock but the run's own, and if an
// agent is lost, nothing that its loss brought about has been written.
type Merger struct {
	// Local takes the run's own records.
	Local event.Recorder
	// Stalls takes those of the run and of its agents.
	Stalls observe.Stalls
	out    event.Recorder

	mu   sync.Mutex
	held []heldEvent
	// horizons has, for each agent at work, the moment up to which its records are in.
	horizons map[string]time.Duration
	lostAt   time.Duration
}

type heldEvent struct {
	since time.Duration
	event event.Event
}

// NewMerger writes to out. With no agents it stays out of the way.
func NewMerger(out event.Recorder, agents int) *Merger {
	m := &Merger{Local: out, out: out, horizons: map[string]time.Duration{}}
	if agents > 0 {
		m.Local = out.Divert(m.takeLocal)
	}
	m.Stalls.Recorder = m.Local
	return m
}

// Flush writes out the history as far as it is merged.
func (m *Merger) Flush() error { return m.out.Flush() }

func isObservation(e event.Event) bool {
	switch e.(type) {
	case *event.OnBus, *event.Shown, *event.Done, *event.Probed, *event.Logged, *event.Inventory:
		return true
	}
	return false
}

func (m *Merger) takeLocal(e event.Event) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case m.lostAt != 0:
	case isObservation(e) && len(m.horizons) > 0:
		m.held = append(m.held, heldEvent{m.out.Now(), e})
	default:
		m.out.Record(e)
	}
}

func (m *Merger) takeRemote(at time.Duration, e event.Event) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.lostAt == 0 {
		m.out.RecordAt(at, e)
	}
}

// advance says that an agent's records are in up to a moment. The first call makes the merger wait for that agent.
func (m *Merger) advance(agent string, to time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.horizons[agent] = to
	m.release()
}

// dismiss ends the wait for all agents, whose minions have stopped and whose records are in.
func (m *Merger) dismiss() {
	m.mu.Lock()
	defer m.mu.Unlock()
	clear(m.horizons)
	m.release()
}

// horizon needs m.mu.
func (m *Merger) horizon() time.Duration {
	if len(m.horizons) == 0 {
		return m.out.Now()
	}
	return slices.Min(slices.Collect(maps.Values(m.horizons)))
}

func (m *Merger) release() {
	for horizon := m.horizon(); len(m.held) > 0 && m.held[0].since <= horizon; m.held = m.held[1:] {
		m.out.Record(m.held[0].event)
	}
}

func (m *Merger) completeTo(moment time.Duration) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.horizon() >= moment
}

// lose ends the history. The time since all were last heard from counts as a stall of brine's, so no wait grows by it.
func (m *Merger) lose(agent, reason string) {
	m.mu.Lock()
	since, now := m.horizon(), m.out.Now()
	m.mu.Unlock()
	m.Stalls.Add(since, now)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.lostAt == 0 {
		m.lostAt, m.held = now, nil
		m.out.RecordAt(now, &event.Died{Daemon: agent, Reason: reason})
	}
}

// LostAt is when the loss of an agent ended the history, or 0.
func (m *Merger) LostAt() time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.lostAt
}
