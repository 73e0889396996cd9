package judge

import (
	"time"

	"brine/internal/event"
	"brine/sim/history"
	"brine/sim/result"
)

// cost sums the samples of the masters and of brine.
type cost struct {
	masters, generator meter
	stalled            time.Duration
	// loadBegan and drainEnded are 0 until they have happened.
	loadBegan, drainEnded time.Duration
}

// meter follows the daemons of one role.
type meter struct {
	daemons map[string]*daemon
	peak    int64
	// atLoad and atEnd are their CPU time at the start of the load and at the end of the drain.
	atLoad, atEnd float64
}

type daemon struct {
	// The latest sampling, as far as it has been read.
	at     time.Duration
	first  int
	cpu    time.Duration
	memory int64
	// lives has the CPU time of each start of the daemon, by the id of its first process.
	lives map[int]time.Duration
}

func newCost() *cost {
	return &cost{masters: meter{daemons: map[string]*daemon{}}, generator: meter{daemons: map[string]*daemon{}}}
}

func (c *cost) observe(e event.Event) {
	switch e := e.(type) {
	case *event.PhaseBegan:
		// The run takes a sample just before either.
		switch {
		case e.Phase == history.PhaseLoad:
			c.loadBegan, c.masters.atLoad, c.generator.atLoad = e.At, c.masters.usage().CPUSeconds, c.generator.usage().CPUSeconds
		case c.loadBegan != 0 && c.drainEnded == 0 && e.Phase != history.PhaseDrain:
			c.drainEnded, c.masters.atEnd, c.generator.atEnd = e.At, c.masters.usage().CPUSeconds, c.generator.usage().CPUSeconds
		}
	case *event.Stalled:
		c.stalled += e.Length
	case *event.Sampled:
		switch e.Usage.Role {
		case history.RoleMaster:
			c.masters.add(e, e.Usage.CPU+e.Usage.ChildCPU)
		case history.RoleGenerator:
			// The generator's children are the daemons, which are not its own cost.
			c.generator.add(e, e.Usage.CPU)
		}
	}
}

func (m *meter) add(sample *event.Sampled, cpu time.Duration) {
	d := m.daemons[sample.Daemon]
	if d == nil {
		d = &daemon{lives: map[int]time.Duration{}}
		m.daemons[sample.Daemon] = d
	}
	if d.at != sample.At {
		d.at, d.first, d.cpu, d.memory = sample.At, sample.Usage.PID, 0, 0
	}
	d.cpu += cpu
	d.memory += sample.Usage.Memory
	d.lives[d.first] = max(d.lives[d.first], d.cpu)
	var memory int64
	for _, each := range m.daemons {
		memory += each.memory
	}
	m.peak = max(m.peak, memory)
}

func (m *meter) usage() result.Usage {
	var cpu time.Duration
	for _, d := range m.daemons {
		for _, life := range d.lives {
			cpu += life
		}
	}
	return result.Usage{CPUSeconds: cpu.Seconds(), LoadCPUSeconds: max(m.atEnd-m.atLoad, 0), PeakMemoryBytes: m.peak}
}

func (c *cost) report(r *result.Result) {
	r.LoadSeconds = max(c.drainEnded-c.loadBegan, 0).Seconds()
	r.Master, r.Generator.Usage, r.Generator.StalledMS = c.masters.usage(), c.generator.usage(), milliseconds(c.stalled)
}
