package run

import (
	"fmt"
	"sync"
	"time"

	"brine/sim/history"
	"brine/sim/internal/daemon"
)

// crashLoop is nearly one of the rounds, 10 s apart, in which Salt replaces dead children.
// Crashes that lie further apart are not those of one generation.
const crashLoop = 8 * time.Second

// deathWatch gives up on a run that its daemons' deaths keep from getting anywhere.
// A death that the run survives, or that follows a fault, is for the checks to judge.
type deathWatch struct {
	giveUp func(error)

	mu               sync.Mutex
	loading, faulted bool
	mastersAlive     int
	// firstCrash has, for each kind of child of each daemon, its first crash since anything last worked.
	firstCrash map[[2]string]time.Time
}

func newDeathWatch(masters int, giveUp func(error)) *deathWatch {
	return &deathWatch{giveUp: giveUp, mastersAlive: masters, firstCrash: map[[2]string]time.Time{}}
}

func (w *deathWatch) onDeath(death daemon.Death) { w.diedAt(time.Now(), death) }

func (w *deathWatch) diedAt(now time.Time, death daemon.Death) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch kind := [2]string{death.Daemon, death.Child}; {
	case w.faulted:
	case death.Child != "":
		if first, again := w.firstCrash[kind]; !again {
			w.firstCrash[kind] = now
		} else if now.Sub(first) >= crashLoop {
			w.giveUp(fmt.Errorf("a child of %s (%s) keeps dying, and the run gets no further; %s", death.Daemon, death.Child, death.Reason))
		}
	case !w.loading:
		w.giveUp(fmt.Errorf("%s ended as the run was starting: %s", death.Daemon, death.Reason))
	case death.Role == history.RoleMaster:
		if w.mastersAlive--; w.mastersAlive == 0 {
			w.giveUp(fmt.Errorf("%s ended, and no master is left: %s", death.Daemon, death.Reason))
		}
	}
}

// progressed notes that a minion came up, or that a submission succeeded.
func (w *deathWatch) progressed() {
	w.mu.Lock()
	defer w.mu.Unlock()
	clear(w.firstCrash)
}

func (w *deathWatch) loadBegan() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.loading = true
	clear(w.firstCrash)
}

func (w *deathWatch) faultBegan() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.faulted = true
}
