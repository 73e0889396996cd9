// Package result is the verdict of a run and its figures, as result.json holds them.
package result

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"brine/internal/host/atomicfile"
	"brine/sim/history"
)

// Format is the version of result.json that this release writes.
const Format = 1

// FileName is the result's name in a run folder.
const FileName = "result.json"

// Verdict is the outcome of a check or a run.
type Verdict string

// The verdicts. A run passes only if every check does and nothing casts doubt on it.
const (
	Pass         Verdict = "pass"
	Fail         Verdict = "fail"
	Inconclusive Verdict = "inconclusive"
)

// Result is a pure function of a history and a list of checks.
type Result struct {
	Format   int     `json:"format"`
	Scenario string  `json:"scenario"`
	Summary  string  `json:"summary,omitempty"`
	Seed     int64   `json:"seed"`
	Verdict  Verdict `json:"verdict"`
	// Doubts are the reasons, beyond those of single checks, why the run cannot pass.
	Doubts []string `json:"doubts"`
	// Complete is false if the run was interrupted, broke off or crashed.
	Complete bool `json:"complete"`
	// Error says why brine could not carry out the run.
	Error   string           `json:"error,omitempty"`
	Started time.Time        `json:"started"`
	Seconds float64          `json:"seconds"`
	Target  history.Target   `json:"target"`
	Options []history.Option `json:"options,omitempty"`
	// Caveats say how far the load is that of real minions.
	Caveats []history.Caveat `json:"caveats,omitempty"`
	Minions Minions          `json:"minions"`
	Checks  []Check          `json:"checks"`
	// AlsoSeen has the violations of checks that were not asked for. They have no part in the verdict.
	AlsoSeen  []Check    `json:"also_seen,omitempty"`
	Workloads []Workload `json:"workloads"`
	Faults    []Fault    `json:"faults"`
	// LoadSeconds runs from the start of the load to the end of the drain.
	LoadSeconds float64        `json:"load_seconds,omitempty"`
	Requests    *Requests      `json:"requests,omitempty"`
	Profile     []RoleProfile  `json:"profile,omitempty"`
	Master      Usage          `json:"master"`
	Generator   Generator      `json:"generator"`
	Repeat      history.Repeat `json:"repeat"`
}

// Minions tells how the fleet came up.
type Minions struct {
	Planned      int     `json:"planned"`
	Ready        int     `json:"ready"`
	ReadySeconds float64 `json:"ready_seconds"`
}

// Check is the finding of one check.
type Check struct {
	Name string `json:"name"`
	// Workload is set for a check that was given one.
	Workload string `json:"workload,omitempty"`
	// Scope is the kind of daemon, or the resource, to which the check was limited.
	Scope      string  `json:"scope,omitempty"`
	Verdict    Verdict `json:"verdict"`
	Examined   int64   `json:"examined"`
	Unit       string  `json:"unit"`
	Violations int64   `json:"violations"`
	// Excused counts what a fault or the definition of the check takes out of it.
	Excused int64 `json:"excused"`
	// Undecided counts what may be a violation, but could also be brine's own doing.
	Undecided int64 `json:"undecided"`
	// Causes counts the violations by cause.
	Causes map[string]int64 `json:"causes,omitempty"`
	// Signatures counts the violations by a short text that is the same from run to run, and Allowed
	// counts those that were excused as known defects.
	Signatures map[string]int64 `json:"signatures,omitempty"`
	Allowed    map[string]int64 `json:"allowed,omitempty"`
	// Examples are the earliest violations.
	Examples []Example `json:"examples"`
	Notes    []string  `json:"notes,omitempty"`
}

// Example is one violation.
type Example struct {
	// AtSeconds is on the history's clock.
	AtSeconds  float64 `json:"at_seconds"`
	Submission int64   `json:"submission,omitempty"`
	Minion     string  `json:"minion,omitempty"`
	JID        string  `json:"jid,omitempty"`
	Cause      string  `json:"cause"`
	Text       string  `json:"text"`
	// Stack is what the processes concerned were doing, in a run with a profile.
	Stack string `json:"stack,omitempty"`
}

// Tally sums up submissions. Latency counts from the planned send, and
// includes the time that failed submissions took.
type Tally struct {
	OK      int64   `json:"ok"`
	Failed  int64   `json:"failed"`
	Latency Latency `json:"latency_ms"`
}

// Latency is in milliseconds, to three significant digits.
type Latency struct {
	P50 float64 `json:"p50"`
	P90 float64 `json:"p90"`
	P99 float64 `json:"p99"`
	Max float64 `json:"max"`
}

// Workload is what became of one workload.
type Workload struct {
	Name    string `json:"name"`
	Kind    string `json:"kind"`
	Planned int64  `json:"planned"`
	Tally
	// EachMinion is set for jobs that go to a whole group. It has the time from the planned send to each return that came.
	EachMinion *Tally `json:"each_minion,omitempty"`
	// FirstError is the text of the earliest failure.
	FirstError string `json:"first_error,omitempty"`
}

// Requests are those that the masters were sent from the start of the load, in three breakdowns with the costliest first.
type Requests struct {
	// AtStart counts those before that, as the fleet came up.
	AtStart   int64          `json:"at_start"`
	ByCommand []RequestShare `json:"by_command"`
	// ByPart goes by formula or SLS: the first step of a path.
	ByPart  []RequestShare `json:"by_part"`
	ByGroup []RequestShare `json:"by_group"`
}

// RequestShare is some of the requests.
type RequestShare struct {
	Name       string `json:"name"`
	Count      int64  `json:"count"`
	Unanswered int64  `json:"unanswered,omitempty"`
	// WaitSeconds is the sum of their waits for a reply.
	WaitSeconds float64 `json:"wait_seconds"`
	// MasterSeconds estimates the master's time for them, without that in its queue. Each counts for
	// the wait within which a quarter of its group's requests for that command were answered.
	MasterSeconds float64 `json:"master_seconds"`
}

// Fault is what one fault did.
type Fault struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
	Hits int64  `json:"hits"`
	// StartSeconds and EndSeconds are on the history's clock.
	StartSeconds float64  `json:"start_seconds"`
	EndSeconds   float64  `json:"end_seconds"`
	Windows      []Window `json:"windows"`
}

// Window splits a workload's submissions into those that ended before a fault, those that overlapped it, and those due after it.
type Window struct {
	Workload string `json:"workload"`
	Before   Tally  `json:"before"`
	During   Tally  `json:"during"`
	After    Tally  `json:"after"`
	// RecoverySeconds runs from the fault's end to the end of the last submission
	// that failed or was slow. It is nil if no healthy submission followed.
	RecoverySeconds *float64 `json:"recovery_seconds"`
}

// RoleProfile is where one kind of process spent its time.
type RoleProfile struct {
	Role    string `json:"role"`
	Samples int64  `json:"samples"`
	// Functions are the costliest, by their own time.
	Functions []FunctionCost `json:"functions"`
}

// FunctionCost has the shares of the samples that were in a function itself, and in it or in what it called.
type FunctionCost struct {
	Name  string  `json:"name"`
	Own   float64 `json:"own"`
	Total float64 `json:"total"`
}

// Usage covers all the processes of the masters, or of brine itself.
type Usage struct {
	CPUSeconds float64 `json:"cpu_seconds"`
	// LoadCPUSeconds is the part from the start of the load to the end of the drain.
	LoadCPUSeconds  float64 `json:"load_cpu_seconds,omitempty"`
	PeakMemoryBytes int64   `json:"peak_memory_bytes"`
}

// Generator is brine's own cost, and how well it kept to the plan.
type Generator struct {
	Usage
	// MaxLagMS is the longest that a send came after its planned time.
	MaxLagMS  float64 `json:"max_lag_ms"`
	StalledMS float64 `json:"stalled_ms"`
}

// Save writes the result into a run folder.
func (r *Result) Save(dir string) error {
	data, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(dir, FileName), append(data, '\n'), 0o644)
}

// Load reads the result of a run folder.
func Load(dir string) (*Result, error) {
	path := filepath.Join(dir, FileName)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var r Result
	if err := json.Unmarshal(data, &r); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if r.Format < 1 || r.Format > Format {
		return nil, fmt.Errorf("%s has format %d, and this release of brine reads formats 1 to %d", path, r.Format, Format)
	}
	return &r, nil
}
