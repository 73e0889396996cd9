package observe

import (
	"runtime"
	"sync"
	"time"

	"brine/internal/event"
	"brine/internal/host/proc"
	"brine/internal/wait"
	"brine/sim/history"
	"brine/sim/internal/daemon"
	"brine/sim/internal/deploy"
)

const samplePeriod = time.Second

// generatorName is the name under which brine's own process is sampled.
const generatorName = "brine"

// Sampler records what a deployment and brine itself use.
type Sampler struct {
	deployment deploy.Deployment
	recorder   event.Recorder
	onMemory   func(int64)
	// helpers are the generator's other processes, as *proc.Tree by name.
	helpers sync.Map
	// Stop ends the regular samples.
	Stop func()
}

// NewSampler takes a sample now, and one each second. It tells onMemory how much the whole run holds.
func NewSampler(deployment deploy.Deployment, recorder event.Recorder, onMemory func(int64)) *Sampler {
	s := &Sampler{deployment: deployment, recorder: recorder, onMemory: onMemory}
	s.Sample()
	s.Stop = wait.Every(samplePeriod, s.Sample)
	return s
}

// Follow has a process that does part of brine's work sampled as the generator's.
func (s *Sampler) Follow(name string, tree *proc.Tree) { s.helpers.Store(name, tree) }

// Sample adds one at a moment that matters, such as the load's start.
func (s *Sampler) Sample() {
	memory := s.deployment.Sample()
	if self, err := proc.Self(); err == nil {
		self.Title = generatorName
		memory += daemon.RecordSamples(s.recorder, event.Sampled{Daemon: generatorName}, []proc.Process{self}, history.Usage{Role: history.RoleGenerator, Goroutines: runtime.NumGoroutine()})
	}
	for name, tree := range s.helpers.Range {
		processes, _ := tree.(*proc.Tree).Measure()
		memory += daemon.RecordSamples(s.recorder, event.Sampled{Daemon: name.(string)}, processes, history.Usage{Role: history.RoleGenerator})
	}
	s.onMemory(memory)
}
