package event

import (
	"time"

	"brine/sim/history"
)

// Planned is the first stage of a submission, Lag after it was due. Its target is Minion, or
// if that is empty the workload's whole group. The digests are those to expect, where they are known.
type Planned struct {
	moment
	Subject
	Workload              string        `as:"Name"`
	Lag                   time.Duration `as:"Took"`
	Payload, Args, Return history.Digest
}

// Due is when the submission should have left.
func (p *Planned) Due() time.Duration { return p.At - p.Lag }

// Sent says that a submission really left.
type Sent struct {
	moment
	Subject
}

// Published says that the caller learnt the jid of its submission.
type Published struct {
	moment
	Subject
}

// Received says that a simulated minion decoded and matched a job.
type Received struct {
	moment
	Subject
	Payload, Args history.Digest
}

// Executed says that a minion began to run a job.
type Executed struct {
	moment
	Subject
}

// Running says that a real minion, when asked, named a job among those that it is running.
type Running struct {
	moment
	Subject
}

// Returned says that a minion finished a job, with the outcome OK or Failed.
type Returned struct {
	moment
	Subject
	Outcome history.Outcome
	Return  history.Digest
}

// Acknowledged says that, Wait after first sending its return, a simulated minion had the master's reply (OK) or gave up (Unknown).
type Acknowledged struct {
	moment
	Subject
	Outcome history.Outcome
	Wait    time.Duration `as:"Took"`
	Error   string        `as:"Text"`
}

// OnBus says that a master's bus carried a return, or with no JID a numbered event. The outcome is OK, Failed or Trimmed.
type OnBus struct {
	moment
	Subject
	Outcome         history.Outcome
	Payload, Return history.Digest
	// Reason is the gist of what a failed job returned.
	Reason string `as:"Text"`
}

// Shown is the answer of Salt's own command or API. With the outcome OK it gave results
// for Answered, whose digests combine to Results, and said that Silent did not answer.
type Shown struct {
	moment
	Subject
	Outcome  history.Outcome
	Answered []string `as:"Minions"`
	Silent   []string
	Results  history.Digest `as:"Return"`
	Error    string         `as:"Text"`
}

// Done is the end of a submission, Latency after it was due. Fetched is the digest of a file or pillar.
type Done struct {
	moment
	Subject
	Workload string `as:"Name"`
	Outcome  history.Outcome
	Latency  time.Duration  `as:"Took"`
	Fetched  history.Digest `as:"Payload"`
	Error    string         `as:"Text"`
}

// Due is when the submission should have left.
func (d *Done) Due() time.Duration { return d.At - d.Latency }

// Compared sets what Salt promises beside what it did, for Check to judge. The step that it is about began Took before now.
type Compared struct {
	moment
	Subject
	Check string `as:"Name"`
	// Cause is a word for what it would mean if the two differed.
	Cause              string
	What               string `as:"Text"`
	Expected, Observed string
	Took               time.Duration
	// Outcome is Unknown if brine gave up waiting for what it expected, Failed if no fault could account for a difference, and otherwise OK.
	Outcome history.Outcome
}
