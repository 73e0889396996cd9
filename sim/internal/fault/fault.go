// Package fault provokes a target. Each kind of fault is one file, and one line in Kinds.
//
// A run calls Prepare on each of a scenario's faults before any daemon starts, Inject
// for the length of each one's window, and Setup.Close when the daemons have stopped.
package fault

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/marker"
	"brine/sim/internal/swarm"
	"brine/sim/internal/target"
)

// Kinds lists the faults that a scenario may name. What New returns is a Fault.
func Kinds() []scenarios.Kind {
	return []scenarios.Kind{
		{Name: "slow-pillar", Summary: "Delays pillar renders for a group, through an external pillar.", New: newSlowPillar},
		{Name: "slow-worker", Summary: "Pauses some or all of a master's workers.", New: newSlowWorker},
		{Name: "kill-worker", Summary: "Kills some or all of a master's workers.", New: newKillWorker},
		{Name: "master-down", Summary: "Kills, stops or freezes masters, and then restarts or thaws them.", New: newMasterDown},
		{Name: "minion-down", Summary: "Kills, stops or freezes minions, and then restarts or thaws them.", New: newMinionDown},
		{Name: "rotate-key", Summary: "Changes the key that a master shares with its minions.", New: newRotateKey},
		{Name: "latency", Summary: "Holds back chosen messages on a link to the master.", New: newLatency},
		{Name: "bandwidth", Summary: "Makes a link to the master narrow.", New: newBandwidth},
		{Name: "blackhole", Summary: "Lets nothing through a link, and tells neither end.", New: newBlackhole},
		{Name: "half-open", Summary: "Forgets a link's open connections for good, and tells neither end.", New: newHalfOpen},
		{Name: "reset", Summary: "Ends a link's connections abruptly.", New: newReset},
		{Name: "truncate", Summary: "Cuts chosen messages short.", New: newTruncate},
		{Name: "drop", Summary: "Loses chosen messages.", New: newDrop},
		{Name: "duplicate", Summary: "Delivers chosen requests or jobs twice.", New: newDuplicate},
		{Name: "slow-reader", Summary: "A subscriber to publishes or events stops reading.", New: newSlowReader},
		{Name: "bad-minion", Summary: "Has simulated minions answer nonsense, or die in mid-job.", New: newBadMinion},
		{Name: "preempt-job", Summary: "Suspends a real minion's job in the middle of writing its proc file.", New: newPreemptJob},
		{Name: "torn-proc-file", Summary: "Plants a half-written job file on real minions.", New: newTornProcFile},
		{Name: "broken-stderr", Summary: "Closes the reader of a daemon's stderr.", New: newBrokenStderr},
		{Name: "limit", Summary: "Lowers the resource limits of a daemon's processes.", New: newLimit},
		{Name: "clock", Summary: "Freezes or steps a daemon's wall clock.", New: newClock},
	}
}

// A Fault is the options of one entry in a scenario, and what it does with them. It keeps
// its state in the Setup, through Shared, so that one scenario can be run many times.
type Fault interface {
	// Prepare refuses, with exit.Badf, a target that cannot take the fault, and adjusts how the target starts.
	Prepare(setup *Setup) error
	// Inject applies the fault until ctx ends, and heals it before it returns. The deadline
	// of ctx is the window's end. An error means that the fault could not be applied or healed.
	Inject(ctx context.Context, env *Env) error
}

// Steering must be implemented by a Fault that uses Env.Swarm, whose members do not run where agents have the fleet.
type Steering interface {
	SteersSimulated(*scenarios.Scenario) bool
}

// Setup is what the faults of one run have in common. It is not safe for concurrent
// use, except that Shared may read it once every Prepare has returned.
type Setup struct {
	Target *target.Target
	// Start is what the target will be started with. It holds the scenario and the recorder.
	Start *target.Setup

	shared   map[any]any
	cleanUps []func()
}

// OnClose registers a function for Close.
func (s *Setup) OnClose(cleanUp func()) { s.cleanUps = append(s.cleanUps, cleanUp) }

// Close releases what the faults hold, last first. Call it even if a Prepare failed.
func (s *Setup) Close() {
	for _, cleanUp := range slices.Backward(s.cleanUps) {
		cleanUp()
	}
	s.cleanUps = nil
}

// Shared returns the run's one value of type *T, such as a gate or a set of proxies that several
// faults use. The first call, which must come from a Prepare, makes it with create.
func Shared[T any](setup *Setup, create func(*Setup) (*T, error)) (*T, error) {
	key := (*T)(nil)
	if held, ok := setup.shared[key].(*T); ok {
		return held, nil
	}
	made, err := create(setup)
	if err != nil {
		return nil, err
	}
	if setup.shared == nil {
		setup.shared = map[any]any{}
	}
	setup.shared[key] = made
	return made, nil
}

// Env is what one fault acts on during its window.
type Env struct {
	// Name is the fault's name in the scenario, under which the helpers record.
	Name    string
	Setup   *Setup
	Running *target.Running
	Swarm   *swarm.Swarm
	// Run tells this run's jobs from any others.
	Run marker.Run
	// Random is this fault's own, seeded from the run's seed.
	Random *rand.Rand
	// Life outlasts the window, and ends if the run is interrupted. It bounds the wait for a daemon to come back.
	Life context.Context
}

// unlessInterrupted drops the error of a wait that the end of Life cut short.
func (e *Env) unlessInterrupted(err error) error {
	if e.Life.Err() == nil {
		return err
	}
	return nil
}

// Scenario is the scenario being run.
func (e *Env) Scenario() *scenarios.Scenario { return e.Setup.Start.Scenario }

// Now reads the run's clock.
func (e *Env) Now() time.Duration { return e.Setup.Start.Recorder.Now() }

// IDs returns the ids of a group's minions, or of all minions for the empty name.
func (e *Env) IDs(group scenarios.GroupName) []string {
	var ids []string
	for _, each := range e.Scenario().Groups(group) {
		ids = append(ids, each.IDs()...)
	}
	return ids
}

// Hit records that the provocation was applied once. Details may give Master, Minion, Outcome, Took and Text.
func (e *Env) Hit(details history.Record) { e.record(history.FaultHit, details) }

// OutageStarted records that the fault cuts the path between details.Master and
// details.Minions, or every minion if it lists none.
func (e *Env) OutageStarted(details history.Record) { e.record(history.OutageStarted, details) }

// OutageEnded closes all the fault's outages.
func (e *Env) OutageEnded() { e.record(history.OutageEnded, history.Record{}) }

// Rekeyed records that the fault restarted a master or rotated its key.
func (e *Env) Rekeyed(master int) { e.record(history.Rekeyed, history.Record{Master: master}) }

func (e *Env) record(kind history.Kind, record history.Record) {
	record.Kind, record.Name = kind, e.Name
	e.Setup.Start.Recorder.Record(record)
}
