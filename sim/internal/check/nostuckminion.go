package check

import (
	"time"

	"brine/internal/event"
	"brine/scenarios"
	"brine/sim/history"
)

// leastWatch is the shortest time over which CPU use means anything.
const leastWatch = time.Second

// However busy the host, a spinning process runs or waits for a core for over neverSleeps of the
// time. So does a scheduled job there, but for less than leastSpin.
const neverSleeps, leastSpin = 0.8, 2500 * time.Millisecond

type noStuckMinion struct {
	Within time.Duration     `yaml:"within" min:"1s" max:"1h" doc:"How soon after the last fault's end every minion must answer a ping."`
	CPU    scenarios.Percent `yaml:"cpu" doc:"The share of one core that a real minion may use while it has no job."`
}

func (n noStuckMinion) need(needs *Needs) { needs.ProbeFor = max(needs.ProbeFor, n.Within) }

// cpuWatch is one process's usage at its first and last sampling.
type cpuWatch struct {
	span
	first, last history.Usage
}

type stuckExam struct {
	noStuckMinion
	facts  *facts
	found  *finding
	probes map[string]*event.Probed
	// resting has each real minion's processes, by id, over the quiet phase.
	resting map[string]map[int]*cpuWatch
}

func (n noStuckMinion) start(facts *facts, found *finding) examination {
	e := &stuckExam{n, facts, found, map[string]*event.Probed{}, map[string]map[int]*cpuWatch{}}
	return examination{unit: "minions", observe: e.observe, finish: func() {
		for _, group := range facts.layout.Groups {
			for _, id := range group.IDs {
				e.judge(id, group.Real)
			}
		}
	}}
}

func (e *stuckExam) observe(next event.Event, _ *submission) {
	if probe, ok := next.(*event.Probed); ok {
		e.probes[probe.Minion] = probe
	}
	sample, ok := next.(*event.Sampled)
	quiet := e.facts.phases[history.PhaseQuiet] != 0 && e.facts.phases[history.PhaseStop] == 0
	if !ok || sample.Usage.Role != history.RoleMinion || !quiet {
		return
	}
	if e.resting[sample.Minion] == nil {
		e.resting[sample.Minion] = map[int]*cpuWatch{}
	}
	processes := e.resting[sample.Minion]
	if processes[sample.Usage.PID] == nil {
		processes[sample.Usage.PID] = &cpuWatch{span: span{from: sample.At}, first: *sample.Usage}
	}
	processes[sample.Usage.PID].to, processes[sample.Usage.PID].last = sample.At, *sample.Usage
}

// restingLoad sums the processes that lasted, which leaves out the brief ones of a minion's own schedule.
func (e *stuckExam) restingLoad(id string) (cores float64, restless, watched bool) {
	for _, watch := range e.resting[id] {
		if watch.length() >= leastWatch {
			used, waited := watch.last.CPU-watch.first.CPU, watch.last.Waited-watch.first.Waited
			cores, watched = cores+float64(used)/float64(watch.length()), true
			awake := float64(used+waited) / float64(watch.length())
			restless = restless || (watch.length() >= leastSpin && awake > max(neverSleeps, float64(e.CPU)))
		}
	}
	return cores, restless, watched
}

func (e *stuckExam) judge(id string, isReal bool) {
	probe, probed := e.probes[id]
	if len(e.probes) == 0 && e.found.optional {
		return // The run was made for other checks.
	}
	if !probed {
		e.found.doubt("the minion was never pinged after the faults")
		return
	}
	wait := span{probe.At - probe.Wait, probe.At}
	answered := probe.Outcome == history.OK
	silent := e.facts.net(wait) > e.Within || (!answered && e.facts.net(wait) == e.Within)
	cores, restless, watched := e.restingLoad(id)
	spinning := cores > float64(e.CPU)
	where := violation{at: probe.At, minion: id}
	switch {
	case silent && spinning:
		where.cause = "silent-spinning"
		e.found.violated(where, "%s is silent and spinning: no answer within %v of the last fault's end, and %.0f%% of a core with no job", id, e.Within, 100*cores)
	case silent && restless:
		where.cause = "silent-spinning"
		e.found.violated(where, "%s is silent and spinning: no answer within %v of the last fault's end, and with no job it never sleeps, though this busy host gives it only %.0f%% of a core", id, e.Within, 100*cores)
	case silent && watched:
		where.cause = "silent-idle"
		e.found.violated(where, "%s is silent and idle: no answer within %v of the last fault's end, at %.0f%% of a core", id, e.Within, 100*cores)
	case silent:
		where.cause = "silent"
		e.found.violated(where, "%s is silent: no answer within %v of the last fault's end", id, e.Within)
	case spinning:
		where.cause = "spinning"
		e.found.violated(where, "%s is spinning: it uses %.0f%% of a core with no job", id, 100*cores)
	case !answered || wait.length() > e.Within:
		e.found.doubt("the minion was slow to answer, but brine stalled or stopped pinging too soon to be sure")
		return
	case restless:
		e.found.doubt("the minion hardly slept, but the host was too busy to show whether it spins")
		return
	case isReal && !watched:
		e.found.doubt("the minion's processes were not sampled at rest")
		return
	}
	e.found.Examined++
}
