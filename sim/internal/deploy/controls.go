package deploy

import (
	"context"
	"time"

	"brine/internal/host/proc"
	"brine/internal/py/value"
	"brine/sim/internal/daemon"
)

// MinionDirVariable names, in the environment of a real minion, the folder that is its Root.
const MinionDirVariable = "BRINE_MINION_DIR"

// Links is a Deployment that was granted Needs.Links.
type Links interface {
	// Links lists those that have a proxy.
	Links() []*Link
}

// Workers is a Deployment with SignalWorkers.
type Workers interface {
	Workers(master int) WorkerPool
}

// WorkerPool is one master's workers, for one fault. Pause and Kill reach count of them, or all for 0, and say how many.
type WorkerPool interface {
	Pause(count int) (int, error)
	Resume() error
	Kill(count int) (int, error)
	// Whole reports whether every killed worker has been replaced.
	Whole() bool
}

// KeyHolder is a Deployment with HoldGuests.
type KeyHolder interface {
	// HoldKeys keeps the masters from accepting by themselves a key that these minions offer, or lets them again.
	HoldKeys(ids []string, held bool) error
}

// Upgrader is a Deployment with Upgrade.
type Upgrader interface {
	// Upgrade has a master that is down start on one of Needs.Releases from now on.
	Upgrade(master int, release string)
}

// MinionCaller is a Deployment with CallMinions.
type MinionCaller interface {
	// Call says how to run salt-call as the real minion with that id, for proc.Run.
	Call(id string, args ...string) (proc.Spec, error)
}

// KeyRotator is a Deployment with RotateKey.
type KeyRotator interface {
	// RotateKey returns once the master has said that the key which it shares with its minions is new.
	RotateKey(ctx context.Context, master int) error
}

// RenderHolder is a Deployment with HoldRenders.
type RenderHolder interface {
	// HoldRenders shows each pillar render to hold, which keeps its worker waiting for as long as it
	// does not return. It goes on until ctx ends, and returns when the last call of hold has.
	HoldRenders(ctx context.Context, hold func(master int, minion string))
}

// Inventories is a Deployment with TakeInventory.
type Inventories interface {
	// Inventory returns a master's accepted "keys" and its "mine", each by minion id, as they are on its disk.
	// A peer of a cluster that is up has its "shared key" too.
	Inventory(master int) (*value.Map, error)
}

// TreeEditor is a Deployment with EditTrees. Each change is seen whole.
type TreeEditor interface {
	// EditFile writes a file beside Needs.Files, or for "" removes it.
	EditFile(path, content string) error
	// EditPillar replaces the text of one of Needs.Pillars, and returns where it is on the master's disk.
	EditPillar(name, text string) (path string, err error)
}

// Turn runs act while no other fault has the daemon, and reports whether it got to.
type Turn func(act func() error) (ran bool, err error)

// Clocks is a Deployment that was granted Needs.Clocks.
type Clocks interface {
	// SetClock steps a daemon's wall clock, or with a step of 0 freezes it.
	SetClock(d *daemon.Daemon, step time.Duration, turn Turn) (setRight func() error, err error)
}

// JobCatcher is a Deployment with CatchJobs.
type JobCatcher interface {
	// CatchJobs suspends a minion's jobs as they write their proc files, one at a time and each for as long as hold
	// does not return, until ctx ends. Midway is false for a job whose file was whole by then.
	CatchJobs(ctx context.Context, minion *daemon.Daemon, turn Turn, hold func(jid string, midway bool)) error
}
