package check

import (
	"maps"
	"sync"

	"brine/internal/event"
	"brine/scenarios"
	"brine/sim/history"
)

// liveEvents is how many events a live panel takes before a fresh one replaces it, which bounds its memory.
const liveEvents = 200_000

// Live counts violations while a run goes on, for display. It is a first
// impression: most checks can tell only at the end, and excuses come then too.
type Live struct {
	layout history.Layout
	checks []scenarios.Check

	mu      sync.Mutex
	panel   *Panel
	taken   int
	carried map[string]int64
}

// NewLive starts the checks.
func NewLive(layout history.Layout, checks []scenarios.Check) *Live {
	return &Live{layout: layout, checks: checks, panel: NewPanel(layout, checks), carried: map[string]int64{}}
}

// Observe takes the next event.
func (l *Live) Observe(e event.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.taken++; l.taken%liveEvents == 0 {
		l.carried, l.panel = l.count(), NewPanel(l.layout, l.checks)
	}
	l.panel.Observe(e)
}

// Violations returns the counts so far, by check.
func (l *Live) Violations() map[string]int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.count()
}

func (l *Live) count() map[string]int64 {
	counts := maps.Clone(l.carried)
	for _, found := range l.panel.findings {
		if n := found.Violations + found.suspected; n > 0 {
			counts[found.Name] += n
		}
	}
	return counts
}
