// Package scenarios reads scenario files and holds the built-in catalogue.
//
// The struct tags are the format: "yaml" names a key, "doc" explains it, and
// "required", "enum", "min" and "max" restrict it. The JSON Schema and the
// output of "brine list" are made from the same tags.
package scenarios

import (
	"time"

	"gopkg.in/yaml.v3"

	"brine/internal/py/value"
)

// Map holds options, grains and other data of Salt's, in order. Its zero value is empty and ready for Set.
type Map = value.Map

// Scenario is a fleet, the load and faults to put on it, and the checks that must hold.
type Scenario struct {
	Name      string            `yaml:"name" doc:"Names the run and its folder. By default, the file's name."`
	Summary   string            `yaml:"summary" doc:"The promise that the scenario tests."`
	Symptom   string            `yaml:"symptom" doc:"What someone whose Salt has the bug would see. brine list searches it."`
	Source    string            `yaml:"source" doc:"The report that the scenario reproduces."`
	Class     string            `yaml:"class" enum:"defect,default-setting,machine-limit" doc:"What a failure on real Salt comes from."`
	Duration  time.Duration     `yaml:"duration" required:"" min:"1ms" max:"720h" doc:"How long the load lasts. Start-up and draining come on top."`
	Drain     time.Duration     `yaml:"drain" max:"24h" doc:"How long to wait after the load for what is outstanding."`
	Startup   time.Duration     `yaml:"startup" min:"1s" max:"24h" doc:"How long the fleet may go without another minion coming up."`
	Master    Master            `yaml:"master" doc:"The masters that brine starts."`
	Minions   []Group           `yaml:"minions" required:"" doc:"The groups of minions."`
	Files     map[string]string `yaml:"files" doc:"Files for the file root, by relative path."`
	Pillar    map[string]string `yaml:"pillar" doc:"Files for the pillar root, by relative path."`
	Workloads []Workload        `yaml:"workloads" doc:"The load."`
	Faults    []Fault           `yaml:"faults" doc:"The provocations."`
	Checks    []Check           `yaml:"checks" required:"" doc:"What must hold. The name all stands for every check that the run gives something to examine."`
	Allow     []Pattern         `yaml:"allow" doc:"Known defects, as regular expressions for their signatures. They are shown, and fail no check."`

	// nameUses counts the names in each list, while the file is read.
	nameUses map[string]map[string]int
	resolved []byte
	// path and root are the file that it was read from.
	path string
	root *yaml.Node
}

// YAML returns the scenario as a self-contained file, with overrides applied.
func (s *Scenario) YAML() []byte { return s.resolved }

// WorkloadYAML returns workload i as it was written, for an override that keeps it apart from the others.
func (s *Scenario) WorkloadYAML(i int) string {
	text, _ := yaml.Marshal(child(s.root, "workloads").Content[i]) // The whole has been written out.
	return string(text)
}

// Master describes the masters that brine starts.
type Master struct {
	Count   int        `yaml:"count" min:"1" max:"16" doc:"How many masters. They share a key pair."`
	API     string     `yaml:"api" enum:"none,cherrypy,tornado" doc:"Which salt-api to start."`
	Config  *value.Map `yaml:"config" doc:"Master options, by Salt's own names."`
	Cluster bool       `yaml:"cluster" doc:"The masters form one of Salt's clusters, which minions reach through a balancer."`
	TLS     bool       `yaml:"tls" doc:"TLS on the transport, tcp unless the option says ws, with certificates that brine makes."`
	// AbsentKeys lets a small fleet meet the cost of targeting in a large one.
	AbsentKeys int `yaml:"absent_keys" min:"0" max:"1000000" doc:"Each master also holds this many accepted keys of minions that never connect."`
}

// Behaviour is how a simulated minion answers one function.
type Behaviour struct {
	Time Distribution[time.Duration] `yaml:"time" doc:"How long the function runs."`
	Size Distribution[Size]          `yaml:"size" doc:"How large its return is."`
	Fail Percent                     `yaml:"fail" doc:"How often it fails."`
}

// WorkloadName refers to a workload, which the reader checks to exist.
type WorkloadName string

// Workload is a stream of submissions. Exactly one of Rate, Concurrency and Burst is set: the reader works out the Rate of EveryMinion.
type Workload struct {
	Name        string        `yaml:"name" doc:"Names the workload in checks and results. By default, its kind."`
	Kind        string        `yaml:"kind" required:"" doc:"What each submission does."`
	Minions     GroupName     `yaml:"minions" doc:"The group that it uses, or a list of them. Needed if there are several."`
	Rate        Rate          `yaml:"rate" doc:"Open loop: submissions leave on time, whatever became of earlier ones."`
	RampTo      Rate          `yaml:"ramp_to" doc:"The rate at the end, reached in a straight line."`
	Arrivals    string        `yaml:"arrivals" enum:"even,poisson" doc:"How the sends at a rate are spaced."`
	Concurrency int           `yaml:"concurrency" min:"1" max:"100000" doc:"Closed loop: this many callers, each sending when its last call ends."`
	Burst       int           `yaml:"burst" min:"1" max:"100000" doc:"This many submissions at once."`
	Every       time.Duration `yaml:"every" min:"1ms" doc:"Repeats the burst. With concurrency, each caller sends no more often than this."`
	EveryMinion time.Duration `yaml:"every_minion" min:"1ms" doc:"Open loop: each member has one submission in this time, splayed evenly, so the load grows with the fleet."`
	At          time.Duration `yaml:"at" doc:"When in the load it starts."`
	For         time.Duration `yaml:"for" min:"1ms" doc:"How long it lasts. By default, to the end of the load."`
	Timeout     time.Duration `yaml:"timeout" min:"1ms" max:"24h" doc:"How long a caller waits for one submission."`
	Slow        bool          `yaml:"slow" doc:"Declares that each request holds a worker for long, for no-starvation's causes."`
	// Options points to the kind's own keys.
	Options any
}

// Fault is a provocation with a window.
type Fault struct {
	Name string        `yaml:"name" doc:"Names the fault in results. By default its kind, numbered from the second."`
	Kind string        `yaml:"kind" required:"" doc:"What the fault does."`
	At   time.Duration `yaml:"at" doc:"When in the load it starts."`
	For  time.Duration `yaml:"for" min:"1ms" doc:"How long it lasts. By default, to the end of the load."`
	// Options points to the kind's own keys.
	Options any
}

// Check is a promise that must hold.
type Check struct {
	Name string
	// Options points to the check's own keys.
	Options any
	// Allow points to the scenario's, so that checks can be compared with ==. It may be nil.
	Allow *[]Pattern
}

// allChecks is the one check that may be written in place of the list.
const allChecks = "all"

// Kind is one kind of workload, fault or check.
type Kind struct {
	Name    string
	Summary string
	// New returns a pointer to a struct with the kind's keys, holding their
	// defaults. If it has a method Validate(*Scenario) error, the reader calls it.
	New func() any
}

// Kinds are those that a scenario may name.
type Kinds struct {
	Workloads, Faults, Checks []Kind
}

// KeyError lets a Validate method point to the line of one of its keys.
type KeyError struct {
	Key     string
	Problem string
}

func (e *KeyError) Error() string { return e.Key + ": " + e.Problem }
