package check

import (
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"
)

const (
	// leastCreep is by what factor a process's cost must grow beside the others', whose costs show how the machine changed.
	// Costs at an even pace scatter less.
	leastCreep, leastCreepAtEvenPace = 1.4, 1.3
	// leastCPU keeps the clock's ticks to a small part of what is compared.
	leastCPU = 400 * time.Millisecond
	// mostMixChange is by what factor a workload's share of the requests may grow before costs cannot be compared.
	mostMixChange = 1.5
	// stretches is how many parts of a window show how its CPU time follows its requests.
	stretches = 7
)

// work is the CPU time that some requests took, and the time in which they came, both in seconds.
type work struct{ cpu, requests, time float64 }

func sumOf(parts []work) (sum work) {
	for _, part := range parts {
		sum = work{sum.cpu + part.cpu, sum.requests + part.requests, sum.time + part.time}
	}
	return sum
}

// spending has the stretches of each window.
type spending [][]work

// spendingOf is nil if a window has too little to go by.
func (e *leakExam) spendingOf(d *sampledDaemon, windows []span, processes ...[]gauge) (all spending) {
	for _, window := range windows {
		parts, share := make([]work, stretches), 1/float64(len(processes))
		for _, gauges := range processes {
			inside := gaugesIn(gauges, window)
			if len(inside) < leastSamples {
				return nil
			}
			for i := range parts {
				first, last := inside[i*(len(inside)-1)/stretches], inside[(i+1)*(len(inside)-1)/stretches]
				parts[i].cpu += (last.cpu - first.cpu).Seconds()
				parts[i].requests += share * float64(e.requests(d, span{first.at, last.at}))
				parts[i].time += share * (last.at - first.at).Seconds()
			}
		}
		if sum := sumOf(parts); sum.requests == 0 || sum.cpu < leastCPU.Seconds() {
			return nil
		}
		all = append(all, parts)
	}
	return all
}

// costs is the CPU time for each request, window by window.
type costs []time.Duration

func (c costs) factor() float64 { return float64(c[len(c)-1]) / float64(c[0]) }

func (s spending) costs() costs { return s.costsBeside(0) }

// costsAtEvenPace allows for work that goes by the clock, such as that of a caller who keeps a slow pace. A busy machine
// sends fewer of the other requests, which would seem to cost more for it, and so hide a creep or mimic one.
func (s spending) costsAtEvenPace() costs {
	var spareTime, spareCPU []float64
	for _, parts := range s {
		sum := sumOf(parts)
		for _, part := range parts {
			share := part.requests / sum.requests
			spareTime, spareCPU = append(spareTime, part.time-share*sum.time), append(spareCPU, part.cpu-share*sum.cpu)
		}
	}
	_, clockwork := stat.LinearRegression(spareTime, spareCPU, nil, true)
	if whole := sumOf(slices.Concat(s...)); clockwork > 0 {
		return s.costsBeside(min(clockwork, whole.cpu/whole.time))
	}
	return s.costs()
}

// costsBeside spreads clockwork, which is a share of a core, evenly over all the requests.
func (s spending) costsBeside(clockwork float64) (all costs) {
	whole := sumOf(slices.Concat(s...))
	for _, parts := range s {
		sum := sumOf(parts)
		cost := (sum.cpu-clockwork*sum.time)/sum.requests + clockwork*whole.time/whole.requests
		if cost <= 0 {
			return nil
		}
		all = append(all, time.Duration(cost*float64(time.Second)))
	}
	return all
}

// judgeCosts looks for a process whose requests each cost more than those before.
func (e *leakExam) judgeCosts(pools []pool, windows []span) {
	if !e.mixIsSteady(windows[0], windows[len(windows)-1]) {
		e.found.remark("skipped: CPU time for each request, since the mix of requests changed")
		return
	}
	measured := make([]spending, len(pools)+1)
	measured[len(pools)] = e.spendingOf(&sampledDaemon{}, windows, e.generator)
	for i, p := range pools {
		// These two work by the clock, whatever the requests.
		if p.kind != "Maintenance" && p.kind != "FileserverUpdate" {
			var gauges [][]gauge
			for _, process := range p.processes {
				gauges = append(gauges, e.gauges[process])
			}
			measured[i] = e.spendingOf(p.daemon, windows, gauges...)
		}
	}
	for i, p := range pools {
		others := slices.DeleteFunc(slices.Delete(slices.Clone(measured), i, i+1), func(s spending) bool { return s == nil })
		if measured[i] == nil || len(others) == 0 || !e.covers(p.daemon.name, "cpu") {
			continue
		}
		e.found.Examined++
		// A creep that holds its own callers back passes for clockwork, so the plain costs count too.
		own := crept(measured[i], others, spending.costs, leastCreep)
		if own == nil {
			own = crept(measured[i], others, spending.costsAtEvenPace, leastCreepAtEvenPace)
		}
		if own != nil {
			whole := span{windows[0].from, windows[len(windows)-1].to}
			e.leaked(p, "cpu", whole, "the CPU time of %v crept from %v to %v a request in %s, while that of other processes did not",
				p, own[0].Round(time.Microsecond), own[len(own)-1].Round(time.Microsecond), seconds(whole.length()))
		}
	}
}

// crept returns a process's costs if they rose throughout, and by that factor more than those of most others.
func crept(process spending, others []spending, costsOf func(spending) costs, least float64) costs {
	var machine []float64
	for _, other := range others {
		if theirs := costsOf(other); theirs != nil {
			machine = append(machine, max(theirs.factor(), 1))
		}
	}
	slices.Sort(machine)
	if own := costsOf(process); own != nil && machine != nil && slices.IsSorted(own) && own.factor() >= least*machine[len(machine)/2] {
		return own
	}
	return nil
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
		// Fewer requests of some kinds may be the work of the very creep that is looked for, so only more of one count.
		if after[i] > mostMixChange*before[i] && after[i]*allBefore > mostMixChange*before[i]*allAfter {
			return false
		}
	}
	return true
}
