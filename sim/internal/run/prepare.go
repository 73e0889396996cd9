package run

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"slices"
	"strings"

	"brine/internal/exit"
	"brine/internal/salt/pyspy"
	"brine/scenarios"
	"brine/sim/internal/check"
	"brine/sim/internal/deploy"
	"brine/sim/internal/fault"
	"brine/sim/internal/fleet/agents"
	"brine/sim/internal/marker"
	"brine/sim/internal/observe"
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
	// Learn and Traces are the flags of those names.
	Learn  bool
	Traces string
	// Profile has the daemons' stacks sampled.
	Profile bool
	// Conduct, if set, sends the load in place of the plan.
	Conduct func(*Stage)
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
	// spy is nil without Profile.
	spy *pyspy.Spy
	estate
}

// Prepare refuses, as bad input, what the target cannot do. It makes no load, and starts no daemon but to learn.
func Prepare(ctx context.Context, scenario *scenarios.Scenario, config Config) (r *Run, err error) {
	r = &Run{Config: config, scenario: scenario, id: marker.Run("brine-" + strings.ToLower(rand.Text()[:10]))}
	if err := deploy.CheckOptions(scenario); err != nil {
		return nil, err
	}
	if r.offer, err = r.Target.Offer(scenario); err != nil {
		return nil, err
	}
	// Learning takes minutes, so all else is refused first.
	if err := r.collectNeeds(); err != nil {
		return nil, err
	}
	if err := cmp.Or(r.refuseForAgents(), r.leastRoom().fitsIn(roomAt(config.Dir))); err != nil {
		return nil, err
	}
	if err := r.getSpy(ctx); err != nil {
		return nil, err
	}
	if err := r.meetEstate(ctx); err != nil {
		return nil, err
	}
	for i, driver := range r.drivers {
		if driver.Note != "" {
			deploy.Notef(r.Notices, "the workload %s %s", scenario.Workloads[i].Name, driver.Note)
		}
	}
	if r.learnt.Longest > 0 {
		// Callers wait for as long as the jobs are now known to take.
		err = r.collectNeeds()
	}
	return r, err
}

// collectNeeds makes the drivers, and gathers what they, the checks and the faults ask of the target.
func (r *Run) collectNeeds() (err error) {
	scenario := r.scenario
	r.drivers, r.sends, r.needs, r.checks = nil, nil, deploy.Needs{}, check.NeedsOf(scenario.Checks)
	require := func(who string, needs deploy.Needs) {
		err, r.needs = cmp.Or(err, r.offer.Grant(who, needs)), r.needs.With(needs)
	}
	for _, w := range scenario.Workloads {
		driver, refusal := workload.Prepare(w, workload.Setup{Scenario: scenario, Seed: r.Seed, Run: r.id, Offer: r.offer, Executions: r.checks.Executions, Timing: timingOf(scenario, w, r.learnt.Longest)})
		if refusal != nil {
			return cmp.Or(err, refusal)
		}
		require("the workload "+w.Name, driver.Needs)
		r.drivers, r.sends = append(r.drivers, driver), append(r.sends, plan.Count(r.Seed, w))
	}
	if r.Conduct != nil {
		clear(r.sends)
	}
	// What "all" stands for is known only once the workloads are.
	r.checks = check.NeedsOf(check.Expand(scenario.Checks, r.Layout()))
	if r.checks.Inventory {
		require("the check agreement", deploy.Need(deploy.TakeInventory))
	}
	if r.checks.Samples {
		require("the check bounded", deploy.Needs{Abilities: []deploy.Ability{deploy.Sample}, ExactSamples: true})
	}
	if r.checks.Presence && (!r.offer.Presence || scenario.Master.Cluster) {
		err = cmp.Or(err, exit.Badf("the check presence needs master.config.presence_events: true, on masters that brine starts and that are no cluster"))
	}
	if r.checks.Watch {
		require("the check healthy", deploy.Need(deploy.Inspect))
	}
	for _, f := range scenario.Faults {
		require("the fault "+f.Kind, f.Options.(fault.Fault).Needs(scenario))
	}
	if scenario.Master.AbsentKeys > 0 {
		require("master.absent_keys", deploy.Need(deploy.Configure))
	}
	r.needs.Links = append(r.needs.Links, r.linksToWatch()...)
	return err
}

func (r *Run) topics() observe.Topics {
	topics := observe.Topics{Presence: r.checks.Presence}
	for _, counted := range r.checks.Counted {
		topics.Counted = append(topics.Counted, observe.Counted(counted))
	}
	return topics
}

// refuseForAgents refuses what reaches into simulated minions in ways that agents do not carry.
func (r *Run) refuseForAgents() error {
	if err := r.Agents.Validate(); err != nil || r.Agents.Count == 0 {
		return err
	}
	if !slices.ContainsFunc(r.scenario.Minions, func(g scenarios.Group) bool { return !g.Real() }) {
		return exit.Badf("--agents shares out simulated minions, and the scenario has none")
	}
	if r.offer.TLS {
		return exit.Badf("agents are sent no certificates, so --agents cannot go with TLS")
	}
	if r.scenario.Inventoried() {
		return exit.Badf("agents are sent no inventory, so --agents cannot go with --inventory")
	}
	if r.offer.Exposed && slices.ContainsFunc(r.needs.Links, func(l deploy.LinkScope) bool { return l.Peer == deploy.PeerMinions }) {
		return exit.Badf("with --master-listen, agents go straight to the master and past any fault on the minions' links; leave the flag out")
	}
	for i, w := range r.scenario.Workloads {
		if driver := r.drivers[i]; driver.ReachesIntoSwarm {
			return exit.Badf("the workload %s, of kind %s, cannot be used with --agents", w.Name, w.Kind)
		}
	}
	return nil
}
