package minion

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"brine/internal/py/value"
	"brine/internal/salt/invented"
	"brine/internal/salt/saltconf"
	"brine/internal/salt/trace"
	"brine/internal/wire/channel"
	"brine/internal/wire/crypt"
	"brine/internal/wire/transport"
	"brine/minion/internal/core"
	"brine/minion/internal/release"
	"brine/minion/internal/simulated"
)

// The types that a Simulator's caller meets.
type (
	// Address is where a master listens.
	Address = channel.Address
	// Key is a minion's private key.
	Key = crypt.PrivateKey
	// Event is something that happened to a simulated minion.
	Event = core.Event
	// Line makes requests in a simulated minion's name, outside any job.
	Line = core.Line
	// JobError is what a Line returns for a job that ran and failed.
	JobError = core.JobError
	// Behaviour shapes a simulated minion's answers to some functions.
	Behaviour = simulated.Behaviour
	// Sabotage is what a bad minion does to one job.
	Sabotage = simulated.Sabotage
)

// The stages of an Event.
const (
	SignedIn     = core.SignedIn
	Delayed      = core.Delayed
	Up           = core.Up
	Down         = core.Down
	Undecodable  = core.Undecodable
	Received     = core.Received
	Executed     = core.Executed
	Returned     = core.Returned
	Acknowledged = core.Acknowledged
	Requested    = core.Requested
	Scheduled    = core.Scheduled
)

// The kinds of Sabotage.
const (
	Behave   = simulated.Behave
	Nonsense = simulated.Nonsense
	Die      = simulated.Die
)

// SimulatorConfig describes a group of like simulated minions.
type SimulatorConfig struct {
	// Options are Salt's minion options. Where the masters are is not read from them.
	Options *Config
	Masters []Address
	// Release is the version of Salt to play. If empty, it follows from the master's dialect.
	Release string
	// Resilient makes them keep returns and leave a frozen master as `brine minion`
	// does, where Salt's minions give up or stay.
	Resilient       bool
	SkipFirstPillar bool
	// SkipOwnJobs keeps them from running a schedule, mine updates and start-up states by themselves.
	SkipOwnJobs bool
	Behaviours  map[string]Behaviour
	// Owns picks the jobs to play along with. Others, ping and find_job aside,
	// get an error that says that the minion is simulated.
	Owns func(load *value.Map) bool
	// OwnMaster allows what would litter a master in production: mine data and scheduled jobs.
	OwnMaster bool
	Quirks    []string

	Seed int64
	// Shared, Dial and Logger may be nil: for a cache of the group's own, the real network and no log.
	Shared *channel.Shared
	Dial   transport.Dial
	Logger *slog.Logger
}

// Simulator makes the simulated minions of one group.
type Simulator struct {
	template core.Config
	model    *simulated.Model
	machine  *invented.Machine
	grains   *value.Map
	seed     int64
}

// NewSimulator checks a group's configuration.
func NewSimulator(config SimulatorConfig) (*Simulator, error) {
	config.Options = cmp.Or(config.Options, saltconf.FromMap(saltconf.Minion, "", nil))
	config.Shared, config.Logger = cmp.Or(config.Shared, &channel.Shared{}), cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	settings, grains := core.ReadSettings(config.Options), config.Options.Map("grains")
	if keepAlive := saltKeepAlive(config.Options); !config.Resilient {
		config.Dial = withKeepAlive(config.Dial, keepAlive)
	}
	if err := config.Options.Err(); err != nil {
		return nil, err
	}
	settings.Line.Dial, settings.Line.Shared, settings.Line.FinishOldKey = config.Dial, config.Shared, config.Resilient
	quirks, err := parseQuirks(config.Quirks, nil)
	if err != nil {
		return nil, err
	}
	played, err := releaseToPlay(config.Release)
	if err != nil {
		return nil, err
	}
	return &Simulator{
		template: core.Config{
			Masters: config.Masters, Settings: settings, Options: config.Options.All(), Release: played, Quirks: quirks, Logger: config.Logger,
			Resilient: config.Resilient, SkipFirstPillar: config.SkipFirstPillar, OnlyWhenAsked: !config.OwnMaster || config.SkipOwnJobs,
		},
		model:   &simulated.Model{Behaviours: config.Behaviours, Owns: config.Owns, SendsMine: config.OwnMaster},
		machine: invented.NewMachine(), grains: grains, seed: config.Seed,
	}, nil
}

func releaseToPlay(version string) (func(channel.Dialect) *release.Release, error) {
	if version == "" {
		releases := release.ByDialect()
		return func(dialect channel.Dialect) *release.Release { return releases[dialect] }, nil
	}
	played, err := release.Parse(version)
	if err != nil {
		return nil, fmt.Errorf("the release to play: %w", err)
	}
	return func(channel.Dialect) *release.Release { return played }, nil
}

// Links is how many masters each minion is connected to at once.
func (s *Simulator) Links() int {
	if s.template.Settings.Failover() {
		return 1
	}
	return len(s.template.Masters)
}

// Simulated is one simulated minion. It keeps its key, its master's key and its
// file cache from one Run to the next.
type Simulated struct {
	config   core.Config
	executor *simulated.Executor
	life     atomic.Pointer[core.Minion]
}

// NewKey makes a key for a simulated minion.
func NewKey() (*Key, error) { return crypt.GenerateKey() }

// New makes a minion, and does not start it. Observe must not block.
func (s *Simulator) New(id string, key *Key, grains *value.Map, observe func(Event)) *Simulated {
	sum := sha256.Sum256([]byte(id))
	config := s.template
	config.Random = sharedRandom(uint64(s.seed), binary.BigEndian.Uint64(sum[:]))
	executor := simulated.New(s.model, config.Random)
	config.Identity = &channel.Identity{ID: id, Key: key, Trust: &channel.Trust{}}
	config.Executor, config.Observe, config.Logger = executor, observe, config.Logger.With("minion", id)
	config.Grains = func(played *release.Release) *value.Map {
		return s.machine.Grains(id, played.Version, played.Numbers, s.grains.Copy().Update(grains))
	}
	return &Simulated{config: config, executor: executor}
}

// Replay has the minion answer those calls as a real one was seen to, at first with an empty file cache if cold. It must come before Run.
func (s *Simulated) Replay(traces trace.Repertoire, cold bool) { s.executor.Replay(traces, cold) }

// Run is one life of the minion. It returns nil once ctx has ended, or an error
// if the masters reject its key. Lives must not overlap.
func (s *Simulated) Run(ctx context.Context) error {
	life := core.New(s.config)
	s.life.Store(life)
	defer s.life.Store(nil)
	return life.Run(ctx)
}

// Freeze keeps a running minion from reading publishes and from sending, until thaw is called.
func (s *Simulated) Freeze() (thaw func()) {
	life := s.life.Load()
	if life == nil {
		return func() {}
	}
	life.Freeze()
	return sync.OnceFunc(life.Thaw)
}

// Line returns the way to a master, given by its index or as -1 for any. It
// fails if the minion has not come up on that master.
func (s *Simulated) Line(master int) (Line, error) {
	if life := s.life.Load(); life != nil {
		return life.Line(master)
	}
	return Line{}, core.ErrNotConnected
}

// Sabotage has decide consulted for each job from now on. Nil ends that.
func (s *Simulated) Sabotage(decide func(load *value.Map) Sabotage) { s.executor.Sabotage(decide) }

type lockedSource struct {
	mu  sync.Mutex
	pcg rand.PCG
}

func (s *lockedSource) Uint64() uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.pcg.Uint64()
}

// sharedRandom returns a generator that is safe for concurrent use.
func sharedRandom(seed, stream uint64) *rand.Rand {
	return rand.New(&lockedSource{pcg: *rand.NewPCG(seed, stream)})
}
