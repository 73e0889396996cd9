package deploy

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"brine/internal/exit"
	"brine/internal/py/value"
	"brine/internal/salt/client"
	"brine/internal/salt/saltconf"
	"brine/sim/history"
)

// Ability is something that only some targets allow.
type Ability string

// The abilities. Those from CallMinions on come with an interface in controls.go.
const (
	// Exclusive: the masters serve this run alone. So they may hold weak keys and the run's garbage, and a glob reaches no other minion.
	Exclusive Ability = "exclusive"
	// Configure: the masters' options, files and pillar can be added to.
	Configure Ability = "configure"
	// Disrupt: daemons may be stopped, and proxies put in their way.
	Disrupt Ability = "disrupt"
	// Inspect: each daemon's processes can be listed and limited.
	Inspect Ability = "inspect"
	// LimitProcesses: a limit on the number of processes binds the daemons.
	LimitProcesses Ability = "limit-processes"
	// Sample: the masters' processes are sampled.
	Sample Ability = "sample"
	// LocalClient, SaltCommand and API: Master.Client, Master.Command and Master.API work.
	LocalClient Ability = "local-client"
	SaltCommand Ability = "salt-command"
	API         Ability = "api"

	// HoldGuests: the key of an id that starts with GuestPrefix stays pending, and the deployment is a KeyHolder.
	HoldGuests Ability = "hold-guests"
	// ServePeers: a job that a minion asks for is not known to hang the master.
	ServePeers Ability = "serve-peers"
	// ScheduleModule: real minions have schedule.add and schedule.delete.
	ScheduleModule Ability = "schedule-module"

	// Orchestrate: the masters have the runner state.orchestrate.
	Orchestrate Ability = "orchestrate"

	CallMinions   Ability = "call-minions"
	Upgrade       Ability = "upgrade"
	SignalWorkers Ability = "signal-workers"
	RotateKey     Ability = "rotate-key"
	HoldRenders   Ability = "hold-renders"
	TakeInventory Ability = "take-inventory"
	EditTrees     Ability = "edit-trees"
)

// GuestPrefix starts the ids of minions that are no part of the fleet.
const GuestPrefix = "brine-guest-"

// AbsentPrefix starts the ids of master.absent_keys, and a number from 0 ends them.
const AbsentPrefix = "brine-absent-"

// APIUser is the one user of the APIs that brine starts.
const APIUser = "brine"

// SetClock is the ability to upset the clocks of daemons in that role.
func SetClock(role history.Role) Ability { return Ability("set-clock " + role) }

// CatchJobs is the ability to suspend the jobs of that group of real minions.
func CatchJobs(group string) Ability { return Ability("catch-jobs " + group) }

// Needs is what one workload, fault or check asks of a target, or all of a run's together.
type Needs struct {
	Abilities []Ability
	// When names the setting from which the needs arise, as in " with how: nonsense".
	When string
	// Workers is how many each master must have.
	Workers int
	// Releases are those to have at hand for Upgrade.
	Releases []string
	// ExactSamples has every sample count cache files and shared pages afresh, whatever that costs.
	ExactSamples bool

	// Files go into the file root, by relative path, ahead of the scenario's and the user's.
	Files map[string]string
	// Pillars are given to minions besides whatever the scenario's or the user's top file gives.
	Pillars []Pillar
	// MasterConfig is merged into each master's options. Lists, such as ext_pillar, are added to.
	MasterConfig *value.Map

	// Links get a proxy each. PipedStderr get a stderr that can be broken, and Clocks a clock that can be set.
	Links               []LinkScope
	PipedStderr, Clocks []DaemonScope
}

// Need returns the Needs of one that asks only for abilities.
func Need(abilities ...Ability) Needs { return Needs{Abilities: abilities} }

// Pillar is one pillar file and the minions that get it.
type Pillar struct {
	// Name, if set, is that of the SLS, by which EditPillar knows it.
	Name string
	// Glob matches the minions' ids. If it is "", IDs lists them, which costs each render more.
	Glob string
	IDs  []string
	// Text is the SLS file.
	Text string
}

// With returns both needs together.
func (n Needs) With(more Needs) Needs {
	files := map[string]string{}
	maps.Copy(files, n.Files)
	maps.Copy(files, more.Files)
	config := value.Clone(value.NewMap().Update(n.MasterConfig))
	config.Merge(value.Clone(more.MasterConfig), true)
	return Needs{
		Abilities: slices.Concat(n.Abilities, more.Abilities), Workers: max(n.Workers, more.Workers), ExactSamples: n.ExactSamples || more.ExactSamples,
		Releases: slices.Concat(n.Releases, more.Releases), Files: files, Pillars: slices.Concat(n.Pillars, more.Pillars), MasterConfig: config,
		Links: slices.Concat(n.Links, more.Links), PipedStderr: slices.Concat(n.PipedStderr, more.PipedStderr), Clocks: slices.Concat(n.Clocks, more.Clocks),
	}
}

// Offer is what a target provides for one scenario. It is plain data, which agents are sent too.
type Offer struct {
	// Abilities has "" for each that the target allows. Any other text says why it does not,
	// in words that follow "the fault so-and-so". One that is missing takes daemons that brine starts.
	Abilities map[Ability]string
	// Workers is the number of each master's workers, or 0 if it is not known.
	Workers int
	Upkeep  history.Upkeep
	// Options are those that the user chose for masters and minions, as the result shows them.
	Options []history.Option
	// MasterBytes and MinionBytes are the least memory that a master and a real minion will take.
	MasterBytes, MinionBytes int
	// MinionRelease is the version of Salt for simulated minions to play, or "" for that of the master's dialect.
	MinionRelease string
	// Resilient has them keep the timers of the built-in minion, and InMemory do without TCP however few they are.
	Resilient, InMemory bool
	// SaltMasters is set if the masters are Salt's and brine starts them, and SaltMinions if the real minions are Salt's.
	SaltMasters, SaltMinions bool
	// Private is set if the masters serve the user's own trees or options. They then accept no key but those given to Admit.
	Private bool
	// Exposed is set if the master that brine starts listens where agents can reach it. It is then Private.
	Exposed bool
	// Presence is set if the masters tell which minions are connected, which they do by address.
	Presence bool
	TLS      bool
	Callers  CallerTimers
}

// CallerTimers are the master's options by which its command, runners and API wait.
type CallerTimers struct{ Timeout, Gather, Publish time.Duration }

// CallerTimersOf reads a master's options, which may be nil.
func CallerTimersOf(options *value.Map) CallerTimers {
	read := client.FromConfig(saltconf.FromMap(saltconf.Master, "", options))
	return CallerTimers{read.Timeout, read.GatherTimeout, read.RequestTimeout}
}

// Has reports whether the target allows something.
func (o Offer) Has(ability Ability) bool {
	obstacle, listed := o.Abilities[ability]
	return listed && obstacle == ""
}

// TakesAgentsDirectly reports whether agents connect to the master by themselves, and not through the run.
func (o Offer) TakesAgentsDirectly() bool { return o.Exposed || !o.Has(LocalClient) }

// TakesAnyKey reports whether simulated minions can do with weak keys, and need not be admitted.
func (o Offer) TakesAnyKey() bool { return o.Has(Exclusive) && !o.Private }

// Grant refuses, as bad input, needs that the target cannot meet. Who is their owner, as in "the fault slow-pillar".
func (o Offer) Grant(who string, needs Needs) error {
	abilities := slices.Clone(needs.Abilities)
	if len(needs.Files)+len(needs.Pillars)+needs.MasterConfig.Len() > 0 {
		abilities = append(abilities, Configure)
	}
	if len(needs.Links)+len(needs.PipedStderr)+len(needs.Clocks) > 0 {
		abilities = append(abilities, Disrupt)
	}
	for _, ability := range abilities {
		if !o.Has(ability) {
			return exit.Badf("%s%s %s", who, needs.When, cmp.Or(o.Abilities[ability], "needs a master that brine starts, and cannot be used with --master or --master-config"))
		}
	}
	if needs.Workers > o.Workers {
		return exit.Badf("%s has a count of %d, but a master has only %d workers", who, needs.Workers, o.Workers)
	}
	return nil
}
