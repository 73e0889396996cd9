// Package fault provokes a target. Each kind of fault is one file, and one line in Kinds.
//
// A run collects the Needs of a scenario's faults before any daemon starts, and calls Inject for the length of each one's window.
package fault

import (
	"context"
	"math/rand/v2"
	"sync"

	"brine/internal/event"
	"brine/scenarios"
	"brine/sim/internal/daemon"
	"brine/sim/internal/deploy"
	"brine/sim/internal/fleet"
	"brine/sim/internal/marker"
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
		{Name: "revoke-key", Summary: "Deletes or rejects minions' keys, and then accepts them again.", New: newRevokeKey},
		{Name: "partition", Summary: "Cuts peers of a cluster off from the others, one way or both.", New: newPartition},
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
		{Name: "command", Summary: "Runs commands of your own at the start and the end of its window.", New: newCommand},
	}
}

// A Fault is the options of one entry in a scenario, and what it does with them.
// It keeps no state, so that one scenario can be run many times.
type Fault interface {
	// Needs says what it asks of the target. Inject is called only on one that has granted that.
	Needs(*scenarios.Scenario) deploy.Needs
	// Inject applies the fault until ctx ends, and heals it before it returns. The deadline
	// of ctx is the window's end. An error means that the fault could not be applied or healed.
	Inject(ctx context.Context, env *Env) error
}

// Shared is what the faults of one run have in common.
type Shared struct {
	Scenario   *scenarios.Scenario
	Deployment deploy.Deployment
	Fleet      *fleet.Fleet
	Recorder   event.Recorder
	// Dir is the run's folder.
	Dir string
	// Run tells this run's jobs from any others.
	Run marker.Run
	// Life outlasts every window, and ends if the run is interrupted. It bounds the wait for a daemon to come back.
	Life context.Context

	// subjects has a *subject for each name, and awaitingJobs the *daemon.Daemon of each channel from jobsFor.
	subjects, awaitingJobs sync.Map
}

// JobPlanned tells the faults that a job is about to go to one minion of a group, or for "" to all.
func (s *Shared) JobPlanned(group scenarios.GroupName, minion string) {
	for next, awaiting := range s.awaitingJobs.Range {
		if d := awaiting.(*daemon.Daemon); group.Includes(d.Group) && (minion == "" || minion == d.Minion) {
			select {
			case next.(chan struct{}) <- struct{}{}:
			default:
			}
		}
	}
}

// jobsFor returns a channel that tells when a job has been planned for a real minion.
func (s *Shared) jobsFor(minion *daemon.Daemon) <-chan struct{} {
	next := make(chan struct{}, 1)
	s.awaitingJobs.Store(next, minion)
	return next
}

// Env is what one fault acts on during its window.
type Env struct {
	*Shared
	// Name is the fault's name in the scenario, under which the helpers record.
	Name string
	// Random is this fault's own, seeded from the run's seed.
	Random *rand.Rand
}

// unlessInterrupted drops the error of a wait that the end of Life cut short.
func (e *Env) unlessInterrupted(err error) error {
	if e.Life.Err() == nil {
		return err
	}
	return nil
}

// Hit records that the provocation was applied once.
func (e *Env) Hit(hit event.FaultHit) {
	hit.Fault = e.Name
	e.Recorder.Record(&hit)
}

// OutageStarted records that the fault cuts a path.
func (e *Env) OutageStarted(outage event.OutageStarted) {
	outage.Fault = e.Name
	e.Recorder.Record(&outage)
}

// OutageEnded closes all the fault's outages.
func (e *Env) OutageEnded() { e.Recorder.Record(&event.OutageEnded{Fault: e.Name}) }

// Rekeyed records that the fault restarted a master or rotated its key.
func (e *Env) Rekeyed(master *daemon.Daemon) {
	e.Recorder.Record(&event.Rekeyed{Subject: master.Subject, Fault: e.Name})
}
