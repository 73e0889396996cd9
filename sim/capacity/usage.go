package capacity

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"brine/internal/event"
	"brine/sim/history"
)

const maxProblems = 100

type span struct{ from, to time.Duration }

func (s span) length() time.Duration { return s.to - s.from }

type reading struct{ at, cpu time.Duration }

// meter is the CPU time of a process, a daemon or the machine, as it grew.
type meter []reading

// add sums the readings of one moment.
func (m *meter) add(at, cpu time.Duration) {
	if last := len(*m) - 1; last >= 0 && (*m)[last].at == at {
		(*m)[last].cpu += cpu
		return
	}
	*m = append(*m, reading{at, cpu})
}

// cores is the mean use over a span. A fall is a restart, and counts as nothing.
func (m meter) cores(s span) float64 {
	var used float64
	for i := 1; i < len(m); i++ {
		between := span{m[i-1].at, m[i].at}
		if shared := min(s.to, between.to) - max(s.from, between.from); shared > 0 {
			used += float64(max(m[i].cpu-m[i-1].cpu, 0)) * float64(shared) / float64(between.length())
		}
	}
	return used / float64(max(s.length(), 1))
}

// within narrows a span to whole readings, so that the quiet on either side does not dilute it.
func (m meter) within(s span) span {
	first := slices.IndexFunc(m, func(r reading) bool { return r.at >= s.from })
	inner := span{}
	for i := first; first >= 0 && i < len(m) && m[i].at <= s.to; i++ {
		inner = span{m[first].at, m[i].at}
	}
	// A run adds readings between the regular ones, and /proc counts in steps of 10 ms.
	if inner.length() < time.Second/2 {
		return s
	}
	return inner
}

type daemonKey struct {
	role history.Role
	name string
}

type process struct {
	meter
	title string
	// memory and descriptors are the most that it had.
	memory      int64
	descriptors int
}

// usage is what a history says about the use of resources.
type usage struct {
	header  history.Header
	phases  map[string]time.Duration
	daemons map[daemonKey]*meter
	// processes are those of masters and APIs, by id.
	processes map[int]*process
	// slowest is the wait of the submission that took longest.
	slowest span
	// requests are the waits of simulated minions for the master's replies.
	requests []span
	// succeeded and returned have the times of good submissions and of returns on the bus.
	succeeded, returned []time.Duration
	stalls              []span
	shed                int64
	outOfDescriptors    bool
	// scheduled has how many jobs a second each minion starts by itself.
	scheduled map[string]float64
	// jobCacheBytes is the size of the job cache at the end.
	jobCacheBytes int64
	// problems counts the errors of submissions by their text, as far as there is room.
	problems map[string]int
}

func readUsage(dir string) (*usage, error) {
	file, err := history.Open(dir)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	reader, err := history.NewReader(file)
	if err != nil {
		return nil, err
	}
	u := newUsage(reader.Header)
	return u, event.Each(reader, u.observe)
}

func newUsage(header history.Header) *usage {
	return &usage{header: header, phases: map[string]time.Duration{}, daemons: map[daemonKey]*meter{}, processes: map[int]*process{},
		scheduled: map[string]float64{}, problems: map[string]int{}}
}

func (u *usage) observe(e event.Event) {
	switch e := e.(type) {
	case *event.PhaseBegan:
		u.phases[e.Phase] = e.At
	case *event.Sampled:
		u.sample(e)
	case *event.Stalled:
		u.stalls = append(u.stalls, span{e.At - e.Length, e.At})
	case *event.Requested:
		u.requests = append(u.requests, span{e.At - e.Wait, e.At})
	case *event.Scheduled:
		u.scheduled[e.Minion] += 1 / e.Period.Seconds()
	case *event.JobsStored:
		u.jobCacheBytes += e.Bytes
	case *event.OnBus:
		u.returned = append(u.returned, e.At)
	case *event.Logged:
		u.outOfDescriptors = u.outOfDescriptors || strings.Contains(strings.ToLower(e.Text), "too many open files")
	case *event.Done:
		u.end(e, span{e.Due(), e.At})
	}
}

func (u *usage) end(done *event.Done, took span) {
	switch done.Outcome {
	case history.Shed:
		u.shed++
		return
	case history.OK:
		u.succeeded = append(u.succeeded, done.At)
	default:
		if len(u.problems) < maxProblems {
			u.problems[done.Error]++
		}
	}
	if took.length() > u.slowest.length() {
		u.slowest = took
	}
}

func (u *usage) sample(e *event.Sampled) {
	sample, key := e.Usage, daemonKey{e.Usage.Role, e.Daemon}
	if u.daemons[key] == nil {
		u.daemons[key] = &meter{}
	}
	if sample.Role == history.RoleGenerator {
		// Its children are the daemons.
		u.daemons[key].add(e.At, sample.CPU)
		return
	}
	u.daemons[key].add(e.At, sample.CPU+sample.ChildCPU)
	if sample.Role == history.RoleMinion {
		return
	}
	if u.processes[sample.PID] == nil {
		u.processes[sample.PID] = &process{}
	}
	p := u.processes[sample.PID]
	p.title, p.memory, p.descriptors = sample.Title, max(p.memory, sample.Memory), max(p.descriptors, sample.Descriptors)
	p.add(e.At, sample.CPU)
}

func (u *usage) cores(s span, roles ...history.Role) (cores float64) {
	for key, m := range u.daemons {
		if slices.Contains(roles, key.role) {
			cores += m.cores(s)
		}
	}
	return cores
}

func (u *usage) masterCores(s span) float64 { return u.cores(s, history.RoleMaster, history.RoleAPI) }

// generatorCores includes real minions, which in service would have machines of their own.
func (u *usage) generatorCores(s span) float64 {
	return u.cores(s, history.RoleGenerator, history.RoleMinion)
}

// within narrows a span to the readings of a master, or of brine where no master was sampled.
func (u *usage) within(s span) span {
	for _, role := range []history.Role{history.RoleMaster, history.RoleGenerator} {
		for key, m := range u.daemons {
			if key.role == role {
				return m.within(s)
			}
		}
	}
	return s
}

// loaded is the load and the drain, or the fleet's start if the run got no further.
func (u *usage) loaded() span {
	return span{cmp.Or(u.phases[history.PhaseLoad], u.phases[history.PhaseFleet]), u.phases[history.PhaseStop]}
}

// strained is when the run was at its worst.
func (u *usage) strained() span { return u.within(cmp.Or(u.slowest, u.loaded())) }

// meanOverlap is how many of the spans were open at once, on average, during s.
func meanOverlap(spans []span, s span) float64 {
	var total float64
	for _, each := range spans {
		total += float64(max(min(each.to, s.to)-max(each.from, s.from), 0))
	}
	return total / float64(max(s.length(), 1))
}
