// Package clock gives the master a wall clock that a fault can freeze or step.
package clock

import (
	"sync"
	"time"
)

// Clock follows its source until it is frozen or stepped.
type Clock struct {
	source func() time.Time

	mu     sync.Mutex
	offset time.Duration
	frozen time.Time // zero while the clock runs
}

// New returns a clock that reads source.
func New(source func() time.Time) *Clock { return &Clock{source: source} }

// Now returns the wall time, without a monotonic reading that would hide a step.
func (c *Clock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.frozen.IsZero() {
		return c.frozen.Add(c.offset)
	}
	return c.source().Round(0).Add(c.offset)
}

// Freeze stops the clock.
func (c *Clock) Freeze() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.frozen.IsZero() {
		c.frozen = c.source().Round(0)
	}
}

// Step moves the clock, backward if by is negative.
func (c *Clock) Step(by time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.offset += by
}

// Reset undoes every freeze and step.
func (c *Clock) Reset() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.offset, c.frozen = 0, time.Time{}
}
