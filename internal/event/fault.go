package event

import (
	"time"

	"brine/sim/history"
)

// FaultStarted opens a fault's window.
type FaultStarted struct {
	ofRun
	Fault string `as:"Name"`
}

// FaultEnded has an Error if the fault could not be applied or healed.
type FaultEnded struct {
	ofRun
	Fault string `as:"Name"`
	Error string `as:"Text"`
}

// FaultHit says that a provocation was applied once. It may have Slowed one of the master's workers
// for Hold from now, Damaged a message or an answer, or Lost the minion's run of the submission.
type FaultHit struct {
	moment
	Subject
	Fault  string `as:"Name"`
	Link   history.Link
	Effect history.Outcome `as:"Outcome"`
	Hold   time.Duration   `as:"Took"`
	Detail string          `as:"Text"`
}

// OutageStarted says that a fault cuts the path between a master and Minions, or every minion if none
// is listed. With a Link it cuts only that. The effect Lost also destroys the jobs that those minions are running.
type OutageStarted struct {
	moment
	Subject
	Fault   string `as:"Name"`
	Link    history.Link
	Minions []string
	Effect  history.Outcome `as:"Outcome"`
}

// OutageEnded closes all the outages of a fault.
type OutageEnded struct {
	ofRun
	Fault string `as:"Name"`
}

// Request is a kind of request to a master.
type Request string

// The requests that checks tell apart from the rest. AnyRequest stands for whatever a connection carried.
const (
	AnyRequest    Request = ""
	SignInRequest Request = "sign-in"
	ReturnRequest Request = "return"
	PillarRequest Request = "pillar"
	EventRequest  Request = "event"
)

// Hindered says that a fault Slowed one message for the Held up to now, or Lost it. On the link of jobs, that is job JID.
type Hindered struct {
	moment
	Subject
	Fault      string `as:"Name"`
	Link       history.Link
	Effect     history.Outcome `as:"Outcome"`
	Held       time.Duration   `as:"Took"`
	Request    Request         `as:"Text"`
	Connection int64           `as:"Count"`
}

// Rekeyed says that a fault restarted a master or rotated its key, so minions must sign in again.
type Rekeyed struct {
	moment
	Subject
	Fault string `as:"Name"`
}
