package check

import (
	"cmp"
	"fmt"
	"slices"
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

const (
	// usualWithin is how soon a minion must answer if nothing holds it up.
	usualWithin = 30 * time.Second
	// longRest is how long a minion that seems to spin is watched, since on a busy host a job's process takes seconds to end.
	longRest = 15 * time.Second
)

type noStuckMinion struct {
	Within time.Duration     `yaml:"within" min:"1s" max:"1h" doc:"How soon after the last fault's end every minion must answer a ping. By default 30s, or as long as the timers take that faults have set going."`
	CPU    scenarios.Percent `yaml:"cpu" doc:"The share of one core that a real minion may use while it has no job."`
}

func (n noStuckMinion) within() time.Duration { return cmp.Or(n.Within, usualWithin) }

func (n noStuckMinion) need(needs *Needs) { needs.ProbeFor = max(needs.ProbeFor, n.within()) }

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
	// work has the deadlines of the jobs that each minion may be running.
	work   map[*member][]deadline
	stacks stacks
}

func (n noStuckMinion) start(facts *facts, found *finding) examination {
	e := &stuckExam{n, facts, found, map[string]*event.Probed{}, map[string]map[int]*cpuWatch{}, map[*member][]deadline{}, nil}
	return examination{unit: "minions", observe: e.observe, finish: func() {
		e.gatherWork()
		for _, group := range facts.layout.Groups {
			for _, id := range group.IDs {
				e.judge(facts.members[id])
			}
		}
	}}
}

// gatherWork looks at the minions that are sampled, or that may have a ping waiting behind their jobs.
func (e *stuckExam) gatherWork() {
	for s := range e.facts.jobs() {
		for m, runs := range s.pairs() {
			if (m.group.Real || m.group.JobCap > 0) && accepted(s) && !hasReturned(runs) {
				e.work[m] = append(e.work[m], e.facts.atWork(s, m, furthest(runs))...)
			}
		}
	}
}

func (e *stuckExam) observe(next event.Event, _ *submission) {
	e.stacks.observe(next)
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

// rest is how a real minion spent the quiet phase.
type rest struct {
	span
	cores             float64
	restless, watched bool
	// busiest is the process that used the most.
	busiest int
}

// restOf sums the processes that were still there at the end, which leaves out the brief ones of jobs and schedules.
func (e *stuckExam) restOf(m *member) rest {
	r := rest{span: span{from: forever}}
	for _, watch := range e.resting[m.id] {
		r.from, r.to = min(r.from, watch.from), max(r.to, watch.to)
	}
	var most time.Duration
	for pid, watch := range e.resting[m.id] {
		if watch.length() >= leastWatch && watch.to == r.to {
			used, waited := watch.last.CPU-watch.first.CPU, watch.last.Waited-watch.first.Waited
			r.cores, r.watched = r.cores+float64(used)/float64(r.length()), true
			if used > most {
				most, r.busiest = used, pid
			}
			awake := float64(used+waited) / float64(r.length())
			r.restless = r.restless || (watch.length() >= leastSpin && awake > max(neverSleeps, float64(e.CPU)))
		}
	}
	return r
}

// probeOf returns how long a minion was pinged for, and whether it answered.
func (e *stuckExam) probeOf(m *member) (w watch, answered, probed bool) {
	if probe, ok := e.probes[m.id]; ok {
		return watch{span{probe.At - probe.Wait, probe.At}, Probe}, probe.Outcome == history.OK, true
	}
	began := cmp.Or(e.facts.lastFaultEnd, e.facts.phases[history.PhaseDrain])
	return watch{span{began, e.facts.last}, Probe}, false, e.facts.going()
}

// deadlines are the moments until which a correct minion may leave a ping unanswered.
func (e *stuckExam) deadlines(m *member) []deadline {
	all := slices.Concat(e.facts.heldUp(m, ping), e.work[m])
	if m.group.JobCap > 0 {
		all = append(all, deadline{at: m.active + admissionPause, reason: jobRuns})
	}
	// To set within is to say how long a minion may take to notice a dead connection, too.
	if e.Within == 0 {
		all = append(all, e.facts.unnoticed(m)...)
	}
	return all
}

// isSilent reports whether a minion is proven not to answer in time. If settled is false, the check has its doubts on record.
func (e *stuckExam) isSilent(m *member, w watch, answered bool) (silent, settled bool) {
	overdue := e.facts.net(w.span) > e.within() || (!answered && e.facts.net(w.span) == e.within())
	switch {
	case answered && w.length() <= e.within():
		return false, true
	case answered && e.Within == 0 && len(e.facts.pending(w, e.deadlines(m))) > 0:
		e.found.remark(fmt.Sprintf("answered after more than %v, as their own timers or jobs explain", usualWithin))
		return false, true
	case !overdue:
		e.found.doubt("the minion was slow to answer, but brine stalled or stopped pinging too soon to be sure")
		return false, false
	case answered && len(e.facts.pending(w, e.deadlines(m))) > 0:
		// To wait longer would change nothing.
		e.found.doubt("the minion answered later than within, as its own timers or jobs explain: raise within")
		return false, false
	}
	silent = !e.facts.tooSoon(e.found, w, e.deadlines(m))
	return silent, silent
}

// hadJobs reports whether a real minion may have been at work in the quiet phase.
func (e *stuckExam) hadJobs(m *member) bool {
	quiet := cmp.Or(e.facts.phases[history.PhaseQuiet], e.facts.last)
	drain := e.facts.drainUntil(quiet)
	pending := e.facts.pending(drain, e.work[m])
	e.facts.wish(e.found, drain, pending)
	return m.active > quiet || len(pending) > 0
}

func (e *stuckExam) judge(m *member) {
	w, answered, probed := e.probeOf(m)
	if !probed {
		e.found.doubt("the minion was never pinged after the faults")
		return
	}
	silent, settled := e.isSilent(m, w, answered)
	r, busy := e.restOf(m), m.group.Real && e.hadJobs(m)
	spinning := r.cores > float64(e.CPU)
	if (spinning || r.restless) && !silent && !busy {
		e.found.wish(Rest, Overtime{r.from + longRest, "a minion seems to spin"})
	}
	switch {
	case silent:
		e.blameSilence(m, w, r, busy)
	case spinning && !busy:
		e.found.violated(violation{at: w.to, minion: m.id, cause: "spinning"}, "%s is spinning: it uses %.0f%% of a core with no job", m.id, 100*r.cores)
	case !settled:
		return
	case busy && (spinning || r.restless):
		e.found.doubt("the minion still had jobs, so its use of the CPU shows nothing: raise drain")
		return
	case r.restless:
		e.found.doubt("the minion hardly slept, but the host was too busy to show whether it spins")
		return
	case m.group.Real && !r.watched:
		e.found.doubt("the minion's processes were not sampled at rest")
		return
	}
	e.found.Examined++
	e.found.explain(violation{at: w.to, minion: m.id}, e.stacks.of(func(c *event.Caught) bool {
		return c.Minion == m.id && (!spinning && !r.restless || int(c.PID) == r.busiest)
	}))
}

func (e *stuckExam) blameSilence(m *member, w watch, r rest, busy bool) {
	cause, state, load := "silent", "silent", ""
	switch {
	case busy || !r.watched:
	case r.cores > float64(e.CPU):
		cause, state, load = "silent-spinning", "silent and spinning", fmt.Sprintf(", and %.0f%% of a core with no job", 100*r.cores)
	case r.restless:
		cause, state = "silent-spinning", "silent and spinning"
		load = fmt.Sprintf(", and with no job it never sleeps, though this busy host gives it only %.0f%% of a core", 100*r.cores)
	default:
		cause, state, load = "silent-idle", "silent and idle", fmt.Sprintf(", at %.0f%% of a core", 100*r.cores)
	}
	e.found.violated(violation{at: w.to, minion: m.id, cause: cause}, "%s is %s: no answer within %v of the last fault's end%s", m.id, state, e.within(), load)
}
