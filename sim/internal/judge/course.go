package judge

import (
	"time"

	"brine/internal/event"
	"brine/sim/history"
	"brine/sim/result"
)

// maxDeaths keeps a fleet that dies as one from flooding the doubts.
const maxDeaths = 5

// course follows the run as a whole: whether the fleet came up, and how it ended.
type course struct {
	// up has every planned minion, and whether it came up before the load.
	up                    map[string]bool
	ready                 int
	fleetBegan, lastReady time.Duration
	loadBegan, halted     bool
	last                  time.Duration
	deaths                []*event.Died
	end                   event.Ended
}

func newCourse(layout history.Layout) *course {
	c := &course{up: map[string]bool{}}
	for _, group := range layout.Groups {
		for _, id := range group.IDs {
			c.up[id] = false
		}
	}
	return c
}

func (c *course) observe(e event.Event) {
	c.last = max(c.last, e.Time())
	switch e := e.(type) {
	case *event.PhaseBegan:
		if e.Phase == history.PhaseFleet {
			c.fleetBegan = e.At
		}
		c.halted = c.halted || e.Phase == history.PhaseHalt
		c.loadBegan = c.loadBegan || e.Phase == history.PhaseLoad
	case *event.MinionUp:
		if already, planned := c.up[e.Minion]; planned && !already && !c.loadBegan {
			c.up[e.Minion], c.lastReady = true, e.At
			c.ready++
		}
	case *event.Died:
		if len(c.deaths) < maxDeaths {
			c.deaths = append(c.deaths, e)
		}
	case *event.Ended:
		c.end = *e
	}
}

func (c *course) report(r *result.Result) {
	r.Seconds = c.last.Seconds()
	r.Minions = result.Minions{Planned: len(c.up), Ready: c.ready, ReadySeconds: max(c.lastReady-c.fleetBegan, 0).Seconds()}
	switch outcome := c.end.Outcome; {
	case c.halted:
		doubt(r, "the run was stopped at its first violation, so the checks saw only a part of it")
	case outcome == history.OK:
		r.Complete = true
	case outcome == history.Interrupted:
		doubt(r, "the run was interrupted")
	case outcome == history.Failed:
		r.Error = c.end.Error
		doubt(r, "the run could not be carried out")
	default:
		doubt(r, "the history is incomplete: it stops after %.1f s, with no record of the run's end", r.Seconds)
	}
	if c.ready < len(c.up) {
		doubt(r, "the fleet did not come up: %d of %d minions were ready", c.ready, len(c.up))
	}
	for _, death := range c.deaths {
		doubt(r, "%s ended at %.1f s, though no fault stopped it: %s", death.Daemon, death.At.Seconds(), death.Reason)
	}
}
