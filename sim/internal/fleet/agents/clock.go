package agents

import (
	"cmp"
	"slices"
	"time"
)

// clockReadings is how many are kept: enough to hold a quick one, and too few for clocks to drift apart meanwhile.
const clockReadings = 80

// clock turns an agent's times into the run's. It errs only on the late side, so that
// nothing a minion did can seem to precede the send or the fault that caused it.
type clock struct {
	readings []reading
	last     time.Duration
}

// reading is one look at an agent's clock. Adding offset makes its times late by no more than trip.
type reading struct{ offset, trip time.Duration }

// read takes in that the agent's clock showed remote between asked and answered.
func (c *clock) read(asked, remote, answered time.Duration) {
	if len(c.readings) == clockReadings {
		c.readings = slices.Delete(c.readings, 0, 1)
	}
	c.readings = append(c.readings, reading{answered - remote, answered - asked})
}

// best needs a reading.
func (c *clock) best() reading {
	best := slices.MinFunc(c.readings, func(a, b reading) int { return cmp.Compare(a.offset, b.offset) })
	best.trip = slices.MinFunc(c.readings, func(a, b reading) int { return cmp.Compare(a.trip, b.trip) }).trip
	return best
}

// convert keeps an agent's records in their order, even when a better offset has been found.
func (c *clock) convert(remote, offset time.Duration) time.Duration {
	c.last = max(remote+offset, c.last+1)
	return c.last
}
