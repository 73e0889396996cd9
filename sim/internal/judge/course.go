package judge

import (
	"time"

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
	loadBegan             bool
	last                  time.Duration
	deaths                []history.Record
	end                   history.Record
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

func (c *course) observe(record *history.Record) {
	c.last = max(c.last, record.At)
	switch record.Kind {
	case history.PhaseBegan:
		if record.Name == history.PhaseFleet {
			c.fleetBegan = record.At
		}
		c.loadBegan = c.loadBegan || record.Name == history.PhaseLoad
	case history.MinionUp:
		if already, planned := c.up[record.Minion]; planned && !already && !c.loadBegan {
			c.up[record.Minion], c.lastReady = true, record.At
			c.ready++
		}
	case history.Died:
		if len(c.deaths) < maxDeaths {
			c.deaths = append(c.deaths, *record)
		}
	case history.Ended:
		c.end = *record
	}
}

func (c *course) report(r *result.Result) {
	r.Seconds = c.last.Seconds()
	r.Minions = result.Minions{Planned: len(c.up), Ready: c.ready, ReadySeconds: max(c.lastReady-c.fleetBegan, 0).Seconds()}
	switch c.end.Outcome {
	case history.OK:
		r.Complete = true
	case history.Interrupted:
		doubt(r, "the run was interrupted")
	case history.Failed:
		r.Error = c.end.Text
		doubt(r, "the run could not be carried out")
	default:
		doubt(r, "the history is incomplete: it stops after %.1f s, with no record of the run's end", r.Seconds)
	}
	if c.ready < len(c.up) {
		doubt(r, "the fleet did not come up: %d of %d minions were ready", c.ready, len(c.up))
	}
	for _, death := range c.deaths {
		doubt(r, "%s ended at %.1f s, though no fault stopped it: %s", death.Name, death.At.Seconds(), death.Text)
	}
}
