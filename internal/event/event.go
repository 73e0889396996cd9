// Package event has one type for each thing that can happen in a run. It is the only
// code that knows how those are laid out in a history.Record.
//
// A field is stored in the record's field of the same name, or in the one that its tag names.
package event

import (
	"time"

	"brine/sim/history"
)

// Event is a pointer to one of this package's types.
type Event interface {
	// Time counts from the start of the run. Events are in nearly ascending order.
	Time() time.Duration
	// About is empty for an event that is about the run as a whole.
	About() Subject
	setTime(time.Duration)
}

type moment struct{ At time.Duration }

// ofRun is the moment of an event that has no Subject.
type ofRun struct{ moment }

func (ofRun) About() Subject               { return Subject{} }
func (m *moment) Time() time.Duration      { return m.At }
func (m *moment) setTime(at time.Duration) { m.At = at }

// kinds has each event under its name in the history. A new one is a type and a line here.
var kinds = map[history.Kind]Event{
	history.Planned: &Planned{}, history.Sent: &Sent{}, history.Published: &Published{}, history.Received: &Received{},
	history.Executed: &Executed{}, history.Returned: &Returned{}, history.Acknowledged: &Acknowledged{}, history.OnBus: &OnBus{},
	history.Shown: &Shown{}, history.Done: &Done{},
	history.SignedIn: &SignedIn{}, history.MinionUp: &MinionUp{}, history.MinionDown: &MinionDown{}, history.Undecodable: &Undecodable{},
	history.Sampled: &Sampled{}, history.Logged: &Logged{}, history.Died: &Died{}, history.Probed: &Probed{}, history.Inventory: &Inventory{},
	history.FaultStarted: &FaultStarted{}, history.FaultEnded: &FaultEnded{}, history.FaultHit: &FaultHit{}, history.Rekeyed: &Rekeyed{},
	history.OutageStarted: &OutageStarted{}, history.OutageEnded: &OutageEnded{}, history.Hindered: &Hindered{},
	history.PhaseBegan: &PhaseBegan{}, history.Stalled: &Stalled{}, history.BusGap: &BusGap{}, history.Aligned: &Aligned{},
	history.Ended: &Ended{}, "key": &KeyMade{}, "compared": &Compared{}, "running": &Running{},
	"jobs-cached": &JobsCached{}, "jobs-evicted": &JobsEvicted{}, "fell-behind": &FellBehind{},
	"requested": &Requested{}, "scheduled": &Scheduled{}, "jobs-stored": &JobsStored{},
	"counting": &Counting{}, "heard": &Heard{}, "present": &Present{}, "profiled": &Profiled{}, "caught": &Caught{},
}

// Subject is what an event is about. Its fields mean the same in every event, and are zero where they do not apply.
type Subject struct {
	// Submission is 0 where a job carried no token of this run; it can still be tied to one by its JID.
	Submission int64
	// Master counts from 0.
	Master      int
	Minion, JID string
}

// About returns the subject of the event that holds it.
func (s Subject) About() Subject { return s }
