package core

import (
	"context"
	"errors"
	"fmt"
	"time"

	"brine/internal/wait"
)

var (
	errFailback     = errors.New("failing back to the first master")
	errDisconnected = errors.New("the alive check found no connection")
)

// missesToLeave spares a master that was only busy for a moment.
const missesToLeave = 2

// supervise starts the checks that make a failover link leave its master.
func (l *link) supervise(ctx context.Context, p *peer, leave context.CancelCauseFunc) {
	m := l.minion
	every := func(interval time.Duration, check func() error) {
		m.spawn(func() {
			for wait.For(ctx, max(interval, shortestWait)) == nil && m.pause.wait(ctx) == nil {
				if reason := check(); reason != nil {
					leave(reason)
				}
			}
		})
	}
	if interval := m.settings.aliveInterval; interval > 0 {
		misses := 0
		every(interval, func() error { return p.checkAlive(ctx, &misses) })
	}
	if preferred := l.peers[0]; m.settings.failbackInterval > 0 && p != preferred {
		every(m.settings.failbackInterval, func() error {
			if m.config.Quirks.FailbackToDeadMaster || preferred.session.Ping(ctx, preferred.authTimeout()) == nil {
				return errFailback
			}
			return nil
		})
	}
}

// checkAlive looks at the connection, as Salt does. A frozen master keeps its
// connections, so a resilient minion also wants an answer.
func (p *peer) checkAlive(ctx context.Context, misses *int) error {
	if !p.subscribed.Load() {
		return errDisconnected
	}
	if !p.minion.config.Resilient {
		return nil
	}
	err := p.session.Ping(ctx, p.authTimeout())
	if err == nil {
		*misses = 0
		return nil
	}
	if *misses++; *misses < missesToLeave {
		return nil
	}
	return fmt.Errorf("%d alive checks in a row failed: %w", *misses, err)
}
