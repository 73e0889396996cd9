// Package core is what real and simulated minions have in common: staying
// connected, admitting jobs, and getting their returns to a master.
//
// A Minion has one link for each hot master, or a single link that moves
// between masters under failover. An idle link is one goroutine, reading its
// subscription; everything else runs only while there is work.
package core

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"brine/internal/py/value"
	"brine/internal/wire/channel"
	"brine/minion/internal/job"
	"brine/minion/internal/release"
)

// Config is everything that a Minion is made of.
type Config struct {
	Identity *channel.Identity
	Masters  []channel.Address
	Settings *Settings
	// Options are what the executor sees.
	Options *value.Map
	// Release says whose habits to keep with a master of some dialect.
	Release func(channel.Dialect) *release.Release
	// Grains is called at the start, and again if the first sign-in changes the release.
	Grains   func(*release.Release) *value.Map
	Executor job.Executor
	// Store keeps proc files and unsent returns. With nil, nothing is written.
	Store *Store

	// Resilient departs from Salt where Salt loses work: a return is kept until a
	// master takes it, a broken link is noticed at once, and a frozen master is left.
	Resilient bool
	// SkipFirstPillar starts the minion with an empty pillar.
	SkipFirstPillar bool
	// OnlyWhenAsked turns off the schedule, mine updates and startup_states.
	OnlyWhenAsked bool
	Quirks        Quirks

	// Observe, which may be nil, is called from many goroutines and must not block.
	Observe func(Event)
	Logger  *slog.Logger
	// Random must be safe for concurrent use.
	Random *rand.Rand
}

// Minion is one life of one minion: it runs once.
type Minion struct {
	config   Config
	settings *Settings
	grains   atomic.Pointer[value.Map]
	links    []*link
	jobs     jobTable
	pause    pause
	settled  sync.Once // The first sign-in has decided the release.

	mu      sync.Mutex
	stopped bool
	workers sync.WaitGroup
}

// New prepares a minion, and sends nothing.
func New(config Config) *Minion {
	m := &Minion{config: config, settings: config.Settings}
	m.grains.Store(config.Grains(config.Release(channel.V3)))
	if names := m.settings.autosignGrains; len(names) > 0 {
		config.Identity.AutosignGrains = m.pickGrains(names)
	}
	peers := make([]*peer, len(config.Masters))
	for i, address := range config.Masters {
		peers[i] = newPeer(m, i, address)
	}
	if m.settings.failover {
		if m.settings.randomMaster {
			config.Random.Shuffle(len(peers), func(i, j int) { peers[i], peers[j] = peers[j], peers[i] })
		}
		m.links = []*link{newLink(m, peers)}
		return m
	}
	for i := range peers {
		m.links = append(m.links, newLink(m, peers[i:i+1]))
	}
	return m
}

// Run serves the masters until ctx ends, and then returns nil once every job has
// ended. It returns an error if all of them have rejected the minion's key.
func (m *Minion) Run(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer m.finish(cancel)
	if len(m.links) == 1 {
		return m.links[0].run(ctx)
	}
	failures := make([]error, len(m.links))
	var links sync.WaitGroup
	for i, l := range m.links {
		links.Go(func() { failures[i] = l.run(ctx) })
	}
	links.Wait()
	if ctx.Err() != nil {
		return nil
	}
	return errors.Join(failures...)
}

func (m *Minion) finish(cancel context.CancelFunc) {
	cancel()
	m.mu.Lock()
	m.stopped = true
	m.mu.Unlock()
	for _, l := range m.links {
		l.scheduler.stop()
	}
	m.workers.Wait()
}

// spawn runs work on a goroutine that Run waits for, unless Run is over.
func (m *Minion) spawn(work func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.stopped {
		m.workers.Go(work)
	}
}

// Freeze keeps the minion from reading publishes and from sending, until Thaw.
func (m *Minion) Freeze() { m.pause.hold() }

// Thaw undoes one Freeze.
func (m *Minion) Thaw() { m.pause.release() }

// settle gives the minion the grains of the release that it turns out to play.
func (m *Minion) settle(played *release.Release) {
	m.settled.Do(func() {
		if played != m.config.Release(channel.V3) {
			m.grains.Store(m.config.Grains(played))
		}
	})
}

func (m *Minion) pickGrains(names []string) *value.Map {
	picked := value.NewMapSized(len(names))
	for _, name := range names {
		picked.Set(name, m.grains.Load().Get(name))
	}
	return picked
}

// pause stands in for a stopped process. It costs one atomic load while nobody holds it.
type pause struct {
	mu      sync.Mutex
	holders int
	lifted  atomic.Pointer[chan struct{}]
}

func (p *pause) hold() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.holders++; p.holders == 1 {
		p.lifted.Store(new(make(chan struct{})))
	}
}

func (p *pause) release() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.holders == 1 {
		close(*p.lifted.Swap(nil))
	}
	p.holders = max(0, p.holders-1)
}

func (p *pause) held() bool { return p.lifted.Load() != nil }

func (p *pause) wait(ctx context.Context) error {
	if lifted := p.lifted.Load(); lifted != nil {
		select {
		case <-*lifted:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
