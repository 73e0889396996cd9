package capacity

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sort"
	"time"

	"brine/sim/result"
)

const (
	// mostBusy is the share of its cores and workers that a master's steady load may take before requests queue for long.
	mostBusy = 0.6
	// workersPerCore is the most that Salt's own guidance gives.
	workersPerCore             = 1.5
	measuredError, fittedError = 0.15, 0.5
	largestFleet               = 10_000_000
)

// model projects what was measured to any fleet.
type model struct {
	minions     float64
	burstWithin time.Duration
	base        *base
	loads       []load
}

// unitCost adds the sending of each job to the subscribers that the run did not have.
func (m *model) unitCost(l load, minions float64) cost {
	var sending float64
	if !l.fansOut { // A job for all is sent once to each, so the run has paid for that.
		sending = l.publishes * m.base.broadcast * (minions - l.ranOn)
	}
	return l.plus(cost{whole: sending, publisher: sending}, 1)
}

// steady is in cores, for a fleet with the same mix.
func (m *model) steady(minions float64) cost {
	upkeep := m.base.maintenance.at(minions)
	sum := m.base.idle.plus(cost{whole: upkeep, maintenance: upkeep}, 1)
	for _, l := range m.loads {
		perSecond := l.perSecond
		if l.growsWithFleet {
			perSecond *= minions / m.minions
		}
		sum = sum.plus(m.unitCost(l, minions), perSecond)
	}
	return sum
}

func (m *model) project(size *result.Size) {
	b := m.base
	size.MeanCores = m.steady(m.minions)[whole]
	measured := b.idle[whole] + b.maintenance.figure
	size.Loads = []result.LoadCost{{Name: "at rest", Cores: b.idle[whole] + b.maintenance.at(m.minions)}}
	var busyWorkers float64
	for _, l := range m.loads {
		each := m.unitCost(l, m.minions)[whole]
		size.Loads = append(size.Loads, result.LoadCost{Name: l.name, PerSecond: l.perSecond, CPUMS: 1000 * each, Cores: l.perSecond * each, Measured: l.measured})
		size.JobCacheBytes += int64(l.perSecond * l.jobCacheBytes * b.retention.Seconds())
		measured, busyWorkers = measured+l.perSecond*l.cost[whole], busyWorkers+l.perSecond*max(l.busy, l.cost[workers])
	}
	margin := measuredError*measured + fittedError*max(size.MeanCores-measured, 0)
	size.Ranges.MeanCores = [2]float64{size.MeanCores - margin, size.MeanCores + margin}
	size.Steady = m.needs(size.MeanCores/mostBusy, busyWorkers/mostBusy, 0)
	size.Needs = size.Steady
	for _, burst := range m.bursts() {
		within := m.burstWithin.Seconds()
		needs := m.needs(size.MeanCores+burst.cost[whole]/within, busyWorkers+burst.busy/within, m.minions)
		_, least := busiestProcess(burst.cost)
		size.Bursts = append(size.Bursts, result.Burst{Name: burst.name, CPUSeconds: burst.cost[whole], Needs: needs, LeastSeconds: least})
		size.Needs = result.Needs{
			Cores: max(size.Cores, needs.Cores), WorkerThreads: max(size.WorkerThreads, needs.WorkerThreads),
			MemoryBytes: max(size.MemoryBytes, needs.MemoryBytes), OpenFiles: max(size.OpenFiles, needs.OpenFiles),
		}
	}
	for i, burst := range size.Bursts {
		size.Bursts[i].Seconds = max(burst.CPUSeconds/(float64(size.Cores)-size.MeanCores), burst.LeastSeconds)
	}
	fitted := b.memory.at(m.minions) - b.memory.figure
	spread := int64(measuredError*(float64(size.MemoryBytes)-fitted) + fittedError*fitted)
	size.Ranges.MemoryBytes = [2]int64{size.MemoryBytes - spread, size.MemoryBytes + spread}
	spread = int64(measuredError * float64(size.JobCacheBytes))
	size.Ranges.JobCacheBytes = [2]int64{size.JobCacheBytes - spread, size.JobCacheBytes + spread}
	size.FirstToSaturate, size.CostliestParts = m.firstToSaturate(), m.costliestParts()
}

// needs never has fewer workers than the master is set to. Each minion that is at work holds a connection more.
func (m *model) needs(cores, busyWorkers, atWork float64) result.Needs {
	b := m.base
	cores = max(math.Ceil(cores), 1)
	pool := max(float64(b.workers), math.Ceil(workersPerCore*cores), math.Ceil(busyWorkers))
	memory, eachWorker := b.memory.at(m.minions), b.large.usage.workerMemory()
	if b.withoutPillar && len(m.loads) > 0 {
		memory, eachWorker = 0, 0
	}
	for _, l := range m.loads {
		memory, eachWorker = max(memory, l.memory+b.memory.slope*(m.minions-l.ranOn)), max(eachWorker, l.workerMemory)
	}
	// Salt warns once its keys are a quarter of the limit.
	const keysToLimit, step = 4, 1024
	files := max(b.descriptors.at(m.minions)+2*atWork, keysToLimit*m.minions)
	return result.Needs{
		Cores: int(cores), WorkerThreads: int(pool), MemoryBytes: int64(memory + eachWorker*(pool-float64(b.workers))), OpenFiles: int(math.Ceil(files/step)) * step,
	}
}

type burst struct {
	name string
	cost cost
	// busy is the seconds for which it holds workers.
	busy float64
}

func (m *model) bursts() []burst {
	all := []burst{{"everyone signs in", m.base.start.times(m.minions), m.base.start[workers] * m.minions}}
	applying := burst{name: "everyone applies at once"}
	for _, l := range m.loads {
		if l.appliesStates && l.cost[whole]*m.minions > applying.cost[whole] {
			applying.cost, applying.busy = l.times(m.minions), l.busy*m.minions
		}
		if l.once > 0 && (!l.appliesStates || !l.fansOut) {
			all = append(all, burst{l.name, m.unitCost(l, m.minions).times(l.once), l.busy * l.once})
		}
	}
	if applying.cost != nil {
		all = slices.Insert(all, 1, applying)
	}
	return all
}

// busiestProcess leaves out the workers, of which there can be more.
func busiestProcess(c cost) (name string, seconds float64) {
	if c[workers] == 0 {
		return "", 0 // A master that is one process has threads.
	}
	for _, kind := range slices.Sorted(maps.Keys(c)) {
		if kind != whole && kind != workers && c[kind] > seconds {
			name, seconds = kind, c[kind]
		}
	}
	return name, seconds
}

func (m *model) firstToSaturate() *result.Bottleneck {
	busiestAt := func(minions int) (string, float64) { return busiestProcess(m.steady(float64(minions))) }
	full := sort.Search(largestFleet, func(minions int) bool {
		_, cores := busiestAt(minions)
		return cores >= 1
	})
	name, _ := busiestAt(full)
	if name == "" {
		return nil
	}
	return &result.Bottleneck{Process: name, Cores: m.steady(m.minions)[name], FullAtMinions: full % largestFleet}
}

// costliestParts goes by the steady load, or if that has no part of the tree by the states that were applied.
func (m *model) costliestParts() []result.PartShare {
	for _, weight := range []func(load) float64{func(l load) float64 { return l.perSecond }, func(load) float64 { return 1 }} {
		seconds, total := map[string]float64{}, 0.0
		for _, l := range m.loads {
			for _, part := range l.parts {
				if total += weight(l) * part.MasterSeconds; part.Name != "(returns)" && part.Name != "(others)" && weight(l) > 0 {
					seconds[part.Name] += weight(l) * part.MasterSeconds
				}
			}
		}
		var parts []result.PartShare
		for _, name := range slices.SortedFunc(maps.Keys(seconds), func(a, b string) int { return cmp.Or(cmp.Compare(seconds[b], seconds[a]), cmp.Compare(a, b)) }) {
			parts = append(parts, result.PartShare{Name: name, Share: seconds[name] / total})
		}
		if len(parts) > 0 && total > 0 {
			return parts[:min(len(parts), 3)]
		}
	}
	return []result.PartShare{}
}
