package bench

import (
	"fmt"
	"slices"
	"time"

	"brine/internal/exit"
	"brine/internal/suggest"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/plan"
)

const (
	// A round of one kind of request is short, since many rounds narrow an interval more than long ones do.
	requestRound, scenarioRound = 200 * time.Millisecond, time.Second
	// leastPace is the requests a second below which a budget cannot hold enough of them to judge their stalls.
	leastPace = 3
	// maxSends bounds the plan that is held in memory.
	maxSends = 5_000_000
)

// load is what the rounds of some figures send: its slices, in turn and over again.
type load struct {
	name      string
	workloads []scenarios.Workload
	// ofMasters and ofMinions are the daemons whose CPU is read, if any.
	ofMasters, ofMinions []history.Role
	// each is how many requests a submission counts for.
	each int
	// oneCore has both sides share a core. Two cores of one machine can differ in speed from moment to moment by more than the tolerance.
	oneCore bool
	slices  []slice
	played  int
}

// slice is one round's part of a plan.
type slice struct {
	length time.Duration
	// sends count their times from the start of the slice.
	sends []plan.Send
	// callers has the workload of each closed loop that runs throughout.
	callers []int
}

func (l *load) covered() bool { return l.played >= len(l.slices) }

var (
	masters = []history.Role{history.RoleMaster, history.RoleAPI, history.RoleSyndic}
	minions = []history.Role{history.RoleMinion}
)

// plan makes the loads and their figures.
func (c *comparison) plan() error {
	switch s := c.Scenario; {
	case len(s.Faults) > 0:
		return exit.Badf("bench sends a scenario's load, and cannot inject its faults; leave them out with --set 'faults=[]'")
	case slices.ContainsFunc(s.Workloads, func(w scenarios.Workload) bool { return w.Kind == "promises" }):
		return exit.Badf("the workload promises tests Salt, and is no load to measure")
	case c.EachAlone:
		c.planEachAlone()
	default:
		if err := c.planWhole(); err != nil {
			return err
		}
	}
	c.figures = append(c.figures, &figure{name: "master memory", measure: memory, tolerance: c.Tolerance})
	if c.Only == "" {
		return nil
	}
	var names []string
	for _, f := range c.figures {
		if names = append(names, f.name); f.name == c.Only || f.name == c.Only+" CPU" {
			c.figures = []*figure{f}
			c.loads = slices.DeleteFunc(c.loads, func(l *load) bool { return f.load != nil && l != f.load })
			return nil
		}
	}
	return exit.Badf("%s", suggest.Among("figure", c.Only, names))
}

// planEachAlone gives each kind two loads: its CPU is best told on one core, where its waits would be those for the other side.
func (c *comparison) planEachAlone() {
	s := c.Scenario
	for i, w := range s.Workloads {
		free := load{name: w.Name, workloads: s.Workloads, each: 1, slices: []slice{{length: requestRound, callers: []int{i}}}}
		if w.Kind == "job" {
			free.each = s.Count(w.Minions)
		}
		confined := free
		confined.oneCore, confined.ofMasters = true, masters
		cpu := &figure{name: w.Name + " CPU", measure: masterCPU, load: &confined, tolerance: c.Tolerance}
		c.loads, c.figures = append(c.loads, &confined), append(c.figures, cpu)
		if w.Kind == "job" && s.Groups(w.Minions)[0].Real() {
			// The time of a job's process is known only in ticks of 10 ms.
			cpu.measure, confined.ofMasters, confined.ofMinions, confined.slices[0].length = minionCPU, nil, minions, 4*requestRound
			continue
		}
		c.loads = append(c.loads, &free)
		c.addWaits(&free, i, true)
	}
}

func (c *comparison) addWaits(l *load, workload int, frequent bool) {
	name := c.Scenario.Workloads[workload].Name
	c.figures = append(c.figures, &figure{name: name + " latency", measure: latency, load: l, workload: workload, tolerance: c.LatencyTolerance})
	if frequent {
		c.figures = append(c.figures, &figure{name: name + " stalls", measure: stalls, load: l, workload: workload, tolerance: stallTolerance})
	} else {
		c.found.Notes = append(c.found.Notes, fmt.Sprintf("The workload %s has too few submissions to judge its stalls.", name))
	}
}

func (c *comparison) planWhole() error {
	s := c.Scenario
	l := &load{name: "load", workloads: s.Workloads, ofMasters: masters, each: 1}
	var err error
	if l.slices, err = cut(c.Seed, s); err != nil {
		return err
	}
	c.loads = []*load{l}
	c.figures = []*figure{{name: "master CPU", measure: masterCPU, load: l, tolerance: c.Tolerance}}
	if slices.ContainsFunc(s.Workloads, func(w scenarios.Workload) bool {
		_, isJob := w.Options.(interface{ Calls() string })
		return isJob && slices.ContainsFunc(s.Groups(w.Minions), scenarios.Group.Real)
	}) {
		l.ofMinions = minions
		c.figures = append(c.figures, &figure{name: "minion CPU", measure: minionCPU, load: l, tolerance: c.Tolerance})
	}
	for i, w := range s.Workloads {
		c.addWaits(l, i, (w.Concurrency > 0 && w.Every == 0) || plan.Count(c.Seed, w) >= leastPace*int64(len(l.slices)))
	}
	return nil
}

// cut slices a scenario's plan, and leaves out the stretches in which it sends nothing.
func cut(seed int64, s *scenarios.Scenario) ([]slice, error) {
	all := make([]slice, (s.Duration+scenarioRound-1)/scenarioRound)
	workloads := slices.Clone(s.Workloads)
	for i, w := range workloads {
		if w.Concurrency > 0 && w.Every > 0 {
			// Callers that keep a pace send as a repeated burst does, for as long as the master keeps up.
			workloads[i].Burst = w.Concurrency
			continue
		}
		for at := w.At.Truncate(scenarioRound); w.Concurrency > 0 && at < min(w.At+w.For, s.Duration); at += scenarioRound {
			part := &all[at/scenarioRound]
			part.length, part.callers = scenarioRound, append(part.callers, slices.Repeat([]int{i}, w.Concurrency)...)
		}
	}
	count := 0
	for send := range plan.Sends(seed, workloads) {
		if count++; count > maxSends {
			return nil, exit.Badf("the scenario has over %d submissions, which bench cannot get through; shorten its duration", maxSends)
		}
		part := &all[min(int(send.At/scenarioRound), len(all)-1)]
		send.At %= scenarioRound
		part.sends = append(part.sends, send)
	}
	if all = slices.DeleteFunc(all, func(part slice) bool { return len(part.sends)+len(part.callers) == 0 }); len(all) == 0 {
		return nil, exit.Badf("the scenario sends nothing, so there is nothing to measure")
	}
	return all, nil
}
