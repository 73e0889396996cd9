// Package history is the record of a run: a header, then one JSON line for
// each thing that happened, on one monotonic clock. A run only writes it;
// verdicts and reports are computed from it.
package history

import "time"

// Kind says what a Record tells, and so which of its fields are set.
type Kind string

// The stages of a submission. Submission is 0 where a job carried no token of
// this run; such a record can still be tied to a submission by its JID.
const (
	// Planned: Submission of workload Name was due Took before At. Minion is
	// its one target; if empty, the target is the workload's whole group.
	// Payload, Args and Return are the digests to expect, where they are known.
	Planned Kind = "planned"
	// Sent: Submission really left, for Master.
	Sent Kind = "sent"
	// Published: the caller learnt that Submission is job JID.
	Published Kind = "published"
	// Received: a simulated Minion decoded and matched job JID, with Payload and Args.
	Received Kind = "received"
	// Executed: Minion began to run job JID.
	Executed Kind = "executed"
	// Returned: Minion finished job JID, with Outcome OK or Failed and digest Return.
	Returned Kind = "returned"
	// Acknowledged: Took after first sending its return for JID, a simulated
	// Minion had the master's reply (Outcome OK) or gave up (Unknown, with Text).
	Acknowledged Kind = "acknowledged"
	// OnBus: Master's bus carried Minion's return for JID, with Payload, Return and
	// Outcome OK, Failed or Trimmed, and in Text why a job failed. For a numbered event, it has no JID.
	OnBus Kind = "on-bus"
	// Shown: Salt's own command or API answered the caller. With Outcome OK it
	// gave results for Minions, whose digests combine to Return, and said that
	// Silent did not answer.
	Shown Kind = "shown"
	// Done: Submission of workload Name ended with Outcome, Took after it was
	// due. Text is the error; Payload is the digest of a fetched file or pillar.
	Done Kind = "done"
)

// What happens to minions and daemons.
const (
	// SignedIn: Master answered a sign-in of Minion, with Outcome OK or Refused.
	// Simulated minions record their own; the bus listener records real ones'.
	SignedIn Kind = "signed-in"
	// MinionUp: Minion is signed in and subscribed to Master.
	MinionUp Kind = "minion-up"
	// MinionDown: Minion is no longer subscribed to Master, for the reason in Text.
	MinionDown Kind = "minion-down"
	// Undecodable: Minion, or the listener on Master's bus, got a message that
	// did not decode or verify, as Text says. A publish that only needed a new
	// sign-in to decode is not one.
	Undecodable Kind = "undecodable"
	// Sampled: Usage is that of one process of the daemon Name, which for a
	// real minion is Minion. The processes of one sampling share their At.
	Sampled Kind = "sampled"
	// Logged: the daemon Name, which for a real minion is Minion, logged Text
	// as a warning or worse, or wrote it outside its log format, as a traceback is.
	// Outcome is Failed for an error.
	Logged Kind = "logged"
	// Died: the daemon or agent Name ended, though no fault stopped it, as Text says.
	Died Kind = "died"
	// Probed: after the faults, Minion answered a ping (Outcome OK) or still had
	// not (Unknown), Took after the last fault ended.
	Probed Kind = "probed"
	// Inventory: Master's keys (Name "keys") or mine (Name "mine") have digest
	// Payload, over Count entries.
	Inventory Kind = "inventory"
)

// What faults do. Name is the fault's name.
const (
	FaultStarted Kind = "fault-started"
	// FaultEnded has Text if the fault could not be applied or healed.
	FaultEnded Kind = "fault-ended"
	// FaultHit: the provocation was applied once, to Minion if one is known.
	// Outcome Slowed means that it holds one of Master's workers for Took from
	// At. Outcome Damaged means that it spoiled a message or an answer. Outcome
	// Lost means that it killed Minion's run of Submission.
	FaultHit Kind = "fault-hit"
	// OutageStarted: the fault cuts the path between Master and Minions, or
	// every minion if none is listed. Outcome Lost means that it also destroys
	// the jobs that those minions are running. With Link, it cuts only that.
	OutageStarted Kind = "outage-started"
	// OutageEnded closes the outages of the fault Name.
	OutageEnded Kind = "outage-ended"
	// Hindered: the fault held one message to or from Master for the Took before At
	// (Outcome Slowed), or destroyed it (Lost). Text is the kind of request, Count
	// numbers the connection, and Minion and Submission are set where they are
	// known. On LinkJobs the message is job JID.
	Hindered Kind = "hindered"
	// Rekeyed: a fault restarted Master or rotated its key, so minions must sign in again.
	Rekeyed Kind = "rekeyed"
)

// Link is a part of the network. The empty Link is the minions': their requests, and in an outage their jobs too.
type Link string

// The links.
const (
	// LinkJobs is from the publish port to minions.
	LinkJobs Link = "jobs"
	// LinkWorker is into one worker, which a fault paused or killed with the one request that it may have held.
	LinkWorker Link = "worker"
	// The others are from a caller to the request port.
	LinkAPI    Link = "api"
	LinkCLI    Link = "cli"
	LinkClient Link = "client"
)

// What brine knows about itself.
const (
	// PhaseBegan: the phase Name began.
	PhaseBegan Kind = "phase"
	// Stalled: brine itself did not get to run for the Took before At.
	Stalled Kind = "stalled"
	// BusGap: the listener on Master's bus was cut off for the Took before At.
	BusGap Kind = "bus-gap"
	// Aligned: the agent Name, on the host Text, had Count nanoseconds added to its
	// times as last measured, which leaves them late by no more than Took.
	Aligned Kind = "aligned"
	// Ended is the last record. Outcome is OK, Interrupted, or Failed with Text.
	Ended Kind = "ended"
)

// The phases of a run, in order.
const (
	PhaseStart = "start"
	PhaseFleet = "fleet"
	PhaseLoad  = "load"
	PhaseDrain = "drain"
	// PhaseQuiet is a pause with no jobs, for a check that needs to see daemons at rest.
	PhaseQuiet = "quiet"
	// PhaseHalt cuts a run short at its first violation. What follows it is not judged.
	PhaseHalt = "halt"
	PhaseStop = "stop"
)

// Outcome says how something ended.
type Outcome string

// The outcomes. For an answer, OK and Failed claim a result, Refused claims
// that nothing ran, and Unknown is an honest time-out or server error.
const (
	OK          Outcome = "ok"
	Failed      Outcome = "failed"
	Refused     Outcome = "refused"
	Unknown     Outcome = "unknown"
	Trimmed     Outcome = "trimmed"
	Interrupted Outcome = "interrupted"
	// Abandoned is a call that had not ended when the drain ran out.
	Abandoned Outcome = "abandoned"
	// Shed is a submission that brine did not send, as too many were in flight.
	Shed    Outcome = "shed"
	Slowed  Outcome = "slowed"
	Damaged Outcome = "damaged"
	Lost    Outcome = "lost"
)

// Digest is a checksum of 52 bits, which any JSON reader keeps exact. 0 means none.
type Digest uint64

// With combines the digests of a set, in any order.
func (d Digest) With(other Digest) Digest { return (d + other) % (1 << 52) }

// Record is one thing that happened. Durations are nanoseconds on disk.
type Record struct {
	// At counts from the start of the run. Records are in nearly ascending order.
	At         time.Duration `json:"at"`
	Kind       Kind          `json:"kind"`
	Submission int64         `json:"sub,omitempty"`
	Name       string        `json:"name,omitempty"`
	// Master counts from 0.
	Master  int           `json:"master,omitempty"`
	Minion  string        `json:"minion,omitempty"`
	Link    Link          `json:"link,omitempty"`
	JID     string        `json:"jid,omitempty"`
	Took    time.Duration `json:"took,omitempty"`
	Outcome Outcome       `json:"outcome,omitempty"`
	Payload Digest        `json:"payload,omitempty"`
	Args    Digest        `json:"args,omitempty"`
	Return  Digest        `json:"return,omitempty"`
	Count   int64         `json:"count,omitempty"`
	Minions []string      `json:"minions,omitempty"`
	Silent  []string      `json:"silent,omitempty"`
	Text    string        `json:"text,omitempty"`
	Usage   *Usage        `json:"usage,omitempty"`
	// Cause, Expected and Observed belong to a comparison.
	Cause    string `json:"cause,omitempty"`
	Expected string `json:"expected,omitempty"`
	Observed string `json:"observed,omitempty"`
}

// Role says what a sampled daemon is.
type Role string

// The roles. The generator is brine's own process.
const (
	RoleMaster    Role = "master"
	RoleAPI       Role = "api"
	RoleSyndic    Role = "syndic"
	RoleMinion    Role = "minion"
	RoleGenerator Role = "generator"
)

// NotCounted stands for a figure that a sample went without.
const NotCounted = -1

// Usage is what one process uses at one moment.
type Usage struct {
	Role  Role   `json:"role"`
	PID   int    `json:"pid"`
	Title string `json:"title,omitempty"`
	// Parent is its parent's id, and DeadChild that of a child that has ended and has not been waited for.
	Parent    int `json:"parent,omitempty"`
	DeadChild int `json:"dead_child,omitempty"`
	// CPU is the user and system time of the process since it began.
	CPU time.Duration `json:"cpu"`
	// Waited is, for a real minion, how long its threads have been ready to run without a core.
	Waited time.Duration `json:"waited,omitempty"`
	// ChildCPU is that of the children that it has waited for.
	ChildCPU    time.Duration `json:"child_cpu,omitempty"`
	Memory      int64         `json:"memory"`
	Descriptors int           `json:"descriptors"`
	// FileMemory is the part of Memory that holds files, where that was measured.
	FileMemory int64 `json:"file_memory,omitempty"`
	// Heap is its resident memory that holds no file, shared or not, where that was measured.
	Heap int64 `json:"heap,omitempty"`
	// CacheFiles counts the files in the daemon's cache, outside the job cache,
	// which grows by design. Only the daemon's first process has it. It may be NotCounted.
	CacheFiles int `json:"cache_files,omitempty"`
	// Goroutines are counted in brine's own process, and in a built-in master if a check needs exact samples.
	Goroutines int `json:"goroutines,omitempty"`
}
