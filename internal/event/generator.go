package event

import (
	"time"

	"brine/sim/history"
)

// PhaseBegan starts a phase of the run.
type PhaseBegan struct {
	ofRun
	Phase string `as:"Name"`
}

// Stalled says that brine itself did not get to run for the Length up to now.
type Stalled struct {
	ofRun
	Length time.Duration `as:"Took"`
}

// FellBehind says that brine gave up on Count sends, since it was still making earlier ones well after the load's end.
type FellBehind struct {
	ofRun
	Count int64
}

// BusGap says that the listener on a master's bus was cut off for the Length up to now.
type BusGap struct {
	moment
	Subject
	Length time.Duration `as:"Took"`
	Reason string        `as:"Text"`
}

// Aligned says that an agent had Offset added to its times, which leaves them late by no more than Margin.
type Aligned struct {
	ofRun
	Agent  string        `as:"Name"`
	Host   string        `as:"Text"`
	Offset time.Duration `as:"Count"`
	Margin time.Duration `as:"Took"`
}

// KeyMade travels from an agent to its run, and never reaches the history.
type KeyMade struct {
	moment
	Subject
	PublicKey string `as:"Text"`
}

// Ended is the last event. The outcome is OK, Interrupted, or Failed with an Error.
type Ended struct {
	ofRun
	Outcome history.Outcome
	Error   string `as:"Text"`
}
