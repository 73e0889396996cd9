package fleet

import (
	"context"

	"brine/scenarios"
	"brine/sim/internal/deploy"
	"brine/sim/internal/fleet/agents"
	"brine/sim/internal/fleet/swarm"
	"brine/sim/internal/fleet/wiring"
	"brine/sim/internal/workload"
)

// simulated is the part of a fleet that makes workloads' requests in its members' names.
type simulated interface {
	part
	Send(ctx context.Context, workload int, s *workload.Submission) workload.Ending
	// Collect waits for what workloads do once the load is over, if that is not done in this process.
	Collect(context.Context) error
	Steer(id string, act swarm.Act)
	Sabotage(id string, decide swarm.Saboteur)
	Close()
}

// local is a swarm in this process.
type local struct {
	*swarm.Swarm
	fleet *Fleet
}

func (l local) Send(ctx context.Context, index int, s *workload.Submission) workload.Ending {
	return l.fleet.Drivers[index].Send(ctx, &l.fleet.env, s)
}

func (local) Collect(context.Context) error { return nil }

func (f *Fleet) placeSimulated(ctx context.Context) (err error) {
	first := f.Deployment.Masters()[0]
	f.Transport, f.SSL, f.Routes = first.Transport, first.SSL, map[string][]deploy.Route{}
	for _, group := range f.Scenario.Minions {
		f.Routes[group.Name] = f.Deployment.Routes(group.Name)
	}
	ways := f.ways()
	f.wires = wiring.New(ways)
	config := f.Terms.Swarm(f.Scenario.Minions, f.Run, f.Merger.Local, f.wires.Dial)
	if builtIn := len(ways.Gateways) > 0; builtIn {
		config.Starting = startingOnBuiltIn(config.Groups)
	}
	if config.Key, config.Repertoires = f.Key, f.Repertoires; !f.Offer.TakesAnyKey() {
		config.Admit = f.Deployment.Admit
	}
	if f.Swarm, err = swarm.New(config); err != nil {
		return err
	}
	f.simulated, f.env = local{f.Swarm, f}, workload.Env{Recorder: f.Merger.Local, Swarm: f.Swarm, Deployment: f.Deployment, Listener: f.Listener, Stalls: &f.Merger.Stalls}
	if f.Flags.Count == 0 || !f.Offer.TakesAgentsDirectly() {
		err = f.wires.Provide(f.Swarm.Need())
	}
	if f.Flags.Count == 0 || err != nil {
		return err
	}
	remote, err := agents.Open(ctx, f.Config.Config, f.Repertoires, f.Deployment.Admit, f.wires.Dial)
	if err == nil {
		f.simulated = remote
	}
	return err
}

// startingOnBuiltIn lets more of a very large fleet sign in at once, so that their messages share system calls.
func startingOnBuiltIn(groups []swarm.Group) int {
	const largeFleet, starting = 10_000, 128
	count := 0
	for _, group := range groups {
		count += group.Count
	}
	if count < largeFleet {
		return 0
	}
	return starting
}

func (f *Fleet) ways() wiring.Config {
	ways := wiring.Config{Gateways: map[string]string{}, InMemory: f.Offer.InMemory, Notices: f.Notices, OnRelay: f.Sampler.Follow, OnLoss: f.Abort}
	for _, routes := range f.Routes {
		for master, route := range routes {
			if route.MemorySocket != "" {
				ways.Gateways[f.Deployment.Masters()[master].Address.Host] = route.MemorySocket
			}
		}
	}
	if links, has := f.Deployment.(deploy.Links); has {
		for _, link := range links.Links() {
			if link.Peer != deploy.PeerMinions {
				continue
			}
			if group := f.Scenario.Group(scenarios.GroupName(link.Group)); !group.Real() && !group.Syndic {
				ways.Proxies = append(ways.Proxies, link.Proxy)
			}
		}
	}
	return ways
}

// simulatedMember stops as it is killed, since a minion takes no leave of its master.
type simulatedMember struct {
	of simulated
	id string
}

func (s simulatedMember) Kill()                         { s.Stop() }
func (s simulatedMember) Stop()                         { s.of.Steer(s.id, swarm.Stop) }
func (s simulatedMember) Restart(context.Context) error { s.of.Steer(s.id, swarm.Start); return nil }
func (s simulatedMember) Freeze() error                 { s.of.Steer(s.id, swarm.Freeze); return nil }
func (s simulatedMember) Thaw() error                   { s.of.Steer(s.id, swarm.Thaw); return nil }
