package result

import (
	"time"

	"brine/sim/history"
)

// CapacityFormat is the version of capacity.json that this release writes.
const CapacityFormat = 1

// Capacity is what `brine capacity` found, as capacity.json holds it.
type Capacity struct {
	Format   int    `json:"format"`
	Scenario string `json:"scenario"`
	// Vary is the path of what was varied, as --set takes it, and Unit what its loads count.
	Vary    string         `json:"vary"`
	Unit    string         `json:"unit"`
	Started time.Time      `json:"started"`
	Seconds float64        `json:"seconds"`
	Target  history.Target `json:"target"`
	Repeat  history.Repeat `json:"repeat"`
	// Answers has one entry for each setting of a sweep, or else one.
	Answers []Answer `json:"answers"`
	// Caveats are what every answer rests on.
	Caveats []Caveat `json:"caveats"`
}

// Limit says what ended a search.
type Limit string

// The limits. Only with LimitMaster is an answer the master's capacity; otherwise it is a lower bound.
const (
	LimitMaster Limit = "master"
	// LimitGenerator: brine's own cost may be why the next load did not hold.
	LimitGenerator Limit = "generator"
	// LimitUndecided: the next load gave no verdict, or ran on a machine that was busy with other programs.
	LimitUndecided Limit = "undecided"
	// LimitRange: the greatest load allowed holds.
	LimitRange Limit = "range"
	// LimitTime: the search ran out of time or was interrupted.
	LimitTime Limit = "time"
)

// Answer is the outcome of one search.
type Answer struct {
	// Settings are the assignments of a sweep.
	Settings []string `json:"settings"`
	// Holds is the greatest load that passed, and Breaks the least that the master failed. Each is 0 if there was none.
	Holds  float64 `json:"holds"`
	Breaks float64 `json:"breaks"`
	Limit  Limit   `json:"limit"`
	// Saturated is that of the least load that did not pass.
	Saturated *Saturation `json:"saturated,omitempty"`
	// Projected is not measured. It is the load at which the master's mean CPU would fill the
	// machine, if it grew in proportion. It is given only where the generator was the limit.
	Projected float64 `json:"projected,omitempty"`
	// Trials are in the order in which they ran.
	Trials []Trial       `json:"trials"`
	Costs  []RequestCost `json:"costs"`
}

// Trial is one run of a search.
type Trial struct {
	Load float64 `json:"load"`
	// Dir is the run's folder, within that of the search.
	Dir string `json:"dir"`
	// Verdict is empty if the run could not be made.
	Verdict Verdict `json:"verdict,omitempty"`
	// Reasons are the checks that failed, or else why there was no pass.
	Reasons   []string   `json:"reasons,omitempty"`
	Workloads []Workload `json:"workloads,omitempty"`
	// MasterCores and GeneratorCores are mean CPU use over the load and the drain.
	MasterCores       float64 `json:"master_cores"`
	GeneratorCores    float64 `json:"generator_cores"`
	MasterMemoryBytes int64   `json:"master_memory_bytes"`
	// Saturated is set for a run that did not pass.
	Saturated *Saturation `json:"saturated,omitempty"`
}

// Resource is something that can run out.
type Resource string

// The resources.
const (
	// ResourceCores: the machine's cores, most of all through the master.
	ResourceCores Resource = "cores"
	// ResourceProcess: one process of the master, on its one core.
	ResourceProcess Resource = "process"
	// ResourceWorkers: requests queued while cores were free.
	ResourceWorkers     Resource = "workers"
	ResourceMemory      Resource = "memory"
	ResourceDescriptors Resource = "descriptors"
	// ResourceGenerator: brine, or the real minions that it runs.
	ResourceGenerator Resource = "generator"
	// ResourceOthers: the cores, through programs that are no part of the run.
	ResourceOthers  Resource = "other-programs"
	ResourceUnknown Resource = "unknown"
)

// Saturation is what had run out while a run's slowest submission waited.
type Saturation struct {
	Resource Resource `json:"resource"`
	Text     string   `json:"text"`
}

// RequestCost is the master's CPU time for one request of a kind: sign-in, pillar, file or return.
type RequestCost struct {
	Kind     string  `json:"kind"`
	CPUMS    float64 `json:"cpu_ms"`
	Requests int64   `json:"requests"`
	// Problem says why it was not measured.
	Problem string `json:"problem,omitempty"`
}

// Caveat is a way in which the runs differ from a master in service.
type Caveat struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// Ceiling returns the last run of the least load that did not pass and never did, or nil.
func (a *Answer) Ceiling() *Trial {
	var ceiling *Trial
	for i, trial := range a.Trials {
		if trial.Load > a.Holds && (ceiling == nil || trial.Load <= ceiling.Load) {
			ceiling = &a.Trials[i]
		}
	}
	return ceiling
}
