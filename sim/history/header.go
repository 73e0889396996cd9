package history

import (
	"encoding/json"
	"time"
)

// Format is the version of the history file that this release writes.
const Format = 1

// FileName is the history's name in a run folder.
const FileName = "history.jsonl"

// Header is the first line of a history.
type Header struct {
	Format   int       `json:"format"`
	Scenario string    `json:"scenario"`
	Summary  string    `json:"summary,omitempty"`
	Seed     int64     `json:"seed"`
	Started  time.Time `json:"started"`
	Target   Target    `json:"target"`
	Repeat   Repeat    `json:"repeat"`
	Layout   Layout    `json:"layout"`
	Options  []Option  `json:"options,omitempty"`
	Caveats  []Caveat  `json:"caveats,omitempty"`
}

// Caveat is a way in which a run's load may differ from that in service.
type Caveat struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// Option is one of Salt's options that was set for the run. Any other had its default, or only placed a daemon.
type Option struct {
	// Of is "master", or "minions." and the name of a group.
	Of   string `json:"of"`
	Name string `json:"name"`
	// Value is "(hidden)" where it may hold a secret.
	Value json.RawMessage `json:"value"`
	// From says where it was set, and Note why it may not do what was meant.
	From string `json:"from,omitempty"`
	Note string `json:"note,omitempty"`
}

// Target says what was tested.
type Target struct {
	// Kind is builtin, salt or attached.
	Kind    string `json:"kind"`
	Version string `json:"version,omitempty"`
	Commit  string `json:"commit,omitempty"`
	Python  string `json:"python,omitempty"`
	PyZMQ   string `json:"pyzmq,omitempty"`
	// MinionVersion is the release of real minions, if it is not Version.
	MinionVersion string `json:"minion_version,omitempty"`
}

// Repeat holds what it takes to run the same again.
type Repeat struct {
	// Command is the argument list, starting with "brine".
	Command      []string `json:"command"`
	Quirks       []string `json:"quirks"`
	BrineVersion string   `json:"brine_version"`
	Cores        int      `json:"cores"`
	// CPUQuota is a container's limit in cores, if that is less than the machine has.
	CPUQuota    float64 `json:"cpu_quota,omitempty"`
	MemoryBytes int64   `json:"memory_bytes"`
}

// Layout is what an outsider knows of the run. It is all that checks are told
// besides the records, so that no verdict can rest on a name, quirk or version.
type Layout struct {
	Masters int `json:"masters"`
	// Cluster is set if they are peers behind a balancer. What minions record is then about master 0, whichever they reached.
	Cluster bool `json:"cluster,omitempty"`
	// Presence is set if they are to tell which minions are connected.
	Presence bool `json:"presence,omitempty"`
	// Workers is the number of each master's workers, or 0 if it is not known.
	Workers   int           `json:"workers"`
	Duration  time.Duration `json:"duration"`
	Drain     time.Duration `json:"drain"`
	Groups    []Group       `json:"groups"`
	Workloads []Workload    `json:"workloads"`
	Faults    []Fault       `json:"faults"`
	// PublishTimeout is how long Salt's callers keep trying a publish, and GatherTimeout is their gather_job_timeout.
	PublishTimeout time.Duration `json:"publish_timeout,omitempty"`
	GatherTimeout  time.Duration `json:"gather_timeout,omitempty"`
	// Unwatched is set if brine cannot see both the logs and the processes of the masters.
	Unwatched bool   `json:"unwatched,omitempty"`
	Upkeep    Upkeep `json:"upkeep,omitzero"`
}

// Upkeep is how the masters are set to look after themselves. A time is 0 if it is not known.
type Upkeep struct {
	// MaintenanceLife and FileserverLife are how long those two processes run before they make way for new ones.
	MaintenanceLife time.Duration `json:"maintenance_life,omitempty"`
	FileserverLife  time.Duration `json:"fileserver_life,omitempty"`
	// JobRetention is how long a job stays in the cache, and Round the pause between two looks for older ones.
	JobRetention time.Duration `json:"job_retention,omitempty"`
	Round        time.Duration `json:"round,omitempty"`
	// WorkerWarmUp is the number of submissions over which sound workers still take memory, if it is more than a few.
	WorkerWarmUp int64 `json:"worker_warm_up,omitempty"`
}

// Group is a set of like minions.
type Group struct {
	Name string   `json:"name"`
	IDs  []string `json:"ids"`
	Real bool     `json:"real,omitempty"`
	// Unlisted is set if its minions never give a master their grains, by which that tells who is present.
	Unlisted bool `json:"unlisted,omitempty"`
	// JobCap is process_count_max, or 0 for no cap.
	JobCap int    `json:"job_cap,omitempty"`
	Timers Timers `json:"timers,omitzero"`
}

// Timers are the longest that a minion's own options have it wait before it tries again or gives up.
type Timers struct {
	// SignIn, Return and Request are its waits for an answer that does not come.
	SignIn  time.Duration `json:"sign_in"`
	Return  time.Duration `json:"return"`
	Request time.Duration `json:"request"`
	// Reconnect is the time to find a master again, and KeepAlive that to notice a dead connection.
	Reconnect time.Duration `json:"reconnect"`
	KeepAlive time.Duration `json:"keep_alive"`
}

// Workload is a stream of submissions.
type Workload struct {
	Name  string `json:"name"`
	Kind  string `json:"kind"`
	Group string `json:"group,omitempty"`
	// Planned is the number of submissions, or 0 in a closed loop, which has no set number.
	Planned int64 `json:"planned"`
	// Publishes is set if each submission is a job for minions to run.
	Publishes bool `json:"publishes,omitempty"`
	// Via is the tool that a job goes through: client, cli, runner, api, api-async or reactor.
	Via string `json:"via,omitempty"`
	// Slow is set if the scenario declares that each request holds a worker for long.
	Slow bool `json:"slow,omitempty"`
	// Timeout is how long its caller waits, which for Salt's callers is until they ask the minions about the job.
	Timeout time.Duration `json:"timeout,omitempty"`
	// RunTime is how long the scenario has each job run, as far as it says.
	RunTime time.Duration `json:"run_time,omitempty"`
	// MakesRequests is set if a job may ask the master for something as it runs.
	MakesRequests bool `json:"makes_requests,omitempty"`
	// Compares names the checks for which the workload makes comparisons, if any. As a pointer, it lets workloads be compared with ==.
	Compares *[]string `json:"compares,omitempty"`
}

// Fault is a planned provocation.
type Fault struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
}
