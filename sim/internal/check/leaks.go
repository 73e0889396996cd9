package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"brine/internal/event"
	"brine/sim/history"
)

const (
	// leastHeapGrowth is above the 1 MiB of a msgpack stream's buffer, whose pages a process takes as the bytes come.
	leastHeapGrowth = 1280 << 10
	// mostWarmUp is what a process may take until Python's collector keeps pace. salt-api, which makes a client for each call, needs apiWarmCalls for that.
	mostWarmUp, apiWarmCalls = 16 << 20, 700
	// leastDescriptorGrowth is above the sockets that a process opens on first use, and the pipes to a few jobs under way.
	leastDescriptorGrowth = 8
	// leastSettled is the shortest load in which first uses can be told from growth in descriptors and CPU time.
	leastSettled = time.Minute
	// generatorName is what samples call brine's own process.
	generatorName = "brine"
	joinKind      = "join"
	workerKind    = "MWorker"
)

// gauge is one process at one moment.
type gauge struct {
	at, cpu           time.Duration
	heap, descriptors int64
}

// leakExam looks for what lasting processes keep for each request.
type leakExam struct {
	bounded
	facts  *facts
	found  *finding
	census *census
	gauges map[*process][]gauge
	// generator is brine's own process, which does the same work for each request throughout.
	generator []gauge
	sends     map[*history.Workload][]send
	// unseen has, for each daemon that had few requests, the leak for each below which none would show.
	unseen map[string]int64
}

type send struct {
	at      time.Duration
	master  int
	targets []*member
}

// pool is the processes of one kind in one daemon, which share its requests.
type pool struct {
	daemon    *sampledDaemon
	kind      string
	processes []*process
}

func (p pool) String() string {
	if len(p.processes) > 1 {
		return fmt.Sprintf("the %d %s processes of %s", len(p.processes), p.kind, p.daemon.name)
	}
	return p.processes[0].name() + " of " + p.daemon.name
}

func newLeakExam(b bounded, facts *facts, found *finding) *leakExam {
	return &leakExam{
		bounded: b, facts: facts, found: found, census: newCensus(facts, func(*process) {}),
		gauges: map[*process][]gauge{}, sends: map[*history.Workload][]send{}, unseen: map[string]int64{},
	}
}

// observe returns the process, if the event is a sample of a daemon's.
func (e *leakExam) observe(next event.Event, s *submission) (p *process) {
	switch next := next.(type) {
	case *event.Sent:
		if s != nil {
			e.sends[s.workload] = append(e.sends[s.workload], send{next.At, next.Master, s.targets})
		}
	case *event.Sampled:
		now := gauge{next.At, next.Usage.CPU, next.Usage.Heap, int64(next.Usage.Descriptors)}
		if p = e.census.observe(next); p != nil && p.lasting {
			e.gauges[p] = append(e.gauges[p], now)
		} else if p == nil && next.Daemon == generatorName {
			e.generator = append(e.generator, now)
		}
	}
	return p
}

// requests counts the submissions that came to a daemon: all of a master's, an API's calls, and a minion's jobs.
func (e *leakExam) requests(d *sampledDaemon, during span) (count int64) {
	for workload, sends := range e.sends {
		for _, s := range sends {
			reaches := s.master == d.Master && (d.role != history.RoleAPI || strings.HasPrefix(workload.Via, "api"))
			if d.role == history.RoleMinion {
				reaches = workload.Publishes && (&submission{targets: s.targets}).position(e.facts.members[d.Minion]) >= 0
			}
			if reaches && during.from <= s.at && s.at < during.to {
				count++
			}
		}
	}
	return count
}

// pools returns the processes that ran through all but the start of the load.
func (e *leakExam) pools(load span) (pools []pool) {
	for _, p := range slices.SortedFunc(maps.Keys(e.gauges), func(a, b *process) int {
		return cmp.Or(cmp.Compare(a.daemon.name, b.daemon.name), cmp.Compare(a.kind(), b.kind()), cmp.Compare(a.pid, b.pid))
	}) {
		gauges, margin := e.gauges[p], load.length()/10
		if gauges[0].at > load.from+margin || gauges[len(gauges)-1].at < load.to-margin {
			continue
		}
		if last := len(pools) - 1; last >= 0 && pools[last].daemon == p.daemon && pools[last].kind == p.kind() && p.kind() != unnamed {
			pools[last].processes = append(pools[last].processes, p)
		} else {
			pools = append(pools, pool{p.daemon, p.kind(), []*process{p}})
		}
	}
	return pools
}

func (e *leakExam) finish(load span) {
	pools := e.pools(load)
	settled, warm := span{load.from + load.length()/10, load.to}, span{load.from + load.length()/4, load.to}
	for _, p := range pools {
		if e.covers(p.daemon.name, "memory") && load.length() >= leastSoak {
			e.judgeHeap(p, warm)
		}
		if e.covers(p.daemon.name, "descriptors") && load.length() >= leastSettled {
			e.judgeDescriptors(p, settled)
		}
	}
	for _, daemon := range slices.Sorted(maps.Keys(e.unseen)) {
		e.found.note("in %s, a leak of under %s a request would not show", daemon, humanize.IBytes(uint64(e.unseen[daemon])))
	}
	if e.Resolution > 0 && load.length() < leastSoak {
		e.found.doubt(fmt.Sprintf("a leak for each request shows only in a load of %v or more", leastSoak))
	}
	if load.length() >= leastSettled && len(e.facts.layout.Faults) == 0 {
		e.judgeCosts(pools, settled.parts(4))
	}
}

func (s span) parts(count int) (parts []span) {
	edge := func(i int) time.Duration { return s.from + s.length()*time.Duration(i)/time.Duration(count) }
	for i := range count {
		parts = append(parts, span{edge(i), edge(i + 1)})
	}
	return parts
}

func gaugesIn(gauges []gauge, window span) []gauge {
	byTime := func(g gauge, at time.Duration) int { return cmp.Compare(g.at, at) }
	from, _ := slices.BinarySearchFunc(gauges, window.from, byTime)
	to, _ := slices.BinarySearchFunc(gauges, window.to, byTime)
	return gauges[from:to]
}

// floors returns a figure's lowest in each window, which leaves out what is held for a request under way. It is nil if a window has too few samples.
func floors(gauges []gauge, windows []span, figure func(gauge) int64) (lowest []int64) {
	for _, window := range windows {
		inside := gaugesIn(gauges, window)
		if len(inside) < leastSamples {
			return nil
		}
		lowest = append(lowest, figure(slices.MinFunc(inside, func(a, b gauge) int { return cmp.Compare(figure(a), figure(b)) })))
	}
	return lowest
}

// judgeHeap goes by the growth that all steps but one reach. Python takes memory in jumps as it warms up, and a leak leaves no pause between them.
func (e *leakExam) judgeHeap(p pool, warm span) {
	warm, isWarm := e.warmedUp(p, warm)
	windows := warm.parts(8)
	var steady int64
	for _, process := range p.processes {
		heaps := floors(e.gauges[process], windows, func(g gauge) int64 { return g.heap })
		if heaps == nil || heaps[0] == 0 {
			return
		}
		steps := stepsOf(heaps)
		slices.Sort(steps)
		steady += max(steps[1], 0) * int64(len(steps))
	}
	between := span{warm.from, windows[len(windows)-1].from}
	requests := e.requests(p.daemon, between)
	if requests == 0 {
		return
	}
	e.found.Examined++
	floor := leastHeapGrowth * int64(len(p.processes))
	if !isWarm && p.daemon.role == history.RoleAPI {
		floor = mostWarmUp
	}
	switch grew := steady >= floor && steady >= int64(e.Leak)*requests; {
	case grew && !isWarm && steady < mostWarmUp*int64(len(p.processes)):
		e.found.doubt(fmt.Sprintf("the memory of %v grew by %s, and they had too few requests to tell a leak from their warm-up; lengthen the load", p, humanize.IBytes(uint64(steady))))
	case grew:
		e.leaked(p, "memory", warm, "the memory of %v grew steadily, by at least %s a request: %s over %d requests in %s",
			p, humanize.IBytes(uint64(steady/requests)), humanize.IBytes(uint64(steady)), requests, seconds(between.length()))
	case e.Resolution > 0 && p.daemon.role != history.RoleAPI && floor > int64(e.Resolution)*requests:
		e.found.doubt(fmt.Sprintf("%s had %d requests, too few to show a leak of %v for each; lengthen the load", p.daemon.name, requests, e.Resolution))
	case floor > int64(e.Leak)*requests:
		e.unseen[p.daemon.name] = max(e.unseen[p.daemon.name], floor/requests)
	}
}

// warmedUp narrows a span to the part in which a pool's memory should be level, and reports whether there is enough of that.
func (e *leakExam) warmedUp(p pool, warm span) (span, bool) {
	var needed int64
	if p.daemon.role == history.RoleAPI {
		needed = apiWarmCalls
	} else if p.kind == workerKind {
		needed = e.facts.layout.Upkeep.WorkerWarmUp
	}
	for _, early := range warm.parts(12)[:7] {
		if e.requests(p.daemon, span{0, early.from}) >= needed {
			return span{early.from, warm.to}, true
		}
	}
	return warm, false
}

func (e *leakExam) judgeDescriptors(p pool, warm span) {
	windows := warm.parts(3)
	requests := e.requests(p.daemon, span{warm.from, windows[2].from})
	if e.fleetGrew(p.daemon, warm) {
		return
	}
	var leaked int64
	for _, process := range p.processes {
		held := floors(e.gauges[process], windows, func(g gauge) int64 { return g.descriptors })
		if held == nil || requests == 0 {
			return
		}
		// What levels off has most of its growth in one step.
		if growth := held[2] - held[0]; growth >= leastDescriptorGrowth && 4*slices.Min(stepsOf(held)) >= growth {
			leaked += growth
		}
	}
	if e.found.Examined++; leaked > 0 {
		e.leaked(p, "descriptors", warm, "the descriptors of %v grew steadily, by %.3g a request: %d over %d requests in %s",
			p, float64(leaked)/float64(requests), leaked, requests, seconds(windows[2].from-warm.from))
	}
}

// fleetGrew reports whether a master may have had more connections to hold at the end of a span than at its start.
func (e *leakExam) fleetGrew(d *sampledDaemon, during span) bool {
	for workload, sends := range e.sends {
		// A member opens a connection for its first request.
		if !workload.Publishes && len(sends) > 0 {
			before, _ := slices.BinarySearchFunc(sends, during.from, func(s send, at time.Duration) int { return cmp.Compare(s.at, at) })
			if d.role == history.RoleMaster && (workload.Kind == joinKind || before < len(e.facts.groups[workload.Group])) {
				return true
			}
		}
	}
	return false
}

func (e *leakExam) leaked(p pool, resource string, during span, format string, args ...any) {
	e.found.signed(fmt.Sprintf("%s leaks %s in %s", roleOf(p.daemon.name), resource, p.kind), violation{at: during.to, minion: p.daemon.Minion, cause: resource}, format, args...)
}

// blame names the process that grew most over the second half of the load, and its slope, as the end of a sentence.
func (e *leakExam) blame(daemon, series string, load span) (text string) {
	read := map[string]func(gauge) int64{"memory": func(g gauge) int64 { return g.heap }, "descriptors": func(g gauge) int64 { return g.descriptors }}[series]
	var most int64
	for _, p := range e.pools(load) {
		for _, process := range p.processes {
			late := gaugesIn(e.gauges[process], span{load.from + load.length()/2, load.to})
			if read == nil || p.daemon.name != daemon || len(late) < leastSamples {
				continue
			}
			first, last := late[0], late[len(late)-1]
			if growth := read(last) - read(first); growth > most {
				most, text = growth, fmt.Sprintf("; %s grew most, by %s a minute", process.name(), figure(series, int64(float64(growth)/(last.at-first.at).Minutes())))
			}
		}
	}
	return text
}
