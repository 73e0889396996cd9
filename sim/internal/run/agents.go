package run

import (
	"context"
	"slices"

	"brine/internal/exit"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/fault"
	"brine/sim/internal/shard"
	"brine/sim/internal/swarm"
	"brine/sim/internal/wiring"
	"brine/sim/internal/workload"
)

// refuseForAgents refuses what reaches into simulated minions in ways that agents do not carry.
func (r *Run) refuseForAgents() error {
	if err := r.Agents.Validate(); err != nil || r.Agents.Count == 0 {
		return err
	}
	if !slices.ContainsFunc(r.scenario.Minions, func(g scenarios.Group) bool { return !g.Real() }) {
		return exit.Badf("--agents shares out simulated minions, and the scenario has none")
	}
	for i, w := range r.scenario.Workloads {
		if driver := r.drivers[i]; driver.Via == "" && !driver.ByMember {
			return exit.Badf("the workload %s, of kind %s, cannot be used with --agents", w.Name, w.Kind)
		}
	}
	for _, f := range r.scenario.Faults {
		if steering, ok := f.Options.(fault.Steering); ok && steering.SteersSimulated(r.scenario) {
			return exit.Badf("the fault %s acts inside simulated minions, so it cannot be used with --agents", f.Name)
		}
	}
	return nil
}

func (r *Run) openAgents(ctx context.Context, abort context.CancelCauseFunc) (err error) {
	r.agents, err = shard.Open(ctx, shard.Config{Flags: r.Agents, Run: r.id, Dir: r.Dir, Merger: r.merger, Notices: r.Notices, Abort: abort})
	return err
}

// connectFleet makes the way to the masters. With agents, the run's own swarm is never started:
// it has vetted the groups' options, and knows what their connections need and what keys they have.
func (r *Run) connectFleet(config swarm.Config, wires *wiring.Wiring) error {
	if r.agents == nil {
		return wires.Provide(r.env.Swarm.Need())
	}
	assignment := shard.Assignment{
		Scenario: r.scenario.YAML(), Seed: r.Seed, Can: r.Target.Can, Masters: map[string][]swarm.Master{},
		Transport: config.Transport, Release: config.Release, Quirks: config.Quirks, Resilient: config.Resilient, AnswerAll: config.AnswerAll,
	}
	for _, group := range config.Groups {
		assignment.Masters[group.Name] = group.Masters
	}
	for i, driver := range r.drivers {
		if driver.ByMember {
			assignment.Workloads = append(assignment.Workloads, i)
		}
	}
	if !r.Target.Can.Local {
		assignment.Direct = r.env.Running.Masters[0].Address.Host
	} else if err := wires.Provide(r.env.Swarm.Need()); err != nil {
		return err
	}
	return r.agents.Assign(r.scenario.Minions, assignment, wires.Dial)
}

func (r *Run) startSimulated(ctx context.Context) error {
	if r.agents != nil {
		return r.agents.Start(ctx, r.env.Running.Admit)
	}
	return r.env.Swarm.Start(ctx)
}

func (r *Run) simulatedProgress() swarm.Progress {
	if r.agents != nil {
		return r.agents.Progress()
	}
	return r.env.Swarm.Progress()
}

// carryOut sends a submission from here, or from the agent that has its minion.
func (r *Run) carryOut(ctx context.Context, index int, s *workload.Submission) (ending workload.Ending) {
	driver := r.drivers[index]
	if driver.FiresEvent {
		r.env.Listener.Expect(s.Submission, []string{s.Minion})
	}
	if driver.ByMember && r.agents != nil {
		ending = r.agents.Send(ctx, index, s)
	} else {
		ending = driver.Send(ctx, &r.env, s)
	}
	if driver.FiresEvent && ending.Outcome != history.OK {
		r.env.Listener.Forget(s.Submission)
	}
	return ending
}
