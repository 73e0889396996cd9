package result

import (
	"time"

	"brine/sim/history"
)

// SizeFormat is the version of size.json that this release writes.
const SizeFormat = 1

// Size is the master that `brine size` projects for a fleet, as size.json holds it. Only Loads and Runs were measured.
type Size struct {
	Format   int            `json:"format"`
	Scenario string         `json:"scenario"`
	Minions  int            `json:"minions"`
	Started  time.Time      `json:"started"`
	Seconds  float64        `json:"seconds"`
	Target   history.Target `json:"target"`
	Repeat   history.Repeat `json:"repeat"`
	// Profile is that of the costliest load, from the run in the folder ProfileRun.
	Profile    []RoleProfile `json:"profile,omitempty"`
	ProfileRun string        `json:"profile_run,omitempty"`

	// MeanCores is the CPU that the steady load takes, in cores of the machine that measured it.
	MeanCores float64 `json:"mean_cores"`
	// Needs carry the steady load and each burst, and Steady the steady load alone.
	Needs
	Steady Needs `json:"steady"`
	// JobCacheBytes is the disk that the steady load's jobs take for as long as they are kept.
	JobCacheBytes int64  `json:"job_cache_bytes"`
	Ranges        Ranges `json:"ranges"`

	Bursts []Burst `json:"bursts"`
	// FirstToSaturate is nil for a master that is one process.
	FirstToSaturate *Bottleneck `json:"first_to_saturate,omitempty"`
	// CostliestParts has up to three parts of the tree.
	CostliestParts []PartShare `json:"costliest_parts"`
	Loads          []LoadCost  `json:"loads"`
	// Runs are the folders of the runs, and LargestFleet the most minions that any had.
	Runs         []string `json:"runs"`
	LargestFleet int      `json:"largest_fleet"`
	Assumptions  []string `json:"assumptions"`
	Caveats      []Caveat `json:"caveats"`
}

// Needs are what a master must have.
type Needs struct {
	Cores         int `json:"cores"`
	WorkerThreads int `json:"worker_threads"`
	// MemoryBytes is what its processes take with that many workers. It has no margin.
	MemoryBytes int64 `json:"memory_bytes"`
	// OpenFiles is the limit for each process.
	OpenFiles int `json:"open_files"`
}

// Ranges have the least and the most that each projection is likely to be.
type Ranges struct {
	MeanCores     [2]float64 `json:"mean_cores"`
	MemoryBytes   [2]int64   `json:"memory_bytes"`
	JobCacheBytes [2]int64   `json:"job_cache_bytes"`
}

// Burst is work that comes all at once, on top of the steady load.
type Burst struct {
	Name       string  `json:"name"`
	CPUSeconds float64 `json:"cpu_seconds"`
	// Needs are those to get through it in time, and Seconds is how long it takes on the Size's own.
	Needs
	Seconds float64 `json:"seconds"`
	// LeastSeconds is how long it takes whatever the cores, since one process has that much of the work.
	LeastSeconds float64 `json:"least_seconds"`
}

// Bottleneck is a process that cannot use more than one core.
type Bottleneck struct {
	Process string `json:"process"`
	// Cores is what it uses under the steady load.
	Cores float64 `json:"cores"`
	// FullAtMinions is the fleet at which that is a whole core, or 0 if there is none up to ten million.
	FullAtMinions int `json:"full_at_minions"`
}

// PartShare is a formula or SLS, or in brackets another part of the tree, with its share of the master's time from 0 to 1.
type PartShare struct {
	Name  string  `json:"name"`
	Share float64 `json:"share"`
}

// LoadCost is one part of the steady load.
type LoadCost struct {
	Name string `json:"name"`
	// PerSecond counts a job for a group once for each minion. It and CPUMS, the cost of each, are 0 for work that nobody asks for.
	PerSecond float64 `json:"per_second"`
	CPUMS     float64 `json:"cpu_ms"`
	Cores     float64 `json:"cores"`
	// Measured is how many the cost was taken over.
	Measured int64 `json:"measured"`
}
