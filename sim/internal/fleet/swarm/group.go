package swarm

import (
	"cmp"
	"context"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"time"

	"brine/internal/exit"
	"brine/internal/py/value"
	"brine/internal/salt/saltconf"
	"brine/internal/wait"
	"brine/internal/wire/channel"
	"brine/internal/wire/transport"
	"brine/minion"
	"brine/scenarios"
	"brine/sim/internal/fleet/wiring"
)

type group struct {
	Group
	swarm     *Swarm
	simulator *minion.Simulator
	overTCP   bool
	members   []*Member // Under the swarm's lock.
}

func newGroup(s *Swarm, described Group, shared *channel.Shared) (*group, error) {
	if len(described.Masters) == 0 {
		return nil, exit.Badf("group %s has no master", described.Name)
	}
	config := s.config
	options := saltconf.FromMap(saltconf.Minion, "the config of group "+described.Name, described.Config)
	if config.Transport != "" {
		options.Set("transport", string(config.Transport), "the master's transport")
	}
	if config.SSL != nil {
		options.Set("ssl", value.From(config.SSL), "the master's certificates")
	}
	simulator, err := minion.NewSimulator(minion.SimulatorConfig{
		Options: options, Masters: described.Masters, Release: config.Release, Resilient: config.Resilient, Quirks: config.Quirks,
		SkipFirstPillar: described.SkipFirstPillar, SkipOwnJobs: described.SkipOwnJobs,
		Behaviours: behaviours(described.Behaviour), OwnMaster: config.OwnMaster,
		Owns: func(load *value.Map) bool {
			return config.OwnMaster || config.AnswerAll || config.Run.Submission(load) != 0
		},
		Seed: config.Seed, Shared: shared, Dial: config.Dial, Logger: config.Logger,
	})
	if err != nil {
		return nil, exit.Badf("%w", err)
	}
	options.Ignore("mine_functions")
	if unread := strings.Join(options.Unread(), ", "); unread != "" {
		if config.StrictOptions {
			return nil, exit.Badf("a simulated minion has no use for these options: %s", unread)
		}
		config.Logger.Warn("Options that do nothing to a simulated minion", "group", described.Name, "options", unread)
	}
	overTCP := options.String("transport", "") == string(transport.TCP)
	return &group{Group: described, swarm: s, simulator: simulator, overTCP: overTCP}, nil
}

func behaviours(described map[string]scenarios.Behaviour) map[string]minion.Behaviour {
	converted := make(map[string]minion.Behaviour, len(described))
	for pattern, b := range described {
		converted[pattern] = minion.Behaviour{
			Time:    b.Time.Draw,
			Size:    func(random *rand.Rand) int { return int(b.Size.Draw(random)) },
			Failure: float64(b.Fail),
		}
	}
	return converted
}

func (g *group) id(i int) string {
	if g.IDPrefix != "" {
		return g.IDPrefix + strconv.Itoa(i)
	}
	return g.ID(i)
}

// addMember adds the group's next member, which has no key yet.
func (s *Swarm) addMember(g *group, index int) (*Member, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	index = cmp.Or(index, g.First+len(g.members))
	member := &Member{group: g, serial: len(s.members), index: index, id: g.id(index)}
	if s.members[member.id] != nil {
		return nil, exit.Badf("two simulated minions would have the id %s", member.id)
	}
	if strings.ContainsAny(member.id, "/\\\x00") {
		return nil, exit.Badf("no master takes the id %q, because it could not name a file", member.id)
	}
	s.members[member.id], g.members = member, append(g.members, member)
	return member, nil
}

// launch starts the members and waits until they are ready. One that ends first calls abort.
func (g *group) launch(ctx context.Context, abort context.CancelCauseFunc) error {
	s, members := g.swarm, g.swarm.Members(g.Name)
	began := time.Now()
	for i, member := range members {
		if g.Ramp > 0 {
			due := began.Add(time.Duration(float64(i) / float64(g.Ramp) * float64(time.Second)))
			if err := wait.For(ctx, time.Until(due)); err != nil {
				return err
			}
		}
		select {
		case s.starting <- struct{}{}:
		case <-ctx.Done():
			return ctx.Err()
		}
		member.start(sync.OnceFunc(func() { <-s.starting }), abort)
	}
	for _, member := range members {
		if err := member.WaitReady(ctx); err != nil {
			return err
		}
	}
	return nil
}

// descriptors counts what the group holds at rest: a subscription and a request
// connection for each master in use, and on TCP the one that workloads keep.
func (g *group) descriptors() int {
	each := 2 * g.simulator.Links()
	if g.overTCP {
		each++
	}
	return g.Count * each
}

// Need is what the fleet will hold once it has started.
func (s *Swarm) Need() wiring.Need {
	need := wiring.Need{Minions: s.planned}
	for _, g := range s.groups {
		if need.Descriptors += g.descriptors(); g.Proxied {
			// A proxy has a socket at each side.
			need.OfProxies += 2 * g.descriptors()
		}
		for _, master := range g.Masters {
			need.Hosts = append(need.Hosts, master.Host)
		}
	}
	return need
}
