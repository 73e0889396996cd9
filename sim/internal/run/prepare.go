package run

import (
	"cmp"
	"crypto/rand"
	"io"
	"slices"
	"strings"

	"brine/internal/exit"
	"brine/scenarios"
	"brine/sim/internal/check"
	"brine/sim/internal/deploy"
	"brine/sim/internal/fault"
	"brine/sim/internal/fleet/agents"
	"brine/sim/internal/marker"
	"brine/sim/internal/plan"
	"brine/sim/internal/workload"
)

// Config is what a run needs besides its scenario.
type Config struct {
	Target deploy.Target
	Agents agents.Flags
	// Dir is the run's folder. Nothing is put there before Execute.
	Dir          string
	Seed         int64
	MinionQuirks []string
	AnswerAll    bool
	// Notices gets what the user should know while the run goes on.
	Notices io.Writer
}

// Run is a scenario that its target has agreed to. Nothing changes it once it is prepared.
type Run struct {
	Config
	scenario *scenarios.Scenario
	id       marker.Run
	offer    deploy.Offer
	drivers  []*workload.Driver
	// sends has how many submissions each open loop plans.
	sends []int64
	// checks is what the checks ask of the run, and needs what they, the workloads and the faults ask of the target.
	checks check.Needs
	needs  deploy.Needs
}

// Prepare refuses, as bad input, what the target cannot do. It starts no daemon and makes no load.
func Prepare(scenario *scenarios.Scenario, config Config) (r *Run, err error) {
	r = &Run{Config: config, scenario: scenario, id: marker.Run("brine-" + strings.ToLower(rand.Text()[:10])), checks: check.NeedsOf(scenario.Checks)}
	if err := deploy.CheckOptions(scenario); err != nil {
		return nil, err
	}
	if r.offer, err = r.Target.Offer(scenario); err != nil {
		return nil, err
	}
	require := func(who string, needs deploy.Needs) {
		err, r.needs = cmp.Or(err, r.offer.Grant(who, needs)), r.needs.With(needs)
	}
	for _, w := range scenario.Workloads {
		driver, refusal := workload.Prepare(w, workload.Setup{Scenario: scenario, Seed: r.Seed, Run: r.id, Offer: r.offer, Executions: r.checks.Executions, Timing: timingOf(scenario, w)})
		if refusal != nil {
			return nil, cmp.Or(err, refusal)
		}
		require("the workload "+w.Name, driver.Needs)
		if driver.Note != "" {
			deploy.Notef(r.Notices, "the workload %s %s", w.Name, driver.Note)
		}
		r.drivers, r.sends = append(r.drivers, driver), append(r.sends, plan.Count(r.Seed, w))
	}
	// What "all" stands for is known only once the workloads are.
	r.checks = check.NeedsOf(check.Expand(scenario.Checks, r.Layout()))
	if r.checks.Inventory {
		require("the check agreement", deploy.Need(deploy.TakeInventory))
	}
	if r.checks.Samples {
		require("the check bounded", deploy.Needs{Abilities: []deploy.Ability{deploy.Sample}, ExactSamples: true})
	}
	if r.checks.Watch {
		require("the check healthy", deploy.Need(deploy.Inspect))
	}
	for _, f := range scenario.Faults {
		require("the fault "+f.Kind, f.Options.(fault.Fault).Needs(scenario))
	}
	return r, cmp.Or(err, r.refuseForAgents(), r.leastRoom().fitsIn(roomAt(config.Dir)))
}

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
