package swarm

import (
	"context"
	"fmt"
	"net"
	"slices"
	"sync"
	"sync/atomic"

	"brine/internal/event"
	"brine/internal/py/value"
	"brine/internal/wire/channel"
	"brine/internal/wire/crypt"
	"brine/internal/wire/relay"
	"brine/minion"
)

// Member is one simulated minion. It is safe for concurrent use.
type Member struct {
	group *group
	// serial counts over the swarm, and index over the group.
	serial, index int
	id            string
	key           atomic.Pointer[crypt.PrivateKey]
	minion        atomic.Pointer[minion.Simulated]
	life          atomic.Pointer[life]
	// counted is whether it has ever been ready.
	counted atomic.Bool

	control sync.Mutex // Orders starts, stops and freezes.
	thaw    func()

	keeping sync.Mutex
	kept    map[int]*channel.Conn // By master.
}

// life is the time from one start of a member to its stop.
type life struct {
	stop context.CancelFunc
	// stepAside gives up the member's place among those starting.
	stepAside func()
	linksUp   atomic.Int32
	wasReady  atomic.Bool
	ready     chan struct{}
	ended     chan struct{}
	err       error // Set before ended is closed.
}

// ID is the minion's id.
func (m *Member) ID() string { return m.id }

// address is the member's own on loopback, clear of those of masters and proxies.
func (m *Member) address() net.IP {
	return net.IPv4(127, byte(128+m.serial>>16), byte(m.serial>>8), byte(m.serial))
}

// grains are those that the scenario gives it. A master takes a minion for present if one of its ipv4 is connected.
func (m *Member) grains() *value.Map {
	grains := m.group.GrainsOf(m.index)
	if m.group.swarm.config.OwnAddresses {
		grains.Set("ipv4", slices.Concat(grains.List("ipv4"), []any{m.address().String()}))
	}
	return grains
}

// Key is the minion's key, which it has from before its first sign-in, and nil until then.
func (m *Member) Key() *crypt.PrivateKey { return m.key.Load() }

// Start starts a stopped member, which signs in afresh under its old key. It does not wait.
func (m *Member) Start() { m.start(func() {}, func(error) {}) }

func (m *Member) start(stepAside func(), onFailure func(error)) {
	m.control.Lock()
	defer m.control.Unlock()
	s, simulated := m.group.swarm, m.minion.Load()
	if m.life.Load() != nil || simulated == nil || s.life.Err() != nil {
		stepAside()
		return
	}
	ctx, stop := context.WithCancel(s.life)
	if s.config.OwnAddresses {
		ctx = relay.WithSource(ctx, m.address())
	}
	l := &life{stop: stop, stepAside: stepAside, ready: make(chan struct{}), ended: make(chan struct{}), err: ErrStopped}
	m.life.Store(l)
	go func() {
		defer close(l.ended)
		defer stepAside()
		if err := simulated.Run(ctx); err != nil {
			l.err = fmt.Errorf("%s: %w", m.id, err)
			onFailure(l.err)
		}
	}()
}

// WaitReady returns once the member has come up on all of its masters since its last start.
func (m *Member) WaitReady(ctx context.Context) error {
	l := m.life.Load()
	if l == nil {
		return ErrStopped
	}
	select {
	case <-l.ready:
		return nil
	case <-l.ended:
		return l.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Stop ends the member as a kill would: its connections close, and its jobs and unsent returns are lost.
func (m *Member) Stop() {
	m.control.Lock()
	defer m.control.Unlock()
	if l := m.life.Load(); l != nil {
		l.stop()
		<-l.ended
		m.life.Store(nil)
	}
	m.thawLocked()
	m.closeKept()
}

// Freeze keeps the member from reading publishes and from sending, with its connections open, until Thaw.
func (m *Member) Freeze() {
	m.control.Lock()
	defer m.control.Unlock()
	if simulated := m.minion.Load(); simulated != nil && m.thaw == nil {
		m.thaw = simulated.Freeze()
	}
}

// Thaw undoes Freeze.
func (m *Member) Thaw() {
	m.control.Lock()
	defer m.control.Unlock()
	m.thawLocked()
}

func (m *Member) thawLocked() {
	if m.thaw != nil {
		m.thaw()
		m.thaw = nil
	}
}

// Sabotage has decide say, as each job starts, whether the member is to behave, answer
// minion.Nonsense, or let the job minion.Die with no return. Nil ends that. The job is its publish.
func (m *Member) Sabotage(decide func(job *value.Map) minion.Sabotage) {
	if simulated := m.minion.Load(); simulated != nil {
		simulated.Sabotage(decide)
	}
}

func (m *Member) observe(step minion.Event) {
	s := m.group.swarm
	if s.config.Recorder != (event.Recorder{}) {
		m.record(step)
	}
	switch l := m.life.Load(); step.Stage {
	case minion.Up:
		if int(l.linksUp.Add(1)) == m.group.simulator.Links() && !l.wasReady.Swap(true) {
			if !m.counted.Swap(true) {
				s.ready.Add(1)
			}
			l.stepAside()
			close(l.ready)
		}
	case minion.Down:
		l.linksUp.Add(-1)
	case minion.Delayed:
		s.obstacle.Store(new(fmt.Errorf("%s %w", m.id, step.Err)))
		// One whose key is pending must not keep the others from showing theirs.
		l.stepAside()
	}
}
