package event

import (
	"strings"
	"time"

	"brine/sim/history"
)

// SignedIn is a master's answer to a sign-in: OK or Refused.
type SignedIn struct {
	moment
	Subject
	Outcome history.Outcome
	Error   string `as:"Text"`
}

// Requested says that a minion's request had the master's reply after Wait, or with the outcome Unknown had none.
type Requested struct {
	moment
	Subject
	// Command is Salt's name for it, such as _file_hash.
	Command string `as:"Name"`
	// Part is the formula or SLS that it is about, if it names one.
	Part    string        `as:"Text"`
	Wait    time.Duration `as:"Took"`
	Outcome history.Outcome
}

// MissingPart stands in a replayed path for a name that the file server does not have, and that was not kept.
const MissingPart = "(missing)"

// PartOf returns the Part of a request about a file or folder: the first step of its path.
func PartOf(path string) string {
	first, _, _ := strings.Cut(strings.TrimLeft(path, "/|"), "/")
	return strings.TrimSuffix(first, ".sls")
}

// Scheduled says that a simulated minion came up with a job of its own that is due once in Period.
type Scheduled struct {
	moment
	Subject
	Period time.Duration `as:"Took"`
}

// MinionUp says that a minion is signed in and subscribed to a master.
type MinionUp struct {
	moment
	Subject
}

// MinionDown says that a minion is no longer subscribed to a master.
type MinionDown struct {
	moment
	Subject
	Reason string `as:"Text"`
}

// Undecodable says that a minion, or with none the listener on a master's bus, got a message that did not decode or verify.
type Undecodable struct {
	moment
	Subject
	Error string `as:"Text"`
}

// Counting says that events of Salt's whose tag and fun match these globs are recorded from now on.
type Counting struct {
	ofRun
	Tag      string `as:"Name"`
	Function string `as:"Text"`
}

// Heard is an event on a master's bus that a check counts.
type Heard struct {
	moment
	Subject
	Tag string `as:"Name"`
	// Function is the event's fun, if it has one.
	Function string `as:"Text"`
}

// Present lists the minions that a master said were connected.
type Present struct {
	moment
	Subject
	Minions []string
}

// Sampled is the usage of one process of a daemon. The processes of one sampling share their time.
type Sampled struct {
	moment
	Subject
	Daemon string `as:"Name"`
	Usage  *history.Usage
}

// JobsCached is a look at a master's job cache, which has Count jobs. The first of them came in Oldest ago.
type JobsCached struct {
	moment
	Subject
	Count  int64
	Oldest time.Duration `as:"Took"`
}

// JobsEvicted says that Count jobs have left a master's cache since the last look. The last of them came in Youngest ago.
type JobsEvicted struct {
	moment
	Subject
	Count    int64
	Youngest time.Duration `as:"Took"`
}

// JobsStored says how much of the disk a master's job cache takes, as the run ends.
type JobsStored struct {
	moment
	Subject
	Bytes int64 `as:"Count"`
}

// Logged is what a daemon logged as a warning or worse, or wrote outside its log format, as a traceback is.
type Logged struct {
	moment
	Subject
	Daemon string `as:"Name"`
	Text   string
	// Outcome is Failed for an entry at the level of an error, or above.
	Outcome history.Outcome
}

// Died says that a daemon or an agent ended, though no fault stopped it.
type Died struct {
	moment
	Subject
	Daemon string `as:"Name"`
	Reason string `as:"Text"`
}

// Probed says that, Wait after the last fault ended, a minion answered a ping (OK) or still had not (Unknown).
type Probed struct {
	moment
	Subject
	Outcome history.Outcome
	Wait    time.Duration `as:"Took"`
}

// Inventory is a digest of one of a master's stores: "keys", "mine" or "shared key".
type Inventory struct {
	moment
	Subject
	Store   string         `as:"Name"`
	Digest  history.Digest `as:"Payload"`
	Entries int64          `as:"Count"`
}

// Profiled says that a thread of a process with that Role had Frames as its stack in Count of the samples.
type Profiled struct {
	moment
	Subject
	Role string `as:"Name"`
	// Frames go from the outermost, with semicolons between them.
	Frames string `as:"Text"`
	Count  int64
}

// Caught is what one process of a master, or of a real minion, was doing.
type Caught struct {
	moment
	Subject
	PID int64 `as:"Count"`
	// Stack names the process, and then has a line for each frame, from the innermost.
	Stack string `as:"Text"`
}
