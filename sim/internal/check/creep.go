package check

import (
	"slices"
	"time"
)

const (
	// leastCreep is by what factor a process's cost must grow beside the others', whose costs show how the machine changed.
	leastCreep = 1.4
	// leastCPU keeps the clock's ticks to a small part of what is compared.
	leastCPU = 400 * time.Millisecond
	// mostMixChange is by what factor a workload's share of the requests may move before costs cannot be compared.
	mostMixChange = 1.5
)

// costs is the CPU time for each request, window by window.
type costs []time.Duration

func (c costs) factor() float64 { return float64(c[len(c)-1]) / float64(c[0]) }

// costsOf is nil if a window has too little to go by.
func (e *leakExam) costsOf(d *sampledDaemon, windows []span, processes ...[]gauge) (all costs) {
	for _, window := range windows {
		var spent, cost time.Duration
		for _, gauges := range processes {
			inside := gaugesIn(gauges, window)
			if len(inside) < leastSamples {
				return nil
			}
			first, last := inside[0], inside[len(inside)-1]
			requests := e.requests(d, span{first.at, last.at})
			if requests == 0 {
				return nil
			}
			spent, cost = spent+last.cpu-first.cpu, cost+(last.cpu-first.cpu)/time.Duration(requests)
		}
		if spent < leastCPU {
			return nil
		}
		all = append(all, cost)
	}
	return all
}

// judgeCosts looks for a process whose requests each cost more than those before.
func (e *leakExam) judgeCosts(pools []pool, windows []span) {
	if !e.mixIsSteady(windows[0], windows[len(windows)-1]) {
		e.found.remark("skipped: CPU time for each request, since the mix of requests changed")
		return
	}
	measured := make([]costs, len(pools)+1)
	measured[len(pools)] = e.costsOf(&sampledDaemon{}, windows, e.generator)
	for i, p := range pools {
		// These two work by the clock, whatever the requests.
		if p.kind != "Maintenance" && p.kind != "FileserverUpdate" {
			var gauges [][]gauge
			for _, process := range p.processes {
				gauges = append(gauges, e.gauges[process])
			}
			measured[i] = e.costsOf(p.daemon, windows, gauges...)
		}
	}
	for i, p := range pools {
		own, machine := measured[i], machineFactor(slices.Delete(slices.Clone(measured), i, i+1))
		if own == nil || machine == 0 || !e.covers(p.daemon.name, "cpu") {
			continue
		}
		if e.found.Examined++; slices.IsSorted(own) && own.factor() >= leastCreep*machine {
			whole := span{windows[0].from, windows[len(windows)-1].to}
			e.leaked(p, "cpu", whole, "the CPU time of %v crept from %v to %v a request in %s, while that of other processes did not",
				p, own[0].Round(time.Microsecond), own[len(own)-1].Round(time.Microsecond), seconds(whole.length()))
		}
	}
}

// machineFactor is by how much other processes' costs grew, and at least 1. It is 0 if there are none.
func machineFactor(others []costs) float64 {
	var factors []float64
	for _, other := range others {
		if other != nil {
			factors = append(factors, max(other.factor(), 1))
		}
	}
	if len(factors) == 0 {
		return 0
	}
	slices.Sort(factors)
	return factors[len(factors)/2]
}

func (e *leakExam) mixIsSteady(first, last span) bool {
	var before, after []float64
	var allBefore, allAfter float64
	for _, sends := range e.sends {
		count := func(window span) (n float64) {
			for _, s := range sends {
				if window.from <= s.at && s.at < window.to {
					n++
				}
			}
			return n
		}
		early, late := count(first), count(last)
		before, after = append(before, early), append(after, late)
		allBefore, allAfter = allBefore+early, allAfter+late
	}
	for i := range before {
		// A share that shrinks may be the work of the very creep that is looked for, so only one that grows counts.
		if after[i]*allBefore > mostMixChange*before[i]*allAfter {
			return false
		}
	}
	return true
}
