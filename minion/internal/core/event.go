package core

import (
	"time"

	"brine/internal/wire/channel"
	"brine/minion/internal/job"
)

// Stage says what an Event tells.
type Stage int

// The stages of a connection, then those of a published job.
const (
	// SignedIn: the master answered a sign-in, and refused it if Err is set.
	SignedIn Stage = iota
	// Delayed: an attempt to come up failed with Err, and the minion will try again.
	Delayed
	// Up: the minion is subscribed, has its pillar and has sent its start event.
	Up
	// Down: the subscription ended with Err.
	Down
	// Undecodable: a message did not decode or verify, as Err says.
	Undecodable

	// Received: the job's target is this minion.
	Received
	// Executed: the job began to run.
	Executed
	// Returned: the job ended with Result.
	Returned
	// Acknowledged: after Took, the master had the return, or the minion gave up with Err.
	Acknowledged

	// Requested: after Took, the master answered the request for Command and Path, or with Err it had not.
	Requested
	// Scheduled: the minion came up with a scheduled job that is due once in Took, on average.
	Scheduled
)

// Event is something that happened to a minion.
type Event struct {
	Stage Stage
	// Master is an index into Config.Masters.
	Master  int
	Publish *channel.Publish
	Result  job.Result
	Took    time.Duration
	Err     error

	Command, Path string
}

func (m *Minion) observe(event Event) {
	if m.config.Observe != nil {
		m.config.Observe(event)
	}
}
