package shard

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"brine/sim/history"
)

// Merger makes one history of the run's own records and its agents'.
//
// Checks need a cause to be written before its effect. What the run does is written at once,
// and so before any agent can tell of it. What the run observes is held until every agent's
// records up to that moment are in. That order rests on no clock but the run's own, and if an
// agent is lost, nothing that its loss brought about has been written.
type Merger struct {
	// Local takes the run's own records.
	Local *history.Recorder
	out   *history.Recorder

	mu   sync.Mutex
	held []heldRecord
	// horizons has, for each agent at work, the moment up to which its records are in.
	horizons map[string]time.Duration
	// stalls are the recent ones, none overlapping, in order.
	stalls []span
	lostAt time.Duration
}

type heldRecord struct {
	since  time.Duration
	record history.Record
}

type span struct{ from, to time.Duration }

// NewMerger writes to out.
func NewMerger(out *history.Recorder) *Merger {
	m := &Merger{Local: out.Fork(), out: out, horizons: map[string]time.Duration{}}
	m.Local.Watch(m.takeLocal)
	return m
}

func isObservation(kind history.Kind) bool {
	switch kind {
	case history.OnBus, history.Shown, history.Done, history.Probed, history.Logged, history.Inventory:
		return true
	}
	return false
}

func (m *Merger) takeLocal(record history.Record) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case m.lostAt != 0:
	case record.Kind == history.Stalled:
		m.stall(span{record.At - record.Took, record.At})
	case isObservation(record.Kind) && len(m.horizons) > 0:
		m.held = append(m.held, heldRecord{m.out.Now(), record})
	default:
		m.out.Record(record)
	}
}

func (m *Merger) takeRemote(record history.Record) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.lostAt == 0 {
		m.out.Record(record)
	}
}

// stall writes the parts of a span that are not stalls already, since a busy host stalls everyone at once.
func (m *Merger) stall(s span) {
	m.stalls = slices.DeleteFunc(m.stalls, func(old span) bool { return old.to < s.to-4*patience })
	var parts []span
	for _, old := range m.stalls {
		parts = append(parts, span{s.from, min(old.from, s.to)})
		s.from = max(s.from, old.to)
	}
	for _, part := range append(parts, s) {
		if part.from < part.to {
			m.out.Record(history.Record{At: part.to, Kind: history.Stalled, Took: part.to - part.from})
			m.stalls = append(m.stalls, part)
		}
	}
	slices.SortFunc(m.stalls, func(a, b span) int { return cmp.Compare(a.from, b.from) })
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
		m.out.Record(m.held[0].record)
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
	defer m.mu.Unlock()
	if m.lostAt != 0 {
		return
	}
	m.lostAt, m.held = m.out.Now(), nil
	m.stall(span{m.horizon(), m.lostAt})
	m.out.Record(history.Record{At: m.lostAt, Kind: history.Died, Name: agent, Text: reason})
}

// LostAt is when the loss of an agent ended the history, or 0. A nil Merger has lost none.
func (m *Merger) LostAt() time.Duration {
	if m == nil {
		return 0
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.lostAt
}
