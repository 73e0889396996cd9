// Package swarm runs a fleet of simulated minions in this process.
//
//	fleet, err := swarm.New(config)
//	defer fleet.Close()
//	err = fleet.Start(ctx) // Returns once every minion is ready.
package swarm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"brine/internal/event"
	"brine/internal/salt/trace"
	"brine/internal/wire/channel"
	"brine/internal/wire/crypt"
	"brine/internal/wire/transport"
	"brine/scenarios"
	"brine/sim/internal/marker"
)

// defaultStarting keeps the last in line within Salt's 5 s for a sign-in, on a
// master that spends a fifth of a second on each minion's pillar.
const defaultStarting = 16

// Master is where a group finds one master. Set PublishPort if a proxy stands
// in front of it: a sign-in reply names the master's own.
type Master = channel.Address

// Group is a set of like minions and their way to the masters.
type Group struct {
	scenarios.Group
	// Masters are hot unless the group's config says master_type: failover.
	// Records name a master by its index here.
	Masters []Master
	// Proxied says that its connections pass through a proxy in this process, which takes two more open files for each.
	Proxied bool
	// IDPrefix, if set, makes ids of itself and a number, in place of the group's own.
	IDPrefix string
	// First is the number of its first member, where it is a share of a larger group.
	First int
}

// Config describes a fleet.
type Config struct {
	Groups []Group
	// Transport is the masters', and overrides the groups' option unless empty.
	Transport transport.Kind
	// SSL, unless nil, is the option of that name.
	SSL map[string]string
	// Release is the version of Salt to play. If empty, it follows from the master's dialect.
	Release string
	// Resilient makes the minions keep returns until a master takes them, and leave a frozen
	// master, as `brine minion` does. Otherwise they keep the timers of the release.
	Resilient bool
	// StrictOptions makes an error of an option that does nothing to a simulated minion.
	StrictOptions bool
	// Quirks are the minion's. Those about proc files do nothing to a simulated minion.
	Quirks []string

	// OwnMaster says that brine started every master for this fleet. The minions then use
	// weak keys that cost nothing to make, answer every job and may send mine data.
	OwnMaster bool
	// Key, if set, is every minion's in place of a weak one, for a master that holds secrets. Salt files it under each id.
	Key *crypt.PrivateKey
	// Repertoires has, by id, what a real minion like that one was seen to do.
	Repertoires map[string]trace.Repertoire
	// OwnAddresses has each connect from a loopback address of its own, which is also among its grains.
	OwnAddresses bool
	// AnswerAll makes them play along with jobs that are not Run's.
	AnswerAll bool
	// Admit, unless nil, is given all the public keys in PEM, by id, before any minion signs in.
	Admit func(context.Context, map[string]string) error
	// Starting bounds the minions that are between their first sign-in and being ready. 0 means 16.
	Starting int

	Run      marker.Run
	Seed     int64
	Recorder event.Recorder
	// Logger gets the minions' own logs, and may be nil. So may Dial.
	Logger *slog.Logger
	Dial   transport.Dial
}

// Swarm is a fleet. It is safe for concurrent use.
type Swarm struct {
	config Config
	groups []*group
	pool   [poolSize]pooledKey

	life      context.Context
	end       context.CancelFunc
	starting  chan struct{}
	planned   int
	keyed     atomic.Int64
	ready     atomic.Int64
	unsettled atomic.Int64
	obstacle  atomic.Pointer[error]

	mu      sync.Mutex
	members map[string]*Member
}

// New checks the configuration, and starts nothing.
// A mistake in the configuration carries exit.BadInput.
func New(config Config) (*Swarm, error) {
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	s := &Swarm{config: config, members: map[string]*Member{}}
	s.starting = make(chan struct{}, cmp.Or(max(config.Starting, 0), defaultStarting))
	shared := &channel.Shared{}
	for _, described := range config.Groups {
		g, err := newGroup(s, described, shared)
		if err != nil {
			return nil, err
		}
		s.groups, s.planned = append(s.groups, g), s.planned+g.Count
	}
	for _, g := range s.groups {
		for range g.Count {
			if _, err := s.addMember(g, 0); err != nil {
				return nil, err
			}
		}
	}
	s.life, s.end = context.WithCancel(context.Background())
	return s, nil
}

// Start makes the keys, starts each group at its ramp, and returns once every minion is ready:
// signed in, subscribed and announced. If ctx ends first, the error says what held them up.
// Whatever it returns, the minions that have started run until Close.
func (s *Swarm) Start(ctx context.Context) error {
	var all []*Member
	for _, g := range s.groups {
		all = append(all, s.Members(g.Name)...)
	}
	err := s.assignKeys(ctx, all)
	if err == nil {
		err = s.launch(ctx)
	}
	if err == nil {
		return nil
	}
	progress := s.Progress()
	if ctx.Err() != nil && progress.Obstacle != nil {
		err = fmt.Errorf("%w; the last obstacle: %w", err, progress.Obstacle)
	}
	return fmt.Errorf("%d of %d simulated minions came up: %w", progress.Ready, progress.Planned, err)
}

func (s *Swarm) launch(ctx context.Context) error {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	var groups sync.WaitGroup
	for _, g := range s.groups {
		groups.Go(func() {
			if err := g.launch(ctx, abort); err != nil {
				abort(err)
			}
		})
	}
	groups.Wait()
	return context.Cause(ctx)
}

// Progress says how far a fleet has come.
type Progress struct {
	Planned int
	// Keyed have their key. Ready have come up at least once, and include those that joined.
	Keyed, Ready int
	// Unsettled counts the run's jobs that minions have begun and not yet handed over.
	Unsettled int
	// Obstacle is the latest reason why some minion had to wait, or nil.
	Obstacle error
}

// Progress can be asked at any time.
func (s *Swarm) Progress() Progress {
	progress := Progress{Planned: s.planned, Keyed: int(s.keyed.Load()), Ready: int(s.ready.Load()), Unsettled: int(s.unsettled.Load())}
	if err := s.obstacle.Load(); err != nil {
		progress.Obstacle = *err
	}
	return progress
}

// Member returns the minion with this id, or nil.
func (s *Swarm) Member(id string) *Member {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.members[id]
}

// Members returns a group's minions in order, without those that joined later. Read only.
func (s *Swarm) Members(group string) []*Member {
	s.mu.Lock()
	defer s.mu.Unlock()
	if g := s.group(group); g != nil {
		return g.members[:g.Count:g.Count]
	}
	return nil
}

func (s *Swarm) group(name string) *group {
	for _, g := range s.groups {
		if g.Name == name {
			return g
		}
	}
	return nil
}

// Join adds the group's minion with that index, or for 0 its next one, and returns once it is ready.
// It does not wait its turn among those starting.
func (s *Swarm) Join(ctx context.Context, group string, index int) (*Member, error) {
	g := s.group(group)
	if g == nil {
		return nil, fmt.Errorf("no simulated group is named %q", group)
	}
	member, err := s.addMember(g, index)
	if err == nil {
		err = s.assignKeys(ctx, []*Member{member})
	}
	if err != nil {
		return nil, err
	}
	member.Start()
	return member, member.WaitReady(ctx)
}

// Close stops every minion and waits for them.
func (s *Swarm) Close() {
	s.end()
	s.mu.Lock()
	members := slices.Collect(maps.Values(s.members))
	s.mu.Unlock()
	for _, member := range members {
		member.Stop()
	}
}

// ErrStopped means that a minion was stopped before it was ready.
var ErrStopped = errors.New("the simulated minion is stopped")
